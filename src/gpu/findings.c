/* Puts each cause of waste in words, with a fix that the same run does not show to be wrong. */

#include "gpu/findings.h"

#include "trace/finding.h"
#include "util/path.h"

#define REPLAYED_MAX 100 // Each replay goes through the whole trace.
#define MAJOR_MAX 3 // For the first screen of a report.
#define OUTLIER_COUNT 3 // With at least this many, one that has most of the time is an outlier.

/** A problem reads as: the count, the noun, the rest. */
static const struct wording {
	const char *kind, *one, *many, *rest;
	const char *fix; // For CUDA and OpenCL; and for an update, if the next is NULL.
	const char *fix_openacc, *fix_openmp; // For a construct that maps data.
	const char *fix_update; // For an update, if not `fix`.
	const char *fix_some; // Where the line's other copies are needed.
} wording[WASTE_KINDS] = {
	[WASTE_REPEATED_UPLOAD] = {
		.kind = "repeated_upload",
		.one = "upload",
		.many = "uploads",
		.rest = "of data that had not changed",
		.fix = "Upload it once and keep it on the device; if a kernel overwrites it, reset it there",
		.fix_some = "Keep this upload, as the others are needed; skip it only when neither side has changed the data",
	},
	[WASTE_ROUND_TRIP] = {
		.kind = "round_trip",
		.one = "round trip",
		.many = "round trips",
		.rest = "of data that was downloaded, then uploaded unchanged",
		.fix = "Leave it on the device, and download it only where the host reads it",
		.fix_update = "Drop the upload, if no input makes the host change the data",
		.fix_some = "Keep this upload, as the others are needed; skip it only when the host has not changed the data",
	},
	[WASTE_UNCHANGED_DOWNLOAD] = {
		.kind = "unchanged_download",
		.one = "download",
		.many = "downloads",
		.rest = "of data that the host already had",
		.fix = "Drop the download, if no input makes a kernel change the data",
		.fix_openacc = "Use copyin instead of copy, if no input makes a kernel change it",
		.fix_openmp = "Use map(to:) instead of map(tofrom:), if no input makes a kernel change it",
		.fix_some = "Keep this download, as the others are needed; skip it only when no kernel has changed the data",
	},
	[WASTE_UNUSED_UPLOAD] = {
		.kind = "unused_upload",
		.one = "upload",
		.many = "uploads",
		.rest = "overwritten or freed before any kernel ran",
		.fix = "Drop the upload",
		.fix_openacc = "Use create instead of copyin, or copyout instead of copy",
		.fix_openmp = "Use map(alloc:) instead of map(to:), or map(from:) instead of map(tofrom:)",
		.fix_some = "Keep this upload, as the others are needed; skip it only when no kernel will read the data",
	},
	[WASTE_ALLOCATION_IN_LOOP] = {
		.kind = "allocation_in_loop",
		.one = "allocation",
		.many = "allocations",
		.rest = "of about a size that this line had already used and freed",
		.fix = "Allocate once before the loop, or from a pool",
		.fix_openacc = "Create this line's arrays once, before the loop, with 'enter data create'; then copy them with 'update'",
		.fix_openmp = "Map this line's arrays once, before the loop, with map(alloc:); then copy them with 'target update'",
	},
	[WASTE_TINY_COPIES] = {
		.kind = "tiny_copies",
		.one = "copy",
		.many = "copies",
		.rest = "under 8 KiB, in bursts with no kernel between them",
		.fix = "Gather the data, and copy it in one call",
	},
	[WASTE_LAUNCH_BOUND] = {
		.kind = "launch_bound",
		.one = "kernel",
		.many = "kernels",
		.rest = "that took less time to run than to launch",
		.fix = "Fuse the kernels, give each more work, or launch them as a graph",
		.fix_openacc = "Merge the loops into one construct, or make them async",
		.fix_openmp = "Merge the loops into one construct, or make them nowait",
	},
	[WASTE_MISSING_DATA_REGION] = {
		.kind = "missing_data_region",
		.one = "needless copy",
		.many = "needless copies",
		.rest = "of data that is mapped anew each time",
	},
};

/** Whether other copies on its line are needed. The first upload of each array always is. */
static bool is_partial(const struct cause *cause)
{
	bool keeps_first = cause->kind == WASTE_REPEATED_UPLOAD || cause->kind == WASTE_ROUND_TRIP;
	return cause->kind <= WASTE_UNUSED_UPLOAD &&
	       cause->alike > cause->count + (keeps_first ? cause->arrays : 0);
}

/** Whether its line copies other arrays too. */
static bool shares_line(const struct cause *cause)
{
	return cause->kind <= WASTE_UNUSED_UPLOAD &&
	       cause->on_line > GREATER(cause->alike, cause->count);
}

static int64_t count_out_of(const struct cause *cause)
{
	return GREATER(cause->count,
		       shares_line(cause) && !is_partial(cause) ? cause->on_line : cause->alike);
}

/** The innermost data region that is open all through a cause's waste, or NULL. */
static const struct site *region_around(const struct gpu_work *work, const struct op_memory *memory,
					const struct cause *cause)
{
	const struct gpu_op *ops = work->ops.items;
	for (uint32_t i = cause->first_op; i-- > 0;) {
		const struct gpu_call *call =
			ops[i].call == NONE ? NULL : &work->calls.items[ops[i].call];
		if (call && call->opens_data && memory[i].allocation == i &&
		    memory[i].freed_by > cause->last_op &&
		    ops[i].device == ops[cause->first_op].device && call->place != cause->place)
			return catalog_site(work->catalog, call->place);
	}
	return NULL;
}

static const char *fix_region(struct table *table, const struct gpu_work *work,
			      const struct op_memory *memory, const struct cause *cause)
{
	const struct gpu_call *call = &work->calls.items[cause->call];
	const char *updates =
		call->is_openmp ?
			"'target update' where the host reads or writes them" :
			"'update self' where the host reads them and 'update device' where it writes them";
	const struct site *region =
		table_rows(table) < REPLAYED_MAX ? region_around(work, memory, cause) : NULL;
	if (call->opens_data)
		return table_format(
			table, "Move this data region out of the loop that repeats it, with %s",
			updates);
	if (region && region->line)
		return table_format(
			table, "Add these arrays to the data region that begins at %s:%u, with %s",
			path_name(catalog_string(work->catalog, region->file).data), region->line,
			updates);
	return table_format(
		table, "Map these arrays once, in a data region around the loop, with %s", updates);
}

static const char *fix_for(struct table *table, const struct gpu_work *work,
			   const struct op_memory *memory, const struct cause *cause)
{
	const struct wording *words = &wording[cause->kind];
	const struct gpu_call *call = cause->call == NONE ? NULL : &work->calls.items[cause->call];
	if (cause->kind == WASTE_MISSING_DATA_REGION)
		return fix_region(table, work, memory, cause);
	if (is_partial(cause))
		return words->fix_some;
	const char *fix = words->fix;
	if (call && call->maps_data && words->fix_openacc)
		fix = call->is_openmp ? words->fix_openmp : words->fix_openacc;
	else if (call && call->is_directive && words->fix_update)
		fix = words->fix_update;
	return shares_line(cause) ?
		       table_format(table, "%s; but only for this data, as the line copies more",
				    fix) :
		       fix;
}

/** "a, b and c", or NULL if the trace names none. */
static const char *list_arrays(struct table *table, const struct catalog *catalog,
			       const struct cause *cause)
{
	AUTO_FREE char *list = NULL;
	for (uint32_t i = 0; i < cause->named; i++)
		format_append(&list, "%s%s", i ? ", " : "",
			      catalog_string(catalog, cause->names[i]).data);
	return list ? table_format(table, "%s%s", list, cause->more_names ? ", ..." : "") : NULL;
}

static const char *state_problem(struct table *table, const struct catalog *catalog,
				 const struct cause *cause)
{
	const struct wording *words = &wording[cause->kind];
	const char *arrays = list_arrays(table, catalog, cause);
	bool partial = is_partial(cause) || shares_line(cause);
	AUTO_FREE char *text = format("%s", show_count(cause->count).text);
	if (partial)
		format_append(&text, " of %s", show_count(count_out_of(cause)).text);
	format_append(&text, " %s %s", cause->count == 1 && !partial ? words->one : words->many,
		      words->rest);
	if (cause->lines > 1)
		format_append(&text, ", on %s lines", show_count(cause->lines).text);
	if (arrays)
		format_append(&text, " (%s)", arrays);
	else if (shares_line(cause) && cause->arrays == 1)
		format_append(&text, " (the array of %s)",
			      show_bytes((uint64_t)cause->array_bytes).text);
	if (cause->count >= OUTLIER_COUNT && cause->longest_ns > cause->ns / 2)
		format_append(&text, "; one of them takes %s", show_ns(cause->longest_ns).text);
	return table_format(table, "%s", text);
}

static int by_saving(const void *left, const void *right)
{
	const struct cause *a = left, *b = right;
	if (a->ns != b->ns)
		return COMPARE(b->ns, a->ns);
	return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->place, b->place);
}

static void *search_for_waste(void *argument)
{
	struct gpu_search *search = argument;
	search->waste = gpu_find_waste(search->work, search->memory);
	gpu_find_causes(search->work, search->waste, &search->causes);
	VECTOR_SORT(&search->causes, by_saving);
	return NULL;
}

void gpu_search_start(struct gpu_search *search, const struct gpu_work *work,
		      const struct op_memory *memory)
{
	*search = (struct gpu_search){ .work = work, .memory = memory };
	crew_start(&search->crew, machine_threads() > 1, search_for_waste, search);
}

void gpu_search_finish(struct gpu_search *search)
{
	crew_join(&search->crew);
	if (!search->waste)
		search_for_waste(search);
}

void gpu_search_deinit(struct gpu_search *search)
{
	free(search->waste);
	gpu_causes_deinit(&search->causes);
}

struct fix {
	const struct waste *waste;
	const uint32_t *cause_of_op;
	uint32_t cause;
};

static int64_t time_saved(uint32_t op, const void *context)
{
	const struct fix *fix = context;
	return fix->waste[op].kind && fix->cause_of_op[op] == fix->cause ? fix->waste[op].ns : 0;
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
			       const struct gpu_search *search, const struct cause *cause)
{
	const struct wording *words = &wording[cause->kind];
	struct finding_gain gain = {
		.work_ns = cause->ns,
		.bytes = cause->bytes,
		.has_wall_ns = !cause->untimed && cause->kind != WASTE_LAUNCH_BOUND &&
			       table_rows(table) < REPLAYED_MAX,
	};
	if (gain.has_wall_ns) {
		struct gpu_gain wall = gpu_replay_gain(
			replay, time_saved,
			&(struct fix){ search->waste, search->causes.of_op, cause->number });
		gain.has_wall_ns = wall.known;
		gain.wall_ns = wall.known ? wall.least_ns : 0;
	}
	// Work that something else hides saves the device's time, but not the run's.
	bool sooner = gain.wall_ns > 0;
	gain.share = sooner ? (double)gain.wall_ns / (double)gpu_replay_span(replay) : 0;

	const char *problem = state_problem(table, replay->work->catalog, cause);
	const char *fix = fix_for(table, replay->work, search->memory, cause);
	const char *size = gain.bytes > 0 ? table_format(table, " (%s)",
							 show_bytes((uint64_t)gain.bytes).text) :
					    "";
	return (struct finding){
		.tone = TONE_GAIN,
		.kind = words->kind,
		.subject = catalog_site_name(replay->work->catalog, cause->place).data,
		.problem = problem,
		.fix = fix,
		.gain = gain,
		.row = table_rows(table),
		.minor = !gain.work_ns || (gain.has_wall_ns && !sooner) ||
			 is_minor(table, words->kind),
		.weight = gain.share,
		.figure = show_ns(sooner ? gain.wall_ns : gain.work_ns),
		.measure = sooner ? "of the run to save" : "of work to save",
		.rest = table_format(table, " causes %s%s. %s.", problem, size, fix),
	};
}

static void put_finding(struct table *table, const struct gpu_replay *replay,
			const struct gpu_search *search, const struct cause *cause)
{
	struct finding finding = describe(table, replay, search, cause);
	table_put_text(table, str_from(finding.kind));
	gpu_put_place(table, replay->work->catalog, cause->place);
	table_put_integer(table, cause->count);
	table_put_integer(table, finding.gain.bytes);
	table_put_integer(table, finding.gain.work_ns);
	table_put_known(table, finding.gain.has_wall_ns, finding.gain.wall_ns);
	table_put_text(table, str_from(finding.subject));
	table_put_text(table, str_from(finding.problem));
	table_put_text(table, str_from(finding.fix));
	table_put_known(table, cause->kind <= WASTE_UNUSED_UPLOAD, count_out_of(cause));
	table_put_string(table, list_arrays(table, replay->work->catalog, cause));
	table_add_finding(table, finding);
}

void gpu_tabulate_findings(const struct gpu_replay *replay, const struct gpu_search *search,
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
		{ "out_of", NULL, UNIT_COUNT, 0, 0 },
		{ "arrays", NULL, UNIT_PLAIN, 0, 0 },
	};
	const struct gpu_work *work = replay->work;
	struct table *table = result_add_table(result, "findings");
	// An empty one would pass for a clean bill.
	table->for_programs = gpu_work_is_partial(work);
	table_add_columns(table, &kind, 1);
	table_add_source_columns(table);
	table_add_columns(table, columns, ARRAY_SIZE(columns));
	for (size_t i = 0, rows = table_limit(table, search->causes.count, top); i < rows; i++)
		put_finding(table, replay, search, &search->causes.items[i]);
}
