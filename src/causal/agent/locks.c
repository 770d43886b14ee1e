/* What the wrappers of locks do in an experiment. */
#include "causal/agent/busy_locks.h"

/*
 * Whether the lock, or the call site, has a high rate. A lock in malloc may be taken from dozens of
 * sites, none of which has. `is_release` keeps the two counts of one lock apart.
 */
#define IS_BUSY(lock, is_release)                          \
	(is_high_rate((uintptr_t)(lock) + (is_release)) || \
	 is_high_rate((uintptr_t)__builtin_return_address(0)))

/*
 * A lock that is free and taken often costs only a count. `busy` is what `attempt` gives if it is
 * held; `waiting` makes the call that may block, and gives WAKER_OUTSIDE in `waker` if it timed
 * out.
 */
#define TAKES_LOCK(lock, flags, attempt, busy, call, waiting)                       \
	do {                                                                        \
		if (!lvr_me.on)                                                     \
			return (call);                                              \
		bool high_rate = IS_BUSY(lock, 0);                                  \
		if (!high_rate)                                                     \
			lvr_act(CALLER, NULL);                                      \
		int result = (attempt);                                             \
		if (UNLIKELY(result == (busy))) {                                   \
			enum waker waker = WAKER_PEER;                              \
			if (high_rate)                                              \
				lvr_collision_begin((const void *)(lock));          \
			if (high_rate && !lvr_me.hints && !((flags)&WAIT_TIMED)) {  \
				lvr_busy_lock_wait((const void *)(lock));           \
				result = (call);                                    \
				lvr_busy_lock_taken();                              \
			} else {                                                    \
				if (high_rate)                                      \
					lvr_settle();                               \
				lvr_wait(flags, (const void *)(lock), NULL);        \
				result = (call);                                    \
				waiting;                                            \
				lvr_woke(&(struct waker_query){ .answer = waker }); \
			}                                                           \
			if (high_rate)                                              \
				lvr_collision_end((const void *)(lock));            \
		}                                                                   \
		lvr_me.locks.holding = high_rate;                                   \
		return result;                                                      \
	} while (0)

#define UNTIL_FREE (void)0
#define UNTIL_TIMEOUT(timeout, clock, again)                                             \
	for (struct timespec later; result == (timeout) && lvr_overtime(clock, &later);) \
		result = (again);                                                        \
	waker = result == (timeout) ? WAKER_OUTSIDE : WAKER_PEER

#define LOCKS(kind, lock, attempt, busy, call) TAKES_LOCK(lock, 0, attempt, busy, call, UNTIL_FREE)
#define SPINS(lock, attempt, call) TAKES_LOCK(lock, WAIT_SPINS, attempt, EBUSY, call, UNTIL_FREE)
#define LOCKS_TIMED(kind, lock, deadline, call, timeout, clock, again) \
	TAKES_LOCK(lock, WAIT_TIMED, EBUSY, EBUSY, call, UNTIL_TIMEOUT(timeout, clock, again))

#define UNLOCKS(lock, call)                                                         \
	do {                                                                        \
		if (!lvr_me.on)                                                     \
			return (call);                                              \
		if (!IS_BUSY(lock, 1))                                              \
			lvr_act(CALLER, (const void *)(lock));                      \
		else if (UNLIKELY(LOAD(&wakeup_of((const void *)(lock))->waiters))) \
			lvr_busy_lock_release((const void *)(lock));                \
		int result = (call);                                                \
		lvr_me.locks = (struct lock_use){ 0 };                              \
		if (UNLIKELY(lvr_me.pause_deferred))                                \
			lvr_settle();                                               \
		return result;                                                      \
	} while (0)

#include "profile/agent/wrappers/locks.h"
