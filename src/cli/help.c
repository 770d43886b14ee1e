#include "cli/help.h"

#include "cli/commands.h"
#include "util/memory.h"

#include <string.h>

#define HELP_COLUMN 24
#define HELP_WIDTH 80

void help_overview(FILE *to)
{
	fputs("lever tells you what is worth making faster.\n\n"
	      "usage: lever COMMAND [OPTION]... [ARGUMENT]...\n\nCommands:\n",
	      to);
	for (const struct command *const *command = commands; *command; command++)
		fprintf(to, "  %-13s%s\n", (*command)->name, (*command)->summary);
	fputs("\n'lever help NAME' explains a command, or one of these:\n", to);
	for (const struct topic *topic = topics; topic->name; topic++)
		fprintf(to, "  %-13s%s\n", topic->name, topic->summary);
}

void help_group(const struct command *group, FILE *to)
{
	fprintf(to, "usage: lever %s COMMAND [OPTION]... [ARGUMENT]...\n\n%s.\n\nCommands:\n",
		group->name, group->summary);
	for (const struct command *const *each = group->members; *each; each++)
		fprintf(to, "  %-13s%s\n", command_word(*each), (*each)->summary);
	fprintf(to, "\n'lever help %s COMMAND' explains one.\n", group->name);
}

static char *flag_synopsis(const struct flag *flag)
{
	AUTO_FREE char *letter = flag->letter ? format("-%c, ", flag->letter) : format("%s", "");
	return format("%s--%s%s%s", letter, flag->name, flag->value ? " " : "",
		      flag->value ? flag->value : "");
}

static void print_flag(const struct flag *flag)
{
	AUTO_FREE char *synopsis = flag_synopsis(flag);
	int column = printf("  %s", synopsis);
	for (const char *word = flag->help; *word; word += strspn(word, " ")) {
		int size = (int)strcspn(word, " ");
		if (column + 1 + size > HELP_WIDTH ||
		    (word == flag->help && column > HELP_COLUMN - 2)) {
			putchar('\n');
			column = 0;
		}
		column += printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "",
				 size, word);
		word += size;
	}
	putchar('\n');
}

void help_command(const struct command *command)
{
	printf("usage: lever %s [OPTION]...%s%s\n\n%s.\n", command->name,
	       *command->operands ? " " : "", command->operands, command->summary);
	if (command->details)
		printf("\n%s", command->details);
	const struct flag *flag;
	for (size_t i = 0; (flag = command_flag(command, i)); i++) {
		fputs(i ? "" : "\nOptions:\n", stdout);
		print_flag(flag);
	}
}

static struct error *run(const struct arguments *arguments, int *status)
{
	const char *name = arguments->operands[0];
	(void)status;
	if (!name) {
		help_overview(stdout);
		return NULL;
	}
	const struct command *command = command_find(commands, name);
	const char *member = arguments->operands[1];
	if (member) {
		command =
			command && command->members ? command_find(command->members, member) : NULL;
		if (!command)
			return error_usage("no help on '%s %s'; 'lever help' lists what there is",
					   name, member);
	}
	if (command) {
		if (command->members)
			help_group(command, stdout);
		else
			help_command(command);
		return NULL;
	}
	for (const struct topic *topic = topics; topic->name; topic++) {
		if (strcmp(topic->name, name) == 0) {
			fputs(topic->text, stdout);
			return NULL;
		}
	}
	return error_usage("no help on '%s'; 'lever help' lists what there is", name);
}

const struct command command_help = {
	.name = "help",
	.operands = "[COMMAND|TOPIC]",
	.summary = "Explain a command or a topic",
	.max_operands = 2,
	.run = run,
};

static void roff_words(const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		const char *special = text[i] == '-'  ? "\\-" :
				      text[i] == '\\' ? "\\e" :
				      text[i] == '\'' ? "\\(aq" :
							NULL;
		if (special)
			fputs(special, stdout);
		else
			putchar(text[i]);
	}
}

static void roff_text(const char *text)
{
	bool as_typed = false;
	for (size_t size; *text; text += size + (text[size] != '\0')) {
		size = strcspn(text, "\n");
		if ((*text == ' ') != as_typed)
			puts((as_typed = !as_typed) ? ".nf" : ".fi");
		fputs(size ? "\\&" : ".PP", stdout);
		roff_words(text, size);
		putchar('\n');
	}
	if (as_typed)
		puts(".fi");
}

static void roff_command(const struct command *command)
{
	AUTO_FREE char *usage = format("lever %s [OPTION]... %s", command->name, command->operands);
	AUTO_FREE char *text =
		format("%s.\n%s", command->summary, command->details ? command->details : "");
	puts(".SS");
	roff_text(usage);
	roff_text(text);
	const struct flag *flag;
	for (size_t i = 0; (flag = command_flag(command, i)); i++) {
		AUTO_FREE char *synopsis = flag_synopsis(flag);
		puts(".TP\n.B");
		roff_text(synopsis);
		roff_text(flag->help);
	}
}

static void print_man_page(void)
{
	puts(".TH LEVER 1 \"\" \"lever " LEVER_VERSION "\"\n"
	     ".SH NAME\nlever \\- tell what is worth making faster\n"
	     ".SH SYNOPSIS\n.B lever\n.I COMMAND\n[\\fIOPTION\\fR]... [\\fIARGUMENT\\fR]...\n"
	     ".SH COMMANDS");
	for (const struct command *const *each = commands; *each; each++) {
		const struct command *const *member = (*each)->members;
		if (!member)
			roff_command(*each);
		for (; member && *member; member++)
			roff_command(*member);
	}
	for (const struct topic *topic = topics; topic->name; topic++) {
		fputs(".SH ", stdout);
		for (const char *c = topic->name; *c; c++)
			putchar(*c - 'a' + 'A');
		putchar('\n');
		roff_text(topic->text);
	}
}

/** Print what may follow `words`; nothing if that is a file's name. The last is being typed. */
static void complete(int count, char **words)
{
	const struct command *command = count > 1 ? command_find(commands, words[0]) : NULL;
	if (command && command->members) {
		for (const struct command *const *each = command->members; count == 2 && *each;
		     each++)
			puts(command_word(*each));
		command = count > 2 ? command_find(command->members, words[1]) : NULL;
	}
	if (count == 1 || command == &command_help) {
		for (const struct command *const *each = commands; *each; each++)
			puts((*each)->name);
		for (const struct topic *topic = topics; command && topic->name; topic++)
			puts(topic->name);
	}
	for (int i = 1; i < count - 1; i++) {
		if (strcmp(words[i], "--") == 0)
			return;
	}

	const struct flag *flag;
	for (size_t i = 0; command && (flag = command_flag(command, i)); i++) {
		const char *before = words[count - 2];
		if (words[count - 1][0] == '-') {
			printf("--%s\n", flag->name);
		} else if (flag->value && strchr(flag->value, '|') &&
			   strncmp(before, "--", 2) == 0 && strcmp(before + 2, flag->name) == 0) {
			for (const char *c = flag->value; *c; c++)
				putchar(*c == '|' ? '\n' : *c);
			putchar('\n');
		}
	}
}

bool help_internal(int argc, char **argv)
{
	if (strcmp(argv[0], "__man") == 0)
		print_man_page();
	else if (strcmp(argv[0], "__complete") == 0)
		complete(argc - 1, argv + 1);
	else
		return false;
	return true;
}
