/* Answers about a GPU: its transfers and kernels, and the regions within those. */
#include "report/answers.h"

#include "util/units.h"

#include <math.h>

#define FINDINGS_MAX 3
#define KERNEL_FINDINGS_MAX 2
#define GAIN_OF_NOTE 0.01
#define MOSTLY_IDLE 0.5

static bool is_first_of_its_kind(struct row row)
{
	for (struct row earlier = { row.table, 0 }; earlier.index < row.index; earlier.index++) {
		if (row_is(earlier, "kind", row_text(row, "kind")))
			return false;
	}
	return true;
}

static void add_waste(struct row row, double run_ns, struct answers *ret)
{
	// Work that something else hides saves the device's time, but not the run's.
	bool sooner = row_integer(row, "wall_saving_ns") > 0;
	int64_t ns = row_integer(row, sooner ? "wall_saving_ns" : "saving_ns");
	int64_t bytes = row_integer(row, "bytes");
	AUTO_FREE char *size = bytes > 0 ? format(" (%s)", show_bytes((uint64_t)bytes).text) : NULL;
	VECTOR_PUSH(ret, (struct answer){
				 .tone = TONE_GAIN,
				 .weight = sooner ? (double)ns / run_ns : 0,
				 .row = row,
				 .figure = format("%s", show_ns(ns).text),
				 .measure = sooner ? "of the run to save" : "of work to save",
				 .subject = row_text(row, "name"),
				 .rest = format(" causes %s%s. %s.", row_text(row, "problem"),
						size ? size : "", row_text(row, "fix")),
			 });
}

static void add_what_if(const struct report_section *section, struct answers *ret)
{
	struct row row = { report_table(section, "what_if"), 0 };
	// "All kernels" names nothing to fix.
	while (row_exists(row) &&
	       (!row_is(row, "kind", "kernel") || row_is(row, "target", "all kernels")))
		row.index++;
	if (!row_exists(row) || !(row_number(row, "gain") >= GAIN_OF_NOTE))
		return;
	VECTOR_PUSH(ret, (struct answer){
				 .tone = TONE_GAIN,
				 // Unlike a finding, it has no known fix.
				 .weight = row_number(row, "gain") / 2,
				 .row = row,
				 .figure = answer_percent(row_number(row, "gain")),
				 .measure = "to gain",
				 .lead = format("Halving the time of kernel "),
				 .subject = row_text(row, "target"),
				 .rest = format(" would end the run %s sooner.",
						show_ns(row_integer(row, "saving_ns")).text),
			 });
}

static void add_idleness(const struct report_section *section, struct answers *ret)
{
	struct row row = { report_table(section, "devices"), 0 };
	if (!row_exists(row) || !(row_number(row, "busy_share") < MOSTLY_IDLE))
		return;
	VECTOR_PUSH(
		ret,
		(struct answer){
			.tone = TONE_CAUSE,
			.weight = 1 - row_number(row, "busy_share"),
			.row = row,
			.figure = answer_percent(row_number(row, "busy_share")),
			.measure = "of the time busy",
			.lead = format(
				"Device %lld works for %s and is idle for %s, so look at the host first.",
				(long long)row_integer(row, "device"),
				show_ns(row_integer(row, "busy_ns")).text,
				show_ns(row_integer(row, "idle_ns")).text),
		});
}

/** Bytes, unlike times, have no noise. */
static void add_traffic_changes(const struct report_section *section, struct answers *ret)
{
	for (struct row row = { report_table(section, "changes"), 0 }; row_exists(row);
	     row.index++) {
		int64_t before = row_integer(row, "baseline_bytes"),
			now = row_integer(row, "current_bytes");
		bool up = row_is(row, "kind", "h2d");
		if (before == now || (!up && !row_is(row, "kind", "d2h")))
			continue;
		VECTOR_PUSH(ret, (struct answer){
					 .tone = now > before ? TONE_WORSE : TONE_BETTER,
					 .row = row,
					 .figure = format("%s", show_bytes((uint64_t)now).text),
					 .measure = up ? "uploaded" : "downloaded",
					 .lead = format("%s went from %s to %s.",
							up ? "Uploads" : "Downloads",
							show_bytes((uint64_t)before).text,
							show_bytes((uint64_t)now).text),
				 });
	}
}

void answers_from_gpu(const struct report_section *section, struct answers *ret)
{
	double run_ns = 0;
	size_t first = ret->count;
	for (struct row row = { report_table(section, "critical_path"), 0 }; row_exists(row);
	     row.index++)
		run_ns += row_number(row, "total_ns");
	for (struct row row = { report_table(section, "findings"), 0 };
	     row_exists(row) && ret->count - first < FINDINGS_MAX; row.index++) {
		if (is_first_of_its_kind(row))
			add_waste(row, run_ns, ret);
	}
	add_what_if(section, ret);
	add_idleness(section, ret);
	add_traffic_changes(section, ret);
}

static void add_unevenness(struct row row, struct answers *ret)
{
	bool divergence = row_is(row, "kind", "divergence");
	double value = row_number(row, "value");
	VECTOR_PUSH(ret,
		    (struct answer){
			    .tone = TONE_CAUSE,
			    .weight = divergence ? 1 - value : 1 - 1 / value,
			    .row = row,
			    .figure = divergence ? answer_percent(value) : format("%.1f×", value),
			    .measure = divergence ? "of lanes at work" : "the mean workgroup",
			    .subject = row_text(row, "region"),
			    .rest = format(" %s in kernel “%s”; %s.",
					   divergence ? "diverges" : "is uneven",
					   row_text(row, "kernel"), row_text(row, "text")),
		    });
}

void answers_from_kernel(const struct report_section *section, struct answers *ret)
{
	for (struct row row = { report_table(section, "findings"), 0 };
	     row_exists(row) && row.index < KERNEL_FINDINGS_MAX; row.index++)
		add_unevenness(row, ret);

	// A region that is all of its kernel says nothing, unless there is no other.
	struct row best = { report_table(section, "regions"), 0 };
	double most = 0;
	for (struct row row = best; row_exists(row); row.index++) {
		if (row_number(row, "share") < 1 && row_number(row, "total_ticks") > most) {
			most = row_number(row, "total_ticks");
			best = row;
		}
	}
	if (!row_exists(best) || isnan(row_number(best, "share")))
		return;
	AUTO_FREE char *median = isnan(row_number(best, "p50_ticks")) ?
					 format("%s", "") :
					 format(", with a median pass of %s ticks",
						show_count(row_integer(best, "p50_ticks")).text);
	VECTOR_PUSH(ret, (struct answer){
				 .tone = TONE_COST,
				 .weight = 1,
				 .row = best,
				 .figure = answer_percent(row_number(best, "share")),
				 .measure = "of its kernel",
				 .subject = row_text(best, "region"),
				 .rest = format(" is the costliest region of kernel “%s”%s.",
						row_text(best, "kernel"), median),
			 });
}
