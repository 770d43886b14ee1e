/* The source lines that a report's rows are about. */
#include "report/report.h"

#include "util/number.h"
#include "util/path.h"
#include "util/source_file.h"

#define CONTEXT 2 // Lines on each side.
#define ROWS_OF_A_TABLE 200

struct search {
	struct report *report;
	const struct strings *folders;
	struct intern seen;
};

/** `recorded` is what the line said when it was profiled, perhaps cut short; or "". */
static bool still_says(const char *line, const char *recorded)
{
	for (size_t compared = 0; compared < SOURCE_LINE_BYTES_MAX / 4; compared++) {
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
	FILE *stream = source_file_open(search->folders, section->root, file, &status);
	excerpt.first_line = GREATER(excerpt.line - CONTEXT, 1);
	if (stream) {
		source_file_read(stream, excerpt.first_line, excerpt.line + CONTEXT,
				 &excerpt.lines);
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

/** A row that quotes source has a place; or else, in a listing, a cell that names its file. */
static struct str file_of(const struct table *table, size_t row)
{
	const char *file = table_source(table, row).file;
	for (size_t i = 0; !file && i < table->columns.count; i++) {
		const struct cell *cell = table_cell(table, row, i);
		if (cell->kind == CELL_TEXT &&
		    str_equal(str_from(table->columns.items[i].name), STR("file")))
			return intern_get(&table->texts, cell->text);
	}
	return str_from(file);
}

static void note_quoting_rows(const struct table *table, struct intern *files)
{
	for (size_t i = 0; i < table->cells.count; i++) {
		const struct cell *cell = &table->cells.items[i];
		if (table->columns.items[i % table->columns.count].flags & COLUMN_QUOTES_SOURCE &&
		    cell->kind == CELL_TEXT && intern_get(&table->texts, cell->text).size)
			intern_number(files, file_of(table, i / table->columns.count));
	}
}

static int by_path(const void *left, const void *right)
{
	return path_compare(*(char *const *)left, *(char *const *)right);
}

void report_list_quoted(struct report *report)
{
	CLEANUP(lvr_intern_deinit) struct intern files = { 0 };
	for (size_t i = 0; i < report->excerpts.count; i++)
		intern_number(&files, str_from(report->excerpts.items[i].file));
	for (size_t i = 0; i < report->sections.count; i++) {
		const struct result *result = &report->sections.items[i]->result;
		for (size_t at = 0; at < result->tables.count; at++)
			note_quoting_rows(result->tables.items[at], &files);
	}
	for (uint32_t i = 0; i < intern_count(&files); i++)
		strings_add(&report->quoted, "%s", intern_get(&files, i).data);
	VECTOR_SORT(&report->quoted, by_path);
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
