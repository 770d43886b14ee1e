/* What the agents that trace device work share: the user's filters, and the shape of a call. */
#ifndef LEVER_GPU_AGENTS_WORK_H
#define LEVER_GPU_AGENTS_WORK_H

#include "format/device_work.h"
#include "runtime/agent.h"

#define EXPORTED __attribute__((visibility("default")))

/** Any integer or pointer argument. Passing a function more than it takes is harmless. */
typedef uintptr_t word;
#define POINTER(value) ((void *)(value)) // NOLINT(performance-no-int-to-ptr)

/** enum work_option. */
unsigned work_options(void);

/** Whether to record something of any of these kinds. If not, it is counted. */
bool work_keeps(unsigned kinds);
bool work_keeps_copy(uint64_t bytes);

static inline bool work_hashes(size_t size)
{
	return size >= HASHED_MIN && work_options() & OPTION_HASH;
}

/** Whether the first and the last byte can be read. */
bool work_is_readable(const char *data, size_t size);

/** Hash part of the copy with this id, or all of one that has only now arrived. */
void work_mark_part(uint64_t id, uint64_t device_address, const void *host, size_t size);

/** The host's side of a copy, with a hash of what is there if it is `ready` and that is wanted. */
void work_put_host(struct fields *fields, const void *host, size_t size, bool ready);

/** A FIELD_QUEUE of a FIELD_DEVICE. Either may be NOT_GIVEN. */
struct work_queue {
	int64_t device, number;
};

#define NOT_GIVEN INT64_MIN
#define NO_QUEUE ((struct work_queue){ NOT_GIVEN, NOT_GIVEN })

// These are MARK_EVENT, MARK_WAIT, MARK_QUEUE and MARK_GIVEN_OUT.
void work_mark_event(uint64_t call, struct work_queue queue, uint64_t event);
void work_mark_event_wait(uint64_t call, enum waiter waiter, struct work_queue own, uint64_t event);
void work_mark_queue_wait(uint64_t call, enum waiter waiter, struct work_queue own,
			  int64_t awaited);
void work_mark_queue(struct work_queue queue, enum queue_flag flags);
void work_mark_given_out(uint64_t device_address);

/** A call that is under way. All zero if it is not recorded. */
struct work_call {
	uint64_t token, id;
	const struct correlator *correlator;
};

static inline struct work_call work_begin(uint32_t label)
{
	struct work_call call = { .token = lever_private_begin(label) };
	if (!call.token)
		return call;
	call.id = lever_private_cause();
	call.correlator = LOAD(&lever_private_correlator);
	if (call.correlator)
		call.correlator->push(call.id);
	return call;
}

static inline void work_end(const struct work_call *call, const struct fields *fields)
{
	if (call->correlator)
		call->correlator->pop();
	if (call->token)
		lever_private_end(call->token, call->id, fields);
}

/** The lane "API device DEVICE", followed by " QUEUE NUMBER" unless `queue` is NULL. */
uint32_t work_lane(const char *api, int device, const char *queue, int64_t number);

/** Three sizes, under `first` and the two keys after it. Those that are 0 are left out. */
static inline void work_put_sizes(struct fields *fields, enum field_key first, int64_t x, int64_t y,
				  int64_t z)
{
	const int64_t sizes[] = { x, y, z };
	for (unsigned i = 0; i < ARRAY_SIZE(sizes); i++) {
		if (sizes[i])
			fields_put(fields, first + i, sizes[i]);
	}
}

#endif
