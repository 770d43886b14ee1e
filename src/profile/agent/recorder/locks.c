/* The recorder's wrappers of locks. */
#include "profile/agent/recorder/holds.h"

/** A robust mutex whose owner died is taken all the same. C11's results are all below EOWNERDEAD.
 */
#define IS_TAKEN(result) ((result) == 0 || (result) == EOWNERDEAD)

#define LOCKS(kind, lock, attempt, busy, call)                            \
	do {                                                              \
		struct recorder *self = lvr_call_recorder;                \
		if (UNLIKELY(!self || self->in_runtime))                  \
			return (call);                                    \
		uint64_t object = OBJECT(lock);                           \
		struct call_site *site = busy_site_enter(self, CALLER);   \
		int result = site ? (attempt) : (busy);                   \
		if (LIKELY(IS_TAKEN(result)))                             \
			busy_lock_hold(self, site, kind, object);         \
		if (LIKELY(site))                                         \
			recorder_leave(self);                             \
		if (LIKELY(result != (busy)))                             \
			return result;                                    \
		struct open_call about = CALL_OF(kind, .object = object); \
		lvr_lock_prepare(&about);                                 \
		result = site ? (busy) : (attempt);                       \
		if (result == (busy)) {                                   \
			about.record.amount = !IS_ROBUST(lock);           \
			lvr_call_begin(&about);                           \
			result = (call);                                  \
		}                                                         \
		lvr_lock_end(&about, IS_TAKEN(result));                   \
		return result;                                            \
	} while (0)

#define IS_ROBUST(lock)                                                            \
	_Generic((lock), pthread_mutex_t *                                         \
		 : AS(pthread_mutex_t, lock)->__data.__kind & KIND_ROBUST, default \
		 : false)

#define SPINS(lock, attempt, call) LOCKS(CALL_LOCK, lock, attempt, EBUSY, call)

#define LOCKS_TIMED(kind, lock, deadline, call, timeout, clock, again)          \
	do {                                                                    \
		if (!calls_are_recorded())                                      \
			return (call);                                          \
		struct open_call about = CALL_OF(kind, .object = OBJECT(lock)); \
		lvr_call_begin(&about);                                         \
		int result = (call);                                            \
		if (result == (timeout))                                        \
			lvr_call_timed_out(&about, deadline);                   \
		lvr_lock_end(&about, IS_TAKEN(result));                         \
		return result;                                                  \
	} while (0)

/** A mutex's word is 1 while it is held and nobody has gone to sleep on it. */
#define MUTEX_IS_AWAITED(lock) (LOAD(&AS(pthread_mutex_t, lock)->__data.__lock) != 1)
#define MAY_BE_AWAITED(lock)                                    \
	_Generic((lock), pthread_mutex_t *                      \
		 : MUTEX_IS_AWAITED(lock), mtx_t *              \
		 : MUTEX_IS_AWAITED(lock), pthread_spinlock_t * \
		 : false, default                               \
		 : true)

#define UNLOCKS(lock, call)                                                                       \
	do {                                                                                      \
		if (!calls_are_recorded())                                                        \
			return (call);                                                            \
		uint64_t object = OBJECT(lock);                                                   \
		if (LIKELY(!MAY_BE_AWAITED(lock) && busy_lock_let_go(lvr_call_recorder, object))) \
			return (call);                                                            \
		struct open_call about = CALL_OF(CALL_UNLOCK, .object = object);                  \
		lvr_unlock_begin(&about);                                                         \
		int result = (call);                                                              \
		lvr_unlock_end(&about);                                                           \
		return result;                                                                    \
	} while (0)

#include "profile/agent/wrappers/locks.h"

/** These never wait, so the causal agent has no need of them. But they may take the lock. */
#define TRIES(kind, function, type)                                               \
	WRAPPER int function(type *lock) /* NOLINT(bugprone-macro-parentheses) */ \
	{                                                                         \
		if (!calls_are_recorded())                                        \
			return NEXT(function)(lock);                              \
		struct open_call about = CALL_OF(kind, .object = OBJECT(lock));   \
		lvr_lock_prepare(&about);                                         \
		int result = NEXT(function)(lock);                                \
		lvr_lock_end(&about, IS_TAKEN(result));                           \
		return result;                                                    \
	}

TRIES(CALL_LOCK, pthread_mutex_trylock, pthread_mutex_t)
TRIES(CALL_READ_LOCK, pthread_rwlock_tryrdlock, pthread_rwlock_t)
TRIES(CALL_LOCK, pthread_rwlock_trywrlock, pthread_rwlock_t)
TRIES(CALL_LOCK, pthread_spin_trylock, pthread_spinlock_t)
TRIES(CALL_LOCK, mtx_trylock, mtx_t)
