#include "analyze/summary.h"

#include "base/units.h"

static void take(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct summary *summary = CONTAINER_OF(sink, struct summary, sink);
	summary->tracks +=
		track != summary->track && !catalog_track(summary->catalog, track)->async;
	summary->track = track;
	summary->first = LESSER(summary->first, events[0].time);
	summary->last = GREATER(summary->last, events[count - 1].time);

	summary->flat->sink.take(&summary->flat->sink, track, events, count);
	if (summary->grouped)
		summary->grouped->sink.take(&summary->grouped->sink, track, events, count);
	for (size_t i = 0; i < count; i++) {
		if (UNLIKELY(events[i].kind == EVENT_COUNTER || events[i].kind == EVENT_MARK))
			points_add(&summary->points, summary->catalog, &events[i]);
	}
}

void summary_init(struct summary *summary, const struct catalog *catalog, unsigned grouping)
{
	*summary = (struct summary){
		.sink.take = take,
		.catalog = catalog,
		.flat = profile_create(catalog, 0),
		.grouped = grouping ? profile_create(catalog, grouping) : NULL,
		.track = UINT32_MAX,
	};
}

void summary_deinit(struct summary *summary)
{
	profile_destroy(summary->flat);
	profile_destroy(summary->grouped);
	points_deinit(&summary->points);
}

int summary_add(struct summary *summary, struct source *source)
{
	summary->first = INT64_MAX;
	summary->last = INT64_MIN;
	int error = source->replay(source, &summary->sink);
	if (summary->last > summary->first)
		summary->span_ns = GREATER(summary->span_ns, summary->last - summary->first);
	return error;
}

void summary_tabulate(struct summary *summary, const struct zones_options *options,
		      struct result *result)
{
	if (summary->grouped) {
		bool tree = summary->grouped->grouping & PROFILE_BY_PATH;
		zones_tabulate(summary->grouped, options,
			       result_add_table(result, tree ? "tree" : "threads"));
	}
	struct table *zones = result_add_table(result, "zones");
	zones->for_programs = summary->grouped != NULL;
	zones_tabulate(summary->flat, options, zones);
	points_tabulate(&summary->points, summary->catalog, &options->names, options->top, result);

	uint64_t count = 0;
	for (size_t i = 0; i < summary->flat->nodes.count; i++)
		count += summary->flat->nodes.items[i].count;
	result->headline =
		format("%s zone%s on %s thread%s over %s", show_count((int64_t)count).text,
		       plural(count), show_count(summary->tracks).text, plural(summary->tracks),
		       show_ns(summary->span_ns).text);
}
