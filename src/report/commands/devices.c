#include "cli/shared/flags.h"
#include "gpu/commands/commands.h"
#include "report/commands/ask.h"

#define TOP_OF_A_LIST 500
#define TOP_REGIONS 100 // And workgroups of each. A region has a thousand cells of heat map.

/** They may say why it is empty, such as that its data is damaged. */
static void hand_warnings_to_trace(const struct report *report, const struct report_section *empty)
{
	size_t trace = 0;
	while (report->sections.items[trace]->kind != SECTION_TRACE)
		trace++;
	for (size_t i = 0; i < empty->result.warnings.count; i++) {
		const char *text = empty->result.warnings.items[i];
		if (strncmp(text, "no ", 3) != 0 && !strstr(text, ": no device work"))
			report_warn(report->sections.items[trace], text);
	}
}

/** Keep the section that was added last only if it has something, and say what it is of. */
static void conclude(struct report_job *job, const char *table)
{
	struct report_section *section = VECTOR_LAST(&job->report.sections);
	bool any = false, narrowed = false;
	const struct table *counted = result_table(&section->result, table);
	for (size_t row = 0; counted && row < table_rows(counted); row++)
		any |= table_cell_named(counted, row, "count")->integer > 0;
	for (const struct flag *flag = view_flags; flag->name; flag++)
		narrowed |= arguments_get(job->arguments, flag->name) != NULL;
	if (!any) {
		hand_warnings_to_trace(&job->report, section);
		report_drop_section(&job->report);
	} else if (narrowed) {
		report_warn(section,
			    "--from, --until and --thread do not apply to the GPU's tables, "
			    "which are of the whole trace");
	}
}

struct error *report_add_gpu(struct report_job *job)
{
	const struct strings *paths = &job->inputs.paths[INPUT_TRACE];
	bool compared = job->inputs.baseline && job->inputs.compared == INPUT_TRACE;
	AUTO_FREE char *baseline = compared ? format("--baseline=%s", job->inputs.baseline) : NULL;
	struct error *err = NULL;
	for (size_t i = 0; i < paths->count && !err; i++) {
		struct strings path = { &paths->items[i], 1, 1 };
		struct report_section *section = report_begin(job, SECTION_GPU, &path, NULL);
		struct question question = { &command_gpu, .top = TOP_OF_A_LIST, .paths = &path };
		err = report_ask(job, section, &question);
		question.options[0] = baseline;
		if (!err && baseline)
			err = report_ask(job, section, &question);
		conclude(job, "totals");
	}
	return err;
}

struct error *report_add_kernels(struct report_job *job)
{
	const struct strings *paths = &job->inputs.paths[INPUT_TRACE];
	struct error *err = report_ask(
		job, report_begin(job, SECTION_KERNEL, paths, NULL),
		&(struct question){ &command_kernel, .top = TOP_REGIONS, .paths = paths });
	conclude(job, "regions");
	return err;
}
