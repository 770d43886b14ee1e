/* Sums the waste by kind and source line, and puts it in words. */

#include "gpu/waste.h"
#include "trace/finding.h"
#include "util/units.h"

#define REPLAYED_MAX 100 // Each replay goes through the whole trace.
#define MAJOR_MAX 3 // For the first screen of a report.

/** A problem reads as: the count, the noun, the rest. */
static const struct {
	const char *kind, *one, *many, *rest;
	const char *fix_openacc, *fix;
} wording[WASTE_KINDS] = {
	[WASTE_REPEATED_UPLOAD] = { "repeated_upload", "upload", "uploads",
				    "of data that had not changed",
				    "Keep it on the device with an enclosing data region; if a kernel overwrites it, reset it there",
				    "Upload it once and keep it on the device; if a kernel overwrites it, reset it there" },
	[WASTE_ROUND_TRIP] = { "round_trip", "round trip", "round trips",
			       "of data that was downloaded, then uploaded unchanged",
			       "Put a data region around these constructs, with 'update self' only where the host reads the data",
			       "Leave it on the device, and download it only where the host reads it" },
	[WASTE_UNCHANGED_DOWNLOAD] = { "unchanged_download", "download", "downloads",
				       "of data that the host already had",
				       "Use copyin instead of copy, or drop the update, if no input makes a kernel change it",
				       "Drop the download, if no input makes a kernel change the data" },
	[WASTE_UNUSED_UPLOAD] = { "unused_upload", "upload", "uploads",
				  "overwritten or freed before any kernel ran",
				  "Use create instead of copyin, or drop the copy, unless a library uses its device address",
				  "Drop the upload" },
	[WASTE_ALLOCATION_IN_LOOP] = { "allocation_in_loop", "allocation", "allocations",
				       "of about a size that this line had already used and freed",
				       "Create the data once, in a data region around the loop",
				       "Allocate once before the loop, or from a pool" },
	[WASTE_TINY_COPIES] = { "tiny_copies", "copy", "copies",
				"under 8 KiB, in bursts with no kernel between them",
				"Move the whole array in one update",
				"Gather the data, and copy it in one call" },
	[WASTE_LAUNCH_BOUND] = { "launch_bound", "kernel", "kernels",
				 "that took less time to run than to launch",
				 "Merge the loops into one construct, or make them async",
				 "Fuse the kernels, give each more work, or launch them as a graph" },
};

/** All the waste of one kind that one source line causes. */
struct line_waste {
	enum waste_kind kind;
	uint32_t place;
	bool is_directive;
	int64_t count, bytes, ns;
	bool untimed; // Some of its operations have only the time of asking for them.
};

static int by_saving(const void *left, const void *right)
{
	const struct line_waste *a = left, *b = right;
	if (a->ns != b->ns)
		return COMPARE(b->ns, a->ns);
	return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->place, b->place);
}

static int64_t wall_saving(const struct gpu_replay *replay, const struct waste *waste,
			   const struct line_waste *line)
{
	const struct gpu_work *work = replay->work;
	AUTO_FREE int64_t *less = allocate(work->ops.count, sizeof(*less));
	for (size_t i = 0; i < work->ops.count; i++) {
		if (waste[i].kind == line->kind &&
		    op_place(work, &work->ops.items[waste[i].blamed]) == line->place)
			less[i] = waste[i].ns;
	}
	return gpu_replay_gain(replay, less);
}

/** Only the largest of each kind, and only a few of those, are for a report's first screen. */
static bool is_minor(const struct table *table, const char *kind)
{
	size_t majors = 0;
	for (size_t i = 0; i < table->findings.count && majors < MAJOR_MAX; i++) {
		if (strcmp(table->findings.items[i].kind, kind) == 0)
			return true;
		majors += !table->findings.items[i].minor;
	}
	return majors == MAJOR_MAX;
}

static struct finding describe(struct table *table, const struct gpu_replay *replay,
			       const struct waste *waste, const struct line_waste *line)
{
	__typeof__(*wording) *words = &wording[line->kind];
	struct finding_gain gain = {
		.work_ns = line->ns,
		.bytes = line->bytes,
		.has_wall_ns = !line->untimed && line->kind != WASTE_LAUNCH_BOUND &&
			       table_rows(table) < REPLAYED_MAX,
	};
	gain.wall_ns = gain.has_wall_ns ? wall_saving(replay, waste, line) : 0;
	gain.has_wall_ns &= gain.wall_ns != GAIN_UNKNOWN;
	gain.wall_ns = GREATER(gain.wall_ns, 0);
	// Work that something else hides saves the device's time, but not the run's.
	bool sooner = gain.wall_ns > 0;
	gain.share = sooner ? (double)gain.wall_ns / (double)gpu_replay_span(replay) : 0;

	const char *problem =
		table_format(table, "%s %s %s", show_count(line->count).text,
			     line->count == 1 ? words->one : words->many, words->rest);
	const char *fix = line->is_directive ? words->fix_openacc : words->fix;
	const char *size = gain.bytes > 0 ? table_format(table, " (%s)",
							 show_bytes((uint64_t)gain.bytes).text) :
					    "";
	return (struct finding){
		.tone = TONE_GAIN,
		.kind = words->kind,
		.subject = catalog_site_name(replay->work->catalog, line->place).data,
		.problem = problem,
		.fix = fix,
		.gain = gain,
		.row = table_rows(table),
		.minor = is_minor(table, words->kind),
		.weight = gain.share,
		.figure = show_ns(sooner ? gain.wall_ns : gain.work_ns),
		.measure = sooner ? "of the run to save" : "of work to save",
		.rest = table_format(table, " causes %s%s. %s.", problem, size, fix),
	};
}

static void put_finding(struct table *table, const struct gpu_replay *replay,
			const struct waste *waste, const struct line_waste *line)
{
	struct finding finding = describe(table, replay, waste, line);
	table_put_text(table, str_from(finding.kind));
	gpu_put_place(table, replay->work->catalog, line->place);
	table_put_integer(table, line->count);
	table_put_integer(table, finding.gain.bytes);
	table_put_integer(table, finding.gain.work_ns);
	table_put_known(table, finding.gain.has_wall_ns, finding.gain.wall_ns);
	table_put_text(table, str_from(finding.subject));
	table_put_text(table, str_from(finding.problem));
	table_put_text(table, str_from(finding.fix));
	table_add_finding(table, finding);
}

void gpu_tabulate_findings(const struct gpu_replay *replay, const struct op_memory *memory,
			   size_t top, struct result *result)
{
	static const struct column kind = { "kind", NULL, UNIT_PLAIN, 0, 0 };
	static const struct column columns[] = {
		{ "count", NULL, UNIT_COUNT, 0, 0 },
		{ "bytes", "saves", UNIT_BYTES, 0, 1 },
		{ "saving_ns", "time", UNIT_NS, 0, 1 },
		{ "wall_saving_ns", "of the run", UNIT_NS, 0, 1 },
		{ "name", "in", UNIT_PLAIN, COLUMN_ELASTIC, 1 },
		{ "problem", "finding", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
		{ "fix", "fix", UNIT_PLAIN, COLUMN_ELASTIC, 2 },
	};
	const struct gpu_work *work = replay->work;
	AUTO_FREE struct waste *waste = gpu_find_waste(work, memory);
	CLEANUP(lvr_intern_deinit) struct intern keys = { 0 };
	VECTOR(struct line_waste) lines = { 0 };
	for (uint32_t i = 0; i < work->ops.count; i++) {
		if (!waste[i].kind)
			continue;
		const struct gpu_op *blamed = &work->ops.items[waste[i].blamed];
		uint32_t key[] = { waste[i].kind, op_place(work, blamed) };
		struct line_waste *line = KEYED(&lines, &keys, key);
		line->kind = waste[i].kind;
		line->place = key[1];
		line->is_directive =
			blamed->call != NONE && work->calls.items[blamed->call].is_directive;
		line->untimed |= work->ops.items[i].enqueued;
		line->count += waste[i].blamed == i;
		add_to(&line->bytes, waste[i].bytes);
		add_to(&line->ns, waste[i].ns);
	}
	VECTOR_SORT(&lines, by_saving);

	struct table *table = result_add_table(result, "findings");
	table->for_programs = work->filtered; // An empty one would pass for a clean bill.
	table_add_columns(table, &kind, 1);
	table_add_source_columns(table);
	table_add_columns(table, columns, ARRAY_SIZE(columns));
	for (size_t i = 0, rows = table_limit(table, lines.count, top); i < rows; i++)
		put_finding(table, replay, waste, &lines.items[i]);
	free(lines.items);
}
