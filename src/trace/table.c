#include "trace/table.h"

#include "util/number.h"

void result_deinit(struct result *result)
{
	for (size_t i = 0; i < result->tables.count; i++) {
		struct table *table = result->tables.items[i];
		free(table->columns.items);
		free(table->cells.items);
		lvr_intern_deinit(&table->texts);
		strings_deinit(&table->owned);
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

struct table *result_add_table(struct result *result, const char *name)
{
	struct table *table = allocate(1, sizeof(*table));
	table->name = name;
	VECTOR_PUSH(&result->tables, table);
	return table;
}

void table_add_columns(struct table *table, const struct column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		VECTOR_PUSH(&table->columns, columns[i]);
}

void table_put_null(struct table *table)
{
	VECTOR_PUSH(&table->cells, (struct cell){ .kind = CELL_NULL });
}

void table_put_integer(struct table *table, int64_t value)
{
	VECTOR_PUSH(&table->cells, (struct cell){ .kind = CELL_INTEGER, .integer = value });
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

void table_put_formatted(struct table *table, char *text)
{
	table_put_text(table, str_from(text));
	free(text);
}
