#include "report/row.h"

#include "util/units.h"

#include <math.h>

const struct cell *row_cell(struct row row, const char *name)
{
	for (size_t i = 0; i < row.table->columns.count; i++) {
		const char *each = row.table->columns.items[i].name;
		if (each && strcmp(each, name) == 0)
			return table_cell(row.table, row.index, i);
	}
	return NULL;
}

const char *row_text(struct row row, const char *name)
{
	const struct cell *cell = row_cell(row, name);
	return cell && cell->kind == CELL_TEXT ? intern_get(&row.table->texts, cell->text).data :
						 "";
}

double row_number(struct row row, const char *name)
{
	const struct cell *cell = row_cell(row, name);
	if (cell && cell->kind == CELL_INTEGER)
		return (double)cell->integer;
	return cell && cell->kind == CELL_REAL ? cell->real : NAN;
}

int64_t row_integer(struct row row, const char *name)
{
	const struct cell *cell = row_cell(row, name);
	if (cell && cell->kind == CELL_REAL)
		return llround(fmax(-0x1p62, fmin(0x1p62, cell->real)));
	return cell && cell->kind == CELL_INTEGER ? cell->integer : 0;
}

char *row_source(struct row row, int64_t *ret_line)
{
	*ret_line = row_integer(row, "line");
	if (*row_text(row, "file") && *ret_line > 0)
		return format("%s", row_text(row, "file"));

	// A causal target has both in one.
	const char *place = row_text(row, row_is(row, "kind", "line") ? "target" : "source");
	const char *colon = strrchr(place, ':');
	uint64_t line;
	if (!colon || !parse_count(colon + 1, INT32_MAX, &line) || !line)
		return NULL;
	*ret_line = (int64_t)line;
	return format("%.*s", (int)(colon - place), place);
}
