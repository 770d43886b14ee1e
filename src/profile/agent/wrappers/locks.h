/*
 * Mutexes, read-write locks and spin locks, of POSIX and of C11.
 *
 * Each file of this folder defines wrappers, and both the causal agent and the recorder of waits
 * include it once, after defining the macros that make up the wrappers' bodies. Here those are:
 *
 *   LOCKS(kind, lock, attempt, busy, call)   `attempt` gives `busy` if `call` would wait.
 *   SPINS(lock, attempt, call)               The same, for a spin lock.
 *   LOCKS_TIMED(kind, lock, deadline, call, timeout, clock, again)
 *                                            `again` repeats the call with the deadline `later`.
 *   UNLOCKS(lock, call)
 */
#include "profile/agent/next.h"

#include <errno.h>
#include <pthread.h>
#include <threads.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier): glibc has it from 2.32 on.
extern char __libc_single_threaded __attribute__((weak));

#define KIND_ROBUST 16 // PTHREAD_MUTEX_ROBUST_NORMAL_NP, in glibc's pthreadP.h.

// NOLINTBEGIN(bugprone-macro-parentheses)

/** The plain, timed and clocked ways to take one kind of POSIX lock. */
#define POSIX_LOCK(kind, family, verb, attempt)                                                    \
	WRAPPER int family##_##verb(family##_t *lock)                                              \
	{                                                                                          \
		LOCKS(kind, lock, attempt, EBUSY, NEXT(family##_##verb)(lock));                    \
	}                                                                                          \
	WRAPPER int family##_timed##verb(family##_t *lock, const struct timespec *deadline)        \
	{                                                                                          \
		__auto_type next = NEXT(family##_timed##verb);                                     \
		LOCKS_TIMED(kind, lock, deadline, next(lock, deadline), ETIMEDOUT, CLOCK_REALTIME, \
			    next(lock, &later));                                                   \
	}                                                                                          \
	WRAPPER int family##_clock##verb(family##_t *lock, clockid_t clock,                        \
					 const struct timespec *deadline)                          \
	{                                                                                          \
		__auto_type next = NEXT(family##_clock##verb);                                     \
		LOCKS_TIMED(kind, lock, deadline, next(lock, clock, deadline), ETIMEDOUT, clock,   \
			    next(lock, clock, &later));                                            \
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

POSIX_LOCK(CALL_LOCK, pthread_mutex, lock, try_mutex(lock))
POSIX_LOCK(CALL_READ_LOCK, pthread_rwlock, rdlock, NEXT(pthread_rwlock_tryrdlock)(lock))
POSIX_LOCK(CALL_LOCK, pthread_rwlock, wrlock, NEXT(pthread_rwlock_trywrlock)(lock))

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
	SPINS(lock, NEXT(pthread_spin_trylock)(lock), NEXT(pthread_spin_lock)(lock));
}

WRAPPER int pthread_spin_unlock(pthread_spinlock_t *lock)
{
	UNLOCKS(lock, NEXT(pthread_spin_unlock)(lock));
}

WRAPPER int mtx_lock(mtx_t *lock)
{
	LOCKS(CALL_LOCK, lock, NEXT(mtx_trylock)(lock), thrd_busy, NEXT(mtx_lock)(lock));
}

WRAPPER int mtx_timedlock(mtx_t *lock, const struct timespec *deadline)
{
	__auto_type next = NEXT(mtx_timedlock);
	LOCKS_TIMED(CALL_LOCK, lock, deadline, next(lock, deadline), thrd_timedout, CLOCK_REALTIME,
		    next(lock, &later));
}

WRAPPER int mtx_unlock(mtx_t *lock)
{
	UNLOCKS(lock, NEXT(mtx_unlock)(lock));
}
