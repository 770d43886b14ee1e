#include "zones/diff.h"

#include "import/mpi/trace.h"
#include "trace/activity/sources.h"
#include "trace/regressions.h"
#include "util/change.h"
#include "util/number.h"
#include "util/units.h"
#include "zones/stack_tree.h"

#include <math.h>

// The chance that noise passes for a change in any of the zones.
#define ALPHA 0.05
// The same program drifts by some percent from run to run, which one run cannot show.
#define THRESHOLD_REPEATED 0.05
#define THRESHOLD_SINGLE 0.10
// A difference that cannot be judged is worth a warning from here on.
#define SUSPICIOUS 0.2

enum compared_kind { COMPARED_ZONE, COMPARED_FUNCTION };

struct compared {
	enum compared_kind kind;
	uint32_t name, site, sources;
	struct observed sides[2];
	// Per run.
	double total_ns[2], self_change_ns;
	struct change change;
};

static const struct column columns[] = {
	{ "name", "zone", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
	{ "baseline_ns", "baseline", UNIT_NS, 0, 3 },
	{ "current_ns", "current", UNIT_NS, 0, 3 },
	{ "baseline_count", NULL, UNIT_COUNT, 0, 0 },
	{ "current_count", NULL, UNIT_COUNT, 0, 0 },
	{ "verdict", "verdict", UNIT_PLAIN, 0, -1 },
	{ "change_ns", "change", UNIT_NS_CHANGE, 0, 1 },
	{ "change", "by", UNIT_CHANGE, 0, 1 },
	{ "change_low", NULL, UNIT_CHANGE, 0, 0 },
	{ "change_high", NULL, UNIT_CHANGE, 0, 0 },
	{ "interval_of", NULL, UNIT_PLAIN, 0, 0 },
	{ NULL, "interval", UNIT_PLAIN, COLUMN_QUIET, 2 },
	{ "noise_from", NULL, UNIT_PLAIN, 0, 0 },
	{ "self_change_ns", "in self", UNIT_NS_CHANGE, COLUMN_SPARE, 4 },
	{ NULL, "calls", UNIT_PLAIN, COLUMN_SPARE, 4 },
};

void diff_deinit(struct diff *diff)
{
	for (size_t i = 0; i < diff->zones.count; i++) {
		for (int side = 0; side < 2; side++) {
			free(diff->zones.items[i].sides[side].runs.items);
			histogram_deinit(&diff->zones.items[i].sides[side].durations);
		}
	}
	zone_totals_destroy(diff->run);
	profile_totals_deinit(&diff->profile);
	free(diff->zones.items);
	shares_deinit(&diff->shares);
	lvr_intern_deinit(&diff->names);
}

static void observe(struct observed *observed, const struct zone_node *node)
{
	const struct histogram *durations = &node->durations;
	double total = (double)node->total_ns;
	double typical = (double)node->count * (double)histogram_percentile(durations, 50);
	if (!observed->runs.count)
		histogram_merge(&observed->durations, durations);
	VECTOR_PUSH(&observed->runs, (struct measure){ total, durations->count ? typical : total });
	observed->total_ns += total;
	observed->self_ns += (double)node->self_ns;
	observed->count += (double)node->count;
}

static void observe_all(struct diff *diff, const struct zone_totals *totals,
			enum compared_kind kind)
{
	enum side side = diff->side;
	for (size_t i = 0; i < totals->nodes.count; i++) {
		const struct zone_node *node = &totals->nodes.items[i];
		uint32_t key[] = { kind, node->name };
		struct compared *zone = KEYED(&diff->zones, &diff->names, key);
		zone->kind = kind;
		zone->name = node->name;
		observe(&zone->sides[side], node);
		zone->sides[0].sampled = zone->sides[1].sampled = kind == COMPARED_FUNCTION;
		if (node->sources) {
			zone->site = node->site;
			zone->sources = node->sources;
		}
	}
}

/** False, with the run left out, if it is empty: it would pass for a great improvement. */
static bool end_run(struct diff *diff)
{
	CLEANUP(zone_totals_cleanup) struct zone_totals *zones = diff->run;
	CLEANUP(zone_totals_cleanup)
	struct zone_totals *functions = stack_tree_create(&diff->profile, MEASURE_CPU, 0);
	bool has_no_times =
		!zones->nodes.count && shares_add(&diff->shares, diff->side, &diff->profile);
	profile_totals_deinit(&diff->profile);
	diff->profile = (struct profile_totals){ 0 };
	diff->run = NULL;
	if (has_no_times || (!zones->nodes.count && !functions->nodes.count))
		return has_no_times;
	diff->runs[diff->side]++;
	observe_all(diff, zones, COMPARED_ZONE);
	if (!diff->catalog->weight.name)
		observe_all(diff, functions, COMPARED_FUNCTION);
	return true;
}

void diff_begin_side(struct diff *diff, enum side side, const char *path)
{
	diff->side = side;
	diff->side_path = path;
}

void diff_end_side(struct diff *diff, struct result *result)
{
	if (diff->run_path && !end_run(diff)) {
		result_warn(result, "%s: no zones: %s", diff->run_path,
			    view_options_are_set(diff->view) ? "none is left by the filters" :
							       diff->why_empty);
		diff->doubtful = true;
	}
	free(diff->run_path);
	diff->run_path = NULL;
}

static int add_view(struct diff *diff, struct source *source)
{
	struct view view;
	view_init(&view, source, diff->catalog, diff->view);
	return view.source.replay(&view.source, &diff->run->sink);
}

struct error *diff_add_trace(struct diff *diff, struct trace *trace, struct result *result)
{
	struct error *err = trace_check_view(trace, diff->view);
	if (err)
		return err;
	// Each thing directly within the side's folder is a run.
	const char *name = trace->path + LESSER(strlen(diff->side_path), strlen(trace->path));
	name += strspn(name, "/");
	AUTO_FREE char *run =
		format("%.*s", (int)(strchrnul(name, '/') - trace->path), trace->path);
	if (!diff->run_path || strcmp(diff->run_path, run) != 0) {
		diff_end_side(diff, result);
		diff->run_path = format("%s", run);
		diff->run = zone_totals_create(diff->catalog, 0);
		diff->profile.catalog = diff->catalog;
	}

	// An MPI job's own source may move events to put messages in order. Its ranks' never do.
	struct job_trace *job = job_trace_of(trace);
	int error = job ? 0 : add_view(diff, trace->source);
	for (size_t i = 0; job && i < job->parts.count && !error; i++)
		error = add_view(diff, &job->parts.items[i].source);
	trace_report(trace, result);
	struct view view;
	struct activity_view within;
	view_init(&view, trace->source, diff->catalog, diff->view);
	profile_totals_add(&diff->profile, activity_view_init(&within, trace->activity, &view));
	diff->why_empty = trace->why_empty;
	diff->doubtful |= trace->incomplete;
	return trace_error(trace, error);
}

static bool is_repeated(const struct diff *diff)
{
	return diff->runs[SIDE_BASELINE] > 1 || diff->runs[SIDE_CURRENT] > 1;
}

static double impact(const struct compared *zone)
{
	return zone->total_ns[SIDE_CURRENT] - zone->total_ns[SIDE_BASELINE];
}

static double fraction(const struct compared *zone)
{
	return impact(zone) ? impact(zone) / zone->total_ns[SIDE_BASELINE] : 0;
}

static double self_ns(const struct compared *zone)
{
	return zone->sides[SIDE_BASELINE].self_ns + zone->sides[SIDE_CURRENT].self_ns;
}

/** Half of ALPHA is shared evenly and half by time, so that a crowd of tiny zones blinds no large
 * one. */
static void judge(const struct diff *diff, struct compared **zones, size_t count, double threshold)
{
	double all_ns = 0;
	for (size_t i = 0; i < count; i++)
		all_ns += self_ns(zones[i]);
	for (size_t i = 0; i < count; i++) {
		struct compared *zone = zones[i];
		double share = (1 / (double)count + (all_ns > 0 ? self_ns(zone) / all_ns : 0)) / 2;
		zone->change = change_judge(zone->sides, diff->runs, ALPHA * share, threshold);
		for (int side = 0; side < 2; side++)
			zone->total_ns[side] =
				zone->sides[side].total_ns / (double)diff->runs[side];
		zone->self_change_ns =
			zone->sides[SIDE_CURRENT].self_ns / (double)diff->runs[SIDE_CURRENT] -
			zone->sides[SIDE_BASELINE].self_ns / (double)diff->runs[SIDE_BASELINE];
	}
}

static int by_impact(const void *left, const void *right, void *catalog)
{
	const struct compared *a = *(struct compared *const *)left,
			      *b = *(struct compared *const *)right;
	int order = COMPARE(a->change.verdict == VERDICT_NOISE, b->change.verdict == VERDICT_NOISE);
	if (!order)
		order = COMPARE(fabs(impact(b)), fabs(impact(a)));
	if (!order)
		order = COMPARE(fabs(b->self_change_ns), fabs(a->self_change_ns));
	return order ? order :
		       strcmp(catalog_string(catalog, a->name).data,
			      catalog_string(catalog, b->name).data);
}

static void put_interval(struct table *table, const struct change *change)
{
	struct interval interval = change->interval;
	table_put_real(table, interval.low);
	table_put_real(table, interval.high);
	if (isfinite(interval.low) && isfinite(interval.high)) {
		table_put_text(table, change->by_median ? STR("typical") : STR("total"));
		table_put_formatted(table, format("%s to %s%s", show_change(interval.low).text,
						  show_change(interval.high).text,
						  change->by_median ? " (typical)" : ""));
	} else {
		table_put_null(table);
		table_put_null(table);
	}
	static const char *const sources[] = {
		[NOISE_BETWEEN_RUNS] = "runs", [NOISE_WITHIN_RUN] = "calls"
	};
	table_put_string(table, sources[change->noise]);
}

static struct changed put_zone(struct table *table, const struct diff *diff,
			       const struct compared *zone)
{
	struct str name = catalog_string(diff->catalog, zone->name);
	struct changed row = {
		.name = name.data,
		.verdict = zone->change.verdict,
		.change_ns = round_clamped(impact(zone)),
		.change = zone->sides[SIDE_BASELINE].runs.count ? fraction(zone) : NAN,
		.own_change_ns = round_clamped(zone->self_change_ns),
	};
	int64_t *counts = row.counts;
	table_put_text(table, name);
	for (int side = 0; side < 2; side++)
		table_put_integer(table, row.ns[side] = round_clamped(zone->total_ns[side]));
	for (int side = 0; side < 2; side++)
		table_put_integer(table, counts[side] = round_clamped(zone->sides[side].count /
								      (double)diff->runs[side]));
	table_put_text(table, str_from(verdict_names[row.verdict]));
	table_put_integer(table, row.change_ns);
	table_put_real(table, row.change);
	put_interval(table, &zone->change);
	table_put_integer(table, row.own_change_ns);
	table_put_formatted(table, counts[0] == counts[1] ?
					   format("%s", show_count(counts[0]).text) :
					   format("%s to %s", show_count(counts[0]).text,
						  show_count(counts[1]).text));
	table_put_source(table, diff->catalog, zone->site, zone->sources);
	return row;
}

static char *headline(const struct diff *diff, const size_t tally[], size_t count, double threshold,
		      bool unjudged)
{
	const char *none =
		unjudged ? "No change that can be told from noise" : "No change beyond noise";
	AUTO_FREE char *verdict_list = format("%s", tally[VERDICT_NOISE] == count ? none : "");
	for (enum verdict verdict = 0; verdict < VERDICT_NOISE; verdict++) {
		if (tally[verdict])
			format_append(&verdict_list, "%s%s %s", *verdict_list ? ", " : "",
				      show_count((int64_t)tally[verdict]).text,
				      verdict_names[verdict]);
	}
	AUTO_FREE char *method =
		is_repeated(diff) ?
			format("Noise is measured between runs (%zu baseline, %zu current); times are "
			       "per run.",
			       diff->runs[0], diff->runs[1]) :
			format("Noise is measured within the run, from the spread of each zone's calls. "
			       "That misses\ndrift between runs; a folder of five runs a side does not.");
	return format(
		"%s among %s zone name%s.\n%s\nIntervals are %g%%, for all names at once. A change has "
		"all of its interval beyond %g%%.",
		verdict_list, show_count((int64_t)count).text, plural(count), method,
		100 * (1 - ALPHA), 100 * threshold);
}

/** Some of the zones: how many, and the first. */
struct notable {
	size_t count;
	const struct compared *first;
};

static void note(struct notable *notable, const struct compared *zone, bool applies)
{
	if (applies && !notable->count++)
		notable->first = zone;
}

static char *describe(const struct diff *diff, struct notable notable)
{
	const char *name = catalog_string(diff->catalog, notable.first->name).data;
	AUTO_FREE char *others =
		notable.count > 1 ? format(" and %zu more", notable.count - 1) : format("%s", "");
	return format("%s (%s)%s", name, show_change(fraction(notable.first)).text, others);
}

char *diff_tabulate(struct diff *diff, const struct diff_options *options, struct result *result)
{
	if (shares_apply(&diff->shares)) {
		error_destroy(shares_tabulate(&diff->shares, diff->catalog, &options->names,
					      options->top, false, result));
		return NULL;
	}
	// NOLINTBEGIN(bugprone-sizeof-expression): these are pointers to be sorted.
	AUTO_FREE struct compared **zones = allocate(diff->zones.count, sizeof(*zones));
	size_t count = 0, tally[VERDICT_NOISE + 1] = { 0 };
	for (size_t i = 0; i < diff->zones.count; i++) {
		struct str name = catalog_string(diff->catalog, diff->zones.items[i].name);
		if (name_filter_keeps(&options->names, name.data, name.size))
			zones[count++] = &diff->zones.items[i];
	}
	diff->compared = count;
	// A side with nothing in it is one run, from which everything is absent.
	for (int side = 0; side < 2; side++)
		diff->runs[side] = GREATER(diff->runs[side], 1);
	double threshold = options->threshold;
	if (isnan(threshold))
		threshold = fmin(options->gate,
				 is_repeated(diff) ? THRESHOLD_REPEATED : THRESHOLD_SINGLE);
	judge(diff, zones, count, threshold);
	qsort_r(zones, count, sizeof(*zones), by_impact, (void *)diff->catalog);
	// NOLINTEND(bugprone-sizeof-expression)

	struct notable tripped = { 0 }, unjudged = { 0 };
	for (size_t i = 0; i < count; i++) {
		const struct change *change = &zones[i]->change;
		tally[change->verdict]++;
		note(&tripped, zones[i],
		     change->verdict == VERDICT_WORSE && fraction(zones[i]) > options->gate);
		note(&unjudged, zones[i],
		     change->verdict == VERDICT_NOISE && change->noise == NOISE_UNKNOWN &&
			     fabs(fraction(zones[i])) >= fmin(SUSPICIOUS, options->gate));
	}
	result->headline = headline(diff, tally, count, threshold, unjudged.count);
	// "No change" should not hide that the runs were too noisy to show a large one.
	if (count && tally[VERDICT_NOISE] == count && isfinite(zones[0]->change.interval.high) &&
	    impact(zones[0]) != 0) {
		AUTO_FREE char *which = describe(diff, (struct notable){ 1, zones[0] });
		format_append(&result->headline,
			      "\nThe largest difference, %s, may be anything from %s to %s.", which,
			      show_change(zones[0]->change.interval.low).text,
			      show_change(zones[0]->change.interval.high).text);
	}
	if (unjudged.count) {
		AUTO_FREE char *which = describe(diff, unjudged);
		result_warn(result,
			    "%s ran once a side, so the noise is unknown and there is no verdict; "
			    "compare folders of several runs",
			    which);
	}
	if (!count && diff->zones.count)
		result_warn(result, "no zones: none is left by the filters; try without them");

	struct table *table = RESULT_ADD_TABLE(result, "changes", columns);
	table_add_source_columns(table);
	count = table_limit(table, options->with_noise ? count : count - tally[VERDICT_NOISE],
			    options->top);
	AUTO_FREE struct changed *rows = allocate(count, sizeof(*rows));
	for (size_t i = 0; i < count; i++)
		rows[i] = put_zone(table, diff, zones[i]);
	table_add_regressions(table, rows, result->headline);
	return tripped.count ? describe(diff, tripped) : NULL;
}
