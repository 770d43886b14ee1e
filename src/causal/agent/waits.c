/* Condition variables, semaphores, barriers, joins, futexes and sleeps. */
#include "causal/agent/self.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr): threads and futexes are told apart by address.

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

#define FAILED_WITH(error) (result == -1 && errno == (error))

WRAPPER int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *lock)
{
	WAITS_TIMED(lock, condition, NEXT(pthread_cond_wait)(condition, lock), false, -1, 0);
}

/** A condition variable's clock cannot be read back, so the extra wait names its own. */
WRAPPER int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *lock,
				   const struct timespec *deadline)
{
	WAITS_TIMED(lock, condition, NEXT(pthread_cond_timedwait)(condition, lock, deadline),
		    result == ETIMEDOUT, CLOCK_MONOTONIC,
		    NEXT(pthread_cond_clockwait)(condition, lock, CLOCK_MONOTONIC, &later));
}

WRAPPER int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *lock,
				   clockid_t clock, const struct timespec *deadline)
{
	__auto_type next = NEXT(pthread_cond_clockwait);
	WAITS_TIMED(lock, condition, next(condition, lock, clock, deadline), result == ETIMEDOUT,
		    clock, next(condition, lock, clock, &later));
}

WRAPPER int cnd_wait(cnd_t *condition, mtx_t *lock)
{
	WAITS_TIMED(lock, condition, NEXT(cnd_wait)(condition, lock), false, -1, 0);
}

WRAPPER int cnd_timedwait(cnd_t *condition, mtx_t *lock, const struct timespec *deadline)
{
	__auto_type next = NEXT(cnd_timedwait);
	WAITS_TIMED(lock, condition, next(condition, lock, deadline), result == thrd_timedout,
		    CLOCK_REALTIME, next(condition, lock, &later));
}

/** Signalling nobody is nearly free, and some programs do it all the time. */
#define NOTIFIES(function, type)                                                        \
	WRAPPER int function(type *object) /* NOLINT(bugprone-macro-parentheses) */     \
	{                                                                               \
		if (lvr_me.on && !is_high_rate((uintptr_t)__builtin_return_address(0))) \
			lvr_act(CALLER, object);                                        \
		else if (lvr_me.on && LOAD(&wakeup_of(object)->waiters))                \
			lvr_signal(object);                                             \
		return NEXT(function)(object);                                          \
	}

NOTIFIES(pthread_cond_signal, pthread_cond_t)
NOTIFIES(pthread_cond_broadcast, pthread_cond_t)
NOTIFIES(cnd_signal, cnd_t)
NOTIFIES(cnd_broadcast, cnd_t)
NOTIFIES(sem_post, sem_t)

WRAPPER int sem_wait(sem_t *semaphore)
{
	int count = 0;
	if (lvr_me.on && is_high_rate((uintptr_t)__builtin_return_address(0)) &&
	    sem_getvalue(semaphore, &count) == 0 && count > 0)
		return NEXT(sem_wait)(semaphore);
	WAITS(NULL, 0, semaphore, NEXT(sem_wait)(semaphore), BY(PEER));
}

WRAPPER int sem_timedwait(sem_t *semaphore, const struct timespec *deadline)
{
	__auto_type next = NEXT(sem_timedwait);
	WAITS_TIMED(NULL, semaphore, next(semaphore, deadline), FAILED_WITH(ETIMEDOUT),
		    CLOCK_REALTIME, next(semaphore, &later));
}

WRAPPER int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
	__auto_type next = NEXT(sem_clockwait);
	WAITS_TIMED(NULL, semaphore, next(semaphore, clock, deadline), FAILED_WITH(ETIMEDOUT),
		    clock, next(semaphore, clock, &later));
}

WRAPPER int pthread_barrier_wait(pthread_barrier_t *barrier)
{
	WAITS(barrier, 0, barrier, NEXT(pthread_barrier_wait)(barrier), BY(PEER));
}

// After a join, the next threads to be made take up the same roles.

WRAPPER int pthread_join(pthread_t thread, void **ret)
{
	lvr_me.children = 0;
	WAITS(NULL, 0, (const void *)thread, NEXT(pthread_join)(thread, ret), BY(PEER));
}

WRAPPER int thrd_join(thrd_t thread, int *ret)
{
	lvr_me.children = 0;
	WAITS(NULL, 0, (const void *)thread, NEXT(thrd_join)(thread, ret), BY(PEER));
}

WRAPPER int pthread_timedjoin_np(pthread_t thread, void **ret, const struct timespec *deadline)
{
	__auto_type next = NEXT(pthread_timedjoin_np);
	WAITS_TIMED(NULL, (const void *)thread, next(thread, ret, deadline), result == ETIMEDOUT,
		    CLOCK_REALTIME, next(thread, ret, &later));
}

WRAPPER int sched_yield(void)
{
	if (lvr_me.on)
		lvr_settle();
	return NEXT(sched_yield)();
}

WRAPPER int nanosleep(const struct timespec *time, struct timespec *left)
{
	WAITS(NULL, 0, NULL, NEXT(nanosleep)(time, left), BY(OUTSIDE));
}

WRAPPER int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
			    struct timespec *left)
{
	WAITS(NULL, 0, NULL, NEXT(clock_nanosleep)(clock, flags, time, left), BY(OUTSIDE));
}

WRAPPER int thrd_sleep(const struct timespec *time, struct timespec *left)
{
	WAITS(NULL, 0, NULL, NEXT(thrd_sleep)(time, left), BY(OUTSIDE));
}

WRAPPER int usleep(useconds_t time)
{
	WAITS(NULL, 0, NULL, NEXT(usleep)(time), BY(OUTSIDE));
}

WRAPPER unsigned sleep(unsigned time)
{
	WAITS(NULL, 0, NULL, NEXT(sleep)(time), BY(OUTSIDE));
}

/** C++20's waits, Rust's locks and many thread pools reach futexes this way. */
WRAPPER long syscall(long number, ...)
{
	long a[6];
	va_list list;
	va_start(list, number);
	for (size_t i = 0; i < ARRAY_SIZE(a); i++)
		a[i] = va_arg(list, long);
	va_end(list);

	long answer;
	if (lvr_agent_syscall(number, a, &answer))
		return answer;
	__auto_type next = NEXT(syscall);
	const void *word = (const void *)a[0];
#define WITH(fourth) next(number, a[0], a[1], a[2], fourth, a[4], a[5])
	// As sigprocmask() does; or ticks would pile up, and one might outlive an exec.
	uint64_t mask;
	if (number == SYS_rt_sigprocmask && a[0] != SIG_UNBLOCK && a[1] && a[3] == sizeof(mask)) {
		mask = *(const uint64_t *)a[1] & ~TICK_MASK;
		a[1] = (long)&mask;
	}
	if (number != SYS_futex)
		return WITH(a[3]);
	switch (a[1] & FUTEX_CMD_MASK) {
	case FUTEX_WAIT:
		WAITS_TIMED(NULL, word, WITH(a[3]), FAILED_WITH(ETIMEDOUT), -1, WITH(&later));
	case FUTEX_WAIT_BITSET:
		WAITS_TIMED(NULL, word, WITH(a[3]), FAILED_WITH(ETIMEDOUT),
			    a[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC,
			    WITH(&later));
	case FUTEX_LOCK_PI:
	case FUTEX_WAIT_REQUEUE_PI:
		WAITS(NULL, 0, word, WITH(a[3]), FAILED_WITH(ETIMEDOUT) ? BY(OUTSIDE) : BY(PEER));
	default:
		SIGNALS(word, WITH(a[3]));
	}
}

// NOLINTEND(performance-no-int-to-ptr)
