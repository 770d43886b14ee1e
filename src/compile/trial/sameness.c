#include "compile/trial/sameness.h"

#include "compile/advice/steps.h"
#include "compile/run/process.h"
#include "compile/run/scan.h"
#include "util/number.h"

#include <ctype.h>
#include <unistd.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
// Of the FNV hash, which can be fed a byte at a time.
#define HASH_PRIME 0x100000001b3

bool expansion_open(struct expansion *expansion, struct workshop *workshop,
		    const struct whatif_unit *unit, const struct strings *options,
		    const char *source)
{
	// These differ with where and when a file is compiled.
	static const char *const unsteady[] = { "FILE",		 "BASE_FILE", "LINE", "COUNTER",
						"INCLUDE_LEVEL", "DATE",      "TIME", "TIMESTAMP" };
	struct build_unit command = { .compiler = unit->compiler };
	for (size_t i = 0; i < options->count; i++)
		strings_add(&command.arguments, "%s", options->items[i]);
	for (size_t i = 0; i < ARRAY_SIZE(unsteady); i++)
		strings_add(&command.arguments, "-D__%s__=1", unsteady[i]);
	strings_add(&command.arguments, "%s", source);
	CLEANUP(strings_deinit) struct strings words = { 0 };
	build_scan_command(&command, &words);
	build_unit_deinit(&command);
	AUTO_FREE char *path = workshop_name(workshop, ".i");
	build_words_add(&words, "-dD", "-o", path, NULL);

	*expansion = (struct expansion){ .workshop = workshop,
					 .entered = allocate(workshop->whatif->files.count,
							     sizeof(bool)) };
	if (workshop_run(workshop, &words, NULL) >= 0)
		error_destroy(document_read(path, &expansion->text, NULL));
	unlink(path);
	expansion->rest = expansion->text;
	struct expansion_frame frame = { .is_first = true };
	frame.file = workshop_find(workshop, source, &frame.tree);
	VECTOR_PUSH(&expansion->stack, frame);
	return expansion->text;
}

void expansion_close(struct expansion *expansion)
{
	free(expansion->text);
	free(expansion->stack.items);
	free(expansion->entered);
}

static void follow(struct expansion *expansion, const struct build_marker *marker)
{
	if (marker->returns && expansion->stack.count > 1)
		expansion->stack.count--;
	if (!marker->enters)
		return;
	struct expansion_frame frame = { 0 };
	frame.file = workshop_find(expansion->workshop, marker->path, &frame.tree);
	if (frame.file != BUILD_NONE) {
		frame.is_first = !expansion->entered[frame.file];
		expansion->entered[frame.file] = true;
	}
	VECTOR_PUSH(&expansion->stack, frame);
}

const char *expansion_next(struct expansion *expansion)
{
	for (const char *line; (line = document_next_line(&expansion->rest));) {
		struct build_marker marker;
		if (!build_marker_parse(line, line + strlen(line), &marker))
			return line;
		follow(expansion, &marker);
		// gcc lists its own macros under such a name, as if they were the source's.
		bool built_in = *marker.path == '<' && !marker.enters;
		free(marker.path);
		if (expansion->stack.count == 1)
			expansion->stack.items[0].is_first = !built_in;
		// So that a file with no lines is seen too.
		if (marker.enters)
			return "";
	}
	return NULL;
}

struct str sameness_next_name(const char **rest)
{
	const char *start = *rest + strcspn(*rest, NAME_LETTERS);
	*rest = start + strspn(start, NAME_LETTERS);
	return (struct str){ start, (size_t)(*rest - start) };
}

/** The project's macros count only where they are used. */
static void take_line(struct fingerprint *print, struct file_print *file, bool own,
		      const char *line)
{
	if (own && strncmp(line, "#define ", 8) == 0) {
		line += 8;
		intern_number(&print->macros, sameness_next_name(&line));
		return;
	}
	if (own && strncmp(line, "#undef ", 7) == 0)
		return;
	for (; *line; line++) {
		if (!isspace((unsigned char)*line))
			file->hash = (file->hash ^ (unsigned char)*line) * HASH_PRIME;
	}
}

struct fingerprint *fingerprint_take(struct workshop *workshop, const struct whatif_unit *unit,
				     const struct strings *options, const char *source)
{
	const struct build_whatif *whatif = workshop->whatif;
	CLEANUP(expansion_close) struct expansion expansion;
	if (!expansion_open(&expansion, workshop, unit, options, source))
		return NULL;
	struct fingerprint *print = allocate(1, sizeof(*print));
	AUTO_FREE size_t *places = allocate(whatif->files.count, sizeof(size_t)); // From 1.
	for (const char *line; (line = expansion_next(&expansion));) {
		const struct expansion_frame *frame = &VECTOR_LAST(&expansion.stack);
		if (frame->file == BUILD_NONE)
			continue;
		if (!frame->is_first) {
			if (places[frame->file] && line[strspn(line, " ")])
				print->files.items[places[frame->file] - 1].repeats = true;
			continue;
		}
		if (!places[frame->file]) {
			VECTOR_PUSH(&print->files, (struct file_print){ .file = frame->file,
									.tree = frame->tree });
			places[frame->file] = print->files.count;
		}
		take_line(print, &print->files.items[places[frame->file] - 1],
			  whatif->files.items[frame->file].own, line);
	}
	return print;
}

void fingerprint_destroy(struct fingerprint *print)
{
	if (!print)
		return;
	free(print->files.items);
	lvr_intern_deinit(&print->macros);
	free(print);
}

const struct fingerprint *fingerprint_of_unit(struct workshop *workshop, uint32_t number)
{
	const struct whatif_unit *unit = &workshop->whatif->units.items[number];
	if (!workshop->fingerprints[number]) {
		CLEANUP(strings_deinit) struct strings options = { 0 };
		workshop_options(workshop, unit, TREE_USERS, &options);
		workshop->fingerprints[number] =
			fingerprint_take(workshop, unit, &options, unit->command.source);
	}
	return workshop->fingerprints[number];
}

const struct file_print *fingerprint_find(const struct fingerprint *print, uint32_t file)
{
	for (size_t i = 0; i < print->files.count; i++) {
		if (print->files.items[i].file == file)
			return &print->files.items[i];
	}
	return NULL;
}

/** Whether a header has a condition on a macro that the project defines, such as _GNU_SOURCE. */
static bool is_configured(const char *path, const struct fingerprint *before,
			  const struct fingerprint *after)
{
	CLEANUP(strings_deinit) struct strings lines = { 0 };
	whatif_read_lines(path, &lines);
	bool continued = false;
	for (size_t i = 0; i < lines.count; i++) {
		const char *line = lines.items[i], *start = line + strspn(line, " \t");
		const char *word = start + strspn(start, "# \t");
		if (!continued && (*start != '#' ||
				   (strncmp(word, "if", 2) != 0 && strncmp(word, "elif", 4) != 0)))
			continue;
		continued = strstr(line, "\\\n");
		for (struct str name; (name = sameness_next_name(&line)).size;) {
			if (lvr_intern_find(&before->macros, name) != BUILD_NONE ||
			    lvr_intern_find(&after->macros, name) != BUILD_NONE)
				return true;
		}
	}
	return false;
}

uint32_t fingerprint_compare(const struct build_whatif *whatif, const struct fingerprint *before,
			     const struct fingerprint *after)
{
	for (size_t i = 0; i < before->files.count; i++) {
		const struct file_print *old = &before->files.items[i],
					*new = fingerprint_find(after, old->file);
		const struct whatif_file *file = &whatif->files.items[old->file];
		// The system's headers differ harmlessly with their order: the first that needs a
		// type declares it.
		if (new &&new->hash != old->hash &&
		    (file->own || is_configured(file->path, before, after)))
			return old->file;
	}
	return BUILD_NONE;
}
