#include "cli/shared/flags.h"
#include "cli/shared/output.h"
#include "format/device_work.h"
#include "gpu/regions/launch.h"
#include "report/commands/ask.h"
#include "report/gather.h"
#include "report/pack.h"
#include "zones/commands/commands.h"
#include "zones/commands/whole.h"
#include "zones/zones.h"

#define TOP_ZONES 2000
#define TOP_CALL_PATHS 20000

static struct error *add_timeline(struct report_job *job, struct report_section *section,
				  struct whole *whole)
{
	CLEANUP(zone_totals_cleanup)
	struct zone_totals *totals = zone_totals_create(&whole->catalog, 0);
	CLEANUP(timeline_deinit) struct timeline timeline;
	timeline_init(&timeline, &whole->catalog);
	struct error *err = whole_conclude(whole, timeline_gather(&timeline, &whole->view.source,
								  job->max_slices, &totals->sink,
								  &whole->losses));
	struct zones_options options = { .top = TOP_ZONES };
	if (!err)
		err = flag_read_count(job->arguments, "top", UINT32_MAX, &options.top);
	if (err)
		return err;
	zones_tabulate_histograms(totals, &options,
				  result_add_table(&section->result, "histograms"));
	VECTOR_PUSH(&section->commands, format("%s", ""));
	if (timeline.all_slices || timeline.all_samples)
		timeline_pack(&timeline, job->max_bytes, &section->timeline);
	return NULL;
}

/** It need only be cheap and miss nothing: a section that turns out empty is dropped. */
static bool names_gpu_work(const struct catalog *catalog)
{
	static const char *const categories[] = {
		WORK_H2D,	   WORK_KERNEL,	     WORK_D2H,	   CALL_OPENACC,
		CALL_CUDA_RUNTIME, CALL_CUDA_DRIVER, CALL_OPENCL,  CALL_VULKAN,
		"kernel",	   "Kernel",	     "gpu_memcpy", "Memcpy", // PyTorch's.
	};
	bool any = false;
	for (uint32_t i = 0; i < intern_count(&catalog->sites); i++) {
		struct str category = catalog_string(catalog, catalog_site(catalog, i)->category);
		for (size_t at = 0; at < ARRAY_SIZE(categories) && category.size; at++)
			any |= str_equal(category, str_from(categories[at]));
	}
	return any;
}

static struct error *look_within(struct report_job *job, struct report_section *section)
{
	const struct strings *paths = &job->inputs.paths[INPUT_TRACE];
	const char *output = arguments_get(job->arguments, "output");
	CLEANUP(whole_deinit) struct whole whole;
	struct error *err = whole_init(&whole, job->arguments);
	if (!err)
		err = whole_load(&whole, paths->items, paths->count, true);
	for (size_t i = 0; i < whole.merge.parts.count && !err; i++) {
		// A whole job hides its ranks' ticks, so there it takes asking.
		job->may_have_ticks |= trace_has_launches(whole.merge.parts.items[i].trace) ||
				       result_table(&section->result, "ranks");
		section->sampled |= whole.merge.parts.items[i].trace->sampled;
		err = output ? output_check_not(output, whole.merge.parts.items[i].trace->path) :
			       NULL;
	}
	if (!err)
		err = add_timeline(job, section, &whole);
	job->may_have_gpu = names_gpu_work(&whole.catalog);
	for (size_t i = 0; i < whole.result.warnings.count; i++) {
		AUTO_FREE char *text =
			report_inputs_rename(&job->inputs, whole.result.warnings.items[i]);
		report_warn(section, text);
	}
	return err;
}

struct error *report_add_traces(struct report_job *job)
{
	const struct strings *paths = &job->inputs.paths[INPUT_TRACE];
	struct error *err = NULL;
	if (!paths->count)
		return NULL;
	if (job->inputs.baseline && job->inputs.compared == INPUT_TRACE)
		err = report_ask(job,
				 report_begin(job, SECTION_CHANGES, paths, job->inputs.baseline),
				 &(struct question){ &command_diff,
						     { "--all" },
						     TOP_ZONES,
						     job->inputs.baseline,
						     paths });
	if (err)
		return err;

	struct report_section *section = report_begin(job, SECTION_TRACE, paths, NULL);
	section->export_command = report_spell(
		job,
		&(struct question){ &command_export, { "-o", "full.pftrace" }, .paths = paths });
	err = report_ask(job, section,
			 &(struct question){ &command_summary, .top = TOP_ZONES, .paths = paths });
	if (!err)
		err = report_ask(
			job, section,
			&(struct question){
				&command_summary, { "--tree" }, TOP_CALL_PATHS, .paths = paths });
	return err ? err : look_within(job, section);
}
