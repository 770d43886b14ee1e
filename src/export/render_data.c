#include "export/render.h"
#include "export/text.h"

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
			else if (cell->kind == CELL_BOOL)
				out_text(out, cell->integer ? "true" : "false");
			else if (cell->kind == CELL_INTEGER)
				lvr_out_int(out, cell->integer);
			else if (cell->kind == CELL_REAL)
				lvr_out_double(out, cell->real);
		}
		out_char(out, '\n');
	}
}

void render_json_cell(struct json_writer *json, const struct table *table, const struct cell *cell)
{
	if (cell->kind == CELL_TEXT)
		json_put_str(json, NULL, intern_get(&table->texts, cell->text));
	else if (cell->kind == CELL_BOOL)
		json_put_bool(json, NULL, cell->integer);
	else if (cell->kind == CELL_INTEGER)
		json_put_int(json, NULL, cell->integer);
	else if (cell->kind == CELL_REAL)
		json_put_real(json, NULL, cell->real);
	else
		json_put_raw(json, NULL, STR("null"));
}

static void put_json_table(struct json_writer *json, const struct table *table)
{
	json_break(json, "\n  ");
	json_open(json, table->name, '[');
	for (size_t row = 0; row < table_rows(table); row++) {
		json_break(json, "\n    ");
		json_open(json, NULL, '{');
		for (size_t i = 0; i < table->columns.count; i++) {
			if (!table->columns.items[i].name)
				continue;
			lvr_json_key(json, str_from(table->columns.items[i].name));
			render_json_cell(json, table, table_cell(table, row, i));
		}
		json_close(json, '}');
	}
	json_close(json, ']');
}

void render_json(struct out *out, const struct result *result)
{
	struct json_writer json = { .out = out, .layout = JSON_SPACED };
	json_open(&json, NULL, '{');
	json_open(&json, "tables", '{');
	for (size_t i = 0; i < result->tables.count; i++)
		put_json_table(&json, result->tables.items[i]);
	json_close(&json, '}');
	json_break(&json, "\n ");
	json_open(&json, "warnings", '[');
	for (size_t i = 0; i < result->warnings.count; i++) {
		json_break(&json, "\n    ");
		json_put_str(&json, NULL, str_from(result->warnings.items[i]));
	}
	json_close(&json, ']');
	json_close(&json, '}');
	out_char(out, '\n');
}
