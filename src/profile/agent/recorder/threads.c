/* The recorder's wrappers of conditions, semaphores, barriers, joins, futexes and sleeps. */
#include "profile/agent/recorder/calls.h"

/** The value that a semaphore has now, and for anything else 0. */
#define VALUE_OF(object)           \
	_Generic((object), sem_t * \
		 : (int64_t)(uint32_t)AS(struct glibc_semaphore, object)->state, default : 0)

static void end_timed(struct open_call *call, bool failed, bool timed_out,
		      const struct timespec *deadline)
{
	call_fail_if(call, failed);
	if (timed_out && deadline)
		lvr_call_timed_out(call, deadline);
}

#define AWAITS(kind, awaited, lock, call)                                            \
	RECORDS(kind, call, call_fail_if(&about, result), .object = OBJECT(awaited), \
		.other = OBJECT(lock))

#define AWAITS_TIMED(kind, awaited, lock, deadline, call, timed_out, clock, again) \
	RECORDS(kind, call, end_timed(&about, result, timed_out, deadline),        \
		.object = OBJECT(awaited), .other = OBJECT(lock))

// Whoever a post wakes may destroy the semaphore, so its value is read before.
#define NOTIFIES(kind, notified, call)                           \
	RECORDS(kind, call, (void)0, .object = OBJECT(notified), \
		.amount = (kind) == CALL_POST ? VALUE_OF(notified) + 1 : 0)

#define TAKES(semaphore, call)                                                              \
	RECORDS(CALL_TAKE, call, call_fail_if(&about, result), .object = OBJECT(semaphore), \
		.amount = GREATER(VALUE_OF(semaphore) - 1, 0))

#define MEETS(barrier, call)                                            \
	RECORDS(CALL_BARRIER, call, (void)0, .object = OBJECT(barrier), \
		.limit = AS(struct glibc_barrier, barrier)->count)

#define JOINS(thread, call) \
	RECORDS(CALL_JOIN, call, call_fail_if(&about, result), .object = (uintptr_t)(thread))

/** The time is read only once the kernel has found it valid. */
static void end_sleep(struct open_call *call, bool failed, const struct timespec *time,
		      bool is_absolute)
{
	call_fail_if(call, failed);
	if (!failed && is_absolute)
		lvr_call_timed_out(call, time);
	else if (!failed)
		call_timed_out_after(call, time->tv_sec * NS_PER_S + time->tv_nsec);
}

#define SLEEPS(time, is_absolute, call) \
	RECORDS(CALL_SLEEP, call, end_sleep(&about, result, time, is_absolute), .object = 0)

static void end_futex_wait(struct open_call *call, bool timed_out, const struct timespec *timeout,
			   bool is_absolute)
{
	if (timed_out && timeout)
		end_sleep(call, false, timeout, is_absolute);
	call_fail_if(call, timed_out);
}

#define FUTEX(futex) object_at((futex).word, (futex).is_shared)

#define FUTEX_WAITS(futex, timeout, call, clock, again)                                 \
	RECORDS(CALL_FUTEX_WAIT, call,                                                  \
		end_futex_wait(&about, FAILED_WITH(ETIMEDOUT), timeout, (clock) != -1), \
		.object = FUTEX(futex))

#define FUTEX_LOCKS(futex, call) \
	RECORDS(CALL_FUTEX_WAIT, call, call_fail_if(&about, result), .object = FUTEX(futex))

#define FUTEX_WAKES(futex, count, call)                                          \
	RECORDS(CALL_FUTEX_WAKE, call, about.record.amount = GREATER(result, 0), \
		.object = FUTEX(futex), .limit = GREATER(count, 1))

#include "profile/agent/wrappers/threads.h"

// These never wait, so the causal agent has no need of them.

WRAPPER int sem_trywait(sem_t *semaphore)
{
	TAKES(semaphore, NEXT(sem_trywait)(semaphore));
}

WRAPPER int pthread_tryjoin_np(pthread_t thread, void **ret)
{
	JOINS(thread, NEXT(pthread_tryjoin_np)(thread, ret));
}
