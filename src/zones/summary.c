#include "zones/summary.h"

#include "format/reader.h"
#include "import/mpi/trace.h"
#include "util/units.h"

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
	if (summary->calls)
		summary->calls->take(summary->calls, track, events, count);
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
		.flat = zone_totals_create(catalog, 0),
		.grouped = grouping ? zone_totals_create(catalog, grouping) : NULL,
		.track = UINT32_MAX,
	};
}

void summary_deinit(struct summary *summary)
{
	zone_totals_destroy(summary->flat);
	zone_totals_destroy(summary->grouped);
	points_deinit(&summary->points);
	for (size_t i = 0; i < summary->jobs.count; i++)
		ranks_destroy(summary->jobs.items[i]);
	free(summary->jobs.items);
	free(summary->why_empty);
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

static struct ranks *ranks_of(struct summary *summary, struct mpi_job *job)
{
	for (size_t i = summary->jobs.count; i-- > 0;) {
		if (summary->jobs.items[i]->job == job)
			return summary->jobs.items[i];
	}
	VECTOR_PUSH(&summary->jobs, ranks_create(job, summary->catalog, summary->cluster));
	return VECTOR_LAST(&summary->jobs);
}

void summary_expect(struct summary *summary, struct mpi_job *job)
{
	ranks_of(summary, job);
}

static int add_view(struct summary *summary, struct source *source,
		    const struct view_options *options)
{
	if (!options || !view_options_are_set(options))
		return summary_add(summary, source);
	struct view view;
	view_init(&view, source, summary->catalog, options);
	summary->narrowed = true;
	summary->some_threads = options->threads.list.count;
	return summary_add(summary, &view.source);
}

struct error *summary_add_trace(struct summary *summary, struct trace *trace,
				const struct view_options *view)
{
	free(summary->why_empty);
	summary->why_empty = format("%s", trace->why_empty ? trace->why_empty : "");
	struct job_trace *job = job_trace_of(trace);
	summary->sampled |= trace->sampled;
	summary->loose_ranks += !job && trace->reader && trace->reader->header.flags & FILE_RANK;
	if (!job)
		return trace_error(trace, add_view(summary, trace->source, view));

	struct ranks *ranks = ranks_of(summary, job->job);
	struct error *err = NULL;
	for (size_t i = 0; i < job->parts.count && !err; i++) {
		struct job_part *part = &job->parts.items[i];
		summary->calls = ranks_enter(ranks, part->member);
		err = trace_error(part->file, add_view(summary, &part->source, view));
		summary->calls = NULL;
		ranks_leave(ranks);
	}
	return err;
}

struct partial {
	struct summary *summary;
	struct catalog *catalog;
};

static void pack(void *partial, struct parcel *parcel)
{
	const struct summary *summary = ((struct partial *)partial)->summary;
	catalog_pack(summary->catalog, parcel);
	zone_totals_pack(summary->flat, parcel);
	if (summary->grouped)
		zone_totals_pack(summary->grouped, parcel);
	points_pack(&summary->points, parcel);
	parcel_put_number(parcel, summary->tracks);
	parcel_put_number(parcel, (uint64_t)summary->span_ns);
	parcel_put_number(parcel, summary->sampled);
	parcel_put_number(parcel, summary->narrowed);
	parcel_put_number(parcel, summary->some_threads);
	parcel_put_number(parcel, summary->loose_ranks);
	parcel_put_number(parcel, summary->why_empty != NULL);
	if (summary->why_empty)
		parcel_put_text(parcel, summary->why_empty, strlen(summary->why_empty));
}

static void merge(void *partial, struct parcel *parcel)
{
	struct summary *summary = ((struct partial *)partial)->summary;
	CLEANUP(catalog_map_deinit)
	struct catalog_map map = catalog_merge(((struct partial *)partial)->catalog, parcel);
	zone_totals_merge(summary->flat, &map, parcel);
	if (summary->grouped)
		zone_totals_merge(summary->grouped, &map, parcel);
	points_merge(&summary->points, &map, parcel);
	summary->tracks += (uint32_t)parcel_get_number(parcel);
	int64_t span_ns = (int64_t)parcel_get_number(parcel);
	summary->span_ns = GREATER(summary->span_ns, span_ns);
	summary->sampled |= parcel_get_number(parcel) != 0;
	summary->narrowed |= parcel_get_number(parcel) != 0;
	summary->some_threads |= parcel_get_number(parcel) != 0;
	summary->loose_ranks += parcel_get_number(parcel);
	if (parcel_get_number(parcel)) {
		free(summary->why_empty);
		summary->why_empty = parcel_get_text(parcel, NULL);
	}
}

static void settle_jobs(struct summary *summary)
{
	for (size_t i = 0; i < summary->jobs.count; i++) {
		struct ranks *ranks = summary->jobs.items[i];
		ranks_settle(ranks);
		ranks->partial = summary->narrowed;
		if (ranks->totals.last > ranks->totals.first)
			summary->span_ns =
				GREATER(summary->span_ns, ranks->totals.last - ranks->totals.first);
	}
}

void summary_gather(struct summary *summary, struct catalog *catalog)
{
	settle_jobs(summary);
	cluster_reduce(summary->cluster, pack, merge, &(struct partial){ summary, catalog });
}

void summary_tabulate_groups(const struct summary *summary, const struct zones_options *options,
			     struct result *result)
{
	bool tree = summary->grouped->grouping & ZONES_BY_PATH;
	zones_tabulate(summary->grouped, options,
		       result_add_table(result, tree ? "tree" : "threads"));
}

void summary_tabulate(struct summary *summary, const struct zones_options *options,
		      struct result *result)
{
	struct table *zones = result_add_table(result, "zones");
	struct zones_options flat = *options;
	flat.sampled = summary->sampled;
	zones_tabulate(summary->flat, &flat, zones);
	points_tabulate(&summary->points, summary->catalog, &options->names, options->top, result);

	settle_jobs(summary);
	AUTO_FREE char *jobs =
		ranks_tabulate(summary->jobs.items, summary->some_threads ? 0 : summary->jobs.count,
			       &options->names, options->top, result);
	if (summary->loose_ranks > 1)
		result_warn(
			result,
			"these are ranks of an MPI job; give their folder to see who waited for whom");
	if (!table_rows(zones))
		result_warn(result, "no zones: %s",
			    summary->flat->nodes.count || summary->narrowed ?
				    "none is left by the filters; try without them" :
				    summary->why_empty);

	uint64_t count = 0;
	for (size_t i = 0; i < summary->flat->nodes.count; i++)
		count += summary->flat->nodes.items[i].count;
	result->headline =
		format("%s zone%s on %s thread%s over %s%s", show_count((int64_t)count).text,
		       plural(count), show_count(summary->tracks).text, plural(summary->tracks),
		       show_ns(summary->span_ns).text, jobs);
}
