#include "trace/regressions.h"

#include "trace/finding.h"

#include <math.h>

#define WORSE_MAX 3
// A change with less than this in itself mostly repeats that of something within it.
#define OWN_SHARE 0.25
#define SHARE_OF_LARGEST 0.05

enum direction { FASTER = -1, SLOWER = 1 };

/** How far the row went in this direction by itself; -1 if its verdict is another. */
static double own_ns(const struct changed *row, enum direction direction)
{
	bool applies = row->verdict == (direction == SLOWER ? VERDICT_WORSE : VERDICT_BETTER) ||
		       row->verdict == (direction == SLOWER ? VERDICT_ADDED : VERDICT_REMOVED);
	return applies ? fmax(0, direction * (double)row->own_change_ns) : -1;
}

/** Whether a finding from number `first` on is about this row, or another of its kind. */
static bool is_covered(const struct table *table, size_t first, const struct changed *rows,
		       size_t row)
{
	for (size_t i = first; i < table->findings.count; i++) {
		const struct finding *other = &table->findings.items[i];
		if (other->row == row ||
		    (rows[row].lead && str_equal(str_from(other->lead), str_from(rows[row].lead))))
			return true;
	}
	return false;
}

static const char *describe(struct table *table, const struct changed *row)
{
	struct shown before = show_ns(row->ns[0]), after = show_ns(row->ns[1]);
	const char *per = row->is_per_run ? " per run" : "";
	if (row->verdict == VERDICT_ADDED)
		return table_format(table, " is new, and takes %s%s.", after.text, per);
	if (row->verdict == VERDICT_REMOVED)
		return table_format(table, " is gone; it took %s%s.", before.text, per);
	return table_format(table, " got %s, from %s to %s%s.%s",
			    row->verdict == VERDICT_WORSE ? "slower" : "faster", before.text,
			    after.text, per,
			    row->counts[0] == row->counts[1] ?
				    "" :
				    table_format(table, " Its count went from %s to %s.",
						 show_count(row->counts[0]).text,
						 show_count(row->counts[1]).text));
}

static struct shown figure_of(const struct changed *row)
{
	bool on_both_sides = row->verdict == VERDICT_WORSE || row->verdict == VERDICT_BETTER;
	return on_both_sides && isfinite(row->change) ? show_change(row->change) :
							show_ns_change(row->change_ns);
}

static void add_largest(struct table *table, const struct changed *rows, enum direction direction,
			size_t most)
{
	double whole_ns = 1, largest_ns = 0;
	for (size_t i = 0; i < table_rows(table); i++)
		whole_ns = fmax(whole_ns, (double)rows[i].ns[0]);
	for (size_t first = table->findings.count; table->findings.count - first < most;) {
		size_t best = 0;
		double best_ns = -1;
		for (size_t i = 0; i < table_rows(table); i++) {
			if (own_ns(&rows[i], direction) > best_ns &&
			    !is_covered(table, first, rows, i)) {
				best = i;
				best_ns = own_ns(&rows[i], direction);
			}
		}
		if (best_ns < 0 || (table->findings.count > first &&
				    best_ns < fmax(OWN_SHARE * fabs((double)rows[best].change_ns),
						   SHARE_OF_LARGEST * largest_ns)))
			return;
		largest_ns = fmax(largest_ns, best_ns);
		struct finding finding = {
			.tone = direction == SLOWER ? TONE_WORSE : TONE_BETTER,
			.subject = rows[best].name,
			.row = best,
			.weight = best_ns / whole_ns,
			.figure = figure_of(&rows[best]),
			.measure = verdict_names[rows[best].verdict],
			.lead = rows[best].lead,
			.rest = describe(table, &rows[best]),
		};
		table_add_finding(table, finding);
	}
}

void table_add_regressions(struct table *table, const struct changed *rows, const char *headline)
{
	add_largest(table, rows, SLOWER, WORSE_MAX);
	add_largest(table, rows, FASTER, 1);
	if (table->findings.count)
		return;
	// The headline's first line tells "no change" from "too noisy to say".
	const char *line = table_format(table, "%.*s", (int)strcspn(headline, "\n"), headline);
	table_add_finding(table,
			  (struct finding){ TONE_NEUTRAL, .row = FINDING_NO_ROW, .lead = line });
}
