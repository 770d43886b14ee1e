/* Each thread's state, and the general way to record an event. */
#ifndef LEVER_RUNTIME_THREAD_H
#define LEVER_RUNTIME_THREAD_H

#include "runtime/process.h"
#include "runtime/stream.h"

/** On a page of its own, which is zero again in the child of a fork. */
struct thread {
	uint32_t fast_generation; // lvr_generation, while `fast` is all that there is to write to.
	uint32_t generation;
	struct writer *fast;
	struct stream streams[WAYS];
	char name[THREAD_NAME_MAX + 1]; // From lever_thread_name().
};

/** Kept small: a library that is loaded late draws on a small reserve for this kind of TLS. */
struct self {
	struct thread *thread; // Never NULL: a blank one until the first event.
	uint64_t top; // The innermost zone's token: a serial for the thread << 32 | the depth.
	uint32_t level; // How many of this thread's events are being written.
	bool inside; // In a guard.
	uint8_t exit_rounds;
	struct calls *calls; // For -finstrument-functions.
};

extern __thread struct self lvr_self
	__attribute__((tls_model("initial-exec"), visibility("hidden")));

#define CALLS_BYTES (8u << 20)

/** Write an event to every recording, or count it as lost. False if nothing is recording. */
bool lvr_thread_record(const struct record *record);

/** End the zones deeper than `depth` as unfinished. */
void lvr_thread_abandon(uint32_t depth);

/** Follow a change in lvr_recordings, if this thread has recorded. Needs a guard. */
void lvr_thread_refresh(uint32_t level);

/** Make sure that the trace has this thread's current name. */
void lvr_thread_note_name(void);

/** Count a loss in the recordings that this thread has written to. */
void lvr_thread_tally(enum tally kind);

/** Give the thread its state, to be freed when it exits. Needs a guard. */
bool lvr_thread_adopt(void);

/** Start and stop watching for threads' exits. */
void lvr_thread_prepare(void);
void lvr_thread_unprepare(void);

void lvr_thread_forked(void);

#endif
