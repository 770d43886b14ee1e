/* Sources of activity that are made of events in memory, or of other sources. */
#ifndef LEVER_TRACE_ACTIVITY_SOURCES_H
#define LEVER_TRACE_ACTIVITY_SOURCES_H

#include "trace/activity/activity.h"
#include "trace/view.h"
#include "util/memory.h"

/** Events in memory. It starts zeroed. */
struct activity_list {
	struct activity_source source;
	struct buffer events;
};

/** In any order. */
void activity_list_add(struct activity_list *list, const struct activity *event);
/** Sort them, after the last. Of two at one time, the first added stays first. */
struct activity_source *activity_list_finish(struct activity_list *list);
void activity_list_deinit(struct activity_list *list);

struct activity_part {
	struct activity_source *source;
	/** Puts a time on the whole's clock, keeping the order; or NULL. */
	int64_t (*convert)(const void *context, int64_t time);
	const void *context;
	uint64_t salt; // Keeps its objects apart from those of parts with another.
	int64_t first; // The mix's own.
};

/**
 * Several sources as one. A part is open only while the time is within its span, so memory follows
 * how many overlap. It starts zeroed.
 */
struct activity_mix {
	struct activity_source source;
	VECTOR(struct activity_part) parts;
};

/** The part's source is borrowed, and may be NULL. */
void activity_mix_add(struct activity_mix *mix, struct activity_part part);
/** NULL if no part was added. */
struct activity_source *activity_mix_source(struct activity_mix *mix);
void activity_mix_deinit(struct activity_mix *mix);

/** The activity within a view: waits and threads' lives are clipped to it. */
struct activity_view {
	struct activity_source source; // Its counts are the whole's.
	struct activity_source *whole;
	const struct view *view;
};

/** Everything is borrowed. Returns `whole` itself if that is NULL or the view leaves nothing out.
 */
struct activity_source *activity_view_init(struct activity_view *self,
					   struct activity_source *whole, const struct view *view);

#endif
