/* The table "program": the whole program's wall time and CPU time. */
#include "trace/finding.h"
#include "zones/diff/parts.h"

#include <float.h>
#include <math.h>

#define TIGHT 0.1 // With no wider an interval, "no change" is a fair thing to say.

static const struct column columns[] = {
	{ "name", "time", UNIT_PLAIN, 0, 0 },
	{ "baseline_ns", "baseline", UNIT_NS, 0, 3 },
	{ "current_ns", "current", UNIT_NS, 0, 3 },
	{ "change", "by", UNIT_CHANGE, 0, 2 },
	{ "change_low", NULL, UNIT_CHANGE, 0, 0 },
	{ "change_high", NULL, UNIT_CHANGE, 0, 0 },
	{ "verdict", "verdict", UNIT_PLAIN, 0, -1 },
	{ "change_ns", "change", UNIT_NS_CHANGE, 0, 1 },
	{ NULL, "interval", UNIT_PLAIN, COLUMN_QUIET, 2 },
	{ "baseline_runs", NULL, UNIT_COUNT, 0, 0 },
	{ "current_runs", NULL, UNIT_COUNT, 0, 0 },
};

static const char *const row_names[PROGRAM_TIMES] = { "wall", "cpu" };
const char *const program_time_names[PROGRAM_TIMES] = { "wall time", "CPU time" };

char *interval_describe(struct interval interval)
{
	if (!isfinite(interval.low) || !isfinite(interval.high))
		return NULL;
	return format("%s to %s", show_change(interval.low).text, show_change(interval.high).text);
}

static void put_time(struct table *table, const struct diff *diff, enum program_time time,
		     const struct program_change *change)
{
	bool known = !isnan(change->ns[SIDE_BASELINE]);
	int64_t ns[SIDES] = { 0 };
	table_put_string(table, row_names[time]);
	for (enum side side = SIDE_BASELINE; side < SIDES; side++) {
		ns[side] = known ? round_clamped(change->ns[side]) : 0;
		table_put_known(table, known, ns[side]);
	}
	table_put_real(table, program_fraction(change));
	table_put_real(table, change->interval.low);
	table_put_real(table, change->interval.high);
	table_put_string(table, known ? verdict_names[change->verdict] : "unknown");
	table_put_known(table, known, ns[SIDE_CURRENT] - ns[SIDE_BASELINE]);
	AUTO_FREE char *interval = interval_describe(change->interval);
	table_put_string(table, interval);
	size_t rounds = diff->timings.rounds.count;
	for (enum side side = SIDE_BASELINE; side < SIDES; side++)
		table_put_integer(table, (int64_t)(rounds ? rounds : diff->runs.counts[side]));
}

static char *describe_changed(const struct program_change program[PROGRAM_TIMES])
{
	enum verdict wall = program[PROGRAM_WALL].verdict;
	char *text = format("The program %s:", wall == VERDICT_WORSE  ? "got slower" :
					       wall == VERDICT_BETTER ? "got faster" :
					       program[PROGRAM_CPU].verdict == VERDICT_WORSE ?
									"takes more CPU time" :
									"takes less CPU time");
	const char *separator = "";
	for (enum program_time time = 0; time < PROGRAM_TIMES; time++) {
		if (isnan(program[time].ns[SIDE_BASELINE]))
			continue;
		format_append(&text, "%s %s %s%s", separator, program_time_names[time],
			      show_change(program_fraction(&program[time])).text,
			      program[time].verdict == VERDICT_NOISE ? " (within noise)" : "");
		separator = ",";
	}
	format_append(&text, ".");
	return text;
}

static char *describe_unchanged(const struct program_change program[PROGRAM_TIMES])
{
	AUTO_FREE char *bounds = NULL;
	bool is_tight = true;
	for (enum program_time time = 0; time < PROGRAM_TIMES; time++) {
		struct interval interval = program[time].interval;
		if (!isfinite(interval.high))
			continue;
		// Rounded up, so that the sentence stays true.
		double bound = fmax(-interval.low, interval.high);
		double step = bound < TIGHT ? 0.001 : 0.01;
		is_tight &= bound < TIGHT;
		format_append(&bounds, "%s%s in %s", bounds ? " or " : "",
			      show_share(ceil(bound / step) * step).text, program_time_names[time]);
	}
	if (bounds)
		return format("%s %s.",
			      is_tight ? "The program shows no change: no difference larger than" :
					 "No verdict on the program: noise could hide up to",
			      bounds);
	bool is_known = !isnan(program[PROGRAM_WALL].ns[0]) || !isnan(program[PROGRAM_CPU].ns[0]);
	return format("No verdict on the program: %s.",
		      is_known ? "there are too few runs" : "its times are not known");
}

/** One finding: for the wall time, unless only the CPU time changed or got worse. */
static void add_finding(struct table *table, const struct program_change program[PROGRAM_TIMES],
			const char *sentence)
{
	enum program_time time = program[PROGRAM_CPU].verdict < program[PROGRAM_WALL].verdict ?
					 PROGRAM_CPU :
					 PROGRAM_WALL;
	const struct program_change *change = &program[time];
	struct finding finding = {
		.tone = TONE_NEUTRAL, .row = time, .weight = 1, .lead = sentence
	};
	if (change->verdict != VERDICT_NOISE) {
		finding.tone = change->verdict == VERDICT_WORSE ? TONE_WORSE : TONE_BETTER;
		finding.weight = DBL_MAX; // It comes before the parts that explain it.
		finding.figure = show_change(program_fraction(change));
		finding.measure = program_time_names[time];
	}
	table_add_finding(table, finding);
}

char *program_tabulate(const struct comparison *comparison, struct result *result)
{
	const struct program_change *program = comparison->program;
	struct table *table = RESULT_ADD_TABLE(result, "program", columns);
	for (enum program_time time = 0; time < PROGRAM_TIMES; time++)
		put_time(table, comparison->diff, time, &program[time]);
	char *sentence = program_has_changed(comparison) ? describe_changed(program) :
							   describe_unchanged(program);
	add_finding(table, program, sentence);
	return sentence;
}
