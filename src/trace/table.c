#include "trace/table.h"

#include "util/number.h"

#include <stdio.h>

/** A struct source_place. The strings are numbers in the table's `texts`, plus 1; 0 is NULL. */
struct row_source {
	uint32_t file, text;
	int64_t line;
};

void result_deinit(struct result *result)
{
	for (size_t i = 0; i < result->tables.count; i++) {
		struct table *table = result->tables.items[i];
		free(table->columns.items);
		free(table->cells.items);
		lvr_intern_deinit(&table->texts);
		strings_deinit(&table->owned);
		free(table->sources.items);
		free(table->findings.items);
		free(table);
	}
	free(result->tables.items);
	free(result->headline);
	strings_deinit(&result->warnings);
}

void result_warn(struct result *result, const char *pattern, ...)
{
	va_list args;
	va_start(args, pattern);
	VECTOR_PUSH(&result->warnings, format_list(pattern, args));
	va_end(args);
}

void result_copy_warnings(struct result *result, const struct result *from)
{
	for (size_t i = 0; i < from->warnings.count; i++)
		result_warn(result, "%s", from->warnings.items[i]);
}

void result_dedupe_warnings(struct result *result)
{
	CLEANUP(lvr_intern_deinit) struct intern seen = { 0 };
	size_t kept = 0;
	for (size_t i = 0; i < result->warnings.count; i++) {
		char *text = result->warnings.items[i];
		if (intern_number(&seen, str_from(text)) == kept)
			result->warnings.items[kept++] = text;
		else
			free(text);
	}
	result->warnings.count = kept;
}

struct table *result_add_table(struct result *result, const char *name)
{
	struct table *table = allocate(1, sizeof(*table));
	table->name = name;
	VECTOR_PUSH(&result->tables, table);
	return table;
}

struct table *result_add_table_of(struct result *result, const char *name,
				  const struct column *columns, size_t count)
{
	struct table *table = result_add_table(result, name);
	table_add_columns(table, columns, count);
	return table;
}

struct table *result_table(const struct result *result, const char *name)
{
	for (size_t i = 0; i < result->tables.count; i++) {
		if (strcmp(result->tables.items[i]->name, name) == 0)
			return result->tables.items[i];
	}
	return NULL;
}

const char *table_format(struct table *table, const char *pattern, ...)
{
	va_list args;
	va_start(args, pattern);
	char *text = format_list(pattern, args);
	va_end(args);
	VECTOR_PUSH(&table->owned, text);
	return text;
}

void table_add_columns(struct table *table, const struct column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		VECTOR_PUSH(&table->columns, columns[i]);
}

void table_hide_column(struct table *table, const char *heading)
{
	for (size_t i = 0; i < table->columns.count; i++) {
		struct column *column = &table->columns.items[i];
		if (column->heading && strcmp(column->heading, heading) == 0)
			column->heading = NULL;
	}
}

/** The count of its columns if it has none of that name. */
size_t table_column_named(const struct table *table, const char *name)
{
	size_t i = 0;
	while (i < table->columns.count &&
	       !(table->columns.items[i].name && strcmp(table->columns.items[i].name, name) == 0))
		i++;
	return i;
}

void table_blank_column(struct table *table, const char *name)
{
	size_t column = table_column_named(table, name);
	if (column == table->columns.count)
		return;
	table->columns.items[column].heading = NULL;
	for (size_t i = column; i < table->cells.count; i += table->columns.count)
		table->cells.items[i] = (struct cell){ .kind = CELL_NULL };
}

void table_move_column(struct table *table, const char *name, struct column to)
{
	size_t from = table_column_named(table, name), width = table->columns.count,
	       rows = table_rows(table);
	if (from == width)
		return;
	VECTOR_PUSH(&table->columns, to);
	VECTOR_RESERVE(&table->cells, rows * (width + 1));
	table->cells.count = rows * (width + 1);
	for (size_t row = rows; row-- > 0;) {
		struct cell *cells = table->cells.items + row * (width + 1);
		memmove(cells, table->cells.items + row * width, width * sizeof(*cells));
		cells[width] = cells[from];
	}
	table_blank_column(table, name);
}

void table_put_null(struct table *table)
{
	VECTOR_PUSH(&table->cells, (struct cell){ .kind = CELL_NULL });
}

void table_put_integer(struct table *table, int64_t value)
{
	VECTOR_PUSH(&table->cells, (struct cell){ .kind = CELL_INTEGER, .integer = value });
}

void table_put_bool(struct table *table, bool value)
{
	VECTOR_PUSH(&table->cells, (struct cell){ .kind = CELL_BOOL, .integer = value });
}

void table_put_known(struct table *table, bool known, int64_t value)
{
	if (known)
		table_put_integer(table, value);
	else
		table_put_null(table);
}

void table_put_real(struct table *table, double value)
{
	if (__builtin_isfinite(value))
		VECTOR_PUSH(&table->cells, (struct cell){ .kind = CELL_REAL, .real = value });
	else
		table_put_null(table);
}

void table_put_text(struct table *table, struct str text)
{
	uint32_t id = intern_number(&table->texts, text);
	VECTOR_PUSH(&table->cells, (struct cell){ .kind = CELL_TEXT, .text = id });
}

void table_put_string(struct table *table, const char *text)
{
	if (text)
		table_put_text(table, str_from(text));
	else
		table_put_null(table);
}

void table_put_formatted(struct table *table, char *text)
{
	table_put_text(table, str_from(text));
	free(text);
}

void table_set_source(struct table *table, struct source_place source)
{
	size_t row = table_rows(table);
	if (!source.file || !*source.file)
		return;
	while (table->sources.count <= row)
		VECTOR_PUSH(&table->sources, (struct row_source){ 0 });
	struct row_source *kept = &table->sources.items[row];
	kept->file = intern_number(&table->texts, str_from(source.file)) + 1;
	kept->text = source.text ? intern_number(&table->texts, str_from(source.text)) + 1 : 0;
	kept->line = source.line;
}

struct source_place table_source(const struct table *table, size_t row)
{
	if (row >= table->sources.count || !table->sources.items[row].file)
		return (struct source_place){ 0 };
	const struct row_source *kept = &table->sources.items[row];
	return (struct source_place){ intern_get(&table->texts, kept->file - 1).data, kept->line,
				      kept->text ? intern_get(&table->texts, kept->text - 1).data :
						   NULL };
}

const struct cell *table_cell_named(const struct table *table, size_t row, const char *name)
{
	size_t column = table_column_named(table, name);
	if (column < table->columns.count)
		return table_cell(table, row, column);
	fprintf(stderr, "lever: internal error: the table '%s' has no column '%s'\n", table->name,
		name);
	abort();
}
