/* A unit's command, made to run in another folder and perhaps on copies of its files. */
#include "compile/command.h"
#include "compile/run/process.h"
#include "compile/run/scan.h"
#include "compile/trial/workshop.h"
#include "util/path.h"
#include "util/pattern.h"

#include <unistd.h>

enum path_kind { PATH_OF_INCLUDES, PATH_OF_HEADER, PATH_OF_PCH, PATH_OF_OTHER_INPUT };

/** Options that name something to read. Of two that start alike, the longer is first. */
static const struct {
	const char *name;
	enum path_kind kind;
} path_options[] = {
	{ "-I", PATH_OF_INCLUDES },
	{ "-isystem", PATH_OF_INCLUDES },
	{ "-iquote", PATH_OF_INCLUDES },
	{ "-idirafter", PATH_OF_INCLUDES },
	{ "-include-pch", PATH_OF_PCH },
	{ "-include", PATH_OF_HEADER },
	{ "-imacros", PATH_OF_HEADER },
	{ "--pre-include", PATH_OF_HEADER },
	{ "-isysroot", PATH_OF_OTHER_INPUT },
	{ "--sysroot", PATH_OF_OTHER_INPUT },
	{ "-B", PATH_OF_OTHER_INPUT },
	{ "-specs", PATH_OF_OTHER_INPUT },
	{ "-fplugin", PATH_OF_OTHER_INPUT },
	{ "-fprofile-use", PATH_OF_OTHER_INPUT },
	{ "-fprofile-instr-use", PATH_OF_OTHER_INPUT },
	{ "-fsanitize-ignorelist", PATH_OF_OTHER_INPUT },
	{ "-fmodule-file", PATH_OF_OTHER_INPUT },
};

/** One option, in the words from the one that it starts at. */
struct option {
	size_t size;
	const char *path; // The end of its last word, or NULL if it names nothing to read.
	enum path_kind kind;
};

static struct option option_at(char *const *words, size_t count)
{
	// As in "-Xclang -include -Xclang FILE".
	bool passed_on = count >= 4 && strcmp(words[0], "-Xclang") == 0 &&
			 strcmp(words[2], "-Xclang") == 0 && strncmp(words[1], "-include", 8) == 0;
	struct option option = { .size = passed_on ? 4 : build_option_size(words, count) };
	const char *name = words[passed_on];
	for (size_t i = 0; i < ARRAY_SIZE(path_options) && !option.path; i++) {
		size_t length = strlen(path_options[i].name);
		if (strncmp(name, path_options[i].name, length) != 0)
			continue;
		const char *equals = strrchr(name, '=');
		option.kind = path_options[i].kind;
		option.path =
			option.size > 1 ? words[option.size - 1] :
			equals && (name[length] == '=' || option.kind == PATH_OF_OTHER_INPUT) ?
					  equals + 1 :
					  name + length;
	}
	return option;
}

/** The unit's words, with nvcc's files of options read. */
static void read_words(const struct whatif_unit *unit, struct strings *ret)
{
	static const char *const files[] = { "--options-file", "-optf", NULL };
	const struct strings *words = &unit->command.arguments;
	for (size_t i = 0; i < words->count; i++) {
		if (!globs_match(words->items[i], files) || i + 1 == words->count) {
			strings_add(ret, "%s", words->items[i]);
			continue;
		}
		AUTO_FREE char *path = path_join(unit->command.directory, words->items[++i]);
		AUTO_FREE char *word = format("@%s", path);
		build_expand_words(&word, 1, ret);
	}
}

void workshop_include_folders(const struct whatif_unit *unit, struct strings *ret)
{
	CLEANUP(strings_deinit) struct strings words = { 0 };
	read_words(unit, &words);
	for (size_t i = 1; i < words.count;) {
		struct option option = option_at(words.items + i, words.count - i);
		if (option.path && option.kind == PATH_OF_INCLUDES)
			VECTOR_PUSH(ret, path_resolve_in(unit->command.directory, option.path));
		i += option.size;
	}
}

bool workshop_is_copied(const struct build_whatif *whatif, const struct whatif_unit *unit,
			const char *path)
{
	for (uint32_t i = 0; i < unit->reach.count; i++) {
		const struct whatif_file *file = &whatif->files.items[unit->reach.nodes[i].file];
		if (file->own && path_within(file->path, path))
			return true;
	}
	// From a folder with none of its files, ".." may yet lead to one.
	return path_is_folder(path) && path_within(path, whatif->root);
}

static bool is_for_lto(const char *word)
{
	static const char *const options[] = { "-flto*", "-fwhole-program-vtables", NULL };
	return globs_match(word, options);
}

bool workshop_differs_on_copies(const struct whatif_unit *unit)
{
	bool differs = unit->uses_pch || unit->makes_pch;
	for (size_t i = 0; i < unit->command.arguments.count; i++)
		differs |= is_for_lto(unit->command.arguments.items[i]);
	return differs;
}

static bool is_left_out(const char *word, struct option option, enum tree tree)
{
	// gcc would write a module where the build's mapper says.
	static const char *const options[] = { "-fmodule-mapper=*",   "-fdiagnostics-color*",
					       "-fcolor-diagnostics", "-fdiagnostics-format*",
					       "-fmessage-length=*",  NULL };
	return build_option_is_of_output(word) || globs_match(word, options) ||
	       (tree != TREE_USERS &&
		(is_for_lto(word) || (option.path && option.kind == PATH_OF_PCH)));
}

/** Where the compiler is to look for what an option names. To be freed. */
static char *relocate(const struct workshop *workshop, const struct whatif_unit *unit,
		      struct option option, enum tree tree)
{
	AUTO_FREE char *path = path_resolve_in(unit->command.directory, option.path);
	// A header that is not there is to be found in the folders of includes.
	if (!*option.path || access(path, F_OK) != 0)
		return format("%s", option.path);
	if (tree != TREE_USERS && option.kind != PATH_OF_OTHER_INPUT &&
	    workshop_is_copied(workshop->whatif, unit, path))
		return format("%s%s", workshop->trees[tree], path);
	return path_join(unit->command.directory, option.path);
}

void workshop_options(const struct workshop *workshop, const struct whatif_unit *unit,
		      enum tree tree, struct strings *ret)
{
	CLEANUP(strings_deinit) struct strings words = { 0 };
	read_words(unit, &words);
	if (!words.count)
		return;
	struct build_command command = build_command_parse(words.items, words.count);
	const char *program = words.items[0];
	VECTOR_PUSH(ret, strchr(program, '/') ? path_join(unit->command.directory, program) :
						format("%s", program));
	for (size_t i = 1, source = 0; i < words.count;) {
		char *const *first = words.items + i;
		struct option option = option_at(first, words.count - i);
		i += option.size;
		if (source < command.sources.count && command.sources.items[source] == *first) {
			source++;
			continue;
		}
		if (is_left_out(*first, option, tree))
			continue;
		for (size_t j = 0; j + 1 < option.size; j++)
			strings_add(ret, "%s", first[j]);
		const char *last = first[option.size - 1];
		AUTO_FREE char *path = option.path ? relocate(workshop, unit, option, tree) : NULL;
		if (path)
			strings_add(ret, "%.*s%s", (int)(option.path - last), last, path);
		else
			strings_add(ret, "%s", last);
	}
	free(command.sources.items);
}
