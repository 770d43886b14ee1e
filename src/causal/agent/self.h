/*
 * A thread's part in the experiments. The wrappers call this around anything that another thread
 * could notice, so that the thread pays its debt first, and is credited for a wait afterwards.
 */
#ifndef LEVER_CAUSAL_AGENT_SELF_H
#define LEVER_CAUSAL_AGENT_SELF_H

#include "causal/agent/account.h"
#include "profile/agent/agent.h"
#include "profile/agent/next.h"

#include <time.h>

#define SITES 64 // Call sites are counted in this many slots, by a hash of their address.
#define CALL_SPACING_NS 20000 // A site that is called more often than this has a high rate.
#define CALLS_TIMED 128
#define ZONE_DEPTH_MAX 32

/** Accounting for each call from a site with a high rate would cost more than the calls do. */
enum site_rate {
	SITE_NORMAL,
	SITE_HIGH, // Its calls are being counted, to see whether that still holds.
	SITE_ASSUMED_HIGH, // They are not even counted, for a few ticks.
};

enum wait_flag {
	WAIT_ON = 1, // Set in every wait.
	WAIT_SPINS = 2, // It may keep its core, but does no work.
	WAIT_WORKS = 4, // The call does work of its own, such as copying.
	WAIT_RUNTIME = 8, // Within an OpenMP runtime, whose own calls to libc are ignored.
	WAIT_OVERTIME = 16, // Its timeout has passed in real time; see lvr_overtime().
	WAIT_TIMED = 32, // For a lock, with a deadline.
};

struct causal_self {
	bool on; // Wrappers have work to do.
	bool hints; // That work is only to tell the kernel engine.
	bool pause_deferred; // A tick left its pause until the lock is released.
	uint8_t deferrals; // How many ticks in a row did so.
	uint8_t waiting; // enum wait_flag
	uint8_t ticks;
	uint8_t ticks_waiting; // Those in user mode, during the present wait.
	uint32_t calls_max; // More calls than this from one site between two ticks are a high rate.
	uint32_t calls[SITES];
	uint8_t site_rates[SITES]; // enum site_rate
	uint32_t timed_at[SITES]; // For lvr_hint_time_site(), in microseconds.

	uintptr_t busy; // While the thread is in the agent, an address on its stack; else 0.
	struct virtual_time account;
	uint64_t context, role; // As in struct context.
	uint64_t children; // Threads made since the last join. It gives each its role.
	int64_t age_ns; // How long it has run in this context.
	int64_t unseen_ns; // Delay that was placed by guess, and is not yet reported.
	int64_t ticked_at, most_at_tick; // And the most delay that any thread had then.
	uint32_t period_ns; // Of its last tick.

	// The thread's CPU time and voluntary context switches at `cpu_at`, if `measured` is set.
	bool measured;
	int64_t cpu_ns, cpu_at, switches;

	int64_t waiting_since;
	struct wakeup *awaited[2];
	bool announced; // Other threads expect it to earn delay in this wait.
	uint8_t calls_to_time[SITES]; // By context; see time_call().

	// For busy_locks.h: the wait that is under way, and those since `cpu_at`.
	struct wakeup *lock_awaited;
	int64_t lock_since, lock_waits, lock_waits_ns;

	// The kernel engine reads the rest too; see HINT_ZONES.
	struct lock_use locks;
	uint32_t zone_depth;
	uint32_t zones[ZONE_DEPTH_MAX]; // The open zones' targets, or 0.
};

extern __thread struct causal_self lvr_me
	__attribute__((tls_model("initial-exec"), visibility("hidden")));

/** Stand-ins for the address of what is waited for: any file, any process, anything of OpenMP. */
#define OBJECT_FILES ((const void *)8)
#define OBJECT_PROCESSES ((const void *)24)
#define OBJECT_OPENMP ((const void *)40)

static inline struct wakeup *wakeup_of(const void *object)
{
	// Shared memory is at another address in each process, but as far into its page.
	return &lvr_shm->experiments.delays.wakeups[(uintptr_t)object / 4 % WAKEUPS_MAX];
}

/** Under the kernel engine there are no ticks to count calls between, so they are timed. */
void lvr_hint_time_site(size_t site);

/** Whether calls from here come too often for each to be accounted. Counts this one. */
static inline bool is_high_rate(uintptr_t pc)
{
	size_t site = pc * 0x9e3779b97f4a7c15ull >> 58;
	if (lvr_me.site_rates[site] == SITE_ASSUMED_HIGH)
		return true;
	if (UNLIKELY(++lvr_me.calls[site] % CALLS_TIMED == 0) && lvr_me.hints)
		lvr_hint_time_site(site);
	return lvr_me.calls[site] > lvr_me.calls_max || lvr_me.site_rates[site] == SITE_HIGH;
}

// None of these changes errno. All do nothing on a thread that is not `on`.

/**
 * Before a call that another thread could notice: pause for what is owed, and start a new context.
 * `object`, unless it is NULL, is what the call may wake a thread through. `variant` tells apart
 * contexts that start from the same stack.
 */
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

/** After lvr_act(): the thread may now block until one of the objects, if any, is signalled. */
void lvr_wait(unsigned flags, const void *object, const void *other);

/** Finds out what ended a wait. That may take system calls, so it is asked only if it matters. */
struct waker_query {
	enum waker (*ask)(const struct waker_query *query);
	enum waker answer; // If there is nothing to ask.
	long number; // These two are for `ask`.
	const void *data;
};

#define BY(waker) (&(struct waker_query){ .answer = WAKER_##waker })

/** After lvr_wait() and the call: credit the wait, and pause for what is still owed. */
void lvr_woke(const struct waker_query *query);

/**
 * The wait timed out, but in virtual time it has not yet. If this returns true, wait for `*ret`
 * longer, as a peer may still come; `clock` makes that a deadline, unless it is -1.
 */
bool lvr_overtime(clockid_t clock, struct timespec *ret);

/** Bring the account of a wait for a busy lock up to date. */
void lvr_update_lock_wait(void);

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

/** The body of one whose call may block. `query` may refer to `result`. */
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
