/*
 * What liblever offers the agents, which are always of the same build. Any thread may call these at
 * any time. They keep errno, do nothing while nothing is recording, and take 0 or NULL for a label,
 * lane, token, id or fields that the caller lacks.
 */
#ifndef LEVER_RUNTIME_AGENT_H
#define LEVER_RUNTIME_AGENT_H

#include "format/fields.h"
#include "format/layout.h"

#include <errno.h>
#include <lever/lever.h>

#define CALLER() __builtin_return_address(0)

static inline void restore_errno(const int *saved)
{
	errno = *saved;
}

/** errno gets its present value back at the end of the block. */
#define KEEP_ERRNO() const int saved_errno __attribute__((cleanup(restore_errno), unused)) = errno

/**
 * A name and a category, with the source line of the call that returns to `caller`, or with none.
 * An empty name stands for the function that the call is in, or for a holder's variable (see
 * format/holder.h). The text is copied. Asking again costs
 * about as much as hashing it.
 */
LEVER_API uint32_t lever_private_label(const char *name, const char *category, const void *caller);

/** The same for a source line that is known. */
LEVER_API uint32_t lever_private_label_at(const char *name, const char *category, const char *file,
					  uint32_t line);

/** Open a zone on this thread. Returns a token for lever_private_end(). */
LEVER_API uint64_t lever_private_begin(uint32_t label);

/**
 * A new id, unique in the process and below AGENT_ID_LIMIT, for the innermost zone. Spans that give
 * it as their cause get an arrow from this moment.
 */
LEVER_API uint64_t lever_private_cause(void);
#define AGENT_ID_LIMIT (1ull << 48)

/** End a zone. Readers get `id` and `fields` as the args of its EVENT_END. */
LEVER_API void lever_private_end(uint64_t token, uint64_t id, const struct fields *fields);

LEVER_API void lever_private_mark(uint32_t label, const struct fields *fields);

/** A flow's end in the innermost zone. Its other end has the same `id`, in any process or file. */
LEVER_API void lever_private_send(uint64_t id);
LEVER_API void lever_private_receive(uint64_t id);

/** A timeline that is no thread's, such as a device's queue. `flags` are enum lane_flag. */
LEVER_API uint32_t lever_private_lane(const char *name, uint32_t flags);

struct agent_span {
	uint32_t label, lane;
	int64_t start, end; // CLOCK_MONOTONIC.
	uint64_t id; // If other spans may give it as their cause.
	uint64_t cause;
};

/** Record work that is over. Spans may come in any order, and overlap. */
LEVER_API void lever_private_span(const struct agent_span *span, const struct fields *fields);

/**
 * A warning that `lever record` and every reader of the trace give. The counts of notes with one
 * text are summed; in the text, "{}" stands for the sum and "{s}" for a plural's ending. Each call
 * writes to the file, so gather counts first. With a `count` of 0, a text is written only once.
 */
LEVER_API void lever_private_note(const char *text, uint64_t count);

/** A count that takes 1 back. A text with "{}" in it is not shown if its sum is 0. */
#define NOTE_WITHDRAWN UINT64_MAX

/** Store up to ATTACHMENT_MAX bytes, for struct reader's `extras`. False if they were lost. */
LEVER_API bool lever_private_attach(enum attachment_kind kind, uint64_t key, const void *data,
				    size_t size);

/** Set by an agent that sees work which other agents' calls cause, and wants their ids. */
struct correlator {
	void (*push)(uint64_t id);
	void (*pop)(void);
};
LEVER_API extern const struct correlator *lever_private_correlator;

#endif
