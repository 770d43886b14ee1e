#include "report/report.h"

const char *const section_kind_names[SECTION_KINDS] = { "changes", "causal", "gpu",
							"kernel",  "build",  "trace" };

static void section_destroy(struct report_section *section)
{
	free(section->id);
	free(section->subject);
	free(section->root);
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
	free(report->title);
	free(report->answers.items);
}

struct report_section *report_add_section(struct report *report, enum section_kind kind,
					  const char *subject)
{
	size_t number = 1;
	for (size_t i = 0; i < report->sections.count; i++)
		number += report->sections.items[i]->kind == kind;
	struct report_section *section = allocate(1, sizeof(*section));
	section->kind = kind;
	section->id = number > 1 ? format("%s%zu", section_kind_names[kind], number) :
				   format("%s", section_kind_names[kind]);
	section->subject = format("%s", subject);
	VECTOR_PUSH(&report->sections, section);
	return section;
}

void report_drop_section(struct report *report)
{
	section_destroy(report->sections.items[--report->sections.count]);
}

void report_sort_sections(struct report *report)
{
	struct report_section **sections = report->sections.items;
	for (size_t i = 1; i < report->sections.count; i++) {
		struct report_section *section = sections[i];
		size_t at = i;
		for (; at && sections[at - 1]->kind > section->kind; at--)
			sections[at] = sections[at - 1];
		sections[at] = section;
	}
}

void report_warn(struct report_section *section, const char *text)
{
	for (size_t i = 0; i < section->result.warnings.count; i++) {
		if (strcmp(section->result.warnings.items[i], text) == 0)
			return;
	}
	result_warn(&section->result, "%s", text);
}

static const char *own(struct table *table, const char *text)
{
	if (!text)
		return NULL;
	VECTOR_PUSH(&table->owned, format("%s", text));
	return VECTOR_LAST(&table->owned);
}

void report_add_table(struct report_section *section, const struct table *table,
		      const char *command)
{
	struct table *copy = result_add_table(&section->result, NULL);
	copy->name = own(copy, table->name);
	copy->for_programs = table->for_programs;
	copy->omitted = table->omitted;
	for (size_t i = 0; i < table->columns.count; i++) {
		struct column column = table->columns.items[i];
		column.name = own(copy, column.name);
		column.heading = own(copy, column.heading);
		VECTOR_PUSH(&copy->columns, column);
	}
	for (size_t i = 0; i < table->cells.count; i++) {
		const struct cell *cell = &table->cells.items[i];
		if (i % table->columns.count == 0)
			table_set_source(copy, table_source(table, i / table->columns.count));
		if (cell->kind == CELL_TEXT)
			table_put_text(copy, intern_get(&table->texts, cell->text));
		else
			VECTOR_PUSH(&copy->cells, *cell);
	}
	for (size_t i = 0; i < table->findings.count; i++)
		table_add_finding(copy, table->findings.items[i]);
	VECTOR_PUSH(&section->commands, format("%s", command ? command : ""));
}
