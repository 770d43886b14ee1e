#include "report/answers.h"

#include <math.h>

#define ANSWERS_FOR_A_SCREEN 5 // More only so that each section has one.

static const char *const tones[] = { "worse", "gain", "cause", "cost", "better", "neutral" };

static const struct column columns[] = {
	{ .name = "tone" },    { .name = "figure" }, { .name = "measure" }, { .name = "lead" },
	{ .name = "subject" }, { .name = "rest" },   { .name = "section" }, { .name = "table" },
	{ .name = "row" },     { .name = "file" },   { .name = "line" },
};

char *answer_percent(double fraction)
{
	return format("%.*f%%", fabs(fraction) < 0.0995, fraction * 100);
}

static int by_importance(const void *left, const void *right)
{
	const struct answer *a = left, *b = right;
	if (a->tone != b->tone)
		return COMPARE(a->tone, b->tone);
	return a->weight != b->weight ? COMPARE(b->weight, a->weight) :
					COMPARE(a->number, b->number);
}

static void collect(const struct report_section *section, struct answers *answers)
{
	static void (*const finders[SECTION_KINDS])(const struct report_section *,
						    struct answers *) = {
		[SECTION_CHANGES] = answers_from_changes, [SECTION_CAUSAL] = answers_from_causal,
		[SECTION_GPU] = answers_from_gpu,	  [SECTION_KERNEL] = answers_from_kernel,
		[SECTION_BUILD] = answers_from_build,	  [SECTION_TRACE] = answers_from_trace,
	};
	size_t first = answers->count;
	finders[section->kind](section, answers);
	for (size_t i = first; i < answers->count; i++) {
		answers->items[i].section = section;
		answers->items[i].number = i;
		if (!isfinite(answers->items[i].weight))
			answers->items[i].weight = 0;
	}
}

static void choose(struct answers *answers)
{
	size_t chosen = 0;
	bool explained = false;
	for (size_t i = 0; i < answers->count; i++) {
		size_t first = 0;
		while (answers->items[first].section != answers->items[i].section)
			first++;
		chosen += answers->items[i].chosen = first == i;
		explained |= answers->items[i].section->kind == SECTION_CAUSAL ||
			     answers->items[i].section->kind == SECTION_GPU ||
			     answers->items[i].tone == TONE_CAUSE;
	}
	for (size_t i = 0; i < answers->count && chosen < ANSWERS_FOR_A_SCREEN; i++) {
		// Beside what was measured to matter, a list of what is hot would mislead.
		if (explained && answers->items[i].section->kind == SECTION_TRACE &&
		    answers->items[i].tone == TONE_COST)
			continue;
		chosen += !answers->items[i].chosen;
		answers->items[i].chosen = true;
	}
}

static void put_answer(struct table *table, const struct answer *answer)
{
	const char *texts[] = { tones[answer->tone], answer->figure,	     answer->measure,
				answer->lead,	     answer->subject,	     answer->rest,
				answer->section->id, answer->row.table->name };
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		table_put_text(table, str_from(texts[i]));
	int64_t line = 0;
	AUTO_FREE char *file = row_exists(answer->row) ? row_source(answer->row, &line) : NULL;
	if (row_exists(answer->row))
		table_put_integer(table, (int64_t)answer->row.index);
	else
		table_put_null(table);
	table_put_text(table, str_from(file));
	table_put_integer(table, file ? line : 0);
}

void answers_tabulate(struct report *report)
{
	struct answers answers = { 0 };
	for (size_t i = 0; i < report->sections.count; i++)
		collect(report->sections.items[i], &answers);
	if (answers.count)
		qsort(answers.items, answers.count, sizeof(*answers.items), by_importance);
	choose(&answers);

	struct table *table = result_add_table(&report->answers, "answers");
	table_add_columns(table, columns, ARRAY_SIZE(columns));
	for (size_t i = 0; i < answers.count; i++) {
		if (answers.items[i].chosen)
			put_answer(table, &answers.items[i]);
		free(answers.items[i].figure);
		free(answers.items[i].lead);
		free(answers.items[i].rest);
	}
	free(answers.items);
}
