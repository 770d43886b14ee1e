/* Commands and their options. Dispatch, help, the man page and completion read the same tables. */
#ifndef LEVER_CLI_SHARED_COMMAND_H
#define LEVER_CLI_SHARED_COMMAND_H

#include "util/error.h"

#include <stdbool.h>
#include <stddef.h>

enum exit_status { EXIT_DONE, EXIT_FAILED, EXIT_USAGE };

struct flag {
	const char *name; // Without its dashes.
	char letter; // Or 0.
	const char *value; // NULL if it takes none. Choices are written "a|b|c".
	const char *help;
};

/** A command line, taken apart. */
struct arguments {
	const struct command *command;
	struct given {
		const struct flag *flag;
		const char *value;
	} * given;
	size_t given_count;
	char **operands; // Ends with NULL.
	size_t operand_count;
	size_t before_dashes; // How many of them came before any "--".
};

struct command {
	const char *name; // In full: "causal run".
	const struct command *const *members; // Of a group, which has no `run`. Ends with NULL.
	const char *operands;
	const char *summary;
	const char *details;
	const struct flag *flags[8]; // Groups, each ending with a blank flag.
	size_t min_operands, max_operands;
	bool runs_program; // Everything from the first operand on belongs to that program.
	bool takes_one_dash; // Its long options may be written -name too.
	/** `*status` starts as EXIT_DONE. With an error, that becomes the status that fits it. */
	struct error *(*run)(const struct arguments *arguments, int *status);
};

/** The last word of its name. */
const char *command_word(const struct command *command);

/** Among all commands, or a group's members. */
const struct command *command_find(const struct command *const *among, const char *word);

/** The command's flags, in order; NULL after the last. */
const struct flag *command_flag(const struct command *command, size_t index);

/** With --help, returns early and sets `*ret_help`. */
struct error *arguments_parse(struct arguments *arguments, const struct command *command, int argc,
			      char **argv, bool *ret_help);
void arguments_deinit(struct arguments *arguments);

/** The last value of a flag, "" if it takes none, or NULL if it was not given. */
const char *arguments_get(const struct arguments *arguments, const char *name);

/** Which of its choices the flag was given as, from 0; or `absent`. */
int arguments_choice(const struct arguments *arguments, const char *name, int absent);

/** Whether `typed` is probably a slip for `known`. */
bool is_near_miss(const char *typed, const char *known);

#endif
