/* The source lines that a report's rows are about. */
#include "report/report.h"

#include "util/nomalloc/out.h"
#include "util/number.h"
#include "util/path.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

#define CONTEXT 2 // Lines on each side.
#define ROWS_OF_A_TABLE 200
#define LINE_BYTES_MAX 240
#define FILE_BYTES_MAX (64 << 20)

struct search {
	struct report *report;
	const struct strings *folders;
	struct intern seen;
};

static bool is_source_name(const char *path)
{
	static const char *const endings[] = {
		"c",	"h",	"cc",	"hh",	"cpp", "hpp", "cxx", "hxx", "c++", "h++",
		"cppm", "ixx",	"inl",	"inc",	"ipp", "tpp", "tcc", "cu",  "cuh", "hip",
		"cl",	"glsl", "comp", "hlsl", "f",   "for", "ftn", "fpp", "f77", "f90",
		"f95",	"f03",	"f08",	"cuf",	"s",   "m",   "mm",  "rs",  "zig", "go",
	};
	const char *ending = path_extension(path);
	for (size_t i = 0; *ending && i < ARRAY_SIZE(endings); i++) {
		if (strcasecmp(ending + 1, endings[i]) == 0)
			return true;
	}
	// C++'s own headers have no ending.
	return !*ending && strstr(path, "/include/");
}

/** Links are followed first, so that it is the real file whose name counts. */
static FILE *open_in(const char *folder, const char *file, struct stat *ret)
{
	AUTO_FREE char *joined = path_join(folder, file);
	AUTO_FREE char *path = realpath(joined, NULL);
	if (!path || !is_source_name(path) || stat(path, ret) != 0 || !S_ISREG(ret->st_mode) ||
	    ret->st_size > FILE_BYTES_MAX)
		return NULL;
	return fopen(path, "re");
}

static FILE *open_source(const struct search *search, const struct report_section *section,
			 const char *file, struct stat *ret)
{
	FILE *stream = NULL;
	// The user's folders stand for some start of the path: try the longest rest first.
	for (const char *rest = file; rest && !stream; rest = strchr(rest, '/')) {
		rest += strspn(rest, "/");
		for (size_t i = 0; i < search->folders->count && !stream; i++)
			stream = open_in(search->folders->items[i], rest, ret);
	}
	if (!stream && section->root)
		stream = open_in(section->root, file, ret);
	return stream ? stream : open_in(".", file, ret);
}

static void read_lines(FILE *stream, struct report_excerpt *excerpt)
{
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	ssize_t size;
	for (int64_t number = 1;
	     number - CONTEXT <= excerpt->line && (size = getline(&line, &capacity, stream)) >= 0;
	     number++) {
		if (number < excerpt->first_line)
			continue;
		while (size && isspace((unsigned char)line[size - 1]))
			size--;
		size_t kept = lvr_utf8_shorten((struct str){ line, (size_t)size }, LINE_BYTES_MAX);
		strings_add(&excerpt->lines, "%.*s%s", (int)kept, line,
			    kept < (size_t)size ? "..." : "");
	}
}

/** `recorded` is what the line said when it was profiled, perhaps cut short; or "". */
static bool still_says(const char *line, const char *recorded)
{
	for (size_t compared = 0; compared < LINE_BYTES_MAX / 4; compared++) {
		line += strspn(line, " \t");
		recorded += strspn(recorded, " \t");
		if (!*recorded)
			break;
		if (*line++ != *recorded++)
			return false;
	}
	return true;
}

static void add_excerpt(struct search *search, const struct report_section *section,
			struct source_place source)
{
	struct report_excerpt excerpt = { .section = section, .line = source.line };
	const char *file = source.file;
	if (!source.line)
		return;
	AUTO_FREE char *key = format("%s %lld %s", section->id, (long long)excerpt.line, file);
	uint32_t known = intern_count(&search->seen);
	if (intern_number(&search->seen, str_from(key)) < known)
		return;

	struct stat status;
	FILE *stream = open_source(search, section, file, &status);
	excerpt.first_line = GREATER(excerpt.line - CONTEXT, 1);
	if (stream) {
		read_lines(stream, &excerpt);
		fclose(stream);
		excerpt.newer = section->recorded_at && status.st_mtime > section->recorded_at;
	}
	const char *recorded = source.text ? source.text : "";
	size_t at = (size_t)(excerpt.line - excerpt.first_line);
	if (at >= excerpt.lines.count || !still_says(excerpt.lines.items[at], recorded)) {
		strings_deinit(&excerpt.lines);
		if (!*recorded)
			return;
		excerpt.first_line = excerpt.line;
		strings_add(&excerpt.lines, "%s", recorded);
	}
	excerpt.newer &= !*recorded;
	excerpt.file = format("%s", file);
	VECTOR_PUSH(&search->report->excerpts, excerpt);
}

void report_read_excerpts(struct report *report, const struct strings *folders)
{
	struct search search = { .report = report, .folders = folders };
	for (size_t i = 0; i < report->sections.count; i++) {
		const struct report_section *section = report->sections.items[i];
		for (size_t at = 0; at < section->result.tables.count; at++) {
			const struct table *table = section->result.tables.items[at];
			for (size_t row = 0; row < LESSER(table_rows(table), ROWS_OF_A_TABLE);
			     row++)
				add_excerpt(&search, section, table_source(table, row));
		}
		for (size_t at = 0; at < report->answers.count; at++) {
			if (report->answers.items[at].section == section)
				add_excerpt(&search, section,
					    report->answers.items[at].finding->where);
		}
	}
	lvr_intern_deinit(&search.seen);
}

void report_remove_source(struct report *report)
{
	report->without_source = true;
	for (size_t i = 0; i < report->sections.count; i++) {
		const struct result *result = &report->sections.items[i]->result;
		for (size_t at = 0; at < result->tables.count; at++) {
			struct table *table = result->tables.items[at];
			for (size_t cell = 0; cell < table->cells.count; cell++) {
				if (table->columns.items[cell % table->columns.count].flags &
				    COLUMN_QUOTES_SOURCE)
					table->cells.items[cell].kind = CELL_NULL;
			}
		}
	}
}
