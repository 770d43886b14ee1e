#include "report/draft.h"

#include "causal/curves.h"
#include "import/mpi/trace.h"
#include "util/path.h"

#include <sys/stat.h>

#define NAMES_IN_A_SUBJECT 3
#define TOP_TARGETS 200

void draft_deinit(struct report_draft *draft)
{
	free(draft->typed.items);
	report_inputs_deinit(&draft->inputs);
	report_deinit(&draft->report);
	redactor_deinit(&draft->redactor);
}

/** False for stdin and for a pipe. */
static bool can_be_read_again(const char *name)
{
	struct stat status;
	return stat(name, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

static void append_option(char **text, const struct report_draft *draft,
			  const struct typed_option *typed)
{
	AUTO_FREE char *value =
		typed->value ? redact_quote(draft->report.redactor, typed->value) : NULL;
	// A shell expands ~ only at the start of a word.
	if (!value || *value == '~') {
		format_append(text, " --%s%s%s", typed->name, value ? " " : "", value ? value : "");
		return;
	}
	AUTO_FREE char *word = format("%s=%s", typed->name, typed->value);
	AUTO_FREE char *quoted = shell_quote(word);
	format_append(text, " --%s", quoted);
}

char *draft_spell(const struct report_draft *draft, const struct command_line *line,
		  const struct report_input *inputs, size_t count)
{
	char *text = format("lever %s", line->start);
	if (line->top && !draft->has_top)
		format_append(&text, " --top=%zu", line->top);
	for (size_t i = 0; i < draft->typed.count; i++) {
		for (const char *const *name = line->shared; *name; name++) {
			if (strcmp(*name, draft->typed.items[i].name) == 0)
				append_option(&text, draft, &draft->typed.items[i]);
		}
	}
	for (size_t i = !line->baseline; i <= count; i++) {
		const char *name = i ? report_input_name(&inputs[i - 1]) : line->baseline;
		if (!can_be_read_again(name)) {
			*text = '\0';
			break;
		}
		AUTO_FREE char *quoted = redact_quote(draft->report.redactor, name);
		format_append(&text, " %s", quoted);
	}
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

/** Those that the page is not to give away. */
static void learn_names(struct report_draft *draft)
{
	const struct merge *merge = &draft->inputs.traces.merge;
	for (size_t i = 0; i < merge->parts.count; i++) {
		const struct job_trace *ranks = job_trace_of(merge->parts.items[i].trace);
		for (size_t at = 0; ranks && at < ranks->job->members.count; at++)
			redactor_add_host(&draft->redactor,
					  ranks->job->members.items[at].facts.host);
	}
	redactor_add_own(&draft->redactor);
}

struct error *draft_add_sections(struct report_draft *draft)
{
	learn_names(draft);
	struct error *err = add_causal(draft);
	if (!err)
		err = draft_add_traces(draft);
	if (!err)
		err = draft_add_builds(draft);
	report_tidy(&draft->report);
	return err;
}
