/* Turns the rows that diff.c gathered into verdicts and a table. */
#include "compile/analysis/diff.h"
#include "compile/analysis/symbol.h"
#include "trace/regressions.h"
#include "util/change.h"
#include "util/units.h"

#include <math.h>

// The chance that noise between repeats passes for a change in any row.
#define ALPHA 0.05
// Less is never a change: a millisecond, or in a tiny build a thousandth of it.
#define LEAST_US 1000.0
#define LEAST_SHARE 0.001
// A unit's change in time, with no evidence, is worth a warning from here on.
#define SUSPICIOUS 0.2
#define SUSPICIOUS_US 10000
// One event that is shorter is not worth a row of its own on the first screen.
#define SLIGHT_US 10000
#define NAME_WIDTH 80

static const struct column columns[] = {
	{ "name", NULL, UNIT_PLAIN, 0, 0 },
	{ "baseline_ns", "baseline", UNIT_NS, COLUMN_SPARE, 2 },
	{ "current_ns", "current", UNIT_NS, 0, 2 },
	{ "baseline_count", NULL, UNIT_COUNT, 0, 0 },
	{ "current_count", NULL, UNIT_COUNT, 0, 0 },
	{ "verdict", "verdict", UNIT_PLAIN, 0, -1 },
	{ "kind", "kind", UNIT_PLAIN, 0, -1 },
	{ "change_ns", "change", UNIT_NS_CHANGE, 0, 1 },
	{ "change", "by", UNIT_CHANGE, COLUMN_QUIET, 1 },
	{ "change_low", NULL, UNIT_CHANGE, 0, 0 },
	{ "change_high", NULL, UNIT_CHANGE, 0, 0 },
	{ "self_change_ns", NULL, UNIT_NS_CHANGE, 0, 0 },
	{ "evidence", NULL, UNIT_PLAIN, 0, 0 },
	{ "events_change", NULL, UNIT_COUNT, 0, 0 },
	{ "work_change", NULL, UNIT_CHANGE, 0, 0 },
	{ "header", "because of", UNIT_PLAIN, COLUMN_QUIET | COLUMN_ELASTIC, 5 },
	{ "program", "of", UNIT_PLAIN, COLUMN_QUIET | COLUMN_SPARE, 5 },
	{ NULL, "evidence", UNIT_PLAIN, COLUMN_QUIET | COLUMN_SPARE, 3 },
	{ NULL, "name", UNIT_PLAIN, COLUMN_ELASTIC, 4 },
};

struct judged {
	const struct build_diff_row *row;
	uint32_t number;
	uint8_t verdict;
	bool by_repeats;
	double means[2]; // Microseconds a run.
	struct interval interval;
	// From `row`, which sorting would otherwise fetch from memory again and again.
	int64_t excess;
	uint64_t hash;
};

struct trial {
	struct build_diff *diff;
	const struct build_diff_options *options;
	double least_us;
	VECTOR(struct judged) rows;
	VECTOR(struct measure) measures;
};

static double impact(const struct judged *judged)
{
	return judged->means[1] - judged->means[0];
}

static double fraction(const struct judged *judged)
{
	return judged->means[0] > 0 ? impact(judged) / judged->means[0] : NAN;
}

/**
 * The time of the events that came, less that of those that went. Those that left one unit and came
 * to another, as when a file is renamed, cancel out by their number: their times are only noise.
 */
static int64_t net_excess(const struct build_diff_row *row)
{
	double moved = LESSER(row->movable[0], row->movable[1]);
	int64_t net[2] = { row->excess[0], row->excess[1] };
	for (int side = 0; side < 2 && moved > 0; side++)
		net[side] -=
			llround((double)row->movable_time[side] * (moved / row->movable[side]));
	return net[1] - net[0];
}

static double work_change(const struct build_diff_row *row)
{
	return net_excess(row) ? (double)net_excess(row) / (double)row->basis : 0;
}

static bool is_repeated(const struct build_diff *diff)
{
	return diff->runs[0] > 1 || diff->runs[1] > 1;
}

static char *name_of(const struct trial *trial, const struct judged *judged)
{
	if (judged->row->kind == KIND_TU)
		return format("%s", trial->diff->labels.items[judged->row->label].name);
	struct totals_entry entry = totals_entry(&trial->diff->totals, judged->number);
	char *name = judged->row->kind == KIND_HEADER ? format("%s", entry.key.data) :
							build_symbol_show(entry.key);
	free((char *)entry.name.data);
	return name;
}

static enum verdict judge_one_sided(const struct trial *trial, struct judged *judged, int side)
{
	const struct build_diff_row *row = judged->row;
	const size_t *runs = trial->diff->runs;
	int64_t least = INT64_MAX;
	for (size_t run = 0; run < runs[side]; run++)
		least = LESSER(least, row->totals[(side ? runs[0] : 0) + run]);
	bool by_counts = row->kind == KIND_TU || row->support[side] >= EVIDENCE_SUPPORT;
	judged->by_repeats = !by_counts && runs[side] > 1 && row->kind != KIND_PHASE &&
			     (double)least > (double)EVIDENCE_MARGIN * row->cutoff *
						     (double)row->counts[side] / (double)runs[side];
	if (row->kind == KIND_PHASE)
		by_counts = (double)row->excess[side] > trial->least_us;
	// What some runs lack, the other side may lack by chance.
	if (!least || !(by_counts || judged->by_repeats))
		return VERDICT_NOISE;
	return side ? VERDICT_ADDED : VERDICT_REMOVED;
}

static enum verdict judge_repeats(struct trial *trial, struct judged *judged, double alpha)
{
	const size_t *runs = trial->diff->runs;
	struct observed sides[2] = { 0 };
	VECTOR_FILL(&trial->measures, runs[0] + runs[1], 0);
	for (size_t i = 0; i < trial->measures.count; i++) {
		double total = (double)GREATER(judged->row->totals[i] - 1, 0);
		trial->measures.items[i] = (struct measure){ total, total };
		sides[i >= runs[0]].total_ns += total;
	}
	for (int side = 0; side < 2; side++) {
		sides[side].runs.items = trial->measures.items + (side ? runs[0] : 0);
		sides[side].runs.count = runs[side];
	}
	struct change change = change_judge(
		sides, runs,
		(struct change_test){ .alpha = alpha, .threshold = trial->options->threshold });
	judged->interval = change.interval;
	return change.verdict;
}

static enum verdict judge(struct trial *trial, struct judged *judged, double alpha)
{
	const struct build_diff_row *row = judged->row;
	if (!row->counts[0] || !row->counts[1])
		return judge_one_sided(trial, judged, row->counts[1] > 0);
	if (is_repeated(trial->diff) && fabs(impact(judged)) >= trial->least_us) {
		enum verdict verdict = judge_repeats(trial, judged, alpha);
		judged->by_repeats = verdict != VERDICT_NOISE;
		if (judged->by_repeats)
			return verdict;
	}
	double work = work_change(row);
	if (fabs((double)net_excess(row)) < trial->least_us ||
	    fabs(work) <= trial->options->threshold)
		return VERDICT_NOISE;
	// A unit's or a header's time is mostly what did not change, so its noise can hide the
	// rest. Anything else that went the other way has had its events replaced by others.
	if (work * impact(judged) < 0 && row->kind != KIND_TU && row->kind != KIND_HEADER)
		return VERDICT_NOISE;
	return work > 0 ? VERDICT_WORSE : VERDICT_BETTER;
}

static void gather(struct trial *trial)
{
	const struct build_diff *diff = trial->diff;
	for (uint32_t number = 0; number < diff->totals.map.count; number++) {
		struct judged judged = { totals_row(&diff->totals, number), number,
					 .interval = { NAN, NAN } };
		judged.excess = llabs(net_excess(judged.row));
		judged.hash = judged.row->head.hash;
		for (size_t i = 0; i < diff->runs[0] + diff->runs[1]; i++) {
			int side = i >= diff->runs[0];
			judged.means[side] += (double)GREATER(judged.row->totals[i] - 1, 0) /
					      (double)diff->runs[side];
		}
		trial->least_us += judged.row->kind == KIND_TU ? LEAST_SHARE * judged.means[0] : 0;
		AUTO_FREE char *name =
			name_filter_is_set(&trial->options->names) ? name_of(trial, &judged) : NULL;
		if (!name || name_filter_keeps(&trial->options->names, name, strlen(name)))
			VECTOR_PUSH(&trial->rows, judged);
	}
	trial->least_us = fmin(trial->least_us, LEAST_US);
}

/** The units share half of ALPHA and all else the other half, each in proportion to its time. */
static void judge_all(struct trial *trial)
{
	double times[2] = { 0 };
	for (size_t i = 0; i < trial->rows.count; i++) {
		const struct judged *judged = &trial->rows.items[i];
		times[judged->row->kind == KIND_TU] += judged->means[0] + judged->means[1];
	}
	for (size_t i = 0; i < trial->rows.count; i++) {
		struct judged *judged = &trial->rows.items[i];
		double share = (judged->means[0] + judged->means[1]) /
			       fmax(times[judged->row->kind == KIND_TU], 1);
		judged->verdict = (uint8_t)judge(trial, judged, ALPHA / 2 * share);
	}
}

static int by_impact(const void *left, const void *right, void *context)
{
	const struct judged *a = left, *b = right;
	const struct trial *trial = context;
	int order = COMPARE(a->verdict == VERDICT_NOISE, b->verdict == VERDICT_NOISE);
	if (!order && trial->options->top_of_each_kind)
		order = COMPARE(a->row->kind, b->row->kind);
	if (!order)
		order = COMPARE(fabs(impact(b)), fabs(impact(a)));
	if (!order)
		order = COMPARE(b->excess, a->excess);
	return order ? order : COMPARE(a->hash, b->hash);
}

static char *describe_evidence(const struct judged *judged, int64_t events)
{
	if (judged->verdict != VERDICT_WORSE && judged->verdict != VERDICT_BETTER)
		return NULL;
	if (judged->by_repeats)
		return format("repeats: %s to %s", show_change(judged->interval.low).text,
			      show_change(judged->interval.high).text);
	if (!judged->row->excess_events[0] && !judged->row->excess_events[1])
		return format("%s lines", show_change(work_change(judged->row)).text);
	return format("%s%s event%s", events < 0 ? "" : "+", show_count(events).text,
		      plural((uint64_t)llabs(events)));
}

/** The header that made a unit slower, or NULL. To be freed. */
static char *describe_cause(const struct trial *trial, const struct judged *judged)
{
	if (judged->verdict != VERDICT_WORSE || !judged->row->header)
		return NULL;
	uint32_t number = judged->row->header - 1;
	return name_of(trial, &(struct judged){ .row = totals_row(&trial->diff->totals, number),
						.number = number });
}

/** Whether the time went one way and the verdict, which follows the work, the other. */
static bool is_contrary(const struct judged *judged)
{
	return (judged->verdict == VERDICT_WORSE && impact(judged) < 0) ||
	       (judged->verdict == VERDICT_BETTER && impact(judged) > 0);
}

/** A header that gained or lost one short event, as when an instantiation moves to another. */
static bool is_slight(const struct judged *judged)
{
	const struct build_diff_row *row = judged->row;
	return row->kind == KIND_HEADER && row->counts[0] && row->counts[1] &&
	       !judged->by_repeats && row->excess_events[0] + row->excess_events[1] == 1 &&
	       llabs(net_excess(row)) < SLIGHT_US;
}

static struct changed put_row(struct table *table, const struct trial *trial,
			      const struct judged *judged)
{
	const struct build_diff_row *row = judged->row;
	int64_t events = (int64_t)row->excess_events[1] - row->excess_events[0];
	AUTO_FREE char *name = name_of(trial, judged);
	AUTO_FREE char *evidence = describe_evidence(judged, events);
	struct changed changed = {
		// A phase names nothing to fix, and a header or a unit is fixed as a whole.
		.verdict = row->kind == KIND_PHASE ? VERDICT_NOISE : (enum verdict)judged->verdict,
		.change_ns = llround(impact(judged) * 1000),
		.change = fraction(judged),
	};
	changed.own_change_ns = changed.change_ns;
	if (changed.verdict != VERDICT_NOISE) {
		changed.name = table_format(table, "%s", name);
		changed.lead = row->kind == KIND_TU ?
				       "Compiling " :
				       table_format(table, "The %s ", build_kind_names[row->kind]);
	}
	table_put_text(table, str_from(name));
	for (int side = 0; side < 2; side++)
		table_put_integer(table, changed.ns[side] = llround(judged->means[side] * 1000));
	for (int side = 0; side < 2; side++) {
		changed.counts[side] =
			llround((double)row->counts[side] / (double)trial->diff->runs[side]);
		table_put_integer(table, changed.counts[side]);
	}
	table_put_text(table, str_from(verdict_names[judged->verdict]));
	table_put_text(table, str_from(build_kind_names[row->kind]));
	table_put_integer(table, changed.change_ns);
	table_put_real(table, changed.change);
	table_put_real(table, judged->interval.low);
	table_put_real(table, judged->interval.high);
	table_put_known(table, row->kind != KIND_TU && row->kind != KIND_PHASE,
			row->self_change * 1000);
	const char *basis = judged->by_repeats ? "repeats" : "counts";
	table_put_string(table, judged->verdict == VERDICT_NOISE ? NULL : basis);
	table_put_integer(table, events);
	table_put_real(table, work_change(row));
	AUTO_FREE char *cause = describe_cause(trial, judged);
	table_put_string(table, cause);
	struct totals_entry entry = totals_entry(&trial->diff->totals, judged->number);
	AUTO_FREE char *program = (char *)entry.name.data;
	table_put_string(table, *program ? program : NULL);
	if (is_contrary(judged))
		format_append(&evidence, ": %s work; the time is noise",
			      show_change(work_change(row)).text);
	table_put_string(table, evidence);
	AUTO_FREE char *brief =
		trial->options->for_people ? build_symbol_shorten(name, NAME_WIDTH) : NULL;
	table_put_string(table, brief);
	return changed;
}

static void add_table(const struct trial *trial, struct result *result)
{
	const struct build_diff_options *options = trial->options;
	struct table *table = RESULT_ADD_TABLE(result, "changes", columns);
	size_t shown[KINDS][2] = { 0 };
	VECTOR(struct changed) rows = { 0 };
	for (size_t i = 0; i < trial->rows.count; i++) {
		const struct judged *judged = &trial->rows.items[i];
		if (judged->verdict == VERDICT_NOISE && !options->with_noise)
			break;
		bool gain = judged->verdict == VERDICT_BETTER || judged->verdict == VERDICT_REMOVED;
		size_t *count =
			options->top_of_each_kind ? &shown[judged->row->kind][gain] : shown[0];
		if ((!options->with_noise && is_slight(judged)) ||
		    (options->top && (*count)++ >= options->top))
			table->omitted++;
		else
			VECTOR_PUSH(&rows, put_row(table, trial, judged));
	}
	table_add_regressions(table, rows.items, result->headline);
	free(rows.items);
}

static char *headline(const struct trial *trial)
{
	static const char *const nouns[] = { "Translation units", "Headers", "Templates",
					     "Functions", "Phases" };
	size_t tally[KINDS][VERDICT_NOISE + 1] = { 0 };
	double totals[2] = { 0 };
	for (size_t i = 0; i < trial->rows.count; i++) {
		const struct judged *judged = &trial->rows.items[i];
		tally[judged->row->kind][judged->verdict]++;
		for (int side = 0; side < 2 && judged->row->kind == KIND_TU; side++)
			totals[side] += judged->means[side];
	}
	AUTO_FREE char *changes = NULL;
	for (size_t kind = 0; kind < ARRAY_SIZE(nouns); kind++) {
		size_t listed = 0;
		for (enum verdict verdict = 0; verdict < VERDICT_NOISE; verdict++) {
			if (!tally[kind][verdict])
				continue;
			if (!listed)
				format_append(&changes, "%s%s", changes ? ". " : "", nouns[kind]);
			format_append(&changes, "%s%s %s", listed++ ? ", " : ": ",
				      show_count((int64_t)tally[kind][verdict]).text,
				      verdict_names[verdict]);
		}
	}
	AUTO_FREE char *method =
		is_repeated(trial->diff) ?
			format("event counts, and %zu baseline and %zu current runs",
			       trial->diff->runs[0], trial->diff->runs[1]) :
			format("event counts; there is one run a side");
	return format("%s.\nCompile time, noise included: %s, then %s.\nThe evidence is %s.",
		      changes ? changes : "No change beyond noise",
		      show_ns(llround(totals[0] * 1000)).text,
		      show_ns(llround(totals[1] * 1000)).text, method);
}

/** Some of the rows: how many, and the first. */
struct notable {
	size_t count;
	const struct judged *first;
};

static char *describe(const struct trial *trial, struct notable notable)
{
	AUTO_FREE char *name = name_of(trial, notable.first);
	AUTO_FREE char *others =
		notable.count > 1 ? format(" and %zu more", notable.count - 1) : format("%s", "");
	return format("%.300s (%s)%s", name, show_change(fraction(notable.first)).text, others);
}

char *build_diff_tabulate(struct build_diff *diff, const struct build_diff_options *options,
			  struct result *result, size_t *ret_gated)
{
	struct trial trial = { .diff = diff, .options = options };
	build_labels_distinguish(diff->labels.items, diff->labels.count,
				 sizeof(struct build_label));
	gather(&trial);
	judge_all(&trial);
	if (trial.rows.count)
		qsort_r(trial.rows.items, trial.rows.count, sizeof(struct judged), by_impact,
			&trial);

	struct notable tripped = { 0 }, unexplained = { 0 };
	*ret_gated = 0;
	for (size_t i = 0; i < trial.rows.count; i++) {
		const struct judged *judged = &trial.rows.items[i];
		bool is_unit = judged->row->kind == KIND_TU;
		if (!is_unit && !options->names.include.list.count)
			continue;
		++*ret_gated;
		// With counts alone, the time could be noise on top of a smaller change.
		if (judged->verdict == VERDICT_WORSE && fraction(judged) > options->gate &&
		    (judged->by_repeats || work_change(judged->row) > options->gate) &&
		    !tripped.count++)
			tripped.first = judged;
		if (is_unit && judged->verdict == VERDICT_NOISE &&
		    fabs(fraction(judged)) >= SUSPICIOUS && fabs(impact(judged)) >= SUSPICIOUS_US &&
		    !unexplained.count++)
			unexplained.first = judged;
	}
	if (unexplained.count) {
		AUTO_FREE char *which = describe(&trial, unexplained);
		result_warn(result,
			    "%s changed in time with no other evidence, which may be noise; %s",
			    which,
			    is_repeated(diff) ? "a larger --repeat would settle it" :
						"'lever build run --repeat 5' would settle it");
	}
	if (!trial.rows.count && diff->totals.map.count)
		result_warn(result, "nothing is left by the filters; try without them");
	result->headline = headline(&trial);
	add_table(&trial, result);
	char *worse = tripped.count ? describe(&trial, tripped) : NULL;
	free(trial.rows.items);
	free(trial.measures.items);
	return worse;
}
