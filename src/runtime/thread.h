/* Each thread's state, and the general way to record an event. */
#ifndef LEVER_RUNTIME_THREAD_H
#define LEVER_RUNTIME_THREAD_H

#include "runtime/process.h"
#include "runtime/stream.h"

#define DEEP_SEGMENTS 21

struct thread {
	uint32_t generation;
	uint32_t fast_generation; // The same while `fast` is all that there is to write to.
	uint32_t forks; // lvr_forks, when the streams were opened.
	struct writer *fast;
	struct stream streams[WAYS];
	char name[THREAD_NAME_MAX + 1]; // From lever_thread_name().
	uint32_t *deep_tags[DEEP_SEGMENTS]; // Beyond TAGGED_DEPTHS; see lvr_thread_deep_tag().
};

/*
 * A token is lvr_self.top as it was when the zone began. Its tag tells the zone from later ones at
 * its depth and from other threads', so that an end which comes too late cannot close one of those.
 */
#define TAGGED_DEPTHS 64
#define TAG_STEP (2ull << 32)
#define TAG_EXPLICIT 1 // lever_end() may close it.

/** Kept small: a library that is loaded late draws on a small reserve for this kind of TLS. */
struct self {
	struct thread *thread; // Never NULL: a blank one until the first event.
	uint64_t top; // The latest tag << 32 | the depth.
	uint32_t level; // How many of this thread's events are being written.
	bool inside; // In a guard.
	uint8_t exit_rounds;
	uint16_t tags[TAGGED_DEPTHS]; // Of the latest zone at each depth from 1.
	struct calls *calls; // For -finstrument-functions.
};

extern __thread struct self lvr_self
	__attribute__((tls_model("initial-exec"), visibility("hidden")));

#define CALLS_BYTES (8u << 20)

/** Write an event to every recording, or count it as lost. False if nothing is recording. */
bool lvr_thread_record(const struct record *record);

/**
 * Where the tag for a depth beyond TAGGED_DEPTHS is kept. NULL if it has no place yet, unless one
 * can be made and `make` asks for that. A place never moves, so a signal handler may call this too.
 */
uint32_t *lvr_thread_deep_tag(uint32_t depth, bool make);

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

#endif
