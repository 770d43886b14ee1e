/* The sections about traces: their zones and timeline, GPU work, in-kernel ticks, and changes. */
#include "gpu/gpu.h"
#include "gpu/regions/kernels.h"
#include "import/mpi/trace.h"
#include "profile/analysis/tables.h"
#include "report/draft.h"
#include "zones/diff/diff.h"
#include "zones/summary.h"

#include <math.h>

#define TOP_ZONES 2000
#define TOP_CALL_PATHS 20000
#define TOP_SOURCES 50 // Functions that are listed line by line.
#define TOP_OF_DEVICE_LIST 500
#define TOP_REGIONS 100 // And workgroups of each. A region has a thousand cells of heat map.

#define VIEW_OPTIONS "from", "until", "thread"

static struct trace *trace_at(const struct report_draft *draft, size_t number)
{
	return draft->inputs.traces.merge.parts.items[number].trace;
}

/** The command line for all the inputs that are traces. */
static char *spell(const struct report_draft *draft, const struct command_line *line)
{
	const struct report_input_list *inputs = &draft->inputs.of[INPUT_TRACE];
	return draft_spell(draft, line, inputs->items, inputs->count);
}

/** Add the warnings of every input, and of the traces in it. */
static void warn_of_inputs(const struct report_draft *draft, struct result *result)
{
	const struct report_input_list *inputs = &draft->inputs.of[INPUT_TRACE];
	for (size_t i = 0; i < inputs->count; i++) {
		for (size_t at = inputs->items[i].first_trace; at < inputs->items[i].end_trace;
		     at++)
			trace_report(trace_at(draft, at), result);
		result_copy_warnings(result, &inputs->items[i].reading);
	}
}

static struct error *add_summary(struct report_draft *draft, struct report_section *section)
{
	static const struct command_line flat = { "summary", TOP_ZONES,
						  .shared = { "top", VIEW_OPTIONS } };
	static const struct command_line tree = { "summary --tree", TOP_CALL_PATHS,
						  .shared = { "top", VIEW_OPTIONS } };
	static const struct command_line callers = { "summary --callers '" EVERY_FUNCTION "'",
						     TOP_CALL_PATHS,
						     .shared = { "top", VIEW_OPTIONS } };
	struct whole *traces = &draft->inputs.traces;
	CLEANUP(summary_deinit) struct summary summary;
	summary_init(&summary, &traces->catalog, ZONES_BY_PATH);
	for (size_t i = 0; i < traces->merge.parts.count; i++) {
		struct error *err =
			summary_add_trace(&summary, trace_at(draft, i), &traces->options);
		if (err)
			return err;
	}
	warn_of_inputs(draft, &section->result);

	struct zones_options options = { .order = ORDER_SELF, .top = draft_top(draft, flat.top) };
	summary_tabulate(&summary, &options, options.top, &section->result);
	report_end_analysis(section, spell(draft, &flat));
	zones_tabulate_histograms(summary.flat, &options,
				  result_add_table(&section->result, "histograms"));
	report_end_analysis(section, format("%s", ""));
	options = (struct zones_options){ .order = ORDER_TOTAL, .top = draft_top(draft, tree.top) };
	summary_tabulate_groups(&summary, &options, &section->result);
	report_end_analysis(section, spell(draft, &tree));
	if (!summary.profile.run.recorded)
		return NULL;

	summary_tabulate_callers(&summary, EVERY_FUNCTION, &options, &section->result);
	report_end_analysis(section, spell(draft, &callers));
	struct source_options source = { .top = draft_top(draft, TOP_SOURCES),
					 .folders = draft->source_folders,
					 .root = section->root };
	profile_tabulate_source(&summary.profile, &source, &section->result);
	report_end_analysis(section, format("%s", ""));
	return NULL;
}

/** Its tables and its timeline, and the gains if there is a profile to replay. */
static struct error *fill_section(struct report_draft *draft, struct report_section *section)
{
	static const struct command_line export = { "export -o full.pftrace",
						    .shared = { "align", VIEW_OPTIONS } };
	section->export_command = spell(draft, &export);
	struct replayed replayed = { 0 };
	draft_add_gains(draft, &section->result, &replayed);
	struct sideline timeline;
	struct error *err = draft_start_timeline(draft, &replayed, &timeline);
	result_deinit(&replayed.spans);
	if (err)
		return err;
	err = add_summary(draft, section);
	struct error *of_timeline = draft_finish_timeline(&timeline, section);
	if (err)
		error_destroy(of_timeline);
	return err ? err : of_timeline;
}

/** A section of GPU work or ticks, which takes over what `result` holds. */
static struct report_section *add_device_section(struct report_draft *draft, enum section_kind kind,
						 const struct command_line *line,
						 const struct report_input *inputs, size_t count,
						 struct result *result)
{
	struct report_section *section = draft_begin(draft, kind, inputs, count, NULL);
	section->result = *result;
	*result = (struct result){ 0 };
	report_end_analysis(section, draft_spell(draft, line, inputs, count));
	if (view_options_are_set(&draft->inputs.traces.options))
		result_warn(&section->result,
			    "--from, --until and --thread do not apply to the GPU's tables, "
			    "which are of the whole trace");
	return section;
}

/** If no region has ticks, `warnings` gets what may say why, such as that they are damaged. */
static struct error *add_kernels(struct report_draft *draft, struct result *warnings)
{
	static const struct command_line line = { "kernel", TOP_REGIONS, .shared = { "top" } };
	const struct report_input_list *inputs = &draft->inputs.of[INPUT_TRACE];
	struct kernels *kernels = kernels_create(NULL);
	struct error *err = NULL;
	for (size_t i = 0; i < draft->inputs.traces.merge.parts.count && !err; i++) {
		// An MPI job's ticks are in its ranks' files.
		const struct job_trace *job = job_trace_of(trace_at(draft, i));
		err = job ? NULL : kernels_add(kernels, trace_at(draft, i));
		for (size_t at = 0; job && at < job->parts.count && !err; at++)
			err = kernels_add(kernels, job->parts.items[at].file);
	}
	if (!err && kernels_have_passes(kernels))
		warn_of_inputs(draft, warnings);
	if (!err)
		kernels_tabulate(kernels, draft_top(draft, line.top), warnings);
	if (!err && kernels_have_passes(kernels))
		add_device_section(draft, SECTION_KERNEL, &line, inputs->items, inputs->count,
				   warnings);
	kernels_destroy(kernels);
	return err;
}

/** Fill `work` from one input. `*ret` is its section, or stays as it is if there was no work. */
static struct error *add_gpu(struct report_draft *draft, const struct report_input *input,
			     struct gpu_work *work, struct report_section **ret)
{
	static const struct command_line line = { "gpu", TOP_OF_DEVICE_LIST, .shared = { "top" } };
	CLEANUP(result_deinit) struct result result = { 0 };
	for (size_t i = input->first_trace; i < input->end_trace; i++) {
		struct error *err = gpu_add_trace(work, trace_at(draft, i), &result);
		if (err)
			return err;
	}
	if (!work->calls.count && !work->ops.count)
		return NULL;
	result_copy_warnings(&result, &input->reading);
	gpu_settle(work, report_input_name(input), &result);
	gpu_tabulate(work, draft_top(draft, line.top), &result);
	*ret = add_device_section(draft, SECTION_GPU, &line, input, 1, &result);
	return NULL;
}

/** The baseline's traces are read one at a time, into both comparisons. */
struct baseline {
	struct import import;
	struct diff diff;
	struct gpu_work work;
	struct report_section *gpu; // Of the current side; NULL if that has no device work.
};

static struct error *take_baseline(struct import *import, struct trace *trace)
{
	struct baseline *baseline = CONTAINER_OF(import, struct baseline, import);
	struct error *err = diff_add_trace(&baseline->diff, trace, import->result);
	if (!err && baseline->gpu)
		err = gpu_add_trace(&baseline->work, trace, &baseline->gpu->result);
	trace_destroy(trace);
	return err;
}

static void compare_gpu(struct report_draft *draft, struct baseline *baseline,
			struct gpu_work *current)
{
	const char *name = report_input_name(&draft->inputs.baseline);
	static const struct command_line line = { "gpu", TOP_OF_DEVICE_LIST,
						  .shared = { "top", "baseline" } };
	gpu_settle(&baseline->work, name, &baseline->gpu->result);
	gpu_compare(&baseline->work, current, draft_top(draft, line.top), &baseline->gpu->result);
	report_end_analysis(baseline->gpu, spell(draft, &line));
}

/** Compare the only input with the baseline; and its `work` too, if that has the section `gpu`. */
static struct error *add_changes(struct report_draft *draft, struct gpu_work *work,
				 struct report_section *gpu)
{
	struct report_inputs *inputs = &draft->inputs;
	const struct report_input *current = inputs->of[INPUT_TRACE].items;
	struct catalog *catalog = &inputs->traces.catalog;
	const struct command_line line = { "diff --all --tree",
					   TOP_ZONES,
					   { "top", "threshold", VIEW_OPTIONS },
					   report_input_name(&inputs->baseline) };
	struct report_section *section =
		draft_begin(draft, SECTION_CHANGES, current, 1, line.baseline);
	struct baseline baseline = {
		.import = { .catalog = catalog,
			    .result = &section->result,
			    .keep_args = gpu != NULL,
			    .take = take_baseline },
		.diff = { .catalog = catalog, .view = &inputs->traces.options, .with_tree = true },
		.work.catalog = catalog,
		.gpu = gpu,
	};

	diff_begin_side(&baseline.diff, SIDE_BASELINE, inputs->baseline.path);
	struct error *err = diff_find_timings(&baseline.diff,
					      (char *[]){ inputs->baseline.path, current->path });
	if (!err)
		err = report_inputs_import_baseline(inputs, &baseline.import);
	diff_end_side(&baseline.diff, &section->result);
	diff_begin_side(&baseline.diff, SIDE_CURRENT, current->path);
	for (size_t i = current->first_trace; i < current->end_trace && !err; i++)
		err = diff_add_trace(&baseline.diff, trace_at(draft, i), &section->result);
	result_copy_warnings(&section->result, &current->reading);
	diff_end_side(&baseline.diff, &section->result);

	struct diff_options options = { .threshold = draft->threshold,
					.gate = INFINITY,
					.with_noise = true,
					.top = draft_top(draft, line.top) };
	if (!err) {
		error_destroy(diff_tabulate(&baseline.diff, &options, &section->result));
		report_end_analysis(section, spell(draft, &line));
	}
	if (!err && gpu)
		compare_gpu(draft, &baseline, work);
	diff_deinit(&baseline.diff);
	gpu_work_deinit(&baseline.work);
	return err;
}

struct error *draft_add_traces(struct report_draft *draft)
{
	const struct report_input_list *inputs = &draft->inputs.of[INPUT_TRACE];
	struct catalog *catalog = &draft->inputs.traces.catalog;
	if (!inputs->count)
		return NULL;
	struct report_section *section =
		draft_begin(draft, SECTION_TRACE, inputs->items, inputs->count, NULL);
	CLEANUP(result_deinit) struct result no_ticks = { 0 };
	struct error *err = add_kernels(draft, &no_ticks);
	// Before a baseline is read, whose processes would be in the timeline too.
	if (!err)
		err = fill_section(draft, section);
	result_copy_warnings(&section->result, &no_ticks);

	bool may_have_gpu = gpu_may_have_work(catalog);
	for (size_t i = 0; i < inputs->count && !err; i++) {
		CLEANUP(gpu_work_deinit) struct gpu_work work = { .catalog = catalog };
		struct report_section *gpu = NULL;
		if (may_have_gpu)
			err = add_gpu(draft, &inputs->items[i], &work, &gpu);
		if (!err && draft->inputs.baseline.path && draft->inputs.compared == INPUT_TRACE)
			err = add_changes(draft, &work, gpu);
	}
	return err;
}
