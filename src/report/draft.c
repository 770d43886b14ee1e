#include "report/draft.h"

#include "causal/curves.h"
#include "util/path.h"

#include <sys/stat.h>

#define NAMES_IN_A_SUBJECT 3
#define TOP_TARGETS 200

void draft_deinit(struct report_draft *draft)
{
	free(draft->typed.items);
	report_inputs_deinit(&draft->inputs);
	report_deinit(&draft->report);
}

static void append_quoted(char **text, const char *before, const char *word)
{
	AUTO_FREE char *quoted = shell_quote(word);
	format_append(text, "%s%s", before, quoted);
}

char *draft_spell(const struct report_draft *draft, const struct command_line *line,
		  const struct report_input *inputs, size_t count)
{
	char *text = format("lever %s", line->start);
	if (line->top && !draft->has_top)
		format_append(&text, " --top=%zu", line->top);
	for (size_t i = 0; i < draft->typed.count; i++) {
		const struct typed_option *typed = &draft->typed.items[i];
		AUTO_FREE char *word = typed->value ? format("%s=%s", typed->name, typed->value) :
						      format("%s", typed->name);
		for (const char *const *name = line->shared; *name; name++) {
			if (strcmp(*name, typed->name) == 0)
				append_quoted(&text, " --", word);
		}
	}
	if (line->baseline)
		append_quoted(&text, " ", line->baseline);
	for (size_t i = 0; i < count; i++)
		append_quoted(&text, " ", report_input_name(&inputs[i]));
	return text;
}

struct report_section *draft_begin(struct report_draft *draft, enum section_kind kind,
				   const struct report_input *inputs, size_t count,
				   const char *baseline)
{
	char *subject = format("%s", report_input_name(inputs));
	for (size_t i = 1; i < LESSER(count, NAMES_IN_A_SUBJECT); i++)
		format_append(&subject, ", %s", report_input_name(&inputs[i]));
	if (count > NAMES_IN_A_SUBJECT)
		format_append(&subject, " and %zu more", count - NAMES_IN_A_SUBJECT);
	if (baseline)
		format_append(&subject, " against %s", baseline);

	size_t number = 1;
	for (size_t i = 0; i < draft->report.sections.count; i++)
		number += draft->report.sections.items[i]->kind == kind;
	struct report_section *section = allocate(1, sizeof(*section));
	VECTOR_PUSH(&draft->report.sections, section);
	section->kind = kind;
	section->id = format("%s", section_kind_names[kind]);
	if (number > 1)
		format_append(&section->id, "%zu", number);
	section->subject = subject;
	section->root = path_folder(inputs->path);
	struct stat status;
	for (size_t i = 0; i < count; i++) {
		if (stat(inputs[i].path, &status) == 0 && S_ISREG(status.st_mode))
			section->recorded_at = GREATER(section->recorded_at, status.st_mtime);
	}
	return section;
}

static struct error *add_causal(struct report_draft *draft)
{
	static const struct command_line line = { "causal report", TOP_TARGETS,
						  .shared = { "top" } };
	const struct report_input_list *inputs = &draft->inputs.of[INPUT_CAUSAL];
	const struct causal_profile *profile = &draft->inputs.profile;
	if (!inputs->count)
		return NULL;
	struct report_section *section =
		draft_begin(draft, SECTION_CAUSAL, inputs->items, inputs->count, NULL);
	for (size_t i = 0; i < inputs->count; i++)
		result_copy_warnings(&section->result, &inputs->items[i].reading);
	if (!curves_tabulate(profile, NULL, draft_top(draft, line.top), &section->result))
		return curves_explain_empty(profile,
					    inputs->count > 1 ? "these profiles" :
								report_input_name(inputs->items),
					    NULL);
	report_end_analysis(section, draft_spell(draft, &line, inputs->items, inputs->count));
	return NULL;
}

struct error *draft_add_sections(struct report_draft *draft)
{
	struct error *err = add_causal(draft);
	if (!err)
		err = draft_add_traces(draft);
	if (!err)
		err = draft_add_builds(draft);
	report_tidy(&draft->report);
	return err;
}
