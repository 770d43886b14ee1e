/* A part of a source: some of its threads, over some of its time. */
#ifndef LEVER_TRACE_VIEW_H
#define LEVER_TRACE_VIEW_H

#include "trace/nomalloc/catalog.h"
#include "trace/nomalloc/event.h"
#include "trace/nomalloc/loss.h"
#include "util/pattern.h"

#define VIEW_UNBOUNDED INT64_MAX

struct view_options {
	int64_t from, to; // From the source's start. Zones that cross either are clipped.
	int64_t min_duration; // Of a zone, before any clipping. Its flows go with it.
	struct patterns threads; // Matched against a thread's name, and its id. None: all.
};

struct view {
	struct source source; // Its start is that of the whole, so that times do not shift.
	struct source *whole;
	const struct catalog *catalog;
	const struct view_options *options;
	int64_t from, to;
	bool has_events; // After a replay, if any option is set.
	struct losses losses; // Flows that had no partner, if a least duration is set.
};

/** Everything passed in is borrowed. */
void view_init(struct view *view, struct source *whole, const struct catalog *catalog,
	       const struct view_options *options);

bool view_wants_track(const struct view *view, uint32_t track);

bool view_options_are_set(const struct view_options *options);

static inline void view_options_deinit(struct view_options *options)
{
	patterns_deinit(&options->threads);
}

#endif
