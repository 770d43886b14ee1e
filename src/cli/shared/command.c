#include "cli/shared/command.h"

#include "util/memory.h"
#include "util/nomalloc/sys.h"

#include <getopt.h>
#include <string.h>

#define FIRST_FLAG 256 // getopt's number for a command's first flag; lower ones are letters.

const char *command_word(const struct command *command)
{
	const char *space = strrchr(command->name, ' ');
	return space ? space + 1 : command->name;
}

const struct command *command_find(const struct command *const *among, const char *word)
{
	while (*among && strcmp(command_word(*among), word) != 0)
		among++;
	return *among;
}

const struct flag *command_flag(const struct command *command, size_t index)
{
	for (size_t group = 0; group < ARRAY_SIZE(command->flags); group++) {
		for (const struct flag *flag = command->flags[group]; flag && flag->name; flag++) {
			if (index-- == 0)
				return flag;
		}
	}
	return NULL;
}

bool is_near_miss(const char *typed, const char *known)
{
	// What is left once the common start and end are gone must be a slip of a key or two.
	size_t a = strlen(typed), b = strlen(known), same = 0;
	while (same < a && same < b && typed[same] == known[same])
		same++;
	if (same >= 3 && (same == a || same == b))
		return true;
	for (; a > same && b > same && typed[a - 1] == known[b - 1]; a--)
		b--;
	return a - same <= 2 && b - same <= 2 && strlen(known) > 3;
}

static int choice_index(const char *choices, const char *value)
{
	for (int index = 0;; index++) {
		size_t size = strcspn(choices, "|");
		if (size == strlen(value) && strncmp(choices, value, size) == 0)
			return index;
		if (!choices[size])
			return -1;
		choices += size + 1;
	}
}

static struct error *unknown_flag(const struct command *command, const char *word)
{
	AUTO_FREE char *name = format("%.*s", (int)strcspn(word, "="), word);
	const struct flag *flag;
	for (size_t i = 0; (flag = command_flag(command, i)); i++) {
		if (strcmp(name + strspn(name, "-"), flag->name) == 0 && word[1] == '-')
			return error_usage("%s takes no value", name);
		if (is_near_miss(name + strspn(name, "-"), flag->name))
			return error_usage("unknown option %s; did you mean --%s?", name,
					   flag->name);
	}
	return error_usage("unknown option %s; see 'lever help %s'", name, command->name);
}

static const struct flag *flag_for(const struct command *command, int number)
{
	const struct flag *flag;
	size_t i = 0;
	while ((flag = command_flag(command, i)) && flag->letter != number &&
	       FIRST_FLAG + (int)i != number)
		i++;
	return flag;
}

static struct error *take_flags(struct arguments *arguments, int argc, char **argv,
				const char *letters, const struct option *options, bool *ret_help)
{
	const struct command *command = arguments->command;
	__typeof__(getopt_long) *next = command->takes_one_dash ? getopt_long_only : getopt_long;
	optind = 0; // `lever build run` parses a second command line.
	for (int word = 1, number; (number = next(argc, argv, letters, options, NULL)) != -1;
	     word = optind) {
		const struct flag *flag = flag_for(command, number == ':' ? optopt : number);
		if (number == 'h') {
			*ret_help = true;
			return NULL;
		}
		// Coz puts three dashes before the command.
		if (command->runs_program && !flag && strcmp(argv[word], "---") == 0) {
			optind = word + 1;
			break;
		}
		// No option has a space after its dashes, but a comment in SQL does.
		if (number == 1 || (!flag && strncmp(argv[word], "-- ", 3) == 0)) {
			arguments->operands[arguments->operand_count++] = argv[word];
			continue;
		}
		// An abbreviation would stop working once another option began the same way.
		const char *name = argv[word] + 1 + (argv[word][1] == '-');
		bool is_long = (number == ':' ? optopt : number) >= FIRST_FLAG;
		if (!flag || (is_long && strcspn(name, "=") != strlen(flag->name)))
			return unknown_flag(command, argv[word]);
		if (number == ':')
			return error_usage("--%s needs a value: %s", flag->name, flag->value);
		if (flag->value && strchr(flag->value, '|') &&
		    choice_index(flag->value, optarg) < 0)
			return error_usage("--%s: '%s' is not one of %s", flag->name, optarg,
					   flag->value);
		arguments->given[arguments->given_count++] =
			(struct given){ flag, flag->value ? optarg : "" };
	}
	arguments->before_dashes = arguments->operand_count;
	while (optind < argc)
		arguments->operands[arguments->operand_count++] = argv[optind++];
	return NULL;
}

struct error *arguments_parse(struct arguments *arguments, const struct command *command, int argc,
			      char **argv, bool *ret_help)
{
	*arguments = (struct arguments){
		.command = command,
		.given = allocate((size_t)argc, sizeof(struct given)),
		.operands = allocate((size_t)argc, sizeof(char *)),
	};
	VECTOR(struct option) options = { 0 };
	char letters[128], *end = stpcpy(letters, command->runs_program ? "+:h" : "-:h");
	const struct flag *flag;
	for (size_t i = 0; (flag = command_flag(command, i)); i++) {
		VECTOR_PUSH(&options, (struct option){ flag->name, flag->value != NULL, NULL,
						       FIRST_FLAG + (int)i });
		if (flag->letter) {
			*end++ = flag->letter;
			end = stpcpy(end, flag->value ? ":" : "");
		}
	}
	VECTOR_PUSH(&options, (struct option){ "help", no_argument, NULL, 'h' });
	VECTOR_PUSH(&options, (struct option){ 0 });
	struct error *err = take_flags(arguments, argc, argv, letters, options.items, ret_help);
	free(options.items);

	if (err || *ret_help ||
	    (arguments->operand_count >= command->min_operands &&
	     arguments->operand_count <= command->max_operands))
		return err;
	return error_usage("usage: lever %s [OPTION]...%s%s; see 'lever help %s'", command->name,
			   *command->operands ? " " : "", command->operands, command->name);
}

void arguments_deinit(struct arguments *arguments)
{
	free(arguments->given);
	free(arguments->operands);
}

static const struct given *last_given(const struct arguments *arguments, const char *name)
{
	for (size_t i = arguments->given_count; i-- > 0;) {
		if (strcmp(arguments->given[i].flag->name, name) == 0)
			return &arguments->given[i];
	}
	return NULL;
}

const char *arguments_get(const struct arguments *arguments, const char *name)
{
	const struct given *given = last_given(arguments, name);
	return given ? given->value : NULL;
}

int arguments_choice(const struct arguments *arguments, const char *name, int absent)
{
	const struct given *given = last_given(arguments, name);
	return given ? choice_index(given->flag->value, given->value) : absent;
}
