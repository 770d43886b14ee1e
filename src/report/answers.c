/* What should be fixed first? Chooses the findings for the report's first screen. */
#include "report/report.h"

#define ANSWERS_FOR_A_SCREEN 5 // More only so that each section has one.

struct candidate {
	struct report_answer answer;
	size_t section, number; // Its section's place in the report, and its own among all.
	bool chosen, repeats;
};

static int by_importance(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	const struct finding *first = a->answer.finding, *second = b->answer.finding;
	if (first->tone != second->tone)
		return COMPARE(first->tone, second->tone);
	return first->weight != second->weight ? COMPARE(second->weight, first->weight) :
						 COMPARE(a->number, b->number);
}

static bool is_about(const struct finding *finding, const char *name)
{
	return name && str_equal(str_from(finding->subject), str_from(name));
}

/**
 * Whether an earlier finding is the gain of fixing the same code. It may gain in several measures,
 * or by both replay and experiment; and that it is hot adds nothing.
 */
static bool is_repeated(const struct candidate *candidates, size_t number)
{
	const struct report_answer *last = &candidates[number].answer;
	for (size_t i = 0; i < number; i++) {
		const struct report_answer *other = &candidates[i].answer;
		bool is_gain = other->finding->tone == TONE_GAIN &&
			       (other->section->kind == SECTION_GAINS ||
				other->section->kind == SECTION_CAUSAL);
		if (is_gain && last->finding->tone == TONE_COST &&
		    (is_about(last->finding, other->finding->subject) ||
		     is_about(last->finding, other->finding->within)))
			return true;
		if (is_gain && last->finding->tone == TONE_GAIN &&
		    last->section->kind == SECTION_GAINS &&
		    is_about(last->finding, other->finding->subject))
			return true;
	}
	return false;
}

/** Each section's most important finding, and then the most important of the rest. */
static void choose(struct candidate *candidates, size_t count, size_t sections)
{
	AUTO_FREE bool *represented = allocate(sections, sizeof(*represented));
	size_t chosen = 0;
	bool explained = false;
	for (size_t i = 0; i < count; i++) {
		const struct report_answer *answer = &candidates[i].answer;
		candidates[i].repeats = is_repeated(candidates, i);
		if (candidates[i].repeats)
			continue;
		chosen += candidates[i].chosen = !represented[candidates[i].section];
		represented[candidates[i].section] = true;
		explained |= answer->section->kind == SECTION_CAUSAL ||
			     answer->section->kind == SECTION_GAINS ||
			     answer->section->kind == SECTION_GPU ||
			     answer->finding->tone == TONE_CAUSE;
	}
	for (size_t i = 0; i < count && chosen < ANSWERS_FOR_A_SCREEN; i++) {
		const struct report_answer *answer = &candidates[i].answer;
		// Beside what was measured to matter, a list of what is hot would mislead.
		if (explained && answer->section->kind == SECTION_TRACE &&
		    answer->finding->tone == TONE_COST)
			continue;
		if (candidates[i].repeats)
			continue;
		chosen += !candidates[i].chosen;
		candidates[i].chosen = true;
	}
}

void report_choose_answers(struct report *report)
{
	VECTOR(struct candidate) all = { 0 };
	for (size_t i = 0; i < report->sections.count; i++) {
		const struct report_section *section = report->sections.items[i];
		for (size_t at = 0; at < section->result.tables.count; at++) {
			const struct table *table = section->result.tables.items[at];
			for (size_t j = 0; j < table->findings.count; j++) {
				struct report_answer answer = { section, table,
								&table->findings.items[j] };
				if (!answer.finding->minor)
					VECTOR_PUSH(&all, (struct candidate){ answer, i, all.count,
									      false, false });
			}
		}
	}
	VECTOR_SORT(&all, by_importance);
	choose(all.items, all.count, report->sections.count);
	for (size_t i = 0; i < all.count; i++) {
		if (all.items[i].chosen)
			VECTOR_PUSH(&report->answers, all.items[i].answer);
	}
	free(all.items);
}

static void put_answer(struct table *table, const struct report_answer *answer)
{
	static const char *const tones[] = {
		"worse", "gain", "cause", "cost", "better", "neutral"
	};
	const struct finding *finding = answer->finding;
	const char *texts[] = { tones[finding->tone], finding->figure.text, finding->measure,
				finding->lead,	      finding->subject,	    finding->rest,
				answer->section->id,  answer->table->name };
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		table_put_text(table, str_from(texts[i]));
	if (finding->row == FINDING_NO_ROW)
		table_put_null(table);
	else
		table_put_integer(table, (int64_t)finding->row);
	table_put_text(table, str_from(finding->where.line ? finding->where.file : ""));
	table_put_integer(table, finding->where.line);
}

void report_tabulate_answers(const struct report *report, struct table *table)
{
	static const struct column columns[] = {
		{ .name = "tone" },    { .name = "figure" },  { .name = "measure" },
		{ .name = "lead" },    { .name = "subject" }, { .name = "rest" },
		{ .name = "section" }, { .name = "table" },   { .name = "row" },
		{ .name = "file" },    { .name = "line" },
	};
	table_add_columns(table, columns, ARRAY_SIZE(columns));
	for (size_t i = 0; i < report->answers.count; i++)
		put_answer(table, &report->answers.items[i]);
}
