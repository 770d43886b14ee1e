/* The answer to a question: typed tables and warnings, which every output format renders. */
#ifndef LEVER_TRACE_TABLE_H
#define LEVER_TRACE_TABLE_H

#include "util/memory.h"
#include "util/nomalloc/intern.h"

/** How people see a column's numbers. Programs get them as they are. */
enum unit {
	UNIT_PLAIN,
	UNIT_COUNT,
	UNIT_NS,
	UNIT_SHARE, // A fraction, shown as a percentage with a bar.
	UNIT_NS_CHANGE, // With its sign.
	UNIT_CHANGE, // A fraction, shown as a percentage with its sign.
	UNIT_BYTES,
	UNIT_BYTES_CHANGE, // With its sign.
	UNIT_BYTES_PER_S,
};

enum column_flag {
	COLUMN_QUIET = 1, // Hidden from people when every cell is zero or empty.
	COLUMN_INDENTED = 2, // By the row's depth.
	COLUMN_ELASTIC = 4, // May be shortened to fit a terminal.
	COLUMN_SPARE = 8, // May be left out to fit a terminal.
	COLUMN_DEPTH = 16, // Holds that depth.
	COLUMN_QUOTES_SOURCE = 32, // Holds the user's source text, which a report can leave out.
	COLUMN_NAME = 64, // Elastic, but shortened only once the spare columns have gone.
};

struct column {
	const char *name; // For programs; NULL to hide it from them.
	const char *heading; // For people; likewise.
	enum unit unit;
	unsigned flags;
	int place; // People see columns in this order; equal places keep theirs.
};

struct cell {
	enum { CELL_NULL, CELL_INTEGER, CELL_REAL, CELL_TEXT, CELL_BOOL } kind;
	union {
		int64_t integer; // For a CELL_BOOL, 0 or 1.
		double real;
		uint32_t text; // In the table's `texts`.
	};
};

/** A place in the user's source. */
struct source_place {
	const char *file; // NULL if there is none.
	int64_t line; // 0 if only the file is known.
	const char *text; // What the line said when it was profiled, or NULL.
};

struct table {
	const char *name;
	bool for_programs; // Not shown to people unless they ask for it by name.
	VECTOR(struct column) columns;
	VECTOR(struct cell) cells; // Row by row.
	size_t omitted; // Rows that --top left out.
	struct intern texts;
	struct strings owned; // From table_format().
	VECTOR(struct row_source) sources; // By row; see table_source().
	VECTOR(struct finding) findings; // What stands out among the rows; see trace/finding.h.
};

/** Starts zeroed. The first table is the main one. */
struct result {
	char *headline; // One line for people, or NULL.
	VECTOR(struct table *) tables;
	struct strings warnings;
};

void result_deinit(struct result *result);
void result_warn(struct result *result, const char *pattern, ...)
	__attribute__((format(printf, 2, 3)));

void result_copy_warnings(struct result *result, const struct result *from);
/** Keep only the first of those that are the same. */
void result_dedupe_warnings(struct result *result);

/** The result owns the table. The strings in names and columns are borrowed. */
struct table *result_add_table(struct result *result, const char *name);

/** The same, with its first columns. The macro takes them as an array. */
struct table *result_add_table_of(struct result *result, const char *name,
				  const struct column *columns, size_t count);
#define RESULT_ADD_TABLE(result, name, columns) \
	result_add_table_of(result, name, columns, ARRAY_SIZE(columns))

/** NULL if it has none of that name. */
struct table *result_table(const struct result *result, const char *name);

/** A string that lasts as long as the table. */
const char *table_format(struct table *table, const char *pattern, ...)
	__attribute__((format(printf, 2, 3), returns_nonnull));

void table_add_columns(struct table *table, const struct column *columns, size_t count);

/** Its number; or the count of columns, if there is none. */
size_t table_column_named(const struct table *table, const char *name);

/** People are not shown the column with this heading. */
void table_hide_column(struct table *table, const char *heading);

// These two are for a table that is full. They do nothing if it has no column of that `name`.
/** Make its cells null, and hide it from people. */
void table_blank_column(struct table *table, const char *name);
/** The same, once its cells have gone to a new last column. */
void table_move_column(struct table *table, const char *name, struct column to);

// Each of these fills the next cell.
void table_put_null(struct table *table);
void table_put_integer(struct table *table, int64_t value);
void table_put_bool(struct table *table, bool value);
void table_put_known(struct table *table, bool known, int64_t value); // Null unless `known`.
void table_put_real(struct table *table, double value); // Null unless it is finite.
void table_put_text(struct table *table, struct str text);
void table_put_string(struct table *table, const char *text); // Null if it is NULL.
/** Takes a string from format(). */
void table_put_formatted(struct table *table, char *text);

/** Say which source line the row that is being filled is about, so that a report can quote it. */
void table_set_source(struct table *table, struct source_place source);
/** The strings last until the table is next added to. */
struct source_place table_source(const struct table *table, size_t row);

/** For code that draws a table in a way of its own. A name that no column has aborts lever. */
const struct cell *table_cell_named(const struct table *table, size_t row, const char *name);

/** Keep the first `top` rows of the `count` that there would be; 0 keeps all. Returns how many. */
static inline size_t table_limit(struct table *table, size_t count, size_t top)
{
	size_t kept = top ? LESSER(count, top) : count;
	table->omitted += count - kept;
	return kept;
}

static inline size_t table_rows(const struct table *table)
{
	return table->columns.count ? table->cells.count / table->columns.count : 0;
}

static inline const struct cell *table_cell(const struct table *table, size_t row, size_t column)
{
	return &table->cells.items[row * table->columns.count + column];
}

#endif
