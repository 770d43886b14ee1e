#include "report/report.h"

const char *const section_kind_names[SECTION_KINDS] = { "changes", "causal", "gains", "gpu",
							"kernel",  "build",  "trace" };

static void section_destroy(struct report_section *section)
{
	free(section->id);
	free(section->subject);
	free(section->root);
	free(section->headline);
	result_deinit(&section->result);
	strings_deinit(&section->commands);
	strings_deinit(&section->notes);
	free(section->timeline.index.items);
	free(section->timeline.rows.items);
	free(section->timeline.args.items);
	free(section->export_command);
	free(section);
}

void report_deinit(struct report *report)
{
	for (size_t i = 0; i < report->sections.count; i++)
		section_destroy(report->sections.items[i]);
	for (size_t i = 0; i < report->excerpts.count; i++) {
		free(report->excerpts.items[i].file);
		strings_deinit(&report->excerpts.items[i].lines);
	}
	free(report->sections.items);
	free(report->excerpts.items);
	strings_deinit(&report->quoted);
	free(report->title);
	free(report->answers.items);
}

void report_end_analysis(struct report_section *section, char *command)
{
	while (section->commands.count < section->result.tables.count)
		strings_add(&section->commands, "%s", command);
	free(command);
	if (!section->headline)
		section->headline = section->result.headline;
	else if (section->result.headline)
		VECTOR_PUSH(&section->notes, section->result.headline);
	section->result.headline = NULL;
}

void report_tidy(struct report *report)
{
	for (size_t i = 0; i < report->sections.count; i++)
		result_dedupe_warnings(&report->sections.items[i]->result);
	struct report_section **sections = report->sections.items;
	for (size_t i = 1; i < report->sections.count; i++) {
		struct report_section *section = sections[i];
		size_t at = i;
		for (; at && sections[at - 1]->kind > section->kind; at--)
			sections[at] = sections[at - 1];
		sections[at] = section;
	}
}

void report_redact_tables(struct report *report)
{
	for (size_t i = 0; i < report->sections.count; i++) {
		const struct result *result = &report->sections.items[i]->result;
		for (size_t at = 0; at < result->tables.count; at++)
			redact_table(report->redactor, result->tables.items[at]);
	}
}
