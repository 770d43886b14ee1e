/* Adds a profile's states, wake-ups and sampled stacks to a timeline. */
#include "report/timeline.h"

#include "util/number.h"

struct lane {
	uint32_t track; // In the timeline.
	VECTOR(struct timeline_slice) open;
};

struct gather {
	struct canvas canvas;
	struct timeline *timeline;
	int64_t origin;
	size_t budget;
	uint64_t earlier_flows;
	struct intern keys;
	VECTOR(struct lane) lanes;
};

static struct lane *lane_of(struct gather *gather, uint32_t track, enum drawn_lane which)
{
	struct timeline *timeline = gather->timeline;
	uint32_t key[] = { track, which };
	size_t known = gather->lanes.count;
	struct lane *lane = KEYED(&gather->lanes, &gather->keys, key);
	if (gather->lanes.count > known) {
		lane->track = (uint32_t)timeline->tracks.count;
		VECTOR_PUSH(
			&timeline->tracks,
			(struct timeline_track){ .id = track, .drawn = drawn_lane_names[which] });
	}
	return lane;
}

static void end_slice(struct gather *gather, struct lane *lane, int64_t time)
{
	struct timeline *timeline = gather->timeline;
	struct timeline_slice slice = lane->open.items[--lane->open.count];
	slice.end = time;
	slice.longest = slice.end - slice.start;
	timeline->all_slices++;
	if (lane->open.count >= TIMELINE_DEPTH_MAX) {
		timeline->too_deep++;
		free(slice.args);
		return;
	}
	timeline_add_slice(timeline, lane->track, (uint32_t)lane->open.count, &slice);
	timeline_reduce(timeline, gather->budget);
}

static void draw(struct canvas *canvas, uint32_t track, enum drawn_lane which,
		 const struct event *event)
{
	struct gather *gather = CONTAINER_OF(canvas, struct gather, canvas);
	struct lane *lane = lane_of(gather, track, which);
	int64_t time = GREATER(event->time - gather->origin, 0);
	if (event->kind == EVENT_BEGIN)
		VECTOR_PUSH(&lane->open,
			    (struct timeline_slice){
				    .start = time,
				    .count = 1,
				    .site = event->site,
				    .args = event->args ? format("%s", event->args) : NULL });
	else if (event->kind == EVENT_END)
		end_slice(gather, lane, time);
	else
		timeline_add_flow_end(gather->timeline, gather->earlier_flows + event->flow - 1,
				      event->kind == EVENT_FLOW_IN,
				      (struct timeline_point){
					      .time = time, .track = lane->track, .known = true });
}

void timeline_gather_profile(struct timeline *timeline, struct catalog *catalog,
			     struct activity_source *activity, int64_t origin, size_t budget)
{
	struct gather gather = { .canvas.draw = draw,
				 .timeline = timeline,
				 .origin = origin,
				 .budget = budget,
				 .earlier_flows = timeline->all_flows };
	draw_activity(&gather.canvas, catalog, activity);
	for (size_t i = 0; i < gather.lanes.count; i++)
		free(gather.lanes.items[i].open.items);
	free(gather.lanes.items);
	lvr_intern_deinit(&gather.keys);
}
