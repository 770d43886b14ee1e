/* How evenly workgroups, lanes and compute units share each region. */
#include "gpu/regions/rows.h"

#include <math.h>

static const struct column imbalance_columns[] = {
	ROW_COLUMNS,
	{ "workgroups", "workgroups", UNIT_COUNT, 0, 0 },
	{ "launches", "launches", UNIT_COUNT, 0, 0 },
	{ "mean_ticks", "mean ticks", UNIT_COUNT, 0, 0 },
	{ "max_ticks", "max ticks", UNIT_COUNT, 0, 0 },
	{ "slowest", "slowest", UNIT_PLAIN, 0, 0 },
	{ "imbalance", "max / mean", UNIT_COUNT, 0, 0 },
	{ "launch_imbalance", "in one launch", UNIT_COUNT, 0, 0 },
};

static void put_imbalance(struct table *table, const struct rows *rows, const struct row *row)
{
	const struct spread *spread = row->spread;
	row_put_names(table, rows, row);
	table_put_integer(table, (int64_t)spread->workgroups);
	table_put_integer(table, (int64_t)spread->launches);
	table_put_ticks(table, spread->mean);
	table_put_ticks(table, spread->typical.items[0].ticks);
	table_put_integer(table, spread->typical.items[0].workgroup);
	table_put_real(table, spread_imbalance(spread));
	table_put_real(table, spread->ratios.count ?
				      (double)histogram_percentile(&spread->ratios, 50) / 100 :
				      NAN);
}

static const struct column workgroup_columns[] = {
	ROW_COLUMNS,
	{ "workgroup", NULL, UNIT_PLAIN, 0, 0 },
	{ "position", "workgroup", UNIT_PLAIN, 0, 0 },
	{ "ticks", "ticks", UNIT_COUNT, 0, 0 },
	{ "ratio", "over the mean", UNIT_COUNT, 0, 0 },
	{ "unit", "compute unit", UNIT_PLAIN, 0, 0 },
};

static void put_workgroups(struct table *table, const struct rows *rows, const struct row *row)
{
	const struct spread *spread = row->spread;
	size_t count = table_limit(table, spread->typical.count, rows->top);
	for (size_t i = 0; i < count; i++) {
		const struct load *load = &spread->typical.items[i];
		row_put_names(table, rows, row);
		table_put_integer(table, load->workgroup);
		table_put_formatted(table, workgroup_label(spread, load->workgroup));
		table_put_ticks(table, load->ticks);
		table_put_real(table, spread->mean > 0 ? load->ticks / spread->mean : NAN);
		table_put_ticks(table, load->unit ? (double)load->unit - 1 : NAN);
	}
}

static const struct column divergence_columns[] = {
	ROW_COLUMNS,
	{ "lanes", "lanes", UNIT_COUNT, 0, 0 },
	{ "entered", "entered", UNIT_SHARE, 0, 0 },
	{ "efficiency", "at work", UNIT_SHARE, 0, 0 },
	{ "basis", "basis", UNIT_PLAIN, 0, 0 },
	{ "measured", "measured at", UNIT_PLAIN, 0, 0 },
};

static void put_divergence(struct table *table, const struct rows *rows, const struct row *row)
{
	struct lane_use shares = divergence_shares(&row->region->divergence);
	// All lanes are in an entry point, whatever they do there.
	if (!isfinite(shares.busy) ||
	    (row->kernel->flags & LAUNCH_AUTOMATIC && !row->region->looped))
		return;
	row_put_names(table, rows, row);
	table_put_integer(table, row->spread ? row->spread->lanes : row->kernel->lanes);
	table_put_real(table, shares.entered);
	table_put_real(table, shares.busy);
	table_put_text(table,
		       kernel_is_projected(row->kernel) ? STR("projected") : STR("lock-step"));
	table_put_text(table, row->region->looped ? STR("steps") : STR("entry"));
}

static bool is_by_lane(const struct rows *rows, const struct row *row)
{
	bool known = row->region->by_lane;
	for (size_t i = 0; row_is_whole(row) && i < rows->list.count; i++) {
		const struct row *other = &rows->list.items[i];
		known &= other->kernel != row->kernel || other->depth || other->region->by_lane;
	}
	return known;
}

static const struct column lane_columns[] = {
	ROW_COLUMNS,
	{ "lane", "lane", UNIT_PLAIN, 0, 0 },
	{ "ticks", "ticks at work", UNIT_COUNT, 0, 0 },
	{ "share", "of the busiest", UNIT_SHARE, 0, 0 },
};

static double lane_ticks(const struct spread *spread, uint32_t lane)
{
	double ticks = 0;
	for (size_t row = 0; row < spread->rows; row++)
		ticks += spread->heat[row * spread->lanes + lane];
	return ticks / (double)spread->launches;
}

static void put_lanes(struct table *table, const struct rows *rows, const struct row *row)
{
	const struct spread *spread = row->spread;
	double most = 0;
	for (uint32_t lane = 0; lane < spread->lanes; lane++)
		most = fmax(most, lane_ticks(spread, lane));
	for (uint32_t lane = 0; lane < spread->lanes; lane++) {
		row_put_names(table, rows, row);
		table_put_integer(table, lane);
		table_put_ticks(table, lane_ticks(spread, lane));
		table_put_real(table, most > 0 ? lane_ticks(spread, lane) / most : NAN);
	}
}

static const struct column heat_columns[] = {
	ROW_COLUMNS,
	{ "first_workgroup", "from workgroup", UNIT_PLAIN, 0, 0 },
	{ "last_workgroup", "to", UNIT_PLAIN, 0, 0 },
	{ "lane", "lane", UNIT_PLAIN, 0, 0 },
	{ "ticks", "mean ticks at work", UNIT_COUNT, 0, 0 },
	{ "slowest", "slowest", UNIT_PLAIN, 0, 0 },
	{ "slowest_ticks", "its ticks", UNIT_COUNT, 0, 0 },
};

/**
 * Where the records do not tell lanes apart, a row has one cell: the lanes' mean. A mean hides one
 * slow workgroup, and follows one interrupted launch. So a band also has its slowest workgroup,
 * with the ticks that the table "workgroups" gives it: all for the busiest lane, and for the others
 * in proportion.
 */
static void put_heat(struct table *table, const struct rows *rows, const struct row *row,
		     bool by_lane)
{
	const struct spread *spread = row->spread;
	uint32_t width = by_lane ? 1 : spread->lanes;
	const struct load *slowest[HEAT_ROWS] = { 0 };
	for (size_t i = spread->typical.count; i-- > 0;)
		slowest[spread_row_of(spread, spread->typical.items[i].workgroup)] =
			&spread->typical.items[i];
	for (uint32_t band = 0; band < spread->rows; band++) {
		double busiest = 0;
		for (uint32_t lane = 0; lane < spread->lanes; lane++)
			busiest = fmax(busiest, spread->heat[band * spread->lanes + lane]);
		uint64_t first = spread_row_start(spread, band);
		uint64_t end = spread_row_start(spread, band + 1);
		for (uint32_t lane = 0; lane < spread->lanes; lane += width) {
			double ticks = 0;
			for (uint32_t i = 0; i < width; i++)
				ticks += spread->heat[band * spread->lanes + lane + i];
			row_put_names(table, rows, row);
			table_put_integer(table, (int64_t)first);
			table_put_integer(table, (int64_t)end - 1);
			table_put_ticks(table, by_lane ? (double)lane : NAN);
			table_put_ticks(table, ticks / width / (double)(end - first) /
						       (double)spread->launches);
			double part = by_lane && busiest > 0 ? ticks / busiest : 1;
			table_put_ticks(table,
					slowest[band] ? (double)slowest[band]->workgroup : NAN);
			table_put_ticks(table, slowest[band] ? slowest[band]->ticks * part : 0);
		}
	}
}

static const struct column unit_columns[] = {
	{ "kernel", "kernel", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
	{ "unit", "compute unit", UNIT_PLAIN, 0, 0 },
	{ "workgroups", "workgroups", UNIT_COUNT, 0, 0 },
	{ "ticks", "ticks", UNIT_COUNT, 0, 0 },
};

static int by_unit(const void *left, const void *right)
{
	const struct unit_load *a = left, *b = right;
	return a->kernel != b->kernel ? COMPARE(a->kernel, b->kernel) : COMPARE(a->unit, b->unit);
}

static void tabulate_units(const struct kernels *all, struct result *result)
{
	struct table *table = ADD_DETAIL(result, "units", unit_columns);
	AUTO_FREE struct unit_load *units = allocate(all->units.count, sizeof(*units));
	for (size_t i = 0; i < all->units.count; i++)
		units[i] = all->units.items[i];
	qsort(units, all->units.count, sizeof(*units), by_unit);
	for (size_t i = 0; i < all->units.count; i++) {
		table_put_text(table, str_from(all->kernels.items[units[i].kernel].label));
		table_put_integer(table, units[i].unit);
		table_put_integer(table, (int64_t)units[i].workgroups);
		table_put_ticks(table, units[i].ticks);
	}
}

void balance_tabulate(const struct rows *rows, struct result *result)
{
	struct table *imbalance = ADD_DETAIL(result, "imbalance", imbalance_columns);
	struct table *workgroups = ADD_DETAIL(result, "workgroups", workgroup_columns);
	struct table *divergence = ADD_DETAIL(result, "divergence", divergence_columns);
	struct table *lanes = ADD_DETAIL(result, "lanes", lane_columns);
	struct table *heat = ADD_DETAIL(result, "heat", heat_columns);
	for (size_t i = 0; i < rows->list.count; i++) {
		const struct row *row = &rows->list.items[i];
		put_divergence(divergence, rows, row);
		if (!row->spread)
			continue;
		bool by_lane = is_by_lane(rows, row);
		put_imbalance(imbalance, rows, row);
		put_workgroups(workgroups, rows, row);
		put_heat(heat, rows, row, by_lane);
		if (by_lane)
			put_lanes(lanes, rows, row);
	}
	tabulate_units(rows->all, result);
}
