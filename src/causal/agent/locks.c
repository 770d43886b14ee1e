/* Mutexes, read-write locks and spin locks, of POSIX and of C11. */
#include "causal/agent/busy_locks.h"

#include <errno.h>
#include <pthread.h>
#include <threads.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier): glibc has it from 2.32 on.
extern char __libc_single_threaded __attribute__((weak));

#define KIND_ROBUST 16 // PTHREAD_MUTEX_ROBUST_NORMAL_NP, in glibc's pthreadP.h.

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
#define LOCKS(lock, flags, attempt, busy, call, waiting)                            \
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

// NOLINTBEGIN(bugprone-macro-parentheses)

/** The plain, timed and clocked ways to take one kind of POSIX lock. */
#define POSIX_LOCK(family, verb, attempt)                                                   \
	WRAPPER int family##_##verb(family##_t *lock)                                       \
	{                                                                                   \
		LOCKS(lock, 0, attempt, EBUSY, NEXT(family##_##verb)(lock), UNTIL_FREE);    \
	}                                                                                   \
	WRAPPER int family##_timed##verb(family##_t *lock, const struct timespec *deadline) \
	{                                                                                   \
		__auto_type next = NEXT(family##_timed##verb);                              \
		LOCKS(lock, WAIT_TIMED, EBUSY, EBUSY, next(lock, deadline),                 \
		      UNTIL_TIMEOUT(ETIMEDOUT, CLOCK_REALTIME, next(lock, &later)));        \
	}                                                                                   \
	WRAPPER int family##_clock##verb(family##_t *lock, clockid_t clock,                 \
					 const struct timespec *deadline)                   \
	{                                                                                   \
		__auto_type next = NEXT(family##_clock##verb);                              \
		LOCKS(lock, WAIT_TIMED, EBUSY, EBUSY, next(lock, clock, deadline),          \
		      UNTIL_TIMEOUT(ETIMEDOUT, clock, next(lock, clock, &later)));          \
	}

// NOLINTEND(bugprone-macro-parentheses)

/** With one thread, glibc's lock needs no atomic operation, but its trylock does. */
static ALWAYS_INLINE int try_mutex(pthread_mutex_t *lock)
{
	// A trylock that finds a robust mutex beyond recovery leaves it locked.
	if (UNLIKELY(lock->__data.__kind & KIND_ROBUST))
		return EBUSY;
	if (&__libc_single_threaded && __libc_single_threaded && !lock->__data.__lock)
		return NEXT(pthread_mutex_lock)(lock);
	return NEXT(pthread_mutex_trylock)(lock);
}

POSIX_LOCK(pthread_mutex, lock, try_mutex(lock))
POSIX_LOCK(pthread_rwlock, rdlock, NEXT(pthread_rwlock_tryrdlock)(lock))
POSIX_LOCK(pthread_rwlock, wrlock, NEXT(pthread_rwlock_trywrlock)(lock))

WRAPPER int pthread_mutex_unlock(pthread_mutex_t *lock)
{
	UNLOCKS(lock, NEXT(pthread_mutex_unlock)(lock));
}

WRAPPER int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
	UNLOCKS(lock, NEXT(pthread_rwlock_unlock)(lock));
}

WRAPPER int pthread_spin_lock(pthread_spinlock_t *lock)
{
	LOCKS(lock, WAIT_SPINS, NEXT(pthread_spin_trylock)(lock), EBUSY,
	      NEXT(pthread_spin_lock)(lock), UNTIL_FREE);
}

WRAPPER int pthread_spin_unlock(pthread_spinlock_t *lock)
{
	UNLOCKS(lock, NEXT(pthread_spin_unlock)(lock));
}

WRAPPER int mtx_lock(mtx_t *lock)
{
	LOCKS(lock, 0, NEXT(mtx_trylock)(lock), thrd_busy, NEXT(mtx_lock)(lock), UNTIL_FREE);
}

WRAPPER int mtx_timedlock(mtx_t *lock, const struct timespec *deadline)
{
	__auto_type next = NEXT(mtx_timedlock);
	LOCKS(lock, WAIT_TIMED, thrd_busy, thrd_busy, next(lock, deadline),
	      UNTIL_TIMEOUT(thrd_timedout, CLOCK_REALTIME, next(lock, &later)));
}

WRAPPER int mtx_unlock(mtx_t *lock)
{
	UNLOCKS(lock, NEXT(mtx_unlock)(lock));
}
