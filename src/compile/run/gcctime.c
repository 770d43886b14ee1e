#include "compile/run/gcctime.h"

#include "compile/command.h"
#include "util/path.h"

#include <math.h>

#define SECONDS_MAX 1e6

/** The source that a step names, or `count`. */
static size_t source_of(const struct strings *words, const char *const *sources, size_t count)
{
	// "-dumpbase a.c" may be for sub/a.c.
	for (size_t i = 3; i < words->count;
	     i += build_option_size(words->items + i, words->count - i)) {
		for (size_t source = 0; source < count; source++) {
			if (strcmp(words->items[i], sources[source]) == 0)
				return source;
		}
	}
	return count;
}

void build_gcc_times(const char *path, const char *const *sources, size_t count, int64_t *ret_ns)
{
	AUTO_FREE char *text = NULL;
	error_destroy(document_read(path, &text, NULL));
	size_t current = count;
	// Each line is "USER SYSTEM PROGRAM ARGUMENT...". A source's steps end with the assembler.
	for (char *rest = text, *line; text && (line = document_next_line(&rest));) {
		CLEANUP(strings_deinit) struct strings words = { 0 };
		build_split_words(line, &words);
		if (words.count < 3)
			continue;
		size_t named = source_of(&words, sources, count);
		current = named < count ? named : current;
		double seconds = strtod(words.items[0], NULL) + strtod(words.items[1], NULL);
		if (current < count && seconds > 0)
			ret_ns[current] += llround(fmin(seconds, SECONDS_MAX) * 1e9);
		const char *program = path_name(words.items[2]);
		if (strcmp(program, "as") == 0 || str_ends_with(str_from(program), STR("-as")))
			current = count;
	}
}
