#include "export/database_rows.h"

#include "export/text.h"

#include <sqlite3.h>

void rows_deinit(struct row_writer *rows)
{
	for (size_t i = 0; i < rows->statements.count; i++)
		sqlite3_finalize(rows->statements.items[i]);
	sqlite3_close(rows->connection);
	for (size_t i = 0; i < rows->texts.count; i++)
		free(rows->texts.items[i]);
	free(rows->statements.items);
	free(rows->texts.items);
	free(rows->failure);
}

void rows_check(struct row_writer *rows, bool ok)
{
	if (!ok && !rows->failure)
		rows->failure = format("%s", sqlite3_errmsg(rows->connection));
}

void rows_execute(struct row_writer *rows, const char *sql)
{
	if (!rows->failure)
		rows_check(rows,
			   sqlite3_exec(rows->connection, sql, NULL, NULL, NULL) == SQLITE_OK);
}

sqlite3_stmt *rows_prepare(struct row_writer *rows, const char *sql)
{
	sqlite3_stmt *statement = NULL;
	if (!rows->failure)
		rows_check(rows, sqlite3_prepare_v2(rows->connection, sql, -1, &statement, NULL) ==
					 SQLITE_OK);
	VECTOR_PUSH(&rows->statements, statement);
	return statement;
}

void row_begin(struct row_writer *rows, sqlite3_stmt *insert)
{
	rows->row = insert;
	rows->column = 0;
}

void row_end(struct row_writer *rows)
{
	rows_check(rows, sqlite3_step(rows->row) == SQLITE_DONE);
	sqlite3_reset(rows->row);
}

void row_put_null(struct row_writer *rows)
{
	sqlite3_bind_null(rows->row, ++rows->column);
}

void row_put_integer(struct row_writer *rows, int64_t value)
{
	sqlite3_bind_int64(rows->row, ++rows->column, value);
}

void row_put_optional(struct row_writer *rows, int64_t value)
{
	if (value)
		row_put_integer(rows, value);
	else
		row_put_null(rows);
}

void row_put_real(struct row_writer *rows, double value)
{
	sqlite3_bind_double(rows->row, ++rows->column, value);
}

void row_put_text(struct row_writer *rows, struct str text)
{
	sqlite3_bind_text(rows->row, ++rows->column, text_escape(text, ESCAPE_INVALID), -1, free);
}

void row_put_string(struct row_writer *rows, uint32_t id)
{
	while (rows->texts.count <= id)
		VECTOR_PUSH(&rows->texts, NULL);
	if (id && !rows->texts.items[id])
		rows->texts.items[id] =
			text_escape(catalog_string(rows->catalog, id), ESCAPE_INVALID);
	sqlite3_bind_text(rows->row, ++rows->column, rows->texts.items[id], -1, SQLITE_STATIC);
}

static void put_id(struct row_writer *rows, int64_t number, uint32_t text)
{
	if (text)
		row_put_string(rows, text);
	else
		row_put_integer(rows, number);
}

void rows_add_track(struct row_writer *rows, uint32_t id)
{
	const struct track *track = catalog_track(rows->catalog, id);
	const struct process *process = catalog_process(rows->catalog, track->process);
	if (!rows->track_insert)
		rows->track_insert =
			rows_prepare(rows, "INSERT OR IGNORE INTO tracks VALUES(?, ?, ?, ?, ?, ?)");
	row_begin(rows, rows->track_insert);
	row_put_integer(rows, (int64_t)id + 1);
	row_put_text(rows, track->async ? STR("async") : STR("thread"));
	row_put_string(rows, track->name);
	row_put_string(rows, process->name);
	put_id(rows, process->pid, process->pid_text);
	put_id(rows, track->tid, track->tid_text);
	row_end(rows);
}
