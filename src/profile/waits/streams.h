/* Reads the agent's log: the records of all its streams, in order of time. */
#ifndef LEVER_PROFILE_WAITS_STREAMS_H
#define LEVER_PROFILE_WAITS_STREAMS_H

#include "runtime/shm/wait_log.h"
#include "util/memory.h"

struct known_stack {
	uint32_t id; // The agent's.
	uint32_t stack; // The writer's.
	uint32_t own_place; // Its innermost place in the program's own code, or failing that any.
};

struct stream {
	uint32_t pid, tid;
	uint32_t block, offset; // Of the next record. With no block, the stream is over.
	int64_t time; // Of the last step.
	int64_t begun; // The start of the call whose beginning was the last step, or 0.
	// The next step:
	enum step { STEP_NONE, STEP_RECORD, STEP_BEGIN, STEP_END, STEP_ABANDON } step;
	int64_t step_time;
	struct log_call next; // Only its head, unless it is a call.

	// The user's:
	struct traced_thread *thread;
	VECTOR(struct known_stack) stacks;
	VECTOR(uint32_t) sample_places;
	uint32_t sample_flags;
	VECTOR(uint32_t) sum_blocks;
	char *image; // See struct log_copy. NULL until it has a piece.
	struct log_clock reading; // One for the next call's end, if `at` is not 0.
};

struct streams {
	struct wait_log *log;
	int fd;
	size_t bytes;
	uint32_t block_count;
	VECTOR(struct stream *) all, heap; // The latter have a step, and the earliest is first.
	bool is_stopped; // Threads may still be writing, so their blocks are no longer freed.
	uint64_t damaged;
	uint64_t record[LOG_BLOCK_ROOM / sizeof(uint64_t) + 1]; // A copy, which ends with a zero.
};

/** False, with errno set, if there is no memory for the log. */
bool streams_init(struct streams *streams, uint32_t block_count);
void streams_deinit(struct streams *streams);

/** Look for new streams and records. Streams that are over are freed. */
void streams_refresh(struct streams *streams);

/** The stream with the earliest step, if that is no later than `time`. streams_next() follows. */
static inline struct stream *streams_first(const struct streams *streams, int64_t time)
{
	return streams->heap.count && streams->heap.items[0]->step_time <= time ?
		       streams->heap.items[0] :
		       NULL;
}

/** The record of a STEP_RECORD. What it lacks of any type's struct is zero. */
const struct log_head *streams_record(struct streams *streams, const struct stream *stream);

/** The first stream's step has been taken. */
void streams_next(struct streams *streams);

/** Its thread is dead. Whatever is left of it is dropped. */
void streams_close(struct streams *streams, struct stream *stream);

/** NULL if there is no such block. */
struct log_block *streams_block(const struct streams *streams, uint64_t number);
void streams_free_block(struct streams *streams, uint32_t number);

#endif
