/* Adds each run up, and keeps what it says of the program and of each part. */
#include "format/command.h"
#include "format/reader.h"
#include "import/mpi/trace.h"
#include "trace/activity/sources.h"
#include "trace/activity/stack.h"
#include "util/number.h"
#include "zones/diff/folder.h"
#include "zones/diff/parts.h"
#include "zones/stack_tree.h"

#include <math.h>

static void parts_deinit(struct parts *parts)
{
	for (size_t i = 0; i < parts->list.count; i++) {
		for (enum side side = SIDE_BASELINE; side < SIDES; side++) {
			free(parts->list.items[i].sides[side].runs.items);
			histogram_deinit(&parts->list.items[i].sides[side].durations);
		}
	}
	free(parts->list.items);
	lvr_intern_deinit(&parts->keys);
}

static void clear_run(struct diff *diff)
{
	zone_totals_destroy(diff->zones);
	zone_totals_destroy(diff->zone_tree);
	profile_totals_deinit(&diff->profile);
	free(diff->run_path);
	diff->zones = diff->zone_tree = NULL;
	diff->profile = (struct profile_totals){ .catalog = diff->catalog };
	diff->run_path = NULL;
}

void diff_deinit(struct diff *diff)
{
	clear_run(diff);
	parts_deinit(&diff->names);
	parts_deinit(&diff->paths);
	shares_deinit(&diff->shares);
	free(diff->runs.list.items);
	free(diff->timings.rounds.items);
}

struct error *diff_find_timings(struct diff *diff, char *const paths[SIDES])
{
	// The timings are of whole runs.
	return view_options_are_set(diff->view) ? NULL : comparison_read(paths, &diff->timings);
}

/** Add one run's figures. Its times are multiplied by `scale`. */
static struct part *observe(struct parts *parts, enum side side, struct part_key key,
			    const struct zone_node *node, double scale)
{
	struct part *part = KEYED(&parts->list, &parts->keys, key);
	part->key = key;
	part->sides[0].sampled = part->sides[1].sampled = key.kind == PART_FUNCTION;
	if (node->sources) {
		part->site = node->site;
		part->sources = node->sources;
	}

	struct observed *observed = &part->sides[side];
	const struct histogram *durations = &node->durations;
	double total = scale * (double)node->total_ns;
	double typical = (double)node->count * (double)histogram_percentile(durations, 50);
	if (!observed->runs.count)
		histogram_merge(&observed->durations, durations);
	VECTOR_PUSH(&observed->runs, (struct measure){ total, durations->count ? typical : total });
	observed->total_ns += total;
	observed->self_ns += scale * (double)node->self_ns;
	observed->count += (double)node->count;
	return part;
}

static void observe_all(struct parts *parts, enum side side, enum part_kind kind,
			const struct zone_totals *totals, double scale)
{
	AUTO_FREE uint32_t *numbers = allocate(totals->nodes.count, sizeof(*numbers));
	for (size_t i = 0; i < totals->nodes.count; i++) {
		const struct zone_node *node = &totals->nodes.items[i];
		struct part_key key = {
			.kind = kind,
			.name = node->name,
			.parent =
				node->parent == PROFILE_NONE ? PROFILE_NONE : numbers[node->parent],
		};
		const struct part *part = observe(parts, side, key, node, scale);
		numbers[i] = (uint32_t)(part - parts->list.items);
	}
}

static void observe_stacks(struct diff *diff, enum part_kind kind, unsigned grouping, double scale)
{
	// Samples that count something else than time cannot stand beside times.
	if (kind == PART_FUNCTION && diff->catalog->weight.name)
		return;
	CLEANUP(zone_totals_cleanup)
	struct zone_totals *totals = stack_tree_create(
		&diff->profile, kind == PART_WAIT ? MEASURE_WAITING : MEASURE_CPU, grouping);
	observe_all(grouping ? &diff->paths : &diff->names, diff->side, kind, totals, scale);
}

/** By kind and by the program's own function, as lines move from one version to the next. */
static void observe_waits(struct diff *diff)
{
	struct placed_waits {
		struct part_key key;
		uint32_t stack;
		int64_t count, ns;
	};
	VECTOR(struct placed_waits) places = { 0 };
	struct intern keys = { 0 };
	for (size_t i = 0; i < diff->profile.waits.count; i++) {
		const struct wait_sum *sum = &diff->profile.waits.items[i];
		if (!wait_is_compared(sum->key.kind))
			continue;
		uint32_t stack = stack_own_part(diff->catalog, sum->key.stack);
		uint32_t function = catalog_frame(diff->catalog, stack)->function;
		struct part_key key = { .kind = PART_WAIT,
					.name = catalog_site(diff->catalog, function)->name,
					.parent = PROFILE_NONE,
					.wait_kind = sum->key.kind };
		struct placed_waits *place = KEYED(&places, &keys, key);
		*place = (struct placed_waits){ key, stack, add_ns(place->count, sum->count),
						add_ns(place->ns, sum->total_ns) };
	}
	for (size_t i = 0; i < places.count; i++) {
		const struct placed_waits *place = &places.items[i];
		struct zone_node node = { .count = (uint64_t)place->count,
					  .total_ns = place->ns,
					  .self_ns = place->ns };
		observe(&diff->names, diff->side, place->key, &node, 1)->stack = place->stack;
	}
	free(places.items);
	lvr_intern_deinit(&keys);
}

/**
 * Where the program was timed, a function gets its share of that CPU time. Shares vary far less
 * from run to run than times do, and the functions' changes then add up to the program's.
 */
static double scale_of_samples(const struct diff *diff)
{
	if (!diff->timings.rounds.count || !diff->run.sampled_ns)
		return 1;
	return timings_judge(&diff->timings, PROGRAM_CPU, 0).ns[diff->side] /
	       (double)diff->run.sampled_ns;
}

/** False, with the run left out, if it is empty: it would pass for a great improvement. */
static bool end_run(struct diff *diff)
{
	const struct profile_totals *profile = &diff->profile;
	if (!diff->zones->nodes.count && shares_add(&diff->shares, diff->side, profile))
		return true;
	if (!diff->zones->nodes.count && !profile->threads.count)
		return false;
	diff->run.sampled_ns = diff->catalog->weight.name ? 0 : profile->run.sampled_ns;
	diff->run.recorded = profile->run.recorded;
	for (uint32_t i = 0; i < profile->threads.count; i++)
		diff->run.in_line_ns =
			add_ns(diff->run.in_line_ns,
			       MAP_ROWS(&profile->threads, struct thread_sum)[i].in_line_ns);
	VECTOR_PUSH(&diff->runs.list, diff->run);
	diff->runs.counts[diff->side]++;

	double scale = scale_of_samples(diff);
	observe_all(&diff->names, diff->side, PART_ZONE, diff->zones, 1);
	observe_stacks(diff, PART_FUNCTION, 0, scale);
	observe_waits(diff);
	if (diff->with_tree) {
		observe_all(&diff->paths, diff->side, PART_ZONE, diff->zone_tree, 1);
		observe_stacks(diff, PART_FUNCTION, ZONES_BY_PATH, scale);
		observe_stacks(diff, PART_WAIT, ZONES_BY_PATH, 1);
	}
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
	clear_run(diff);
}

static int add_zones(struct diff *diff, struct source *source)
{
	struct view view;
	view_init(&view, source, diff->catalog, diff->view);
	int error = view.source.replay(&view.source, &diff->zones->sink);
	return error || !diff->with_tree ? error :
					   view.source.replay(&view.source, &diff->zone_tree->sink);
}

/** A run of several traces lasts as long as the longest, and uses the CPU time of all. */
static void add_times(struct run *run, const struct trace *file, bool is_whole)
{
	struct command_outcome outcome = { 0 };
	if (file->reader) {
		run->start = file->reader->header.realtime_ns;
		run->is_dated = true;
		lvr_reader_attachment(file->reader, ATTACHMENT_COMMAND, COMMAND_OUTCOME, true,
				      &outcome, sizeof(outcome));
		lvr_reader_attachment(file->reader, ATTACHMENT_COMMAND, COMMAND_PROBE, true,
				      &run->probe_ns, sizeof(run->probe_ns));
	}
	run->status = run->status ? run->status : outcome.status;
	if (!is_whole)
		return;
	// A profile's own figures are those that its summary gives.
	struct run_facts facts = file->activity ? file->activity->facts : (struct run_facts){ 0 };
	int64_t wall_ns = facts.end > facts.start ? facts.end - facts.start : outcome.wall_ns;
	run->wall_ns = GREATER(run->wall_ns, wall_ns);
	run->cpu_ns = add_ns(run->cpu_ns, GREATER(facts.cpu_ns ? facts.cpu_ns : outcome.cpu_ns, 0));
	run->preemptions = add_ns(run->preemptions, GREATER(outcome.preemptions, 0));
}

/** Chosen threads have no wall time of their own, and nor have samples that came with no clock. */
static int64_t span_of(const struct trace *trace, const struct view *view, bool has_zones)
{
	const struct run_facts *facts = trace->activity ? &trace->activity->facts : NULL;
	if (view->options->threads.list.count ||
	    !(has_zones || (facts && facts->end > facts->start)))
		return 0;
	return LESSER(trace->source->end, view->to) - view->from;
}

struct error *diff_add_trace(struct diff *diff, struct trace *trace, struct result *result)
{
	struct error *err = trace_check_view(trace, diff->view);
	if (err)
		return err;
	// Each thing directly within the side's folder is a run.
	const char *name = trace->path + LESSER(strlen(diff->side_path), strlen(trace->path));
	name += strspn(name, "/");
	AUTO_FREE char *path =
		format("%.*s", (int)(strchrnul(name, '/') - trace->path), trace->path);
	if (!diff->run_path || strcmp(diff->run_path, path) != 0) {
		diff_end_side(diff, result);
		diff->run_path = format("%s", path);
		diff->run =
			(struct run){ .side = diff->side,
				      .start = add_ns(trace->clock_base, trace->source->start) };
		diff->zones = zone_totals_create(diff->catalog, 0);
		diff->zone_tree = zone_totals_create(diff->catalog, ZONES_BY_PATH);
	}

	// An MPI job's own source may move events to put messages in order. Its ranks' never do.
	struct job_trace *job = job_trace_of(trace);
	int error = 0;
	for (size_t i = 0; i < (job ? job->parts.count : 1) && !error; i++) {
		error = add_zones(diff, job ? &job->parts.items[i].source : trace->source);
		add_times(&diff->run, job ? job->parts.items[i].file : trace,
			  !view_options_are_set(diff->view));
	}
	trace_report(trace, result);
	struct view view;
	struct activity_view within;
	view_init(&view, trace->source, diff->catalog, diff->view);
	profile_totals_add(&diff->profile, activity_view_init(&within, trace->activity, &view));
	diff->run.span_ns =
		GREATER(diff->run.span_ns, span_of(trace, &view, diff->zones->nodes.count));
	diff->why_empty = trace->why_empty;
	diff->doubtful |= trace->incomplete;
	return trace_error(trace, error);
}
