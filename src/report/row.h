/* Reading a result table back, by its columns' names. */
#ifndef LEVER_REPORT_ROW_H
#define LEVER_REPORT_ROW_H

#include "trace/table.h"

struct row {
	const struct table *table;
	size_t index;
};

/** The table may be NULL. */
static inline bool row_exists(struct row row)
{
	return row.table && row.index < table_rows(row.table);
}

/** NULL if there is no such column. */
const struct cell *row_cell(struct row row, const char *name);

/** "" unless it is text. */
const char *row_text(struct row row, const char *name);

/** NAN unless it is a number. */
double row_number(struct row row, const char *name);

/** 0 unless it is a number. */
int64_t row_integer(struct row row, const char *name);

static inline bool row_is(struct row row, const char *name, const char *text)
{
	return strcmp(row_text(row, name), text) == 0;
}

/** The source file that a row is about, to be freed, and its line; or NULL. */
char *row_source(struct row row, int64_t *ret_line);

#endif
