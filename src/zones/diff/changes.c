/* The table "changes": the zones, functions and waits, by name. */
#include "profile/analysis/tables.h"
#include "trace/activity/stack.h"
#include "trace/regressions.h"
#include "zones/diff/parts.h"

#include <math.h>

// A difference that cannot be judged is worth a warning from here on.
#define SUSPICIOUS 0.2
// So many parts within noise are still shown, if each has this share of the program's change.
#define SUSPECTS_MAX 5
#define SUSPECT_SHARE 0.1

static const struct column columns[] = {
	{ "name", "name", UNIT_PLAIN, COLUMN_ELASTIC | COLUMN_NAME, 0 },
	{ "baseline_ns", "baseline", UNIT_NS, 0, 3 },
	{ "current_ns", "current", UNIT_NS, 0, 3 },
	{ "baseline_count", NULL, UNIT_COUNT, 0, 0 },
	{ "current_count", NULL, UNIT_COUNT, 0, 0 },
	{ "verdict", "verdict", UNIT_PLAIN, 0, -2 },
	{ "change_ns", "change", UNIT_NS_CHANGE, 0, 1 },
	{ "change", "by", UNIT_CHANGE, 0, 1 },
	{ "change_low", NULL, UNIT_CHANGE, 0, 0 },
	{ "change_high", NULL, UNIT_CHANGE, 0, 0 },
	{ "interval_of", NULL, UNIT_PLAIN, 0, 0 },
	{ NULL, "interval", UNIT_PLAIN, COLUMN_QUIET | COLUMN_SPARE, 2 },
	{ "noise_from", NULL, UNIT_PLAIN, 0, 0 },
	{ "self_change_ns", "in self", UNIT_NS_CHANGE, 0, 4 },
	{ NULL, "calls", UNIT_PLAIN, COLUMN_QUIET | COLUMN_SPARE, 4 },
};

// After the source's, where CSV has room for more.
static const struct column kind_columns[] = {
	{ "kind", NULL, UNIT_PLAIN, 0, 0 },
	{ "wait", NULL, UNIT_PLAIN, 0, 0 },
	{ NULL, "kind", UNIT_PLAIN, COLUMN_QUIET, -1 },
};

/** The judged parts, in the table's order. */
struct ranking {
	const struct catalog *catalog;
	VECTOR(const struct part *) parts;
	size_t kinds[PART_KINDS], verdicts[VERDICT_NOISE + 1];
};

static const char *name_of(const struct catalog *catalog, const struct part *part)
{
	bool has_no_stack = part->key.kind == PART_WAIT && !part->stack;
	return has_no_stack ? FUNCTION_UNKNOWN : catalog_string(catalog, part->key.name).data;
}

/** Every caller up to main() shares a function's change, so functions go by their own. */
static double impact(const struct part *part)
{
	return part->key.kind == PART_FUNCTION ? part_self_change_ns(part) : part_change_ns(part);
}

static int by_impact(const void *left, const void *right, void *catalog)
{
	const struct part *a = *(const struct part *const *)left,
			  *b = *(const struct part *const *)right;
	int order = COMPARE(a->change.verdict == VERDICT_NOISE, b->change.verdict == VERDICT_NOISE);
	if (!order)
		order = COMPARE(fabs(impact(b)), fabs(impact(a)));
	if (!order)
		order = COMPARE(fabs(part_self_change_ns(b)), fabs(part_self_change_ns(a)));
	if (!order)
		order = COMPARE(fabs(part_change_ns(b)), fabs(part_change_ns(a)));
	if (!order)
		order = strcmp(name_of(catalog, a), name_of(catalog, b));
	return order ? order : memcmp(&a->key, &b->key, sizeof(a->key));
}

static struct ranking rank(const struct diff *diff)
{
	struct ranking ranking = { .catalog = diff->catalog };
	for (size_t i = 0; i < diff->names.list.count; i++) {
		const struct part *part = &diff->names.list.items[i];
		if (!part->is_judged)
			continue;
		VECTOR_PUSH(&ranking.parts, part);
		ranking.kinds[part->key.kind]++;
		ranking.verdicts[part->change.verdict]++;
	}
	if (ranking.parts.count)
		qsort_r(ranking.parts.items, ranking.parts.count, sizeof(const struct part *),
			by_impact, (void *)diff->catalog);
	return ranking;
}

static void put_interval(struct table *table, const struct change *change)
{
	static const char *const sources[] = {
		[NOISE_BETWEEN_RUNS] = "runs", [NOISE_WITHIN_RUN] = "calls"
	};
	AUTO_FREE char *interval = interval_describe(change->interval);
	if (interval && change->by_median)
		format_append(&interval, " (typical)");
	table_put_real(table, change->interval.low);
	table_put_real(table, change->interval.high);
	table_put_string(table, !interval ? NULL : change->by_median ? "typical" : "total");
	table_put_string(table, interval);
	table_put_string(table, sources[change->noise]);
}

/** `with_kind` shows people the kind, which is of no use where all are zones. */
static struct changed put_part(struct table *table, const struct comparison *comparison,
			       const struct part *part, bool with_kind)
{
	const struct catalog *catalog = comparison->diff->catalog;
	const char *wait =
		part->key.kind == PART_WAIT ? wait_kind_names[part->key.wait_kind] : NULL;
	struct changed row = {
		.name = name_of(catalog, part),
		.lead = wait ? table_format(table, "The %s wait in ", wait) : NULL,
		.verdict = part->change.verdict,
		.change_ns = round_clamped(part_change_ns(part)),
		.change = part->sides[SIDE_BASELINE].runs.count ? part_fraction(part) : NAN,
		.own_change_ns = round_clamped(part_self_change_ns(part)),
		.is_per_run = comparison_is_repeated(comparison),
	};
	int64_t counts[SIDES];
	table_put_text(table, wait ? str_from(row.name) : catalog_string(catalog, part->key.name));
	for (enum side side = SIDE_BASELINE; side < SIDES; side++)
		table_put_integer(table, row.ns[side] = round_clamped(part->total_ns[side]));
	for (enum side side = SIDE_BASELINE; side < SIDES; side++) {
		counts[side] =
			round_clamped(part->sides[side].count / (double)comparison->runs[side]);
		table_put_integer(table, counts[side]);
	}
	table_put_string(table, verdict_names[row.verdict]);
	table_put_integer(table, row.change_ns);
	table_put_real(table, row.change);
	put_interval(table, &part->change);
	table_put_integer(table, row.own_change_ns);

	// A function's count is of samples, and says nothing of its calls.
	AUTO_FREE char *calls = NULL;
	if (part->key.kind != PART_FUNCTION) {
		memcpy(row.counts, counts, sizeof(counts));
		calls = format("%s", show_count(counts[0]).text);
		if (counts[0] != counts[1])
			format_append(&calls, " to %s", show_count(counts[1]).text);
	}
	table_put_string(table, calls);
	if (wait)
		table_put_frame_source(table, catalog, catalog_frame(catalog, part->stack));
	else
		table_put_source(table, catalog, part->site, part->sources);
	const char *kind = part_kind_names[part->key.kind];
	table_put_string(table, kind);
	table_put_string(table, wait);
	table_put_string(table, !with_kind ? NULL :
				wait	   ? table_format(table, "%s wait", wait) :
					     kind);
	return row;
}

/** Such as "2 worse, 1 added among 7 zones and 40 functions." */
static char *describe_tally(const struct ranking *ranking, bool any_unjudged)
{
	char *text = NULL;
	for (enum verdict verdict = 0; verdict < VERDICT_NOISE; verdict++) {
		if (ranking->verdicts[verdict])
			format_append(&text, "%s%s %s", text ? ", " : "",
				      show_count((int64_t)ranking->verdicts[verdict]).text,
				      verdict_names[verdict]);
	}
	if (!text)
		text = format("No change %s noise",
			      any_unjudged ? "that can be told from" : "beyond");
	size_t left = ranking->parts.count;
	for (enum part_kind kind = 0; kind < PART_KINDS; kind++) {
		size_t count = ranking->kinds[kind];
		if (!count)
			continue;
		const char *before = left == ranking->parts.count ? " among" :
				     left > count		  ? "," :
								    " and";
		format_append(&text, "%s %s %s%s%s", before, show_count((int64_t)count).text,
			      part_kind_names[kind], kind == PART_ZONE ? " name" : "",
			      plural(count));
		left -= count;
	}
	format_append(&text, ".");
	return text;
}

/** "No change" should not hide that the runs were too noisy to show a large one. */
static char *describe_largest(const struct ranking *ranking)
{
	const struct part *part = ranking->parts.items[0];
	AUTO_FREE char *interval = interval_describe(part->change.interval);
	if (part->change.verdict != VERDICT_NOISE || !interval || part_change_ns(part) == 0)
		return NULL;
	return format("The largest difference, %s (%s), may be anything from %s.",
		      name_of(ranking->catalog, part), show_change(part_fraction(part)).text,
		      interval);
}

/** Those with a verdict; and where the program changed, those that most likely took part in that.
 */
static size_t count_shown(const struct ranking *ranking, const struct comparison *comparison)
{
	size_t changed = ranking->parts.count - ranking->verdicts[VERDICT_NOISE], count = changed;
	double least_ns = INFINITY;
	for (enum program_time time = 0; time < PROGRAM_TIMES; time++) {
		const struct program_change *change = &comparison->program[time];
		if (change->verdict != VERDICT_NOISE)
			least_ns =
				fmin(least_ns, SUSPECT_SHARE * fabs(change->ns[1] - change->ns[0]));
	}
	while (count < LESSER(ranking->parts.count, changed + SUSPECTS_MAX) &&
	       fabs(impact(ranking->parts.items[count])) >= least_ns)
		count++;
	return count;
}

/**
 * Time moves between functions whenever a compiler inlines differently, and a thread waits longer
 * once it works faster. So those two are held to the gate only if the user chose them.
 */
static void note_outliers(const struct ranking *ranking, const struct diff_options *options,
			  struct changes_outcome *outcome)
{
	for (size_t i = 0; i < ranking->parts.count; i++) {
		const struct part *part = ranking->parts.items[i];
		double fraction = part_fraction(part);
		const char *name = name_of(ranking->catalog, part);
		if (part->key.kind != PART_ZONE && !name_filter_is_set(&options->names))
			continue;
		if (part->change.verdict == VERDICT_WORSE && fraction > options->gate)
			notable_add(&outcome->tripped, name, fraction);
		if (part->change.verdict == VERDICT_NOISE && part->change.noise == NOISE_UNKNOWN &&
		    part->key.kind == PART_ZONE &&
		    fabs(fraction) >= fmin(SUSPICIOUS, options->gate))
			notable_add(&outcome->unjudged, name, fraction);
	}
}

void changes_tabulate(const struct comparison *comparison, struct result *result,
		      struct changes_outcome *ret)
{
	const struct diff_options *options = comparison->options;
	struct ranking ranking = rank(comparison->diff);
	struct table *table = RESULT_ADD_TABLE(result, "changes", columns);
	table_add_source_columns(table);
	table_add_columns(table, kind_columns, ARRAY_SIZE(kind_columns));
	ret->compared = ranking.parts.count;
	if (!ranking.parts.count)
		return;
	note_outliers(&ranking, options, ret);
	ret->tally = describe_tally(&ranking, ret->unjudged.count);
	ret->largest = program_has_changed(comparison) ? NULL : describe_largest(&ranking);

	bool with_kind = ranking.kinds[PART_ZONE] < ranking.parts.count;
	if (!with_kind)
		table->columns.items[0].heading = "zone";
	size_t count = table_limit(table,
				   options->with_noise ? ranking.parts.count :
							 count_shown(&ranking, comparison),
				   options->top);
	AUTO_FREE struct changed *rows = allocate(count, sizeof(*rows));
	for (size_t i = 0; i < count; i++)
		rows[i] = put_part(table, comparison, ranking.parts.items[i], with_kind);
	table_add_regressions(table, rows, ret->tally);
	free(ranking.parts.items);
}
