/* A finished flight's spans and ticks. */
#include "format/device_work.h"
#include "gpu/agents/vulkan/flight.h"
#include "runtime/kernel_ticks.h"

#include <stdio.h>

struct timeline {
	struct anchor anchor;
	uint32_t bits;
	double period;
};

/** The timestamp may come before the anchor, and either may have wrapped. */
static int64_t to_ns(const struct timeline *timeline, uint64_t timestamp)
{
	uint32_t unused = (64 - timeline->bits) % 64;
	int64_t ticks = (int64_t)((timestamp - timeline->anchor.ticks) << unused) >> unused;
	double ns = (double)ticks * timeline->period;
	return timeline->anchor.ns + (ns > -1e18 && ns < 1e18 ? (int64_t)ns : 0);
}

static struct timeline timeline_for(const struct device *device, struct queue *queue,
				    const struct flight *flight)
{
	const uint64_t *own = flight_results(flight)->timestamps[0];
	struct timeline timeline = { flight->anchor, device_timestamp_bits(device, queue->family),
				     device->properties.limits.timestampPeriod };
	if (flight->anchor.ns)
		return timeline;

	// All that is known is that it began after its submission, and has ended by now.
	timeline.anchor = queue->guess;
	if (!queue->guess.ns)
		note_once("Vulkan: %s cannot compare its clock with the host's, so its work may be "
			  "drawn too early; durations are right",
			  device->properties.deviceName);
	else if (to_ns(&timeline, own[1]) > lvr_monotonic_ns())
		timeline.anchor = (struct anchor){ own[1], lvr_monotonic_ns() };
	if (!queue->guess.ns || to_ns(&timeline, own[0]) < flight->submitted)
		timeline.anchor = (struct anchor){ own[0], flight->submitted };
	queue->guess = (struct anchor){ own[0], to_ns(&timeline, own[0]) };
	return timeline;
}

/** Returns the key of its ticks, or 0. */
static uint64_t store_ticks(const struct device *device, const struct dispatch *dispatch,
			    uint32_t *buffer, int64_t elapsed_ns)
{
	const struct shader *shader = dispatch->shader;
	if (dispatch->clashes != shader->clashes) {
		miss_count(MISS_TICKS_CLASHED, 1);
		return 0;
	}
	// An indirect dispatch may have no workgroups.
	if (!buffer[LEVER_AT_LAUNCHES] && !dispatch->grid[0])
		return 0;
	buffer[LEVER_AT_MAGIC] = LEVER_BUFFER_MAGIC;
	buffer[LEVER_AT_HOME] = dispatch->home;
	buffer[LEVER_AT_POOL] = dispatch->pool;
	buffer[LEVER_AT_BACK_END] = LEVER_BACK_END_VULKAN;
	buffer[LEVER_AT_WORKGROUP_SIZE] = shader->size[0] * shader->size[1] * shader->size[2];
	buffer[LEVER_AT_OPTIONS] = device->steady ? LEVER_OPTION_STEADY : 0;
	struct lever_launch launch = { .kernel = shader->name,
				       .regions = shader->regions,
				       .size = dispatch->ticks.size };
	bool slow = device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
	return lever_private_ticks(&launch, buffer,
				   LAUNCH_AUTOMATIC | (slow ? LAUNCH_SLOW_COUNTER : 0), elapsed_ns);
}

static void put_sizes(struct fields *fields, enum field_key first, const uint32_t sizes[3])
{
	for (uint32_t i = 0; sizes[0] && i < 3; i++)
		fields_put(fields, first + i, sizes[i]);
}

static void place_span(struct agent_span *span, const struct timeline *timeline,
		       const uint64_t timestamps[2], int64_t earliest)
{
	// The two clocks are compared to within microseconds, but no work precedes its submission.
	int64_t start = to_ns(timeline, timestamps[0]), end = to_ns(timeline, timestamps[1]);
	span->start = GREATER(start, earliest);
	span->end = span->start + GREATER(end - start, 0);
}

void flight_record(struct device *device, struct queue *queue, const struct flight *flight)
{
	struct flight_results *results = flight_results(flight);
	struct timeline timeline = timeline_for(device, queue, flight);
	int64_t early = flight->submitted - to_ns(&timeline, results->timestamps[0][0]);
	timeline.anchor.ns += GREATER(early, 0);

	char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE + 64];
	snprintf(name, sizeof(name), "Vulkan device %u (%s), queue %u.%u", device->number,
		 device->properties.deviceName, queue->family, queue->index);
	struct agent_span span = { .label = lever_private_label("batch", WORK_OTHER, NULL),
				   .lane = lever_private_lane(name, LANE_NESTS),
				   .cause = flight->cause };
	struct fields fields;
	fields.size = 0;
	fields_put(&fields, FIELD_DEVICE, device->number);
	fields_put(&fields, FIELD_QUEUE, queue->number);
	const size_t shared = fields.size;
	fields_put(&fields, FIELD_COMMAND_BUFFERS, flight->buffers);
	place_span(&span, &timeline, results->timestamps[0], flight->submitted);
	lever_private_span(&span, &fields);

	char *ticks = (char *)results + flight_ticks_offset(flight);
	for (size_t i = 0; i < flight->count; i++) {
		const struct dispatch *dispatch = &flight->dispatches[i];
		struct shader *shader = dispatch->shader;
		place_span(&span, &timeline, results->timestamps[i + 1], flight->submitted);
		span.label =
			lever_private_label(shader ? shader->name : "dispatch", WORK_KERNEL, NULL);
		fields.size = shared;
		put_sizes(&fields, FIELD_GRID_X, dispatch->grid);
		if (shader) {
			put_sizes(&fields, FIELD_BLOCK_X, shader->size);
			shader_explain(shader);
		}
		if (shader && dispatch->ticks.chunk && flight->has_ticks) {
			uint64_t key = store_ticks(device, dispatch, (uint32_t *)(void *)ticks,
						   span.end - span.start);
			if (key)
				fields_put(&fields, FIELD_LAUNCH, (int64_t)key);
			ticks += dispatch->ticks.size;
		} else if (dispatch->ticks.chunk) {
			miss_count(MISS_TICKS_NO_ROOM, 1);
		}
		lever_private_span(&span, &fields);
	}
}
