/* Answers from a comparison, of traces or of builds. */
#include "report/answers.h"

#include "util/units.h"

#include <math.h>

#define WORSE_MAX 3
// A change with less than this in itself mostly repeats that of something within it.
#define OWN_SHARE 0.25
#define SHARE_OF_LARGEST 0.05

/** How much of the change is the row's own, in the direction `sign`; or -1 if it goes another way.
 */
static double own_ns(struct row row, int sign)
{
	bool applies = row_is(row, "verdict", sign > 0 ? "worse" : "better") ||
		       row_is(row, "verdict", sign > 0 ? "added" : "removed");
	if (!applies || row_is(row, "kind", "phase"))
		return -1;
	// In a build, a header or a unit is fixed as a whole.
	return fmax(0,
		    sign * row_number(row, row_cell(row, "kind") ? "change_ns" : "self_change_ns"));
}

static bool is_told(const struct answers *answers, size_t first, struct row row)
{
	for (size_t i = first; i < answers->count; i++) {
		struct row other = answers->items[i].row;
		if (other.index == row.index ||
		    (row_cell(row, "kind") && row_is(other, "kind", row_text(row, "kind"))))
			return true;
	}
	return false;
}

static char *describe(struct row row)
{
	struct shown before = show_ns(row_integer(row, "baseline_ns")),
		     after = show_ns(row_integer(row, "current_ns"));
	if (row_is(row, "verdict", "added"))
		return format(" is new, and takes %s.", after.text);
	if (row_is(row, "verdict", "removed"))
		return format(" is gone; it took %s.", before.text);

	int64_t counts[] = { row_integer(row, "baseline_count"),
			     row_integer(row, "current_count") };
	AUTO_FREE char *calls = counts[0] == counts[1] ? format("%s", "") :
							 format(" Its count went from %s to %s.",
								show_count(counts[0]).text,
								show_count(counts[1]).text);
	return format(" got %s, from %s to %s.%s",
		      row_is(row, "verdict", "worse") ? "slower" : "faster", before.text,
		      after.text, calls);
}

static struct answer answer_for(struct row row, int sign, double whole_ns)
{
	bool both = row_is(row, "verdict", "worse") || row_is(row, "verdict", "better");
	const char *kind = row_text(row, "kind");
	int64_t change = row_integer(row, "change_ns");
	return (struct answer){
		.tone = sign > 0 ? TONE_WORSE : TONE_BETTER,
		.weight = own_ns(row, sign) / whole_ns,
		.row = row,
		.figure = both && !isnan(row_number(row, "change")) ?
				  format("%s", show_change(row_number(row, "change")).text) :
				  format("%s%s", change > 0 ? "+" : "", show_ns(change).text),
		.measure = row_text(row, "verdict"),
		.lead = !*kind			? NULL :
			strcmp(kind, "tu") == 0 ? format("Compiling ") :
						  format("The %s ", kind),
		.subject = row_text(row, "name"),
		.rest = describe(row),
	};
}

static void add_largest(const struct table *changes, int sign, size_t most, struct answers *ret)
{
	double whole_ns = 1;
	for (struct row row = { changes, 0 }; row_exists(row); row.index++)
		whole_ns = fmax(whole_ns, row_number(row, "baseline_ns"));
	for (size_t first = ret->count; ret->count - first < most;) {
		struct row best = { 0 };
		for (struct row row = { changes, 0 }; row_exists(row); row.index++) {
			if (own_ns(row, sign) > (best.table ? own_ns(best, sign) : -1) &&
			    !is_told(ret, first, row))
				best = row;
		}
		if (!best.table)
			return;
		if (ret->count > first &&
		    own_ns(best, sign) <
			    fmax(OWN_SHARE * fabs(row_number(best, "change_ns")),
				 SHARE_OF_LARGEST * own_ns(ret->items[first].row, sign)))
			return;
		VECTOR_PUSH(ret, answer_for(best, sign, whole_ns));
	}
}

void answers_from_changes(const struct report_section *section, struct answers *ret)
{
	const struct table *changes = report_table(section, "changes");
	size_t first = ret->count;
	add_largest(changes, 1, WORSE_MAX, ret);
	add_largest(changes, -1, 1, ret);
	if (ret->count > first || !changes)
		return;
	// The headline's first line tells "no change" from "too noisy to say".
	const char *headline = section->result.headline ? section->result.headline : "";
	VECTOR_PUSH(ret, (struct answer){
				 .tone = TONE_NEUTRAL,
				 .row = { changes, SIZE_MAX },
				 .lead = format("%.*s", (int)strcspn(headline, "\n"), headline) });
}
