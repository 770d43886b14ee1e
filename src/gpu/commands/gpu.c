#include "gpu/gpu.h"
#include "cli/shared/flags.h"
#include "cli/shared/meter.h"
#include "cli/shared/print.h"
#include "export/text.h"
#include "import/import.h"
#include "trace/finding.h"
#include "util/path.h"

#include <malloc.h>

#define MAPPED_MIN (128 << 10) // glibc's own threshold, which it would raise with each large free.

static const struct flag flags[] = {
	{ "timeline", 0, NULL,
	  "List the calls in order, each with the device work that it caused" },
	{ "baseline", 0, "TRACE", "Compare bytes, copies and kernel time with this other run" },
	{ 0 },
};

struct task {
	struct import import;
	struct gpu_work *work;
};

static struct error *take(struct import *import, struct trace *trace)
{
	struct task *task = CONTAINER_OF(import, struct task, import);
	struct error *err = gpu_add_trace(task->work, trace, import->result);
	trace_destroy(trace);
	return err;
}

static struct error *load(struct gpu_work *work, const char *path, struct result *result)
{
	struct task task = {
		{ .catalog = work->catalog, .result = result, .keep_args = true, .take = take },
		work
	};
	struct error *err = import_paths(&task.import, (char *const[]){ (char *)path }, 1);
	if (!err)
		gpu_settle(work, path, result);
	return err;
}

static void draw_finding(struct out *out, const struct finding *finding)
{
	const struct finding_gain *gain = &finding->gain;
	const char *file = finding->where.file ? path_name(finding->where.file) : NULL;
	AUTO_FREE char *raw = !file ? format("%s", finding->subject) :
			      finding->where.line ?
				      format("%s:%lld, %s", file, (long long)finding->where.line,
					     finding->subject) :
				      format("%s, %s", file, finding->subject);
	AUTO_FREE char *name = text_escape(str_from(raw), ESCAPE_ALL);
	AUTO_FREE char *problem = text_escape(str_from(finding->problem), ESCAPE_ALL);
	AUTO_FREE char *sooner =
		format("; the run would end %s sooner", show_ns(gain->wall_ns).text);
	AUTO_FREE char *text = format("%zu. %s: %s.\n   %s.\n   Saves %s%s%s%s.\n",
				      finding->row + 1, name, problem, finding->fix,
				      gain->bytes ? show_bytes((uint64_t)gain->bytes).text : "",
				      gain->bytes ? " and " : "", show_ns(gain->work_ns).text,
				      gain->wall_ns > 0 ? sooner : "");
	out_text(out, text);
}

/** Findings, which come last, are sentences. */
static void draw(struct out *out, const struct result *result, const struct terminal *terminal)
{
	struct result rest = *result;
	const struct table *findings = VECTOR_LAST(&result->tables);
	bool has_findings = strcmp(findings->name, "findings") == 0;
	rest.tables.count -= has_findings;
	render_terminal(out, &rest, terminal);
	if (!has_findings || findings->for_programs)
		return;
	out_text(out, table_rows(findings) ? "\nFindings\n" : "\nNo findings.\n");
	for (size_t i = 0; i < findings->findings.count; i++)
		draw_finding(out, &findings->findings.items[i]);
	AUTO_FREE char *more = format("... and %zu more; --top 0 shows all\n", findings->omitted);
	out_text(out, findings->omitted ? more : "");
}

static struct error *run(const struct arguments *arguments, int *status)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	CLEANUP(lvr_catalog_deinit) struct catalog catalog;
	must(lvr_catalog_init(&catalog));
	(void)status;
	bool timeline = arguments_get(arguments, "timeline");
	const char *other = arguments_get(arguments, "baseline");
	CLEANUP(gpu_work_deinit)
	struct gpu_work baseline = { .catalog = &catalog, .sole_reader = true };
	CLEANUP(gpu_work_deinit)
	struct gpu_work work = { .catalog = &catalog, .keep_args = timeline, .sole_reader = true };

	struct print_options print;
	struct error *err = print_flags_read(arguments, &print);
	if (!err && timeline && other)
		err = error_usage("--timeline shows one run, so it does not go with --baseline");
	meter_start();
	// So that the memory of each stage's large arrays goes back before the next stage.
	mallopt(M_MMAP_THRESHOLD, MAPPED_MIN);
	if (!err && other)
		err = load(&baseline, other, &result);
	if (!err)
		err = load(&work, arguments->operands[0], &result);
	if (err)
		return err;

	if (timeline) {
		gpu_tabulate_timeline(&work, arguments_get(arguments, "top") ? print.top : 0,
				      &result);
	} else if (other) {
		gpu_compare(&baseline, &work, print.top, &result);
	} else {
		gpu_tabulate(&work, print.top, &result);
		print.draw = draw;
	}
	return print_result(&result, &print);
}

const struct command command_gpu = {
	.name = "gpu",
	.operands = "TRACE",
	.summary = "Show what the device did for each line, and which transfers are wasted",
	.details =
		"It reads what 'lever record' made with --openacc, --openmp, --cuda, --opencl or\n"
		"--vulkan, and traces from PyTorch's profiler. The api row is the host's time in\n"
		"calls, waiting included, so it does not add to the others. The what-if figures\n"
		"come from replaying the run with shorter operations.\n",
	.flags = { flags, print_flags },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
