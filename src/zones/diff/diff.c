/* Puts a comparison together: its tables, its headline and advice, and the gate. */
#include "util/number.h"
#include "util/units.h"
#include "zones/diff/parts.h"

#include <ctype.h>
#include <math.h>

// A smaller change is not worth a verdict, however sure it is.
#define THRESHOLD_REPEATED 0.05
#define THRESHOLD_SINGLE 0.10
// With the program's time no better known than this, the headline says how to learn more.
#define VAGUE 0.10
// The mean of the timed runs is mentioned if it is this far outside the typical run's interval.
#define STRAY_MEAN 0.2

void notable_add(struct notable *notable, const char *name, double fraction)
{
	if (!notable->count++)
		notable->first = format("%s (%s)", name, show_change(fraction).text);
}

static char *notable_describe(const struct notable *notable)
{
	return notable->count > 1 ? format("%s and %zu more", notable->first, notable->count - 1) :
				    format("%s", notable->first);
}

static double threshold_or(const struct diff_options *options, double usual)
{
	return isnan(options->threshold) ? fmin(options->gate, usual) : options->threshold;
}

double diff_timed_threshold(const struct diff_options *options)
{
	return threshold_or(options, THRESHOLD_TIMED);
}

static struct comparison begin(struct diff *diff, const struct diff_options *options)
{
	struct comparison comparison = { .diff = diff, .options = options };
	runs_settle(&diff->runs);
	for (enum side side = SIDE_BASELINE; side < SIDES; side++)
		comparison.runs[side] = GREATER(diff->runs.counts[side], 1);
	comparison.threshold =
		threshold_or(options, comparison_is_repeated(&comparison) ? THRESHOLD_REPEATED :
									    THRESHOLD_SINGLE);
	for (enum program_time time = 0; time < PROGRAM_TIMES; time++)
		comparison.program[time] =
			diff->timings.rounds.count ?
				timings_judge(&diff->timings, time, diff_timed_threshold(options)) :
				runs_judge(&diff->runs, time, comparison.threshold);
	return comparison;
}

static void append_method(char **text, const struct comparison *comparison)
{
	const struct runs *runs = &comparison->diff->runs;
	size_t rounds = comparison->diff->timings.rounds.count;
	if (rounds) {
		format_append(text, "\nTimes are per run, from %s round%s in random order",
			      show_count((int64_t)rounds).text, plural(rounds));
		if (runs->list.count)
			format_append(text, ", and %zu profiled run%s a side", comparison->runs[0],
				      plural(comparison->runs[0]));
		format_append(text,
			      ".\nIntervals are %g%%. The program has changed if all of an "
			      "interval is beyond %g%%.",
			      100 * (1 - PROGRAM_ALPHA),
			      100 * diff_timed_threshold(comparison->options));
		return;
	}
	if (comparison_is_repeated(comparison))
		format_append(
			text,
			"\nNoise is measured between runs (%zu baseline, %zu current%s); times "
			"are per run.",
			comparison->runs[0], comparison->runs[1],
			runs->schedule == SCHEDULE_IN_TURN ? ", in turn" : "");
	else
		format_append(text, "\nOne run a side cannot show how runs differ.");
	format_append(text, "\nIntervals are %g%%%s. A change has all of its interval beyond %g%%.",
		      100 * (1 - PARTS_ALPHA),
		      runs->schedule == SCHEDULE_IN_TURN ? "" :
							   ", and allow for the machine's drift",
		      100 * comparison->threshold);
}

/** What would tell more than these runs do. */
static const char *advice_for(const struct diff *diff)
{
	size_t fewest = LESSER(diff->runs.counts[SIDE_BASELINE], diff->runs.counts[SIDE_CURRENT]);
	if (diff->timings.rounds.count)
		return "give 'lever compare' more --duration and --runs, or a quieter machine";
	if (diff->runs.schedule == SCHEDULE_IN_TURN ||
	    (diff->runs.schedule == SCHEDULE_UNKNOWN && fewest > 1))
		return "add more runs, or let 'lever compare' run both until it is clear";
	if (fewest >= IN_TURN_RUNS)
		return "record the sides in turn, not one after the other, or use 'lever compare'";
	return "record five runs a side in turn, or use 'lever compare'";
}

static bool is_vague(const struct comparison *comparison)
{
	bool vague = false;
	for (enum program_time time = 0; time < PROGRAM_TIMES; time++) {
		const struct program_change *change = &comparison->program[time];
		vague |= !isnan(change->ns[0]) &&
			 !(fmax(-change->interval.low, change->interval.high) < VAGUE);
	}
	return vague && !program_has_changed(comparison);
}

static char *compose_headline(const struct comparison *comparison, const char *program,
			      const struct changes_outcome *changes)
{
	char *text = format("%s", program);
	if (changes->tally)
		format_append(&text, "\n%s", changes->tally);
	append_method(&text, comparison);
	if (changes->largest && !comparison->diff->timings.rounds.count)
		format_append(&text, "\n%s", changes->largest);
	if (is_vague(comparison))
		format_append(&text, "\nTo see smaller changes, %s.", advice_for(comparison->diff));
	return text;
}

/** Runs warn alike, but for their paths and figures. Keep the first of each sort, with a count. */
static void fold_warnings(struct strings *warnings)
{
	struct sort {
		char *first;
		size_t count;
	};
	VECTOR(struct sort) sorts = { 0 };
	struct intern keys = { 0 };
	for (size_t i = 0; i < warnings->count; i++) {
		const char *colon = strstr(warnings->items[i], ": ");
		AUTO_FREE char *words = format("%s", colon ? colon : warnings->items[i]);
		size_t size = 0;
		for (const char *c = words; *c; c++) {
			if (isalpha((unsigned char)*c))
				words[size++] = *c;
		}
		uint32_t id = intern_number(&keys, (struct str){ words, size });
		if (id >= sorts.count)
			VECTOR_PUSH(&sorts, (struct sort){ format("%s", warnings->items[i]), 0 });
		sorts.items[id].count++;
	}
	strings_deinit(warnings);
	for (size_t i = 0; i < sorts.count; i++) {
		if (sorts.items[i].count > 1)
			format_append(&sorts.items[i].first, " (and %zu more like it)",
				      sorts.items[i].count - 1);
		VECTOR_PUSH(warnings, sorts.items[i].first);
	}
	free(sorts.items);
	lvr_intern_deinit(&keys);
}

/** Returns whether all commands ended alike: one that failed early would pass for a fast one. */
static bool check_runs(const struct runs *runs, struct result *result)
{
	const struct run *all = runs->list.items;
	size_t other_status = 0, other_options = 0;
	for (size_t i = 1; i < runs->list.count; i++) {
		other_status = all[i].status != all[0].status ? i : other_status;
		other_options = all[i].recorded != all[0].recorded ? i : other_options;
	}
	if (other_options)
		result_warn(result,
			    "the runs were recorded with different options, which cost different "
			    "times; only what all of them have is compared");
	if (other_status)
		result_warn(result, "a %s run ended with status %lld, and a %s one with %lld",
			    side_names[all[0].side], (long long)all[0].status,
			    side_names[all[other_status].side],
			    (long long)all[other_status].status);
	return !other_status;
}

/** The verdict is of a typical round, so a few very slow runs of one side would go unseen. */
static void check_means(const struct comparison *comparison, struct result *result)
{
	const struct timings *timings = &comparison->diff->timings;
	double ns[SIDES] = { 0 };
	for (size_t i = 0; i < timings->rounds.count; i++) {
		for (enum side side = SIDE_BASELINE; side < SIDES; side++)
			ns[side] += (double)timings->rounds.items[i].ns[PROGRAM_WALL][side];
	}
	double ratio = ns[SIDE_CURRENT] / ns[SIDE_BASELINE];
	struct interval typical = comparison->program[PROGRAM_WALL].interval;
	if (ratio > (1 + typical.high) * (1 + STRAY_MEAN) ||
	    ratio < (1 + typical.low) / (1 + STRAY_MEAN))
		result_warn(
			result,
			"a few runs took far longer than the typical one; with them, the mean wall "
			"time changed by %s",
			show_change(ratio - 1).text);
}

/** Returns the program's times that trip the gate, and warns of those that may have slipped by. */
static struct notable gate_program(const struct comparison *comparison, struct result *result)
{
	const struct diff_options *options = comparison->options;
	struct notable tripped = { 0 };
	for (enum program_time time = 0; time < PROGRAM_TIMES; time++) {
		const struct program_change *change = &comparison->program[time];
		const char *name = program_time_names[time];
		double fraction = program_fraction(change);
		if (!(fraction > options->gate))
			continue;
		if (change->verdict != VERDICT_WORSE)
			result_warn(result,
				    "%s (%s) is over --fail-over, but that may be noise; %s", name,
				    show_change(fraction).text, advice_for(comparison->diff));
		else if (name_filter_is_set(&options->names))
			result_warn(
				result,
				"%s (%s) is over --fail-over, but only the names that the filters "
				"keep count",
				name, show_change(fraction).text);
		else
			notable_add(&tripped, name, fraction);
	}
	return tripped;
}

/** Too noisy for a verdict, but further over the gate than several runs' mean is seen to drift. */
static bool is_far_over_gate(const struct comparison *comparison)
{
	const struct runs *runs = &comparison->diff->runs;
	double fraction = program_fraction(&comparison->program[PROGRAM_CPU]);
	return LESSER(runs->counts[SIDE_BASELINE], runs->counts[SIDE_CURRENT]) >= IN_TURN_RUNS &&
	       !name_filter_is_set(&comparison->options->names) &&
	       log1p(fraction) > log1p(comparison->options->gate) + DRIFT_OF_PROGRAM;
}

static struct error *judge_gate(const struct comparison *comparison,
				const struct changes_outcome *changes, bool ended_alike,
				struct result *result)
{
	const struct diff *diff = comparison->diff;
	const struct diff_options *options = comparison->options;
	if (!isfinite(options->gate))
		return NULL;
	struct notable tripped = gate_program(comparison, result);
	AUTO_FREE char *first = tripped.first;
	tripped.first = first ? first : changes->tripped.first;
	tripped.count += changes->tripped.count;
	if (tripped.count) {
		AUTO_FREE char *which = notable_describe(&tripped);
		return error_failed("worse by more than %g%%: %s", options->gate * 100, which);
	}

	// The timings need no trace, but the filters' names do.
	if (diff->timings.rounds.count && !name_filter_is_set(&options->names))
		return isfinite(comparison->program[PROGRAM_WALL].interval.high) ?
			       NULL :
			       error_failed("--fail-over cannot vouch for so few runs");
	if (is_far_over_gate(comparison))
		return error_failed(
			"--fail-over cannot vouch for noisy runs that are so far over it");
	if (diff->doubtful)
		return error_failed(
			"--fail-over cannot vouch for a run that is empty or has lost events");
	if (!ended_alike)
		return error_failed("--fail-over cannot vouch for runs whose exit statuses differ");
	if (!changes->compared && name_filter_is_set(&options->names))
		return error_failed("--fail-over has no zone to judge; check the filters");
	if (!changes->compared && isnan(comparison->program[PROGRAM_WALL].ns[0]) &&
	    isnan(comparison->program[PROGRAM_CPU].ns[0]))
		return error_failed("--fail-over has nothing to judge");
	return NULL;
}

struct error *diff_tabulate(struct diff *diff, const struct diff_options *options,
			    struct result *result)
{
	fold_warnings(&result->warnings);
	if (shares_apply(&diff->shares))
		return shares_tabulate(&diff->shares, diff->catalog, &options->names, options->top,
				       isfinite(options->gate), result);
	struct comparison comparison = begin(diff, options);
	struct changes_outcome changes = { 0 };
	AUTO_FREE char *program = program_tabulate(&comparison, result);
	parts_judge(&diff->names, &comparison, &options->names);
	changes_tabulate(&comparison, result, &changes);
	if (diff->with_tree) {
		parts_judge(&diff->paths, &comparison, NULL);
		change_tree_tabulate(&comparison, result);
	}
	result->headline = compose_headline(&comparison, program, &changes);

	bool ended_alike = check_runs(&diff->runs, result);
	check_means(&comparison, result);
	if (changes.unjudged.count) {
		AUTO_FREE char *which = notable_describe(&changes.unjudged);
		result_warn(
			result,
			"%s ran once a side, so the noise is unknown and there is no verdict; %s",
			which, diff->timings.rounds.count ? "raise --profiles" : advice_for(diff));
	}
	if (!changes.compared && diff->names.list.count && name_filter_is_set(&options->names))
		result_warn(result, "no zones: none is left by the filters; try without them");
	struct error *err = judge_gate(&comparison, &changes, ended_alike, result);
	free(changes.tally);
	free(changes.largest);
	free(changes.tripped.first);
	free(changes.unjudged.first);
	return err;
}
