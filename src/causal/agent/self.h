/* A thread's part in the experiments: what wrappers call around anything that another can notice.
 */
#ifndef LEVER_CAUSAL_AGENT_SELF_H
#define LEVER_CAUSAL_AGENT_SELF_H

#include "causal/agent/account.h"
#include "profile/agent/agent.h"
#include "profile/agent/next.h"

#include <time.h>

#define SITES 64
#define CALL_SPACING_NS 20000 // A site that is called more often is hasty.
#define HIGH_RATE_UNCOUNTED 2
#define CALLS_TIMED 128
#define ZONE_DEPTH_MAX 32

enum wait_flag {
	WAIT_ON = 1,
	WAIT_SPINS = 2, // It may keep its core, but does no work.
	WAIT_WORKS = 4, // The call does work of its own, such as copying.
	WAIT_RUNTIME = 8, // Within an OpenMP runtime, whose own calls are no concern.
	WAIT_OVERTIME = 16,
};

struct causal_self {
	bool on; // Wrappers have work to do.
	bool hints; // That work is to tell the kernel engine.
	bool due; // A pause was put off until it holds no lock.
	uint8_t put_off;
	uint8_t waiting; // enum wait_flag
	bool holding; // A lock that was taken in haste.
	uint8_t ticks, ticks_waiting;
	uint32_t calls_max; // From one site between two ticks, before the site is hasty.
	uint32_t calls[SITES];
	uint8_t high_rate[SITES]; // 1 if it is; HASTY_UNCOUNTED if that is taken on trust for now.
	uint32_t timed_at[SITES]; // In microseconds, with `hints`.

	uintptr_t busy; // An address on the stack, while in the agent.
	struct virtual_time account;
	uint64_t context, role, children;
	int64_t age_ns; // Since the context began.
	int64_t unseen_ns; // Not yet reported.
	int64_t ticked_at;

	bool measured; // These three are up to date.
	int64_t cpu_ns, cpu_at, switches;

	int64_t waiting_since;
	struct wakeup *awaited[2];

	uint32_t zone_depth;
	uint32_t zones[ZONE_DEPTH_MAX]; // Their targets, or 0.
};

extern __thread struct causal_self lvr_me
	__attribute__((tls_model("initial-exec"), visibility("hidden")));

/** All files, and all processes, are one object each. */
#define OBJECT_FILES ((const void *)8)
#define OBJECT_PROCESSES ((const void *)24)
#define OBJECT_OPENMP ((const void *)40)

static inline struct wakeup *wakeup_of(const void *object)
{
	// Shared memory is at another address in each process, but as far into its page.
	return &lvr_shm->experiments.delays.wakeups[(uintptr_t)object / 4 % WAKEUPS_MAX];
}

/** With no ticks to count calls between, they are timed. */
void lvr_hint_time_site(size_t site);

/** Whether calls from here come too often for each to be accounted. Counts this one. */
static inline bool is_high_rate(uintptr_t pc)
{
	size_t site = pc * 0x9e3779b97f4a7c15ull >> 58;
	if (lvr_me.high_rate[site] == HIGH_RATE_UNCOUNTED)
		return true;
	if (UNLIKELY(++lvr_me.calls[site] % CALLS_TIMED == 0) && lvr_me.hints)
		lvr_hint_time_site(site);
	return lvr_me.calls[site] > lvr_me.calls_max || lvr_me.high_rate[site];
}

// None of these changes errno. All do nothing on a thread that is not `on`.

/** Pause for what is owed, and start a new context. With an object, another may be woken by it. */
void lvr_act_as(struct frame caller, const void *object, uint64_t variant);

static inline void lvr_act(struct frame caller, const void *object)
{
	lvr_act_as(caller, object, 0);
}

/** The same, but within the old context. */
void lvr_signal(const void *object);

static inline void lvr_settle(void)
{
	lvr_signal(NULL);
}

/** Pause, and start the context that `calls` stands for. */
void lvr_enter_context(uint64_t calls);

/** After lvr_act(): the thread may now block until one of the objects, or neither, is posted. */
void lvr_wait(unsigned flags, const void *object, const void *other);

/** Says what ended a wait. It is asked only if that matters. */
struct waker_query {
	enum waker (*ask)(const struct waker_query *query);
	enum waker answer; // If there is nothing to ask.
	long number;
	const void *data;
};

#define BY(waker) (&(struct waker_query){ .answer = WAKER_##waker })

void lvr_woke(const struct waker_query *query);

/**
 * The wait timed out, but in virtual time it has not yet. If this returns true, wait for `*ret`
 * longer, as a peer may still come; `clock` makes that a deadline, unless it is -1.
 */
bool lvr_overtime(clockid_t clock, struct timespec *ret);

/** The thread's virtual time. */
int64_t lvr_virtual_now(void);

/** A progress point was just visited. */
void lvr_visited(void);

/** The body of a wrapper whose call may wake another thread. */
#define SIGNALS(object, call)                      \
	do {                                       \
		if (lvr_me.on)                     \
			lvr_act(CALLER, (object)); \
		return (call);                     \
	} while (0)

/** The body of one whose call may block. `judge` may refer to `result`. */
#define WAITS(signalled, flags, awaited, call, query) \
	do {                                          \
		if (!lvr_me.on)                       \
			return (call);                \
		lvr_act(CALLER, (signalled));         \
		lvr_wait((flags), (awaited), NULL);   \
		__auto_type result = (call);          \
		lvr_woke(query);                      \
		return result;                        \
	} while (0)

#endif
