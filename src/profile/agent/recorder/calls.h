/* What a wrapper does around the call that it hides. None of these changes errno. */
#ifndef LEVER_PROFILE_AGENT_RECORDER_CALLS_H
#define LEVER_PROFILE_AGENT_RECORDER_CALLS_H

#include "profile/agent/recorder/recorder.h"

#include <semaphore.h>
#include <threads.h>

/** A call that is under way. It lives on the wrapper's stack, so calls may nest or be abandoned. */
struct open_call {
	struct log_call record;
	struct frame caller;
	struct recorder *recorder; // NULL if it is not being recorded.
	struct call_site *site;
};

/** What is known of a call before it is made; see struct log_call. */
struct call_facts {
	uint64_t object, other;
	int64_t amount, limit;
	uint8_t flags;
};

/** Given an initializer, gcc would clear it with a string instruction, which costs more than the
 * rest. */
static ALWAYS_INLINE struct open_call call_from(struct frame caller, enum call_kind kind,
						struct call_facts facts)
{
	struct open_call call;
	call.record.head = (struct log_head){ .type = LOG_CALL + kind, .flags = facts.flags };
	call.record.object = facts.object;
	call.record.other = facts.other;
	call.record.amount = facts.amount;
	call.record.limit = facts.limit;
	call.record.end = call.record.due = 0;
	call.record.held = 0;
	call.caller = caller;
	call.recorder = NULL;
	call.site = NULL;
	return call;
}

#define CALL_OF(kind, ...) call_from(CALLER, kind, (struct call_facts){ __VA_ARGS__ })

static ALWAYS_INLINE bool calls_are_recorded(void)
{
	return lvr_call_recorder && !lvr_call_recorder->in_runtime;
}

/** Before the call, with what is known of it by then. */
void lvr_call_begin(struct open_call *call);
/** After it, with the rest. */
void lvr_call_end(struct open_call *call);

/** For what takes no time, and cannot block. */
void lvr_call_mark(struct open_call *call);

static inline void call_fail_if(struct open_call *call, bool failed)
{
	call->record.head.flags |= failed ? CALL_FAILED : 0;
}

/** Before lvr_call_end(): the call ran until `deadline`, which is by the real or the monotonic
 * clock. */
void lvr_call_timed_out(struct open_call *call, const struct timespec *deadline);
/** Likewise, for `ns` from its start. */
static inline void call_timed_out_after(struct open_call *call, int64_t ns)
{
	call->record.due = call->record.head.time + ns;
}

/** Before trying a lock, so that finding the stack does not add to the time that it is held. */
void lvr_lock_prepare(struct open_call *call);
/** After lvr_lock_prepare(), and lvr_call_begin() if it had to wait. */
void lvr_lock_end(struct open_call *call, bool is_taken);

void lvr_unlock_begin(struct open_call *call);
void lvr_unlock_end(struct open_call *call);

/** The body of a wrapper. `after` may use `result`, and add to `about`. */
#define RECORDS(kind, call, after, ...)                              \
	do {                                                         \
		if (!calls_are_recorded())                           \
			return (call);                               \
		struct open_call about = CALL_OF(kind, __VA_ARGS__); \
		lvr_call_begin(&about);                              \
		__auto_type result = (call);                         \
		after;                                               \
		lvr_call_end(&about);                                \
		return result;                                       \
	} while (0)

// glibc marks the objects that processes may share. Its layouts are part of its ABI.

#define MUTEX_SHARED_BIT 128
#define CONDITION_SHARED_BIT 1

struct glibc_semaphore {
	uint64_t state;
	int is_shared;
};

struct glibc_barrier {
	unsigned arrivals, round, count;
	int is_shared;
};

#define AS(type, object) ((const type *)(const volatile void *)(object))
#define MUTEX_IS_SHARED(lock) (AS(pthread_mutex_t, lock)->__data.__kind & MUTEX_SHARED_BIT)
#define CONDITION_IS_SHARED(condition) \
	(AS(pthread_cond_t, condition)->__data.__wrefs & CONDITION_SHARED_BIT)

#define IS_SHARED(object)                                                             \
	_Generic((object), pthread_mutex_t *                                          \
		 : MUTEX_IS_SHARED(object), pthread_rwlock_t *                        \
		 : AS(pthread_rwlock_t, object)->__data.__shared, pthread_cond_t *    \
		 : CONDITION_IS_SHARED(object), sem_t *                               \
		 : AS(struct glibc_semaphore, object)->is_shared, pthread_barrier_t * \
		 : AS(struct glibc_barrier, object)->is_shared, default               \
		 : false)

static ALWAYS_INLINE uint64_t object_at(const volatile void *address, bool is_shared)
{
	return UNLIKELY(is_shared) ? lvr_shared_object((const void *)address) : (uintptr_t)address;
}

#define OBJECT(object) object_at(object, IS_SHARED(object))

#endif
