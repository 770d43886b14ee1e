/* A compiler's command line. */
#ifndef LEVER_COMPILE_COMMAND_H
#define LEVER_COMPILE_COMMAND_H

#include "compile/unit.h"

/** Add the words of a shell's line, with quotes and backslashes undone and nothing expanded. */
void build_split_words(const char *line, struct strings *ret);

/** Add the words, with those of each @FILE in its place. One that cannot be read stays as it is. */
void build_expand_words(char *const *words, size_t count, struct strings *ret);

/** How many words, such as "env X=1 ccache", come before the compiler's name. */
size_t build_command_wrappers(char *const *words, size_t count);

// These two go by the name's ending.
bool build_is_fortran(const char *source);
bool build_is_preprocessed(const char *source);

/** What a command does. It borrows from the words. Free `sources.items` when done. */
struct build_command {
	VECTOR(const char *) sources;
	const char *output; // Or NULL.
	bool compiles; // It does not stop at preprocessing, or at saying something.
	bool links;
};

struct build_command build_command_parse(char *const *words, size_t count);

/** How many words the option at `words[0]` takes up: 1, or 2 with a value. */
size_t build_option_size(char *const *words, size_t count);

/** Fill the source, arguments, directory and compiler. False if the words compile nothing. */
bool build_unit_from_words(char *const *words, size_t count, const char *directory,
			   struct build_unit *ret);

/** By its name, or by that of the file that it is a link to. May be COMPILER_ANY. */
enum build_compiler build_compiler_of(const char *program);

#endif
