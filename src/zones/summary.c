#include "zones/summary.h"

#include "format/reader.h"
#include "import/mpi/trace.h"
#include "profile/analysis/tables.h"
#include "trace/activity/sources.h"
#include "util/units.h"
#include "zones/stack_tree.h"

#define BRANCHES_FOR_A_ROW 4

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

void summary_init(struct summary *summary, struct catalog *catalog, unsigned grouping)
{
	*summary = (struct summary){
		.sink.take = take,
		.catalog = catalog,
		.flat = zone_totals_create(catalog, 0),
		.grouped = grouping ? zone_totals_create(catalog, grouping) : NULL,
		.profile = { .catalog = catalog, .by_thread = grouping & ZONES_BY_THREAD },
		.track = UINT32_MAX,
	};
}

void summary_deinit(struct summary *summary)
{
	zone_totals_destroy(summary->flat);
	zone_totals_destroy(summary->grouped);
	profile_totals_deinit(&summary->profile);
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

/** What is not added up zone by zone. Returns 0 or an errno value. */
static int add_profile(struct summary *summary, struct trace *trace,
		       const struct view_options *options)
{
	static const struct view_options whole = { .to = VIEW_UNBOUNDED };
	struct view view;
	struct activity_view within;
	view_init(&view, trace->source, summary->catalog, options ? options : &whole);
	struct activity_source *activity = activity_view_init(&within, trace->activity, &view);
	profile_totals_add(&summary->profile, activity);
	return summary->slowest ? slowest_add(summary->slowest, &view.source, activity) : 0;
}

struct error *summary_add_trace(struct summary *summary, struct trace *trace,
				const struct view_options *view)
{
	struct error *err = trace_check_view(trace, view);
	if (err)
		return err;
	free(summary->why_empty);
	summary->why_empty = format("%s", trace->why_empty ? trace->why_empty : "");
	struct job_trace *job = job_trace_of(trace);
	summary->traces += !job;
	summary->loose_ranks += !job && trace->reader && trace->reader->header.flags & FILE_RANK;
	int error = add_profile(summary, trace, view);
	if (error || !job)
		return trace_error(trace, error ? error : add_view(summary, trace->source, view));

	struct ranks *ranks = ranks_of(summary, job->job);
	for (size_t i = 0; i < job->parts.count && !err; i++) {
		struct job_part *part = &job->parts.items[i];
		summary->calls = ranks_enter(ranks, part);
		err = trace_error(part->file, add_view(summary, &part->source, view));
		summary->calls = NULL;
		ranks_leave(ranks);
	}
	return err;
}

static void pack(void *partial, struct parcel *parcel)
{
	const struct summary *summary = partial;
	catalog_pack(summary->catalog, parcel);
	zone_totals_pack(summary->flat, parcel);
	if (summary->grouped)
		zone_totals_pack(summary->grouped, parcel);
	points_pack(&summary->points, parcel);
	parcel_put_number(parcel, summary->tracks);
	parcel_put_number(parcel, (uint64_t)summary->span_ns);
	profile_totals_pack(&summary->profile, parcel);
	parcel_put_number(parcel, summary->narrowed);
	parcel_put_number(parcel, summary->some_threads);
	parcel_put_number(parcel, summary->traces);
	parcel_put_number(parcel, summary->loose_ranks);
	parcel_put_number(parcel, summary->why_empty != NULL);
	if (summary->why_empty)
		parcel_put_text(parcel, summary->why_empty, strlen(summary->why_empty));
}

static void merge(void *partial, struct parcel *parcel)
{
	struct summary *summary = partial;
	CLEANUP(catalog_map_deinit)
	struct catalog_map map = catalog_merge(summary->catalog, parcel);
	zone_totals_merge(summary->flat, &map, parcel);
	if (summary->grouped)
		zone_totals_merge(summary->grouped, &map, parcel);
	points_merge(&summary->points, &map, parcel);
	summary->tracks += (uint32_t)parcel_get_number(parcel);
	int64_t span_ns = (int64_t)parcel_get_number(parcel);
	summary->span_ns = GREATER(summary->span_ns, span_ns);
	profile_totals_merge(&summary->profile, &map, parcel);
	summary->narrowed |= parcel_get_number(parcel) != 0;
	summary->some_threads |= parcel_get_number(parcel) != 0;
	summary->traces += parcel_get_number(parcel);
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

void summary_gather(struct summary *summary)
{
	settle_jobs(summary);
	cluster_reduce(summary->cluster, pack, merge, summary);
}

static void tabulate_stacks(const struct summary *summary, const struct zone_totals *stacks,
			    const struct zones_options *options, struct table *table)
{
	zones_tabulate(stacks, options, table);
	if (options->measure == MEASURE_CPU)
		profile_reweigh(&summary->profile, table);
	if (options->measure == MEASURE_ALLOCATED &&
	    summary->profile.run.lacks & LACKS_ALLOCATION_COUNTS)
		table_blank_column(table, "count");
}

void summary_tabulate_groups(const struct summary *summary, const struct zones_options *options,
			     struct result *result)
{
	bool tree = summary->grouped->grouping & ZONES_BY_PATH;
	bool has_samples = summary->profile.run.samples, has_zones = summary->flat->nodes.count;
	const char *name = tree ? "tree" : "threads";
	if (has_zones || !has_samples)
		zones_tabulate(summary->grouped, options, result_add_table(result, name));

	const char *const names[MEASURES] = { !has_zones ? name :
					      tree	 ? "sample_tree" :
							   "sample_threads",
					      "wait_tree", "allocation_tree" };
	struct zones_options of_stacks = *options;
	of_stacks.of_stacks = true;
	for (enum stack_measure measure = 0; measure < (tree ? MEASURES : MEASURE_CPU + 1);
	     measure++) {
		if (!summary->profile.stacks[measure].count)
			continue;
		CLEANUP(zone_totals_cleanup)
		struct zone_totals *stacks =
			stack_tree_create(&summary->profile, measure, summary->grouped->grouping);
		of_stacks.measure = measure;
		tabulate_stacks(summary, stacks, &of_stacks,
				result_add_table(result, names[measure]));
		VECTOR_LAST(&result->tables)->for_programs = measure != MEASURE_CPU;
	}
}

bool summary_tabulate_callers(struct summary *summary, const char *function,
			      const struct zones_options *options, struct result *result)
{
	static const char *const names[MEASURES] = { "callers", "wait_callers",
						     "allocation_callers" };
	size_t before = result->tables.count;
	bool is_every = strcmp(function, EVERY_FUNCTION) == 0;
	// Every path of every stack would make far more nodes than there are stacks.
	double least =
		is_every && options->top ? 1 / (BRANCHES_FOR_A_ROW * (double)options->top) : 0;
	struct zones_options of_stacks = *options;
	of_stacks.of_stacks = true;
	for (enum stack_measure measure = 0; measure < MEASURES; measure++) {
		CLEANUP(zone_totals_cleanup)
		struct zone_totals *tree =
			stack_tree_create_inverted(&summary->profile, summary->catalog, measure,
						   is_every ? NULL : function, least);
		if (!tree->nodes.count)
			continue;
		of_stacks.measure = measure;
		tabulate_stacks(summary, tree, &of_stacks,
				result_add_table(result, names[measure]));
		// A caller's self time would be what has no caller of its own, which says nothing.
		table_hide_column(VECTOR_LAST(&result->tables), "self");
	}
	return result->tables.count > before;
}

static void tabulate_profile(const struct summary *summary, const struct zones_options *options,
			     size_t brief_top, struct result *result)
{
	const struct profile_totals *profile = &summary->profile;
	struct profile_table_options tables = {
		.names = &options->names,
		.order = options->order == ORDER_NAME ? FUNCTIONS_BY_NAME :
			 options->order == ORDER_TOTAL || options->order == ORDER_COUNT ?
							FUNCTIONS_BY_TOTAL :
							FUNCTIONS_BY_SELF,
		.top = options->top,
		.top_of_others = brief_top,
		.waits_name = summary->jobs.count ? "thread_waits" : "waits",
	};
	if (profile_has(profile, ACTIVITY_SAMPLE))
		profile_tabulate_code(profile, &tables, result);
	if (profile_has(profile, ACTIVITY_WAIT))
		profile_tabulate_waits(profile, &tables, result);
	if (profile_has(profile, ACTIVITY_ALLOCATION))
		profile_tabulate_allocations(profile, &tables, result);
	if (profile->run.recorded)
		profile_tabulate_states(profile, &tables, result);
}

/** A comparison of the same runs gives their figures per run, so say that these are not. */
static void say_added_up(const struct summary *summary, struct result *result)
{
	uint64_t traces = summary->traces + summary->jobs.count;
	if (traces < 2)
		return;
	struct shown count = show_count((int64_t)traces);
	format_append(&result->headline, "\nFigures are the sums of %s traces.", count.text);
	for (size_t i = 0; i < result->tables.count; i++) {
		struct table *table = result->tables.items[i];
		for (size_t at = 0; at < table->findings.count; at++) {
			struct finding *finding = &table->findings.items[at];
			finding->rest =
				table_format(table, "%s That is for all %s traces together.",
					     finding->rest ? finding->rest : "", count.text);
		}
	}
}

void summary_tabulate(struct summary *summary, const struct zones_options *options,
		      size_t brief_top, struct result *result)
{
	// The first table is the one that CSV has, and without samples that is still the zones'.
	bool zones_first = summary->flat->nodes.count && !summary->profile.run.samples;
	if (!zones_first)
		tabulate_profile(summary, options, brief_top, result);
	struct table *zones = result_add_table(result, "zones");
	zones_tabulate(summary->flat, options, zones);
	if (zones_first)
		tabulate_profile(summary, options, brief_top, result);
	points_tabulate(&summary->points, summary->catalog, &options->names, options->top, result);

	settle_jobs(summary);
	AUTO_FREE char *jobs =
		ranks_tabulate(summary->jobs.items, summary->some_threads ? 0 : summary->jobs.count,
			       &options->names, options->top, result);
	if (summary->loose_ranks > 1)
		result_warn(
			result,
			"these are ranks of an MPI job; give their folder to see who waited for whom");
	if (!table_rows(zones) && !summary->profile.threads.count && !summary->profile.heap.count)
		result_warn(result, "no %s: %s",
			    profile_has(&summary->profile, ACTIVITY_SAMPLE) ? "samples" : "zones",
			    summary->flat->nodes.count || summary->narrowed ?
				    "none is left by the filters; try without them" :
				    summary->why_empty);

	uint64_t count = 0;
	for (size_t i = 0; i < summary->flat->nodes.count; i++)
		count += summary->flat->nodes.items[i].count;
	if (summary->profile.threads.count || summary->profile.heap.count)
		result->headline = profile_headline(&summary->profile);
	if (count || !result->headline)
		format_append(&result->headline, "%s%s zone%s on %s thread%s over %s%s",
			      result->headline ? "\n" : "", show_count((int64_t)count).text,
			      plural(count), show_count(summary->tracks).text,
			      plural(summary->tracks), show_ns(summary->span_ns).text, jobs);
	say_added_up(summary, result);
}
