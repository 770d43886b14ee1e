/* What stands out in the figures, and what makes them doubtful. */
#include "gpu/regions/rows.h"
#include "trace/finding.h"

#include <math.h>
#include <stdio.h>

#define IMBALANCE_FOUND 1.5
#define EFFICIENCY_FOUND 0.9
#define SHARE_WORTH_FINDING 0.02
#define LAUNCHES_TO_TRUST 3
#define SLOWEST_NAMED 3
#define READS_OF_NOTHING 2.5 // An empty region has one read's ticks, give or take.
#define READS_OF_NOTHING_SLOWED 10 // And in one pass of ten, on a busy device, this many.
#define OUTLIER_SHARE 0.1
#define OUTLIER_RATIO 50 // Over the 99th percentile.
#define TICKS_PER_NS_MAX 4
#define MAJOR_MAX 2 // For the first screen of a report.

static const struct column columns[] = {
	{ "kind", "kind", UNIT_PLAIN, 0, 0 },
	ROW_COLUMNS,
	{ "value", NULL, UNIT_COUNT, 0, 0 },
	{ "text", "finding", UNIT_PLAIN, 0, 0 },
};

/** Finish a finding that has its kind, problem and figure, and give it a row. */
static void put(struct table *table, const struct rows *rows, const struct row *row,
		struct finding finding, const char *verb, double value)
{
	finding.tone = TONE_CAUSE;
	finding.subject = kernels_text(rows->all, row->region->name);
	finding.within = row->kernel->label;
	finding.row = table_rows(table);
	finding.minor = finding.row >= MAJOR_MAX;
	finding.rest = table_format(table, " %s in kernel “%s”; %s.", verb, finding.within,
				    finding.problem);
	table_put_text(table, str_from(finding.kind));
	row_put_names(table, rows, row);
	table_put_real(table, value);
	table_put_text(table, str_from(finding.problem));
	table_add_finding(table, finding);
}

static void find_imbalance(struct table *table, const struct rows *rows, const struct row *row)
{
	const struct spread *spread = row->spread;
	if (!spread || !(spread->mean > 0))
		return;
	size_t slow = 0;
	AUTO_FREE char *names = NULL;
	for (size_t i = 0; i < spread->typical.count; i++) {
		const struct load *load = &spread->typical.items[i];
		// The slowest is the most often interrupted, and its median would raise the mean.
		bool is_slow = load->sure > 0 &&
			       load->sure >= IMBALANCE_FOUND * spread->sure_mean &&
			       load->ticks >= IMBALANCE_FOUND * spread->mean;
		if (!is_slow || ++slow > SLOWEST_NAMED)
			continue;
		AUTO_FREE char *name = workgroup_label(spread, load->workgroup);
		format_append(&names, "%sworkgroup %s at %.1fx", slow > 1 ? ", " : "", name,
			      load->ticks / spread->mean);
	}
	if (!slow)
		return;
	double imbalance = spread_imbalance(spread);
	struct finding finding = {
		.kind = "imbalance",
		.weight = 1 - 1 / imbalance,
		.measure = "the mean workgroup",
	};
	snprintf(finding.figure.text, sizeof(finding.figure.text), "%.1f×", imbalance);
	finding.problem = table_format(
		table, "%s of %s workgroups take%s far more than the mean: %s%s%s",
		show_count((int64_t)slow).text, show_count((int64_t)spread->workgroups).text,
		slow == 1 ? "s" : "", names, slow > SLOWEST_NAMED ? ", ..." : "",
		spread->launches < LAUNCHES_TO_TRUST ?
			"; launch it 3 times or more to rule out an interruption" :
			"");
	put(table, rows, row, finding, "is uneven", imbalance);
}

static double typical_ticks(const struct region *region)
{
	return region->histogram.count ?
		       (double)region->count *
			       (double)histogram_percentile(&region->histogram, 50) :
		       0;
}

/** Its share of the kernel's median ticks, which an interruption elsewhere does not shrink. */
static double typical_share(const struct rows *rows, const struct row *row)
{
	double all = 0;
	for (const struct row *each = rows->list.items; each < rows->list.items + rows->list.count;
	     each++) {
		if (each->kernel == row->kernel && !each->depth && !row_is_whole(each))
			all += typical_ticks(each->region);
	}
	return all > 0 ? row->region->ticks / all : 0;
}

static void find_divergence(struct table *table, const struct rows *rows, const struct row *row)
{
	struct lane_use shares = divergence_shares(&row->region->divergence);
	double efficiency = shares.busy, entered = shares.entered;
	if (!(efficiency < EFFICIENCY_FOUND))
		return;
	bool skipped = entered < 0.97, uneven = efficiency < 0.97 * entered;
	AUTO_FREE char *cause =
		!skipped ? format("their trip counts differ") :
		uneven	 ? format("%.0f%% enter it, and their trip counts differ", entered * 100) :
			   format("the rest do not enter it");
	struct finding finding = {
		.kind = "divergence",
		.weight = 1 - efficiency,
		.figure = show_share(efficiency),
		.measure = "of lanes at work",
	};
	finding.problem =
		table_format(table,
			     kernel_is_projected(row->kernel) ?
				     "in lock-step, %.0f%% of lanes would be at work: %s" :
				     "%.0f%% of lanes are at work: %s",
			     efficiency * 100, cause);
	put(table, rows, row, finding, "diverges", efficiency);
}

static void doubt_region(const struct rows *rows, const struct row *row, struct result *result)
{
	const struct region *region = row->region;
	const struct kernel *kernel = row->kernel;
	AUTO_FREE char *name =
		format("%s, '%s'", kernel->label, kernels_text(rows->all, region->name));
	double read = kernel_read_ticks(kernel);
	bool automatic = kernel->flags & LAUNCH_AUTOMATIC;

	if (region->unnamed)
		result_warn(result, "%s: the launch's list of regions has no name for it", name);
	if (region->too_long)
		result_warn(result,
			    "%s: %s pass%s may have outlasted the %u-bit counter, and so %s left "
			    "out; compile with -DLEVER_STEADY_CLOCK",
			    name, show_count((int64_t)region->too_long).text,
			    region->too_long == 1 ? "" : "es", kernel_clock_bits(kernel),
			    region->too_long == 1 ? "is" : "are");
	if (region->left_open || (!region->count && !region->too_long && !kernel->partial))
		result_warn(result,
			    "%s: it was left without passing its end, as by a break or a return, "
			    "or is recursive; what follows it may seem to be within it",
			    name);
	if (!region->count || (region->looped && !region->per_step.count && automatic) ||
	    (double)histogram_percentile(&region->histogram, 50) > READS_OF_NOTHING * read ||
	    (double)histogram_percentile(&region->histogram, 90) > READS_OF_NOTHING_SLOWED * read)
		return;
	if (read < 1)
		result_warn(result,
			    "%s: no ticks pass in it; the counter is too coarse for it, or it may "
			    "have been optimised away",
			    name);
	else
		result_warn(result,
			    "%s: it takes little more than a clock read (%.0f ticks), so it may "
			    "have been optimised away%s",
			    name, read, automatic ? "" : "; give its result to LEVER_KEEP()");
}

/** The share of a region's ticks that are one pass's, if that is far longer than the rest. */
static double outlier_share(const struct region *region)
{
	double share = (double)region->max / region->ticks;
	return region->count && share > OUTLIER_SHARE &&
			       region->max / OUTLIER_RATIO >
				       histogram_percentile(&region->histogram, 99) ?
		       fmin(share, 1) :
		       0;
}

static void doubt_shares(const struct rows *rows, struct result *result)
{
	const struct row *worst = NULL, *end = rows->list.items + rows->list.count;
	for (const struct row *row = rows->list.items; row < end; row++) {
		if (outlier_share(row->region) > (worst ? outlier_share(worst->region) : 0))
			worst = row;
		if (!worst || (row + 1 < end && row[1].kernel == row->kernel))
			continue;
		result_warn(
			result,
			"%s: one pass has %.0f%% of the ticks of '%s', as after an interruption; "
			"percentiles are then surer than shares",
			row->kernel->label, outlier_share(worst->region) * 100,
			kernels_text(rows->all, worst->region->name));
		worst = NULL;
	}
}

static void doubt_kernel(const struct kernel *kernel, struct result *result)
{
	const char *name = kernel->label;
	bool automatic = kernel->flags & LAUNCH_AUTOMATIC;
	uint32_t bits = kernel_clock_bits(kernel);

	if (kernel->options & LEVER_OPTION_NO_CLOCK)
		result_warn(result,
			    "%s: its device has no clock that a kernel can read, so it ran "
			    "without being timed",
			    name);
	if (kernel->silent && automatic)
		result_warn(
			result,
			"%s: %s of its dispatches wrote no ticks, as when a condition skips them",
			name, show_count((int64_t)kernel->silent).text);
	else if (kernel->silent)
		result_warn(result,
			    "%s: in %s of its launches it did not write to its buffer; check that "
			    "it gets the buffer, calls LEVER_KERNEL(), was compiled without "
			    "LEVER_DISABLE, and has ended before lever_launch_end()",
			    name, show_count((int64_t)kernel->silent).text);
	if (kernel->reused)
		result_warn(result,
			    "%s: %s of its buffers served several launches, which overwrote each "
			    "other's records; %s",
			    name, show_count((int64_t)kernel->reused).text,
			    automatic ? "it ran on two queues at once" :
					"begin and end each launch by itself");
	if (kernel->lost)
		result_warn(result, "%s: %s of %s records did not fit the buffer, and are lost; %s",
			    name, show_count((int64_t)kernel->lost).text,
			    show_count((int64_t)(kernel->lost + kernel->records)).text,
			    automatic ? "raise --shader-buffer" :
					"ask for more, or use LEVER_SUM() in hot loops");
	if (kernel->damaged)
		result_warn(result,
			    "%s: %s record%s missing from the trace, or overwritten on the device",
			    name, show_count((int64_t)kernel->damaged).text,
			    kernel->damaged == 1 ? " is" : "s are");
	if (kernel->partial)
		result_warn(
			result,
			"%s: the figures for workgroups and lanes leave out %s of %s launches, as "
			"records are missing; counts are of those that remain",
			name, show_count((int64_t)kernel->partial).text,
			show_count((int64_t)kernel->launches).text);
	if (kernel->records && bits < 63 && !(kernel->options & LEVER_OPTION_GUARDED) &&
	    kernel->longest_ns >
		    (INT64_C(1) << bits) /
			    (kernel->flags & LAUNCH_SLOW_COUNTER ? 1 : TICKS_PER_NS_MAX))
		result_warn(
			result,
			"%s: a launch took %s, in which its %u-bit counter may have gone round; "
			"a region of 2^%u ticks or more reads as less%s",
			name, show_ns(kernel->longest_ns).text, bits, bits,
			automatic || kernel->options & LEVER_OPTION_STEADY ?
				"" :
				", which -DLEVER_STEADY_CLOCK avoids on most GPUs");
}

void findings_tabulate(const struct rows *rows, struct result *result)
{
	const struct kernels *all = rows->all;
	struct table *table = RESULT_ADD_TABLE(result, "findings", columns);
	if (all->sink.unreadable)
		result_warn(result, "%s block%s of ticks could not be read",
			    show_count((int64_t)all->sink.unreadable).text,
			    plural(all->sink.unreadable));
	for (size_t i = 0; i < all->kernels.count; i++)
		doubt_kernel(&all->kernels.items[i], result);
	if (rows->list.count)
		doubt_shares(rows, result);
	for (size_t i = 0; i < rows->list.count; i++) {
		const struct row *row = &rows->list.items[i];
		if (!row_is_whole(row))
			doubt_region(rows, row, result);
		if (row->share < SHARE_WORTH_FINDING &&
		    typical_share(rows, row) < SHARE_WORTH_FINDING)
			continue;
		find_imbalance(table, rows, row);
		find_divergence(table, rows, row);
	}
}
