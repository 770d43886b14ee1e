/*
 * A trace as rows to draw, held to a budget by level of detail. At level k, the slices of a row
 * that are shorter than 2^k ns, and begin within the same 2^k ns, are one block. Raising the level
 * as the events come gives just what starting at that level would, so one pass is enough.
 */
#ifndef LEVER_REPORT_TIMELINE_H
#define LEVER_REPORT_TIMELINE_H

#include "export/drawing.h"
#include "trace/nomalloc/catalog.h"
#include "trace/nomalloc/event.h"
#include "trace/nomalloc/loss.h"
#include "trace/trace.h"
#include "util/memory.h"

#define TIMELINE_EXACT (-1) // The level at which nothing is merged.
#define TIMELINE_LEVEL_MAX 62
#define TIMELINE_DEPTH_MAX 1000
#define TIMELINE_MARKS UINT32_MAX // As a depth: the row of a track's marks.
#define TIMELINE_SAMPLES_MAX 200000
#define TIMELINE_FLOWS_MAX 200000

/** A zone, a mark, or a block of them. Times count from the trace's start. */
struct timeline_slice {
	int64_t start, end;
	int64_t longest; // Of those in it; `site` is that one's.
	uint64_t count;
	char *args; // Its own, or NULL.
	uint32_t site;
	bool unfinished;
	bool mixed; // Not all in it have that site.
	bool is_copy; // Of one that is in a block. Its args are borrowed.
};

struct timeline_row {
	VECTOR(struct timeline_slice);
};

/** A thread or a queue; or all the asynchronous operations of a process. */
struct timeline_track {
	uint32_t id; // In the catalog.
	const char
		*drawn; // If it shows a profile and no zones, which of drawn_lane_names; or "path".
	uint32_t path_site; // What stands for its thread on the critical path, or 0.
	VECTOR(struct timeline_row) rows; // By depth.
	struct timeline_row marks;
};

struct timeline_longest {
	struct timeline_slice slice; // Its count is 0 if there is none.
	uint32_t track, depth;
};

struct timeline_sample {
	int64_t time; // Of the last value in it.
	double value, min, max;
};

struct timeline_counter {
	uint32_t process, name;
	VECTOR(struct timeline_sample) samples;
};

struct timeline_flow {
	struct timeline_point {
		int64_t time;
		uint32_t track, depth;
		bool known;
	} ends[2];
};

struct timeline {
	const struct catalog *catalog;
	int64_t span_ns;
	VECTOR(struct timeline_track) tracks;
	VECTOR(struct timeline_counter) counters;
	VECTOR(struct timeline_flow) flows; // Every `flow_stride`-th.
	VECTOR(struct timeline_longest) longest; // By site.

	int level, sample_level;
	size_t slices, samples; // Held.
	uint64_t flow_stride;
	uint64_t all_slices, all_samples, all_flows; // In the trace.
	uint64_t too_deep; // Left out.
};

void timeline_init(struct timeline *timeline, const struct catalog *catalog);
void timeline_deinit(struct timeline *timeline);

/** Of the track with that number. */
struct timeline_row *timeline_row_at(struct timeline *timeline, uint32_t number, uint32_t depth);

/** Flows are numbered from 0. */
void timeline_add_flow_end(struct timeline *timeline, uint64_t number, bool arrives,
			   struct timeline_point point);

/** Add to the end of a row, or merge with what is there. Takes its args. */
void timeline_add_slice(struct timeline *timeline, uint32_t track, uint32_t depth,
			const struct timeline_slice *slice);

/** For timeline_add_slice(): it is the longest of its site so far. */
void timeline_note_longest(struct timeline *timeline, uint32_t track, uint32_t depth,
			   const struct timeline_slice *slice);

/**
 * Where a site's longest slice was merged, put a copy over its block; but no more than `most`.
 * Returns the length from which none is then missing. Call timeline_remove_copies() before
 * any other change.
 */
int64_t timeline_add_copies(struct timeline *timeline, size_t most);
void timeline_remove_copies(struct timeline *timeline);

/** Raise the level until at most `budget` slices are held, or no more can be merged. */
void timeline_reduce(struct timeline *timeline, size_t budget);

/** Put each counter's samples in order, and merge them until at most `budget` are held. */
void timeline_reduce_samples(struct timeline *timeline, size_t budget);

/** Put each row in order of beginning, which zones that overlap may have upset. */
void timeline_sort(struct timeline *timeline);

/**
 * Lay a source's events out in an empty timeline, as at most `budget` slices. Memory follows that,
 * not the source's length. Returns 0 or an errno
 * value.
 */
int timeline_gather(struct timeline *timeline, struct source *source, size_t budget,
		    struct losses *losses);

/** After that, add a profile, which may be NULL. `origin` is the start of the source. */
void timeline_gather_profile(struct timeline *timeline, struct catalog *catalog,
			     struct activity_source *activity, int64_t origin, size_t budget);

/** A replay's critical path. */
struct timeline_path {
	const struct trace *trace;
	const struct table *spans; // The replay's "path_spans".
	int64_t shift; // From the times in that to the timeline's.
	int64_t from, to; // What is outside these is left out.
};

/** And after that, a track for the path. */
void timeline_gather_path(struct timeline *timeline, struct catalog *catalog,
			  const struct timeline_path *path, size_t budget);

#endif
