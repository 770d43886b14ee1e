#include "causal/plot.h"

#include "export/text.h"
#include "util/units.h"

#include <math.h>

#define PLOT_WIDTH 41
#define LEFT_WIDTH 38
#define TRUSTED_MARGIN 0.25 // A gain that is less certain does not stretch the axis.

struct axis {
	double low, high;
	int width;
};

static double real_of(const struct table *table, size_t row, const char *name)
{
	const struct cell *cell = table_cell_named(table, row, name);
	return cell->kind == CELL_REAL	  ? cell->real :
	       cell->kind == CELL_INTEGER ? (double)cell->integer :
					    NAN;
}

/** To be freed. Empty if there is none. */
static char *text_of(const struct table *table, size_t row, const char *name)
{
	const struct cell *cell = table_cell_named(table, row, name);
	return text_escape(cell->kind == CELL_TEXT ? intern_get(&table->texts, cell->text) :
						     STR(""),
			   ESCAPE_ALL);
}

static void put(struct out *out, char *text)
{
	out_text(out, text);
	free(text);
}

static int column_of(struct axis axis, double gain)
{
	double share = (gain - axis.low) / (axis.high - axis.low);
	return (int)lround(fmax(0, fmin(share, 1)) * (axis.width - 1));
}

/** One for all curves, so that they can be compared by eye. */
static struct axis axis_for(const struct table *curves, const struct terminal *terminal)
{
	struct axis axis = { 0, 0.1, PLOT_WIDTH };
	for (size_t row = 0; row < table_rows(curves); row++) {
		double gain = real_of(curves, row, "gain");
		if (gain - real_of(curves, row, "gain_low") > TRUSTED_MARGIN)
			continue;
		axis.low = fmax(fmin(axis.low, floor(gain * 10 + 0.3) / 10), -1);
		axis.high = fmin(fmax(axis.high, ceil(gain * 10 + 0.2) / 10), 1);
	}
	axis.low = fmin(axis.low, -axis.high / 10);
	if (terminal->width)
		axis.width =
			(int)fmax(fmin((double)terminal->width - LEFT_WIDTH - 1, PLOT_WIDTH), 12);
	return axis;
}

static void draw_point(struct out *out, const struct table *curves, size_t row, struct axis axis,
		       const struct terminal *terminal)
{
	double gain = real_of(curves, row, "gain");
	double low = real_of(curves, row, "gain_low"), high = real_of(curves, row, "gain_high");
	AUTO_FREE char *interval = isfinite(low) ? format("%+.1f to %+.1f", fmax(low, -9.99) * 100,
							  fmax(fmin(high, 9.99), -9.99) * 100) :
						   format("(one experiment)");
	double speedup = real_of(curves, row, "speedup");
	put(out, isfinite(speedup) ? format("   %5.0f%%", speedup * 100) : format("%9s", ""));
	put(out, format(" %+7.1f%%  %-18s", fmax(gain, -9.99) * 100, interval));

	int at = column_of(axis, gain), zero = column_of(axis, 0);
	int from = isfinite(low) ? column_of(axis, low) : at,
	    to = isfinite(low) ? column_of(axis, high) : at;
	for (int x = 0; x <= GREATER(to, zero); x++) {
		if (x == at)
			out_text(out, terminal->unicode ? "\u25cf" : "*");
		else if (x >= from && x <= to)
			out_text(out, terminal->unicode ? (x == zero ? "\u253c" : "\u2500") :
							  (x == zero ? "+" : "-"));
		else
			out_text(out, x != zero ? " " : terminal->unicode ? "\u2502" : "|");
	}
	out_char(out, '\n');
}

static void put_fitted(struct out *out, const char *lead, char *text,
		       const struct terminal *terminal)
{
	size_t room = terminal->width > 20 ? terminal->width - strlen(lead) : SIZE_MAX;
	out_text(out, lead);
	put(out, text_shorten(text, room, ".."));
	out_char(out, '\n');
	free(text);
}

static void introduce(struct out *out, const struct table *targets, size_t row, const char *within,
		      const struct terminal *terminal)
{
	AUTO_FREE char *name = text_of(targets, row, "target");
	AUTO_FREE char *kind = text_of(targets, row, "kind");
	AUTO_FREE char *source = text_of(targets, row, "source");
	AUTO_FREE char *whole = text_of(targets, row, within);
	AUTO_FREE char *verdict = text_of(targets, row, "verdict");
	double place = real_of(targets, row, "rank");
	AUTO_FREE char *rank = isfinite(place) ? format("%-3.0f", place) : format("-  ");
	bool is_line = strcmp(kind, "line") == 0;
	double share = real_of(targets, row, "share");

	out_text(out, terminal->colour ? "\n\033[1m" : "\n");
	put_fitted(out, rank,
		   format("%s%s%s%s%s", is_line ? "" : kind, is_line ? "" : " ", name,
			  *whole ? ", in " : "", whole),
		   terminal);
	out_text(out, terminal->colour ? "\033[0m" : "");
	if (*source && !is_line && strcmp(source, name) != 0)
		put_fitted(out, "   ", format("%s", source), terminal);
	if (table_cell_named(targets, row, "text")->kind == CELL_TEXT)
		put_fitted(out, "   > ", text_of(targets, row, "text"), terminal);
	if (isfinite(share))
		put(out, format("   %.1f%% of samples; %s\n", share * 100, verdict));
	else
		put(out, format("   %s\n", verdict));
}

static bool starts_point(const struct table *targets, size_t row)
{
	return !row || table_cell_named(targets, row, "progress")->text !=
			       table_cell_named(targets, row - 1, "progress")->text;
}

void plot_targets(struct out *out, const struct result *result, const char *within,
		  const struct terminal *terminal)
{
	const struct table *curves = result->tables.items[0], *targets = result->tables.items[1];
	struct axis axis = axis_for(curves, terminal);
	int zero = column_of(axis, 0);
	put(out, format("%s\n", result->headline));

	for (size_t row = 0, point = 0; row < table_rows(targets); row++) {
		if (starts_point(targets, row)) {
			AUTO_FREE char *progress = text_of(targets, row, "progress");
			AUTO_FREE char *metric = text_of(targets, row, "metric");
			put(out,
			    strcmp(metric, "wall") == 0 ?
				    format("\nGain: the share of the run's time that is saved\n") :
				    format("\nGain: the %s that is saved at '%s'\n",
					   strcmp(metric, "latency") == 0 ? "latency" :
									    "time per visit",
					   progress));
		}
		introduce(out, targets, row, within, terminal);
		for (bool first = true;
		     point < table_rows(curves) &&
		     real_of(curves, point, "curve") == real_of(targets, row, "curve");
		     first = false) {
			if (first)
				put(out, format("   %s  %-18s%*s%*.0f%%\n", "Speedup    Gain",
						"95% interval", zero + 1, "0",
						axis.width - zero - 2, axis.high * 100));
			draw_point(out, curves, point++, axis, terminal);
		}
	}
	if (targets->omitted)
		put(out, format("\n%zu more; --top 0 shows all\n", targets->omitted));
}

void plot_advice(struct out *out)
{
	out_text(out, "\nA gain is no promise that the code can be made that much faster.\n"
		      "Profile again after each change, into a new file: the ranking will move.\n");
}

void plot_curves(struct out *out, const struct result *result, const struct terminal *terminal)
{
	plot_targets(out, result, "process", terminal);
	plot_advice(out);
}
