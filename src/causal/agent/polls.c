/* poll, select and epoll. A wait was ended by a peer if a peer is behind any file that is ready. */
#include "causal/agent/peers.h"
#include "causal/agent/self.h"
#include "profile/agent/ready_files.h"

#define JUDGED_MAX 8

static enum waker ask_files(const struct waker_query *query)
{
	struct ready_files files = *(const struct ready_files *)query->data;
	struct ready_file file;
	enum waker waker = WAKER_OUTSIDE;
	for (int judged = 0;
	     waker != WAKER_PEER && judged < JUDGED_MAX && lvr_ready_next(&files, &file);
	     judged++) {
		enum waker behind = lvr_peers_file(file.fd);
		waker = behind == WAKER_OUTSIDE ? waker : behind;
	}
	return waker;
}

#define BY_FILES(ready) (&(struct waker_query){ .ask = ask_files, .data = &(ready) })

/** `again` waits for `more`, once the time has run out in real time but not in virtual time. */
#define POLLS(ready, timeout_ns, call, may_repeat, again)                                       \
	do {                                                                                    \
		if (!lvr_me.on)                                                                 \
			return (call);                                                          \
		lvr_act(CALLER, NULL);                                                          \
		lvr_wait(WAIT_WORKS, OBJECT_FILES, NULL);                                       \
		int result = (call);                                                            \
		for (struct timespec more; !result && (may_repeat) && lvr_overtime(-1, &more);) \
			result = (again);                                                       \
		lvr_woke(result > 0 ? BY_FILES(ready) : BY(OUTSIDE));                           \
		return result;                                                                  \
	} while (0)

#include "profile/agent/wrappers/polls.h"
