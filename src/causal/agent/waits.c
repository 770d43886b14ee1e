/* What the wrappers of conditions, semaphores, barriers, joins, futexes and sleeps do. */
#include "causal/agent/self.h"

#include <sched.h>

/** `timed_out` tests `result`, and `again` repeats the call with the deadline `later`. */
#define WAITS_TIMED(released, awaited, call, timed_out, clock, again)                    \
	do {                                                                             \
		if (!lvr_me.on)                                                          \
			return (call);                                                   \
		lvr_act(CALLER, (released));                                             \
		lvr_wait(0, (awaited), (released));                                      \
		__auto_type result = (call);                                             \
		for (struct timespec later; (timed_out) && lvr_overtime(clock, &later);) \
			result = (again);                                                \
		lvr_woke((timed_out) ? BY(OUTSIDE) : BY(PEER));                          \
		return result;                                                           \
	} while (0)

#define AWAITS(kind, object, lock, call) WAITS_TIMED(lock, object, call, false, -1, 0)
#define AWAITS_TIMED(kind, object, lock, deadline, call, timed_out, clock, again) \
	WAITS_TIMED(lock, object, call, timed_out, clock, again)

/** Signalling nobody is nearly free, and some programs do it all the time. */
#define NOTIFIES(kind, object, call)                                            \
	if (lvr_me.on && !is_high_rate((uintptr_t)__builtin_return_address(0))) \
		lvr_act(CALLER, object);                                        \
	else if (lvr_me.on && LOAD(&wakeup_of(object)->waiters))                \
		lvr_signal(object);                                             \
	return (call)

#define TAKES(semaphore, call)                                                   \
	int count = 0;                                                           \
	if (lvr_me.on && is_high_rate((uintptr_t)__builtin_return_address(0)) && \
	    sem_getvalue(semaphore, &count) == 0 && count > 0)                   \
		return (call);                                                   \
	WAITS(NULL, 0, semaphore, call, BY(PEER))

#define MEETS(barrier, call) WAITS(barrier, 0, barrier, call, BY(PEER))

// After a join, the next threads to be made take up the same roles.
#define JOINS(thread, call)  \
	lvr_me.children = 0; \
	WAITS(NULL, 0, thread, call, BY(PEER))

#define SLEEPS(time, is_absolute, call) WAITS(NULL, 0, NULL, call, BY(OUTSIDE))

#define FUTEX_WAITS(futex, timeout, call, clock, again) \
	WAITS_TIMED(NULL, (futex).word, call, FAILED_WITH(ETIMEDOUT), clock, again)
#define FUTEX_LOCKS(futex, call) \
	WAITS(NULL, 0, (futex).word, call, FAILED_WITH(ETIMEDOUT) ? BY(OUTSIDE) : BY(PEER))
#define FUTEX_WAKES(futex, count, call) SIGNALS((futex).word, call)

#include "profile/agent/wrappers/threads.h"

WRAPPER int sched_yield(void)
{
	if (lvr_me.on)
		lvr_settle();
	return NEXT(sched_yield)();
}
