/* The things that events refer to by number. Inputs that share a catalog share its numbers. */
#ifndef LEVER_TRACE_NOMALLOC_CATALOG_H
#define LEVER_TRACE_NOMALLOC_CATALOG_H

#include "util/nomalloc/intern.h"

/** `name`, `file` and `category` are strings; 0 is the empty one. */
struct site {
	uint32_t name;
	uint32_t file;
	uint32_t line;
	uint32_t category;
};

enum frame_flag {
	FRAME_OWN = 1, // The program's own code, and not the system's or a compiler's.
	FRAME_INLINED = 2,
	FRAME_KERNEL = 4,
	FRAME_SPINNING = 8, // In a loop that only waits for another thread.
};

/** One frame of a call stack, and so the whole stack that it is innermost in. Stack 0 is empty. */
struct stack_frame {
	uint32_t caller; // A stack, which has a lower number.
	uint32_t function; // A site, whose `category` is the path of its program or library.
	uint32_t file, line; // Where it is within the function.
	uint32_t flags; // enum frame_flag
};

struct process {
	int64_t pid;
	uint32_t name;
	uint32_t session; // The name given to lever_session_begin().
	uint32_t pid_text; // The id, if the trace has a string for it.
};

/** One thread's timeline. Two tracks have the same tid if the system used it twice. */
struct track {
	int64_t tid;
	uint32_t process;
	uint32_t name;
	uint32_t tid_text; // The id, if the trace has a string for it.
	bool async; // No thread, but one operation that began on this one.
	bool lane; // No thread, but such as a device's queue. Its tid is made up.
};

enum weight_unit { WEIGHT_COUNT, WEIGHT_NS, WEIGHT_BYTES };

#define WEIGHT_SAMPLES "samples" // The name of a weight that is only their count.

/** What samples are weighed by, such as cycles. */
struct sample_weight {
	uint32_t name; // A string. With 0 it is CPU time, as in all of lever's own profiles.
	uint32_t unit; // enum weight_unit
};

static inline bool sample_weights_match(struct sample_weight a, struct sample_weight b)
{
	return a.name == b.name && (!a.name || a.unit == b.unit);
}

struct catalog {
	struct intern strings;
	struct intern sites;
	struct intern frames;
	struct buffer processes;
	struct buffer tracks;
	struct sample_weight weight; // Of every input's samples, so that they can be added up.
	bool has_samples; // Some input has, so that is settled.
	bool exhausted; // Memory ran out, and something was given the number 0 instead of its own.
};

bool lvr_catalog_init(struct catalog *catalog);
void lvr_catalog_deinit(struct catalog *catalog);

uint32_t lvr_catalog_add_string(struct catalog *catalog, struct str text);
uint32_t lvr_catalog_add_site(struct catalog *catalog, struct site site);
uint32_t lvr_catalog_add_frame(struct catalog *catalog, struct stack_frame frame);
uint32_t lvr_catalog_add_process(struct catalog *catalog, struct process process);
uint32_t lvr_catalog_add_track(struct catalog *catalog, struct track track);

// What these return is valid until the next of its kind is added.

static inline struct str catalog_string(const struct catalog *catalog, uint32_t id)
{
	return intern_get(&catalog->strings, id);
}

static inline const struct site *catalog_site(const struct catalog *catalog, uint32_t id)
{
	return (const struct site *)(const void *)intern_get(&catalog->sites, id).data;
}

static inline struct str catalog_site_name(const struct catalog *catalog, uint32_t id)
{
	return catalog_string(catalog, catalog_site(catalog, id)->name);
}

static inline const struct stack_frame *catalog_frame(const struct catalog *catalog, uint32_t stack)
{
	return (const struct stack_frame *)(const void *)intern_get(&catalog->frames, stack).data;
}

static inline uint32_t catalog_stack_count(const struct catalog *catalog)
{
	return intern_count(&catalog->frames);
}

static inline struct process *catalog_process(const struct catalog *catalog, uint32_t id)
{
	return &BUFFER_ITEMS(&catalog->processes, struct process)[id];
}

static inline struct track *catalog_track(const struct catalog *catalog, uint32_t id)
{
	return &BUFFER_ITEMS(&catalog->tracks, struct track)[id];
}

static inline uint32_t catalog_process_count(const struct catalog *catalog)
{
	return (uint32_t)BUFFER_COUNT(&catalog->processes, struct process);
}

static inline uint32_t catalog_track_count(const struct catalog *catalog)
{
	return (uint32_t)BUFFER_COUNT(&catalog->tracks, struct track);
}

#endif
