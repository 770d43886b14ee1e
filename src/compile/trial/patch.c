#include "compile/trial/patch.h"

#include "compile/advice/steps.h"
#include "util/path.h"

#include <stdio.h>

#define CONTEXT_LINES 3

/** A file as a patch has it: each line starts with ' ', '-' or '+'. */
typedef struct strings marked_lines;

bool patch_touches(const struct whatif_edit *edit, uint32_t file)
{
	bool touched = false;
	for (size_t i = 0; i < edit->cuts.count; i++)
		touched |= edit->cuts.items[i].file == file;
	for (size_t i = 0; i < edit->additions.count; i++)
		touched |= edit->additions.items[i].file == file;
	return touched;
}

static const char *ending_of(const struct strings *lines)
{
	return lines->count && strstr(lines->items[0], "\r\n") ? "\r\n" : "\n";
}

static void mark_includes(const struct build_whatif *whatif, const struct whatif_edit *edit,
			  uint32_t file, marked_lines *ret)
{
	CLEANUP(strings_deinit) struct strings lines = { 0 };
	whatif_read_lines(whatif->files.items[file].path, &lines);
	for (size_t line = 1; line <= lines.count; line++) {
		bool removed = false;
		for (size_t i = 0; i < edit->cuts.count; i++)
			removed |= edit->cuts.items[i].file == file &&
				   edit->cuts.items[i].line == line;
		for (size_t i = 0; i < edit->additions.count; i++) {
			const struct whatif_addition *added = &edit->additions.items[i];
			if (added->file == file && added->line == line)
				strings_add(ret, "+#include %s%s", added->name, ending_of(&lines));
		}
		strings_add(ret, "%c%s", removed ? '-' : ' ', lines.items[line - 1]);
	}
}

static void mark_appended(const char *path, const struct strings *more, marked_lines *ret)
{
	CLEANUP(strings_deinit) struct strings lines = { 0 };
	whatif_read_lines(path, &lines);
	for (size_t i = 0; i < lines.count; i++) {
		bool ended = strchr(lines.items[i], '\n');
		strings_add(ret, "%c%s", ended ? ' ' : '-', lines.items[i]);
		if (!ended)
			strings_add(ret, "+%s%s", lines.items[i], ending_of(&lines));
	}
	for (size_t i = 0; i < more->count && lines.count; i++)
		strings_add(ret, "+%s%s", more->items[i], ending_of(&lines));
}

char *patch_edited_text(const struct build_whatif *whatif, const struct whatif_edit *edit,
			uint32_t file)
{
	CLEANUP(strings_deinit) marked_lines lines = { 0 };
	mark_includes(whatif, edit, file, &lines);
	char *text;
	size_t size, number = 1;
	FILE *stream = open_memstream(&text, &size);
	must(stream);
	for (size_t i = 0; i < lines.count; i++) {
		char mark = lines.items[i][0];
		fputs(mark == '-' ? "\n" : lines.items[i] + 1, stream);
		if (mark == '+')
			fprintf(stream, "#line %zu\n", number);
		else
			number++;
	}
	must(fclose(stream) == 0);
	return text;
}

static bool is_near_change(const marked_lines *lines, size_t at)
{
	size_t end = LESSER(at + CONTEXT_LINES + 1, lines->count);
	for (size_t i = at - LESSER(at, (size_t)CONTEXT_LINES); i < end; i++) {
		if (lines->items[i][0] != ' ')
			return true;
	}
	return false;
}

static void put_hunks(const struct build_whatif *whatif, const char *path,
		      const marked_lines *lines, char **patch)
{
	AUTO_FREE char *name = whatif_path_from(whatif->root, path);
	// A tab ends a name that has spaces.
	const char *tab = strchr(name, ' ') ? "\t" : "";
	if (lines->count)
		format_append(patch, "--- a/%s%s\n+++ b/%s%s\n", name, tab, name, tab);
	for (size_t i = 0, old_line = 1, new_line = 1; i < lines->count;
	     i++, old_line++, new_line++) {
		AUTO_FREE char *body = NULL;
		size_t old_count = 0, new_count = 0;
		for (; i < lines->count && is_near_change(lines, i); i++) {
			const char *line = lines->items[i];
			old_count += *line != '+';
			new_count += *line != '-';
			format_append(&body, "%s%s", line,
				      strchr(line, '\n') ? "" : "\n\\ No newline at end of file\n");
		}
		if (body)
			format_append(patch, "@@ -%zu,%zu +%zu,%zu @@\n%s", old_line, old_count,
				      new_line - !new_count, new_count, body);
		old_line += old_count;
		new_line += new_count;
	}
}

char *patch_write(const struct build_whatif *whatif, const struct whatif_edit *removal,
		  const struct strings *cmake_lines)
{
	char *patch = NULL;
	for (uint32_t file = 0; file < whatif->files.count; file++) {
		if (!patch_touches(removal, file))
			continue;
		CLEANUP(strings_deinit) marked_lines lines = { 0 };
		mark_includes(whatif, removal, file, &lines);
		put_hunks(whatif, whatif->files.items[file].path, &lines, &patch);
	}
	if (cmake_lines->count) {
		AUTO_FREE char *path = path_join(whatif->cmake_source, "CMakeLists.txt");
		CLEANUP(strings_deinit) marked_lines lines = { 0 };
		mark_appended(path, cmake_lines, &lines);
		put_hunks(whatif, path, &lines, &patch);
	}
	return patch;
}
