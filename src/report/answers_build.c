/* Answers about a build. */
#include "report/answers.h"

#include "util/units.h"

#include <math.h>

#define SHARE_OF_NOTE 0.01

/** By CPU time saved; splitting saves none, but may save wall time. */
static struct row best_saving(const struct table *savings, const char *action, const char *column)
{
	struct row best = { 0 };
	for (struct row row = { savings, 0 }; row_exists(row); row.index++) {
		if (row_is(row, "action", action) &&
		    row_integer(row, column) > (best.table ? row_integer(best, column) : 0))
			best = row;
	}
	return best;
}

static void add_cpu_saving(struct row row, const char *lead, const char *subject,
			   struct answers *ret)
{
	double share = row_number(row, "cpu_share");
	if (share < SHARE_OF_NOTE)
		return;
	int64_t wall = row_integer(row, "wall_saving_ns"), units = row_integer(row, "tus");
	AUTO_FREE char *more =
		wall > 0 ? format(", and %s of wall time", show_ns(wall).text) : format("%s", "");
	VECTOR_PUSH(ret,
		    (struct answer){
			    .tone = TONE_GAIN,
			    .weight = share,
			    .row = row,
			    .figure = answer_percent(share),
			    .measure = "of compile time",
			    .lead = format("%s", lead),
			    .subject = subject,
			    .rest = format(
				    " would save about %s of CPU time in %s translation unit%s%s.",
				    show_ns(row_integer(row, "cpu_saving_ns")).text,
				    show_count(units).text, plural((uint64_t)units), more),
		    });
}

static void add_savings(const struct report_section *section, struct answers *ret)
{
	const struct table *savings = report_table(section, "savings");
	struct row row = best_saving(savings, "precompile", "cpu_saving_ns");
	if (row.table)
		add_cpu_saving(row, "Precompiling ", row_text(row, "target"), ret);
	row = best_saving(savings, "remove-include", "cpu_saving_ns");
	if (row.table)
		add_cpu_saving(row, "If nothing needs it, removing the include of ",
			       row_text(row, *row_text(row, "header") ? "header" : "target"), ret);

	row = best_saving(savings, "split", "wall_saving_ns");
	struct row build = { report_table(section, "build"), 0 };
	if (!row.table)
		return;
	int64_t wall = row_integer(row, "wall_saving_ns");
	double share = row_exists(build) ? (double)wall / row_number(build, "wall_ns") : NAN;
	if (share < SHARE_OF_NOTE)
		return;
	VECTOR_PUSH(ret, (struct answer){
				 .tone = TONE_GAIN,
				 .weight = share,
				 .row = row,
				 .figure = format("%s", show_ns(wall).text),
				 .measure = "of wall time",
				 .lead = format("Splitting "),
				 .subject = row_text(row, "target"),
				 .rest = format(
					 " in two would let the build end about that much sooner."),
			 });
}

static void add_cost(const struct report_section *section, const char *table, const char *lead,
		     double whole_ns, struct answers *ret)
{
	struct row row = { report_table(section, table), 0 };
	if (!row_exists(row) || !row_integer(row, "total_ns"))
		return;
	int64_t units = row_integer(row, "tus");
	VECTOR_PUSH(ret, (struct answer){
				 .tone = TONE_COST,
				 .weight = row_number(row, "total_ns") / whole_ns,
				 .row = row,
				 .figure = format("%s", show_ns(row_integer(row, "total_ns")).text),
				 .measure = "of compile time",
				 .lead = format("%s", lead),
				 .subject = row_text(row, "name"),
				 .rest = units ? format(", over %s translation unit%s.",
							show_count(units).text,
							plural((uint64_t)units)) :
						 format("."),
			 });
}

void answers_from_build(const struct report_section *section, struct answers *ret)
{
	double whole_ns = 0;
	for (struct row row = { report_table(section, "tus"), 0 }; row_exists(row); row.index++)
		whole_ns += row_number(row, "total_ns");
	add_savings(section, ret);
	add_cost(section, "headers", "The costliest header is ", whole_ns, ret);
	add_cost(section, "families", "The costliest template is ", whole_ns, ret);
	add_cost(section, "tus", "The slowest source to compile is ", whole_ns, ret);
}
