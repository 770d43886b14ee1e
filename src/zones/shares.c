#include "zones/shares.h"

#include "profile/analysis/tables.h"
#include "trace/activity/stack.h"
#include "trace/trace.h"
#include "util/units.h"

#include <math.h>

/** A row of a map. */
struct function_share {
	uint64_t name;
	double amounts[2];
};

void shares_deinit(struct shares *shares)
{
	lvr_map_deinit(&shares->functions);
}

static void add(struct shares *shares, int side, const struct catalog *catalog, uint32_t stack,
		int64_t amount)
{
	uint32_t name = catalog_site(catalog, catalog_frame(catalog, stack)->function)->name;
	struct function_share *function = MAP_ADD(&shares->functions, struct function_share, name);
	must(function);
	function->amounts[side] += (double)amount;
	shares->totals[side] += (double)amount;
}

bool shares_add(struct shares *shares, int side, const struct profile_totals *run)
{
	const struct catalog *catalog = run->catalog;
	bool has_samples = run->run.samples;
	if (has_samples ? !catalog->weight.name : !(run->run.lacks & LACKS_PEAK))
		return false;
	__typeof__(shares->measure) measure = has_samples		    ? SHARES_OF_SAMPLES :
					      run->run.lacks & LACKS_IN_USE ? SHARES_OF_ALLOCATED :
									      SHARES_OF_IN_USE;
	shares->is_mixed |= shares_apply(shares) && measure != shares->measure;
	shares->measure = measure;
	shares->runs[side]++;
	FOR_EACH_STACK_SUM(sum, run, MEASURE_CPU)
	add(shares, side, catalog, sum->stack, sum->value);
	for (uint32_t i = 0; i < run->heap.count && !has_samples; i++) {
		const struct heap_sum *sum = &MAP_ROWS(&run->heap, struct heap_sum)[i];
		add(shares, side, catalog, stack_own_part(catalog, (uint32_t)sum->stack),
		    measure == SHARES_OF_IN_USE ? sum->leaked_bytes : sum->bytes);
	}
	return true;
}

static double per_run(const struct shares *shares, const double amounts[2], int side)
{
	return amounts[side] / (double)shares->runs[side];
}

static int by_change(const void *left, const void *right, void *shares)
{
	const struct function_share *a = left, *b = right;
	double first = fabs(per_run(shares, a->amounts, 1) - per_run(shares, a->amounts, 0));
	double second = fabs(per_run(shares, b->amounts, 1) - per_run(shares, b->amounts, 0));
	return first != second ? COMPARE(second, first) : COMPARE(a->name, b->name);
}

static struct table *add_table(const struct shares *shares, const struct catalog *catalog,
			       struct result *result)
{
	enum unit unit =
		shares->measure == SHARES_OF_SAMPLES ? profile_weight_unit(catalog) : UNIT_BYTES;
	const struct column columns[] = {
		{ "name", "function", UNIT_PLAIN, COLUMN_ELASTIC | COLUMN_NAME, 0 },
		{ "baseline_weight", "baseline", unit, 0, 0 },
		{ "current_weight", "current", unit, 0, 0 },
		{ "change", "by", UNIT_CHANGE, 0, 0 },
		{ "baseline_share", "share before", UNIT_SHARE, 0, 0 },
		{ "current_share", "share now", UNIT_SHARE, 0, 0 },
	};
	return RESULT_ADD_TABLE(result, "shares", columns);
}

static char *tell_total(const struct shares *shares, const struct catalog *catalog, int side)
{
	int64_t total = round_clamped(per_run(shares, shares->totals, side));
	if (shares->measure == SHARES_OF_SAMPLES)
		return profile_tell_weight(catalog, total);
	return format("%s %s", show_bytes((uint64_t)total).text,
		      shares->measure == SHARES_OF_IN_USE ? "in use" : "allocated");
}

struct error *shares_tabulate(struct shares *shares, const struct catalog *catalog,
			      const struct name_filter *names, size_t top, bool is_gate,
			      struct result *result)
{
	struct table *table = add_table(shares, catalog, result);
	if (shares->is_mixed || !shares->runs[0] || !shares->runs[1]) {
		result_warn(result,
			    "the two sides do not measure the same thing, so nothing is compared");
		return error_failed("give profiles of one kind on both sides");
	}
	AUTO_FREE struct function_share *rows = allocate(shares->functions.count, sizeof(*rows));
	size_t count = 0;
	for (uint32_t i = 0; i < shares->functions.count; i++) {
		rows[count] = MAP_ROWS(&shares->functions, struct function_share)[i];
		struct str name = catalog_string(catalog, (uint32_t)rows[count].name);
		count += name_filter_keeps(names, name.data, name.size) &&
			 rows[count].amounts[0] + rows[count].amounts[1] > 0;
	}
	qsort_r(rows, count, sizeof(*rows), by_change, shares);
	count = table_limit(table, count, top);
	for (const struct function_share *row = rows; row < rows + count; row++) {
		table_put_text(table, catalog_string(catalog, (uint32_t)row->name));
		for (int side = 0; side < 2; side++)
			table_put_integer(table,
					  round_clamped(per_run(shares, row->amounts, side)));
		table_put_real(table,
			       per_run(shares, row->amounts, 1) / per_run(shares, row->amounts, 0) -
				       1);
		for (int side = 0; side < 2; side++)
			table_put_real(table, row->amounts[side] / shares->totals[side]);
	}
	AUTO_FREE char *before = tell_total(shares, catalog, 0),
		       *after = tell_total(shares, catalog, 1);
	result->headline = format(
		"From %s to %s, per run. These profiles have no CPU times, so there is no verdict.",
		before, after);
	return is_gate ? error_failed(
				 "--fail-over needs times to judge, and these profiles have none") :
			 NULL;
}
