/*
 * A profile as slices for a timeline: each thread's states, with an arrow from whoever woke it, and
 * its samples joined into stacks. These are only pictures; no figure is ever computed from them.
 */
#ifndef LEVER_EXPORT_DRAWING_H
#define LEVER_EXPORT_DRAWING_H

#include "trace/activity/activity.h"
#include "trace/nomalloc/event.h"

/** Each thread has both. */
enum drawn_lane { LANE_STATES, LANE_STACKS, DRAWN_LANES };

extern const char *const drawn_lane_names[DRAWN_LANES];

struct canvas {
	/**
	 * The lanes' events come interleaved. Within a lane, beginnings and ends nest and are in
	 * order of time. An EVENT_FLOW_OUT may be earlier than those; its EVENT_FLOW_IN comes next.
	 */
	void (*draw)(struct canvas *canvas, uint32_t track, enum drawn_lane lane,
		     const struct event *event);
};

/** `activity` may be NULL. Flows are numbered from 1. */
void draw_activity(struct canvas *canvas, struct catalog *catalog,
		   struct activity_source *activity);

#endif
