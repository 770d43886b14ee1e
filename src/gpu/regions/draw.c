/* `lever kernel` on a terminal: the tables, with histograms and series drawn. */
#include "gpu/regions/kernels.h"

#include "export/text.h"
#include "trace/finding.h"

#include <math.h>

#define SERIES_WIDTH 40

static struct str text_at(const struct table *table, size_t row, const char *name)
{
	return intern_get(&table->texts, table_cell_named(table, row, name)->text);
}

static void put(struct out *out, char *text)
{
	out_text(out, text);
	free(text);
}

static void put_title(struct out *out, const char *title, const struct terminal *terminal)
{
	put(out, format(terminal->colour ? "\n\033[1m%s\033[0m\n" : "\n%s\n", title));
}

/** The end of the run of rows that agree in their first `columns`, which are text. */
static size_t run_end(const struct table *table, size_t first, size_t columns)
{
	for (size_t row = first; row < table_rows(table); row++) {
		for (size_t i = 0; i < columns; i++) {
			if (table_cell(table, row, i)->text != table_cell(table, first, i)->text)
				return row;
		}
	}
	return table_rows(table);
}

/** "kernel, region", to be freed. */
static char *name_of(struct str kernel, struct str region)
{
	AUTO_FREE char *first = text_escape(kernel, ESCAPE_ALL);
	AUTO_FREE char *second = text_escape(region, ESCAPE_ALL);
	return format("%s, %s", first, second);
}

static char *bars_of(const struct table *bins, size_t first, size_t end, bool unicode)
{
	static const char *const blocks[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const marks[] = { " ", ".", ":", "-", "=", "+", "*", "%", "#" };
	char *bars = allocate(end - first + 1, 3), *to = bars;
	double most = 0;
	for (size_t row = first; row < end; row++)
		most = fmax(most, table_cell_named(bins, row, "share")->real);
	for (size_t row = first; row < end; row++) {
		size_t height = (size_t)ceil(table_cell_named(bins, row, "share")->real / most * 8);
		to = stpcpy(to, (unicode ? blocks : marks)[LESSER(height, 8)]);
	}
	return bars;
}

static void draw_table(struct out *out, struct table *table, const struct terminal *terminal)
{
	render_terminal(out, &(struct result){ .tables = { &table, 1, 1 } }, terminal);
}

static void draw_histograms(struct out *out, const struct table *bins,
			    const struct terminal *terminal)
{
	static const struct column columns[] = {
		{ NULL, "kernel", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
		{ NULL, "region", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
		{ NULL, "from ticks", UNIT_COUNT, 0, 0 },
		{ NULL, "histogram, log scale", UNIT_PLAIN, 0, 0 },
		{ NULL, "last bin", UNIT_COUNT, 0, 0 },
	};
	CLEANUP(result_deinit) struct result drawn = { 0 };
	struct table *table = RESULT_ADD_TABLE(&drawn, "drawn", columns);
	for (size_t first = 0, end; first < table_rows(bins); first = end) {
		end = run_end(bins, first, 2);
		table_put_text(table, text_at(bins, first, "kernel"));
		table_put_text(table, text_at(bins, first, "region"));
		table_put_integer(table, table_cell_named(bins, first, "low_ticks")->integer);
		table_put_formatted(table, bars_of(bins, first, end, terminal->unicode));
		table_put_integer(table, table_cell_named(bins, end - 1, "low_ticks")->integer);
	}
	if (table_rows(table))
		out_char(out, '\n');
	draw_table(out, table, terminal);
}

static double height_at(const struct table *series, size_t row, bool per_step)
{
	return per_step ? table_cell_named(series, row, "ticks_per_step")->real :
			  (double)table_cell_named(series, row, "p50_ticks")->integer;
}

static void draw_series(struct out *out, const struct table *series, size_t first, size_t end,
			const struct terminal *terminal)
{
	bool per_step = true;
	for (size_t row = first; row < end; row++)
		per_step &= table_cell_named(series, row, "ticks_per_step")->kind == CELL_REAL;
	double most = 0;
	for (size_t row = first; row < end; row++)
		most = fmax(most, height_at(series, row, per_step));

	struct str parameter = text_at(series, first, "parameter");
	AUTO_FREE char *name =
		name_of(text_at(series, first, "kernel"), text_at(series, first, "region"));
	AUTO_FREE char *against = text_escape(parameter, ESCAPE_ALL);
	AUTO_FREE char *title =
		format("%s: p50 ticks%s against %s", name, per_step ? " a step" : "", against);
	put_title(out, title, terminal);
	for (size_t row = first; row < end; row++) {
		double value = table_cell_named(series, row, "value")->real;
		double height = height_at(series, row, per_step);
		bool bytes = str_ends_with(parameter, STR("bytes")) && value >= 0 && value < 1e18;
		AUTO_FREE char *shown = bytes ? format("%s", show_bytes((uint64_t)value).text) :
						format("%.10g", value);
		put(out, format("%12s %12.1f ", shown, height));
		for (long i = most > 0 ? lround(ceil(height / most * SERIES_WIDTH)) : 0; i > 0; i--)
			out_text(out, terminal->unicode ? "█" : "#");
		out_char(out, '\n');
	}
}

void draw_kernels(struct out *out, const struct result *result, const struct terminal *terminal)
{
	struct table *regions = result_table(result, "regions");
	const struct table *series = result_table(result, "series");
	const struct table *findings = result_table(result, "findings");
	draw_table(out, result_table(result, "kernels"), terminal);
	if (!table_rows(regions))
		return;
	out_char(out, '\n');
	draw_table(out, regions, terminal);
	draw_histograms(out, result_table(result, "histograms"), terminal);
	for (size_t first = 0, end; first < table_rows(series); first = end) {
		end = run_end(series, first, 3);
		draw_series(out, series, first, end, terminal);
	}

	for (size_t i = 0; i < findings->findings.count; i++) {
		const struct finding *finding = &findings->findings.items[i];
		AUTO_FREE char *name =
			name_of(str_from(finding->within), str_from(finding->subject));
		AUTO_FREE char *title = format("%s: %s", name, finding->kind);
		put_title(out, title, terminal);
		put(out, format("  %s\n", finding->problem));
	}
	if (!table_rows(findings) && table_rows(result_table(result, "imbalance")))
		out_text(
			out,
			"\nNo imbalance stands out, and no divergence in the regions' lanes and trip\n"
			"counts. A branch or loop within a region is not seen.\n");
	out_text(out,
		 "\nMore with --table imbalance, workgroups, divergence, lanes or histograms.\n");
}
