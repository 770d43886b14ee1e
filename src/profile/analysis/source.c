/* A function's source, with the CPU time of each line. */
#include "profile/analysis/tables.h"

#include "profile/analysis/tally.h"
#include "symbols/names.h"
#include "trace/activity/stack.h"
#include "util/nomalloc/sort.h"
#include "util/number.h"
#include "util/source_file.h"

#define TAB_WIDTH 4
#define GAP_FILLED_MAX 12 // More lines than this in a row with no sample are left out.

static const struct column columns[] = {
	{ "function", NULL, UNIT_PLAIN, 0, 0 },
	{ "file", NULL, UNIT_PLAIN, 0, 0 },
	{ "line", "line", UNIT_PLAIN, 0, 2 },
	{ "self_ns", "self", UNIT_NS, 0, 1 },
	{ "total_ns", "total", UNIT_NS, 0, 1 },
	{ "samples", NULL, UNIT_COUNT, 0, 0 },
	{ "share", "share", UNIT_SHARE, 0, 0 },
	{ "text", "source", UNIT_PLAIN, COLUMN_QUOTES_SOURCE | COLUMN_QUIET | COLUMN_ELASTIC, 3 },
};

bool function_is_meant(const struct catalog *catalog, uint32_t function, const char *wanted)
{
	const char *name = catalog_site_name(catalog, function).data;
	return strcmp(name, wanted) == 0 || function_is_named(name, wanted) ||
	       function_is_variant(name, wanted);
}

static int by_place(const void *left, const void *right, void *catalog)
{
	const struct stack_frame *a =
		catalog_frame(catalog, ((const struct tally_row *)left)->stack);
	const struct stack_frame *b =
		catalog_frame(catalog, ((const struct tally_row *)right)->stack);
	return a->function != b->function ? COMPARE(a->function, b->function) :
	       a->file != b->file	  ? COMPARE(a->file, b->file) :
					    COMPARE(a->line, b->line);
}

static int by_time(const void *left, const void *right)
{
	const struct tally_row *a = left, *b = right;
	int order = COMPARE(GREATER(b->own_ns, b->self_ns), GREATER(a->own_ns, a->self_ns));
	if (!order)
		order = COMPARE(b->total_ns, a->total_ns);
	return order ? order : COMPARE(a->stack, b->stack);
}

struct listing {
	const struct catalog *catalog;
	const struct source_options *options;
	struct table *table;
	int64_t function_ns;
	struct strings text; // Of the file in hand, from its first line.
};

/** A table would show a tab as an escape. To be freed. */
static char *without_tabs(const char *text)
{
	char *spaced = allocate(strlen(text) * TAB_WIDTH + 1, 1);
	for (size_t size = 0; *text; text++) {
		do
			spaced[size++] = (char)(*text == '\t' ? ' ' : *text);
		while (*text == '\t' && size % TAB_WIDTH);
	}
	return spaced;
}

/** `row` is NULL for a line with no sample. */
static void put_line(struct listing *listing, const struct stack_frame *frame, uint32_t line,
		     const struct tally_row *row)
{
	struct table *table = listing->table;
	table_put_text(table, catalog_site_name(listing->catalog, frame->function));
	table_put_text(table, catalog_string(listing->catalog, frame->file));
	table_put_integer(table, line);
	table_put_known(table, row, row ? row->self_ns : 0);
	table_put_known(table, row, row ? row->total_ns : 0);
	table_put_integer(table, row ? row->total_samples : 0);
	if (row)
		table_put_real(table, share_of(row->total_ns, listing->function_ns));
	else
		table_put_null(table);
	if (line && line <= listing->text.count)
		table_put_formatted(table, without_tabs(listing->text.items[line - 1]));
	else
		table_put_null(table);
}

/** The rows of one function in one file, with the lines between them. */
static void list_file(struct listing *listing, const struct tally_row *rows, size_t count)
{
	const struct catalog *catalog = listing->catalog;
	const struct stack_frame *first = catalog_frame(catalog, rows[0].stack);
	const struct site *declared = catalog_site(catalog, first->function);
	struct stat status;
	FILE *stream = source_file_open(listing->options->folders, listing->options->root,
					catalog_string(catalog, first->file).data, &status);
	if (stream) {
		source_file_read(stream, 1, catalog_frame(catalog, rows[count - 1].stack)->line,
				 &listing->text);
		fclose(stream);
	}
	uint32_t next =
		declared->file == first->file && declared->line ? declared->line : first->line;
	for (size_t i = 0; i < count; i++) {
		uint32_t line = catalog_frame(catalog, rows[i].stack)->line;
		for (; next < line && line - next <= GAP_FILLED_MAX && next <= listing->text.count;
		     next++)
			put_line(listing, first, next, NULL);
		put_line(listing, first, line, &rows[i]);
		next = line + 1;
	}
	strings_deinit(&listing->text);
}

static void list_function(struct listing *listing, const struct tally_rows *lines,
			  uint32_t function)
{
	const struct catalog *catalog = listing->catalog;
	size_t at =
		COUNT_LEADING(i, lines->count,
			      catalog_frame(catalog, lines->items[i].stack)->function < function);
	while (at < lines->count &&
	       catalog_frame(catalog, lines->items[at].stack)->function == function) {
		const struct stack_frame *first = catalog_frame(catalog, lines->items[at].stack);
		size_t end = at + 1;
		while (end < lines->count &&
		       catalog_frame(catalog, lines->items[end].stack)->function == function &&
		       catalog_frame(catalog, lines->items[end].stack)->file == first->file)
			end++;
		list_file(listing, lines->items + at, end - at);
		at = end;
	}
}

void profile_tabulate_source(const struct profile_totals *totals,
			     const struct source_options *options, struct result *result)
{
	const struct catalog *catalog = totals->catalog;
	CLEANUP(tally_deinit) struct tally_rows functions = tally_samples(totals, BY_FUNCTION);
	CLEANUP(tally_deinit) struct tally_rows lines = tally_samples(totals, BY_LINE);
	size_t kept = 0, listed = 0;
	for (size_t i = 0; i < lines.count; i++) {
		if (catalog_frame(catalog, lines.items[i].stack)->line)
			lines.items[kept++] = lines.items[i];
	}
	lines.count = kept;
	if (kept)
		qsort_r(lines.items, kept, sizeof(*lines.items), by_place, (void *)catalog);
	VECTOR_SORT(&functions, by_time);

	struct listing listing = {
		catalog, options, RESULT_ADD_TABLE(result, "source", columns), 0, { 0 }
	};
	for (size_t i = 0; i < functions.count && (options->function || listed < options->top);
	     i++) {
		const struct tally_row *row = &functions.items[i];
		uint32_t function = catalog_frame(catalog, row->stack)->function;
		if (options->function && !function_is_meant(catalog, function, options->function))
			continue;
		size_t before = table_rows(listing.table);
		listing.function_ns = row->total_ns;
		list_function(&listing, &lines, function);
		bool has_lines = table_rows(listing.table) > before;
		listed += has_lines;
		if (!options->function)
			continue;
		const char *file =
			has_lines ?
				intern_get(&listing.table->texts,
					   table_cell_named(listing.table, before, "file")->text)
					.data :
				"no lines are known; build it with -g";
		AUTO_FREE char *total = profile_tell_weight(catalog, row->total_ns);
		AUTO_FREE char *self = profile_tell_weight(catalog, row->self_ns);
		format_append(&result->headline, "%s%s takes %s, %s of it by itself (%s)",
			      result->headline ? "\n" : "",
			      catalog_site_name(catalog, function).data, total, self, file);
	}
	profile_reweigh(totals, listing.table);
}
