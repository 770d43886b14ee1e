#include "gpu/gpu.h"

#include "gpu/findings.h"
#include "gpu/totals.h"
#include "trace/finding.h"

#define NAME_SHOWN 60
#define HASHING_SHARE 50 // It is mentioned once it is one part in this many of the run.

bool gpu_may_have_work(const struct catalog *catalog)
{
	static const char *const categories[] = {
		WORK_H2D,	   WORK_KERNEL,	     WORK_D2H,	  CALL_OPENACC, CALL_OPENMP,
		CALL_CUDA_RUNTIME, CALL_CUDA_DRIVER, CALL_OPENCL, CALL_VULKAN,	"kernel",
		"Kernel",	   "gpu_memcpy",     "Memcpy", // PyTorch's.
	};
	bool any = false;
	for (uint32_t i = 0; i < intern_count(&catalog->sites); i++) {
		struct str category = catalog_string(catalog, catalog_site(catalog, i)->category);
		for (size_t at = 0; at < ARRAY_SIZE(categories) && category.size; at++)
			any |= str_equal(category, str_from(categories[at]));
	}
	return any;
}

struct error *gpu_add_trace(struct gpu_work *work, const struct trace *trace, struct result *result)
{
	int error = gpu_work_add(work, trace->source);
	// Overlaps are how concurrent kernels look on a stream's track, so they get no warning.
	struct losses losses = *trace->losses;
	losses.count[LOSS_OVERLAP] = 0;
	trace_report(&(struct trace){ .path = trace->path,
				      .warnings = trace->warnings,
				      .losses = &losses },
		     result);
	return trace_error(trace, error);
}

/** The start of a kernel's name, which templates make very long, with no control characters. */
static char *short_name(const char *name)
{
	size_t size = 0;
	while (size < NAME_SHOWN && name[size] >= ' ' && name[size] <= '~')
		size++;
	return format("%.*s%s", (int)size, name, name[size] ? "..." : "");
}

static void add_to_headline(struct result *result, const struct table *table)
{
	const struct finding *finding = table->findings.items;
	if (!table->findings.count)
		return;
	AUTO_FREE char *name = short_name(finding->subject ? finding->subject : "");
	format_append(&result->headline, "%s %s%s%s",
		      str_ends_with(str_from(result->headline), STR(".")) ? "" : ".", finding->lead,
		      name, finding->rest ? finding->rest : "");
}

static void begin_result(const struct gpu_replay *replay, struct result *result)
{
	const struct gpu_work *work = replay->work;
	int64_t span = replay->waits.recorded_ns, migrated = work->counts.migrated_bytes;
	result->headline = format(
		"%s call%s and %s device operation%s in %s; %s moved between host and device",
		show_count((int64_t)work->roots.count).text, plural(work->roots.count),
		show_count((int64_t)work->ops.count).text, plural(work->ops.count),
		show_ns(span).text, show_bytes((uint64_t)work->counts.moved_bytes).text);
	if (migrated)
		format_append(&result->headline, ", %s of it by unified memory",
			      show_bytes((uint64_t)migrated).text);
	if (work->hashing_ns > NS_PER_MS && work->hashing_ns > span / HASHING_SHARE)
		result_warn(
			result,
			"lever spent %s hashing copies, which is in the calls' and the idle times, but not in the critical path or the gains; --no-hash records without it",
			show_ns(work->hashing_ns).text);
	if (replay->waits.runs_threads_at_once)
		result_warn(
			result,
			"several threads made calls at once, and the replay sees them wait for each other only where they take turns, so its gains may be too low");
}

void gpu_tabulate(struct gpu_work *work, size_t top, struct result *result)
{
	AUTO_FREE struct op_memory *memory = gpu_follow_memory(work);
	CLEANUP(gpu_replay_deinit) struct gpu_replay replay;
	gpu_replay_init(&replay, work);
	CLEANUP(gpu_search_deinit) struct gpu_search search;
	gpu_search_start(&search, work, memory);
	begin_result(&replay, result);
	gpu_tabulate_totals(work, result);
	gpu_tabulate_kernels(work, top, result);
	gpu_tabulate_collectives(work, top, result);
	gpu_tabulate_lines(work, top, result);
	gpu_tabulate_regions(work, top, result);
	gpu_tabulate_devices(work, memory, replay.waits.recorded_ns, top, result);
	add_to_headline(result, gpu_tabulate_path(&replay, result));
	add_to_headline(result, gpu_tabulate_what_if(&replay, top, result));
	gpu_search_finish(&search);
	gpu_tabulate_findings(&replay, &search, top, result);
}

void gpu_compare(struct gpu_work *baseline, struct gpu_work *current, size_t top,
		 struct result *result)
{
	free(gpu_follow_memory(baseline));
	free(gpu_follow_memory(current));
	result->headline = format(
		"%s moved between host and device, from %s; times are of one run a side, noise included",
		show_bytes((uint64_t)current->counts.moved_bytes).text,
		show_bytes((uint64_t)baseline->counts.moved_bytes).text);
	gpu_tabulate_changes(baseline, current, top, result);
}

static void warn_of(struct result *result, const char *subject, int64_t count, const char *noun,
		    const char *rest)
{
	if (count)
		result_warn(result, "%s: %s %s%s %s", subject, show_count(count).text, noun,
			    plural((uint64_t)count), rest);
}

void gpu_settle(struct gpu_work *work, const char *subject, struct result *result)
{
	gpu_work_link(work);
	const struct gpu_counts *counts = &work->counts;
	if (!work->calls.count && !work->ops.count)
		result_warn(
			result,
			"%s: no device work; record with --openacc, --openmp, --cuda, --opencl or --vulkan, or give a trace from PyTorch's profiler",
			subject);
	warn_of(result, subject, counts->orphans, "device operation",
		"with no call in the trace: in the totals, but on no line");
	warn_of(result, subject, counts->enqueued, "asynchronous operation",
		"with only the time taken to enqueue it, not the device's; on NVIDIA GPUs, add --cuda");
	warn_of(result, subject, counts->unsized, "operation",
		"of unknown size, left out of the bytes");
	warn_of(result, subject, gpu_work_is_partial(work) ? 0 : counts->unhashed, "transfer",
		"with no content hash, so repeats and round trips among them are not found");
	warn_of(result, subject, counts->unplaced, "call", "with no source line; compile with -g");
	if (work->filtered)
		result_warn(result,
			    "%s: no findings are sought, as the filters left part of the work out",
			    subject);
	if (work->thinned)
		result_warn(
			result,
			"%s: its correlation ids show that most calls have been taken out of it, so the totals and the busy share are too low, its waits are not known, and no findings are sought",
			subject);
}
