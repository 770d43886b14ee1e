#include "import/zone_samples.h"

#include "trace/activity/stack.h"

struct converter {
	struct sink sink;
	struct catalog *catalog;
	struct activity_list *list;
	uint32_t stack; // Of the open zones.
	uint32_t innermost; // The stack that the sample in hand had at its deepest.
	int64_t start;
};

/** These files name no libraries, so only the source can tell whose code it is. */
static uint32_t flags_of(const struct catalog *catalog, uint32_t function)
{
	const char *file = catalog_string(catalog, catalog_site(catalog, function)->file).data;
	if (strcmp(catalog_site_name(catalog, function).data, FUNCTION_KERNEL) == 0)
		return FRAME_KERNEL;
	return *file && strncmp(file, "/usr/", strlen("/usr/")) != 0 ? FRAME_OWN : 0;
}

static void take(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct converter *self = CONTAINER_OF(sink, struct converter, sink);
	for (const struct event *event = events; event < events + count; event++) {
		if (event->kind == EVENT_BEGIN) {
			struct stack_frame frame = { .caller = self->stack,
						     .function = event->site,
						     .flags =
							     flags_of(self->catalog, event->site) };
			self->start = self->stack ? self->start : event->time;
			self->stack = self->innermost = lvr_catalog_add_frame(self->catalog, frame);
		} else if (event->kind == EVENT_END) {
			self->stack = catalog_frame(self->catalog, self->stack)->caller;
			if (!self->stack)
				activity_list_add(
					self->list,
					&(struct activity){
						.kind = ACTIVITY_SAMPLE,
						.time = event->time,
						.ns = GREATER(event->time - self->start, 0),
						.track = track,
						.stack = self->innermost,
						.sample.count = 1 });
		}
	}
}

static int replay_nothing(struct source *source, struct sink *sink)
{
	(void)source;
	(void)sink;
	return 0;
}

struct error *zone_samples_convert(struct zone_samples *samples, struct trace *trace,
				   struct catalog *catalog)
{
	struct converter converter = { .sink.take = take,
				       .catalog = catalog,
				       .list = &samples->list };
	int error = trace->source->replay(trace->source, &converter.sink);
	must(!catalog->exhausted);
	samples->list.source.facts.recorded = ACTIVITY_BIT(ACTIVITY_SAMPLE);
	samples->no_zones =
		(struct source){ replay_nothing, trace->source->start, trace->source->end };
	trace->source = &samples->no_zones;
	trace->activity = activity_list_finish(&samples->list);
	trace->events = activity_count(trace->activity, ACTIVITY_ALL);
	return trace_error(trace, error);
}
