/* What the readers of other tools' profiles share: making stacks from names, and adding samples. */
#ifndef LEVER_IMPORT_PROFILES_SAMPLES_H
#define LEVER_IMPORT_PROFILES_SAMPLES_H

#include "import/store.h"

#define KERNEL_MODULE "[kernel.kallsyms]" // As perf calls it.

/** What a profile says of some code. The strings are the store's, and any may be 0. */
struct named_code {
	uint32_t function, module;
	uint32_t file, function_line; // Where the function is.
	uint32_t line; // In that file.
	uint32_t flags; // FRAME_INLINED and FRAME_KERNEL.
};

/** Its frame, but for a caller. Whether it is the program's own is told from the names. */
struct stack_frame samples_frame(struct store *store, struct named_code code);

/** A frame that is no code, such as FUNCTION_CUT. */
struct stack_frame samples_placeholder(struct store *store, const char *name);

/** The string for a symbol, demangled. */
uint32_t samples_symbol(struct store *store, struct str symbol);

static inline uint32_t samples_call(struct store *store, uint32_t caller, struct stack_frame frame)
{
	frame.caller = caller;
	return lvr_catalog_add_frame(&store->catalog, frame);
}

/** The frames of one stack, innermost first. Starts zeroed; free its items. */
struct frames {
	VECTOR(struct stack_frame);
};

/** Their stack. With no frames, that is FUNCTION_UNKNOWN. It leaves `frames` empty. */
uint32_t samples_stack(struct store *store, struct frames *frames);

/** A track for a profile that tells no threads apart. */
uint32_t samples_only_track(struct store *store);

/**
 * Say what the samples to come are weighed by; with an empty name, it is CPU time. False, with
 * nothing changed, if the store has samples that are weighed by something else.
 */
bool samples_weigh_by(struct store *store, struct str name, enum weight_unit unit);

/** Say that the run lasted at least from `start` to `end`. Without this, its wall time is unknown.
 */
void samples_span(struct store *store, int64_t start, int64_t end);

struct weighed_sample {
	int64_t time, weight, count;
	uint32_t track, stack;
	uint32_t cpu; // As in struct cpu_sample.
};

void samples_add(struct store *store, struct weighed_sample sample);

/** Memory from one stack, up to one moment. Those of its figures that the profile lacks are 0. */
struct heap_sample {
	int64_t count, bytes; // Allocated in all; or, with LACKS_FREED, the same as is in use.
	int64_t in_use_bytes;
	uint32_t track, stack;
	bool estimated;
};

void samples_add_heap(struct store *store, struct heap_sample sample);

/** Lines of a text that could not be understood. Starts zeroed. */
struct skipped_lines {
	uint64_t count, first;
};

static inline void skipped_lines_add(struct skipped_lines *skipped, uint64_t line)
{
	if (!skipped->count++)
		skipped->first = line;
}

/** Warn of those, and of damage to the input's compression. Returns the input's error, if any. */
struct error *samples_conclude(struct store *store, struct input *input,
			       struct skipped_lines skipped);

#endif
