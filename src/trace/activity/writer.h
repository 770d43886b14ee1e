/*
 * Adds activity to a .lever file that is being recorded. One thread uses it at a time. Strings,
 * stacks and tracks in its events are by the numbers that these functions give, and not a
 * catalog's.
 */
#ifndef LEVER_TRACE_ACTIVITY_WRITER_H
#define LEVER_TRACE_ACTIVITY_WRITER_H

#include "trace/activity/ring.h"
#include "trace/activity/sources.h"

struct activity_writer {
	struct live_file *file;
	struct run_facts facts; // The user keeps them up to date; each flush stores them.
	uint64_t counts[ACTIVITY_KINDS];
	uint32_t processes, threads;

	struct activity_list pending; // In a ring, also those in its current block.
	struct activity_ring ring;
	struct buffer names; // Records that are not in the file yet.
	struct intern strings, functions;
	struct intern frames; // Only the latest, so that memory stays flat.
	uint32_t earlier_frames;
	struct ZSTD_CCtx_s *packer;
};

void activity_writer_init(struct activity_writer *writer, struct live_file *file);
/** It does not flush. */
void activity_writer_deinit(struct activity_writer *writer);

// These three give 0 for what is empty, and may give the same number for the same thing.
uint32_t activity_writer_string(struct activity_writer *writer, const char *text);
/** A function is a site whose `category` is the path of its program or library. */
uint32_t activity_writer_function(struct activity_writer *writer, struct site function);
/** Returns the stack whose innermost frame this is. */
uint32_t activity_writer_frame(struct activity_writer *writer, struct stack_frame frame);

/** A new process: after an exec, a pid has another. `start` is no later than its first event. */
uint32_t activity_writer_process(struct activity_writer *writer, uint32_t pid, const char *name,
				 int64_t start);
/** A new thread. Returns its track. */
uint32_t activity_writer_thread(struct activity_writer *writer, uint32_t process, uint32_t tid,
				const char *name);
void activity_writer_rename(struct activity_writer *writer, uint32_t track, const char *name);

/** Events may come in any order. Readers need less memory if they come soon after their `time`. */
void activity_writer_add(struct activity_writer *writer, const struct activity *event);

/** Put all that was added into the file, where it outlives this process. */
void activity_writer_flush(struct activity_writer *writer);

/** A warning that every reader of the trace gives. */
void activity_writer_note(struct activity_writer *writer, const char *text);

#endif
