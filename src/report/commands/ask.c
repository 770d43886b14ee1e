#include "report/commands/ask.h"

#include "compile/commands/build.h"
#include "util/path.h"

#include <sys/stat.h>

#define NAMES_IN_A_SUBJECT 3

struct listener {
	struct diversion diversion;
	const struct report_job *job;
	struct report_section *section;
	const char *command;
};

static void take_result(struct diversion *diversion, const struct result *result)
{
	struct listener *listener = CONTAINER_OF(diversion, struct listener, diversion);
	struct report_section *section = listener->section;
	for (size_t i = 0; i < result->tables.count; i++) {
		if (!result_table(&section->result, result->tables.items[i]->name))
			report_add_table(section, result->tables.items[i], listener->command);
	}
	if (!result->headline)
		return;
	char *headline = report_inputs_rename(&listener->job->inputs, result->headline);
	if (!section->result.headline)
		section->result.headline = headline;
	else if (strcmp(headline, section->result.headline) != 0)
		VECTOR_PUSH(&section->notes, headline);
	else
		free(headline);
}

static void take_warning(struct diversion *diversion, const char *text)
{
	struct listener *listener = CONTAINER_OF(diversion, struct listener, diversion);
	AUTO_FREE char *renamed = report_inputs_rename(&listener->job->inputs, text);
	report_warn(listener->section, renamed);
}

/** Some options have the same name elsewhere, and another meaning. */
static bool is_shared(const struct command *command, const char *name)
{
	const struct flag *flag;
	if (strcmp(name, "output") == 0 || strcmp(name, "baseline") == 0)
		return false;
	for (size_t i = 0; (flag = command_flag(command, i)); i++) {
		if (strcmp(flag->name, name) == 0)
			return true;
	}
	return false;
}

static void add_path(struct strings *words, const char *path)
{
	VECTOR_PUSH(words, format("%s%s", *path == '-' ? "./" : "", path));
}

/** Returns how many of the words are options' names and values. */
static size_t list_words(const struct report_job *job, const struct question *question,
			 struct strings *ret)
{
	for (size_t i = 0; i < ARRAY_SIZE(question->options) && question->options[i]; i++)
		VECTOR_PUSH(ret, format("%s", question->options[i]));
	if (question->top && !arguments_get(job->arguments, "top"))
		VECTOR_PUSH(ret, format("--top=%zu", question->top));
	for (size_t i = 0; i < job->arguments->given_count; i++) {
		const struct given *given = &job->arguments->given[i];
		if (is_shared(question->command, given->flag->name))
			VECTOR_PUSH(ret, format("--%s%s%s", given->flag->name,
						given->flag->value ? "=" : "", given->value));
	}
	size_t options = ret->count;
	if (question->baseline)
		add_path(ret, question->baseline);
	for (size_t i = 0; i < question->paths->count; i++)
		add_path(ret, question->paths->items[i]);
	return options;
}

char *report_spell(const struct report_job *job, const struct question *question)
{
	CLEANUP(strings_deinit) struct strings words = { 0 };
	size_t options = list_words(job, question, &words);
	char *line = format("lever %s", question->command->name);
	for (size_t i = 0; i < words.count; i++) {
		AUTO_FREE char *before = line;
		AUTO_FREE char *word = report_inputs_rename(&job->inputs, words.items[i]);
		// shell_quote() would take an option's dashes for those of a file.
		int dashes = i < options ? (int)strspn(word, "-") : 0;
		AUTO_FREE char *quoted = shell_quote(word + dashes);
		line = format("%s %.*s%s", before, dashes, word, quoted);
	}
	return line;
}

struct error *report_ask(struct report_job *job, struct report_section *section,
			 const struct question *question)
{
	CLEANUP(strings_deinit) struct strings words = { 0 };
	AUTO_FREE char *command = report_spell(job, question);
	struct listener listener = { { take_result, take_warning }, job, section, command };
	list_words(job, question, &words);
	print_divert(&listener.diversion);
	struct error *err = build_invoke(question->command, &words);
	print_divert(NULL);
	return err;
}

struct report_section *report_begin(struct report_job *job, enum section_kind kind,
				    const struct strings *paths, const char *baseline)
{
	AUTO_FREE char *names = format("%s", paths->items[0]);
	for (size_t i = 1; i < LESSER(paths->count, NAMES_IN_A_SUBJECT + 1); i++) {
		AUTO_FREE char *before = names;
		names = i < NAMES_IN_A_SUBJECT ?
				format("%s, %s", before, paths->items[i]) :
				format("%s and %zu more", before, paths->count - i);
	}
	AUTO_FREE char *whole =
		baseline ? format("%s against %s", names, baseline) : format("%s", names);
	AUTO_FREE char *subject = report_inputs_rename(&job->inputs, whole);
	struct report_section *section = report_add_section(&job->report, kind, subject);
	section->root = path_folder(paths->items[0]);
	struct stat status;
	for (size_t i = 0; i < paths->count; i++) {
		if (stat(paths->items[i], &status) == 0 && S_ISREG(status.st_mode))
			section->recorded_at = GREATER(section->recorded_at, status.st_mtime);
	}
	return section;
}
