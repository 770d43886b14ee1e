#include "export/render.h"
#include "export/text.h"

static void put_number(struct out *out, const struct cell *cell)
{
	if (cell->kind == CELL_INTEGER)
		lvr_out_int(out, cell->integer);
	else
		lvr_out_double(out, cell->real);
}

static void put_csv_text(struct out *out, struct str raw)
{
	AUTO_FREE char *text = text_escape(raw, ESCAPE_CONTROLS);
	// A spreadsheet would run these as a formula, even in quotes.
	char first = text[strspn(text, " \t\n")];
	bool formula = text[0] == '\t' || (first && strchr("=+-@", first));
	bool quoted = strpbrk(text, "\",;\t\n") != NULL;

	if (quoted)
		out_char(out, '"');
	if (formula)
		out_char(out, '\'');
	for (const char *c = text; *c; c++) {
		if (*c == '"')
			out_char(out, '"');
		out_char(out, *c);
	}
	if (quoted)
		out_char(out, '"');
}

void render_csv(struct out *out, const struct table *table)
{
	for (size_t line = 0; line <= table_rows(table); line++) {
		const char *separator = "";
		for (size_t i = 0; i < table->columns.count; i++) {
			if (!table->columns.items[i].name)
				continue;
			out_text(out, separator);
			separator = ",";
			const struct cell *cell = line ? table_cell(table, line - 1, i) : NULL;
			if (!cell)
				put_csv_text(out, str_from(table->columns.items[i].name));
			else if (cell->kind == CELL_TEXT)
				put_csv_text(out, intern_get(&table->texts, cell->text));
			else if (cell->kind != CELL_NULL)
				put_number(out, cell);
		}
		out_char(out, '\n');
	}
}

static void put_json_row(struct out *out, const struct table *table, size_t row)
{
	const char *separator = "";
	out_text(out, row ? ",\n    {" : "\n    {");
	for (size_t i = 0; i < table->columns.count; i++) {
		if (!table->columns.items[i].name)
			continue;
		out_text(out, separator);
		separator = ", ";
		lvr_out_json_string(out, str_from(table->columns.items[i].name));
		out_text(out, ": ");
		const struct cell *cell = table_cell(table, row, i);
		if (cell->kind == CELL_TEXT)
			lvr_out_json_string(out, intern_get(&table->texts, cell->text));
		else if (cell->kind == CELL_NULL)
			out_text(out, "null");
		else
			put_number(out, cell);
	}
	out_char(out, '}');
}

void render_json(struct out *out, const struct result *result)
{
	out_text(out, "{\"tables\": {");
	for (size_t i = 0; i < result->tables.count; i++) {
		const struct table *table = result->tables.items[i];
		out_text(out, i ? ",\n  " : "\n  ");
		lvr_out_json_string(out, str_from(table->name));
		out_text(out, ": [");
		for (size_t row = 0; row < table_rows(table); row++)
			put_json_row(out, table, row);
		out_char(out, ']');
	}
	out_text(out, "},\n \"warnings\": [");
	for (size_t i = 0; i < result->warnings.count; i++) {
		out_text(out, i ? ",\n    " : "\n    ");
		lvr_out_json_string(out, str_from(result->warnings.items[i]));
	}
	out_text(out, "]}\n");
}
