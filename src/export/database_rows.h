/* For the files that fill a database: how a row is put together. */
#ifndef LEVER_EXPORT_DATABASE_ROWS_H
#define LEVER_EXPORT_DATABASE_ROWS_H

#include "trace/activity/activity.h"
#include "util/memory.h"

struct row_writer {
	struct sqlite3 *connection;
	char *failure; // The first error in writing.
	const struct catalog *catalog;
	int64_t origin; // The time that is written as 0.
	VECTOR(char *) texts; // The catalog's strings as valid UTF-8, made when first needed.
	VECTOR(struct sqlite3_stmt *) statements;
	struct sqlite3_stmt *track_insert;

	struct sqlite3_stmt *row; // Being put together.
	int column;
};

void rows_deinit(struct row_writer *rows);

/** Note the connection's error, unless `ok`. */
void rows_check(struct row_writer *rows, bool ok);
void rows_execute(struct row_writer *rows, const char *sql);
/** It lasts as long as the writer. NULL after a failure. */
struct sqlite3_stmt *rows_prepare(struct row_writer *rows, const char *sql);

void row_begin(struct row_writer *rows, struct sqlite3_stmt *insert);
void row_end(struct row_writer *rows);

// Each of these fills the next column.
void row_put_null(struct row_writer *rows);
void row_put_integer(struct row_writer *rows, int64_t value);
void row_put_optional(struct row_writer *rows, int64_t value); // 0 stands for none.
void row_put_real(struct row_writer *rows, double value);
void row_put_text(struct row_writer *rows, struct str text);
void row_put_string(struct row_writer *rows, uint32_t id);

/** Add a row to "tracks", unless it is there. */
void rows_add_track(struct row_writer *rows, uint32_t id);

// These two are in database_activity.c.
void rows_create_activity_tables(struct row_writer *rows);
void rows_add_activity(struct row_writer *rows, struct activity_source *activity);

#endif
