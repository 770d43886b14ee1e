#include "zones/query.h"

#include "util/progress.h"

#include <sqlite3.h>

static struct error *explain(sqlite3 *connection)
{
	bool mistake = sqlite3_errcode(connection) == SQLITE_ERROR;
	return error_create(mistake ? ERROR_USAGE : ERROR_FAILED, "SQL: %s%s",
			    sqlite3_errmsg(connection),
			    mistake ? "; 'lever help sql' lists the tables" : "");
}

struct error *query_check(sqlite3 *connection, const char *sql)
{
	sqlite3_stmt *statement;
	if (sqlite3_prepare_v2(connection, sql, -1, &statement, NULL) != SQLITE_OK)
		return explain(connection);
	sqlite3_finalize(statement);
	return statement ? NULL : error_usage("the query is empty; see 'lever help sql'");
}

static bool has_column(const struct table *table, const char *name)
{
	for (size_t i = 0; i < table->columns.count; i++) {
		if (strcmp(table->columns.items[i].name, name) == 0)
			return true;
	}
	return false;
}

static void set_columns(struct table *table, sqlite3_stmt *statement)
{
	table->columns.count = table->cells.count = table->omitted = 0;
	for (int i = 0; i < sqlite3_column_count(statement); i++) {
		const char *asked = sqlite3_column_name(statement, i);
		must(asked);
		// A row in JSON cannot have one key twice.
		char *name = format("%s", asked);
		for (int n = 2; has_column(table, name); n++) {
			free(name);
			name = format("%s:%d", asked, n);
		}
		VECTOR_PUSH(&table->owned, name);
		VECTOR_PUSH(&table->columns,
			    (struct column){ name, name, UNIT_PLAIN, COLUMN_ELASTIC, 0 });
	}
}

static void put_value(struct table *table, sqlite3_stmt *statement, int column)
{
	switch (sqlite3_column_type(statement, column)) {
	case SQLITE_INTEGER:
		table_put_integer(table, sqlite3_column_int64(statement, column));
		break;
	case SQLITE_FLOAT:
		table_put_real(table, sqlite3_column_double(statement, column));
		break;
	case SQLITE_NULL:
		table_put_null(table);
		break;
	default: {
		const char *bytes = sqlite3_column_blob(statement, column);
		table_put_text(table,
			       (struct str){ bytes ? bytes : "",
					     (size_t)sqlite3_column_bytes(statement, column) });
	}
	}
}

struct error *query_run(sqlite3 *connection, const char *sql, size_t top, struct table *table)
{
	progress_step("running", "the query", 0);
	struct error *err = NULL;
	while (*sql && !err) {
		sqlite3_stmt *statement;
		if (sqlite3_prepare_v2(connection, sql, -1, &statement, &sql) != SQLITE_OK)
			return explain(connection);
		if (!statement)
			continue;
		int columns = sqlite3_column_count(statement), status;
		if (columns)
			set_columns(table, statement);
		while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
			bool wanted = !top || table_rows(table) < top;
			table->omitted += !wanted;
			for (int i = 0; i < columns && wanted; i++)
				put_value(table, statement, i);
		}
		err = status == SQLITE_DONE ? NULL : explain(connection);
		sqlite3_finalize(statement);
	}
	return err;
}
