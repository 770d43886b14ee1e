/* What the wrappers of children and signals do in an experiment. */
#include "causal/agent/peers.h"
#include "causal/agent/self.h"

static enum waker ask_process(const struct waker_query *query)
{
	return query->number > 0 ? lvr_peers_process((pid_t)query->number) : WAKER_IF_SIGNALLED;
}

#define REAPS(is_any, call, pid)               \
	lvr_me.children = 0;                   \
	WAITS(NULL, 0, OBJECT_PROCESSES, call, \
	      (&(struct waker_query){ .ask = ask_process, .number = (pid) }))

#define EXCHANGES(call)                                    \
	WAITS(OBJECT_PROCESSES, 0, OBJECT_PROCESSES, call, \
	      result < 0 && errno == EAGAIN ? BY(OUTSIDE) : BY(IF_SIGNALLED))

#define KILLS(pid, call) SIGNALS(OBJECT_PROCESSES, call)

static void end_process(struct frame caller)
{
	if (!lvr_me.on)
		return;
	lvr_act(caller, OBJECT_PROCESSES);
	if (lvr_me.account.rate)
		lvr_account_set_rate(&lvr_me.account, 0);
}

#include "profile/agent/wrappers/processes.h"
