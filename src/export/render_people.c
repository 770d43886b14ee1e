#include "export/render.h"
#include "export/text.h"
#include "util/units.h"

#include <math.h>

#define BAR_WIDTH 10
#define GAP 2
#define INDENT_MAX 40 // Deeper levels are numbered instead.
#define NAME_WIDTH_MAX 160 // Where there is no terminal to fit, a longer one overflows its column.
#define NAME_WIDTH_GOOD 24
#define NAME_WIDTH_LEAST 12

/** A column as people see it. */
struct shown_column {
	const struct column *column;
	size_t index;
	size_t width;
	bool is_text;
};

struct layout {
	const struct table *table;
	VECTOR(struct shown_column) columns;
	size_t depth_column; // SIZE_MAX if there is none.
};

static void layout_deinit(struct layout *layout)
{
	free(layout->columns.items);
}

static char *show_size(int64_t bytes, enum unit unit)
{
	const char *sign = bytes < 0 ? "-" : bytes > 0 && unit == UNIT_BYTES_CHANGE ? "+" : "";
	return format("%s%s%s", sign,
		      show_bytes(bytes < 0 ? -(uint64_t)bytes : (uint64_t)bytes).text,
		      unit == UNIT_BYTES_PER_S ? "/s" : "");
}

static char *show_real(double value, enum unit unit)
{
	if (unit == UNIT_SHARE)
		return format("%.1f%%", value * 100);
	if (unit == UNIT_CHANGE)
		return format("%s", show_change(value).text);
	if (unit == UNIT_COUNT && fabs(value) >= 1000 && fabs(value) < 1e18)
		return format("%s", show_count(llround(value)).text);
	return format(unit == UNIT_PLAIN ? "%.15g" : "%.4g", value);
}

static char *show_cell(const struct layout *layout, size_t row, const struct shown_column *shown)
{
	const struct cell *cell = table_cell(layout->table, row, shown->index);
	enum unit unit = shown->column->unit;
	switch (cell->kind) {
	case CELL_TEXT:
		return text_escape(intern_get(&layout->table->texts, cell->text), ESCAPE_ALL);
	case CELL_BOOL:
		return format("%s", cell->integer ? "yes" : "no");
	case CELL_REAL:
		return show_real(cell->real, unit);
	case CELL_INTEGER:
		if (unit == UNIT_PLAIN)
			return format("%lld", (long long)cell->integer);
		if (unit == UNIT_BYTES || unit == UNIT_BYTES_CHANGE || unit == UNIT_BYTES_PER_S)
			return show_size(cell->integer, unit);
		return format("%s", (unit == UNIT_COUNT	    ? show_count :
				     unit == UNIT_NS_CHANGE ? show_ns_change :
							      show_ns)(cell->integer)
					    .text);
	default:
		return format("%s", "");
	}
}

static size_t depth_of(const struct layout *layout, size_t row, const struct shown_column *shown)
{
	if (!(shown->column->flags & COLUMN_INDENTED) || layout->depth_column == SIZE_MAX)
		return 0;
	return (size_t)table_cell(layout->table, row, layout->depth_column)->integer;
}

static int by_place(const void *left, const void *right)
{
	const struct shown_column *a = left, *b = right;
	return a->column->place != b->column->place ? COMPARE(a->column->place, b->column->place) :
						      COMPARE(a->index, b->index);
}

static struct layout lay_out(const struct table *table)
{
	struct layout layout = { .table = table, .depth_column = SIZE_MAX };
	for (size_t i = 0; i < table->columns.count; i++) {
		struct shown_column shown = { .column = &table->columns.items[i], .index = i };
		bool blank = true;
		for (size_t row = 0; row < table_rows(table); row++) {
			const struct cell *cell = table_cell(table, row, i);
			blank &= cell->kind == CELL_NULL ||
				 (cell->kind == CELL_INTEGER && !cell->integer);
			shown.is_text |= cell->kind == CELL_TEXT;
		}
		if (shown.column->flags & COLUMN_DEPTH)
			layout.depth_column = i;
		if (shown.column->heading && !(blank && shown.column->flags & COLUMN_QUIET))
			VECTOR_PUSH(&layout.columns, shown);
	}
	VECTOR_SORT(&layout.columns, by_place);
	return layout;
}

static bool is_shown(const struct table *table)
{
	return !table->for_programs && table_rows(table);
}

static void put_omitted(struct out *out, const struct table *table, const char *before)
{
	if (!table->omitted)
		return;
	AUTO_FREE char *line = format("%s... and %s more; --top 0 shows all\n", before,
				      show_count((int64_t)table->omitted).text);
	out_text(out, line);
}

static bool is_elastic(const struct shown_column *shown)
{
	return shown->is_text && shown->column->flags & COLUMN_ELASTIC;
}

static char *terminal_cell(const struct layout *layout, size_t row,
			   const struct shown_column *shown, const struct terminal *terminal,
			   size_t width)
{
	AUTO_FREE char *text = show_cell(layout, row, shown);
	size_t depth = depth_of(layout, row, shown), room = LESSER(INDENT_MAX, width / 2) & ~1ul;
	AUTO_FREE char *indent = depth * 2 > room ? format("%*s%zu> ", (int)room, "", depth) :
						    format("%*s", (int)depth * 2, "");
	if (!terminal->width || !is_elastic(shown))
		return format("%s%s", indent, text);
	AUTO_FREE char *shortened =
		text_shorten(text, GREATER(width, strlen(indent) + 5) - strlen(indent),
			     terminal->unicode ? "…" : "..");
	return format("%s%s", indent, shortened);
}

static size_t total_width(const struct layout *layout)
{
	size_t total = 0;
	for (size_t i = 0; i < layout->columns.count; i++) {
		const struct shown_column *shown = &layout->columns.items[i];
		total += shown->width + (i ? GAP : 0);
		total += shown->column->unit == UNIT_SHARE ? BAR_WIDTH + 1 : 0;
	}
	return total;
}

static void squeeze(struct layout *layout, size_t width, size_t least, unsigned spared)
{
	while (total_width(layout) > width) {
		struct shown_column *widest = NULL;
		for (size_t i = 0; i < layout->columns.count; i++) {
			struct shown_column *shown = &layout->columns.items[i];
			if (is_elastic(shown) && !(shown->column->flags & spared) &&
			    shown->width > (widest ? widest->width : least))
				widest = shown;
		}
		if (!widest)
			return;
		widest->width--;
	}
}

/** Returns how many columns had to go. */
static size_t fit(struct layout *layout, const struct terminal *terminal)
{
	for (size_t i = 0; i < layout->columns.count; i++) {
		struct shown_column *shown = &layout->columns.items[i];
		AUTO_FREE char *heading = text_escape(str_from(shown->column->heading), ESCAPE_ALL);
		shown->width = text_width(heading);
		for (size_t row = 0; row < table_rows(layout->table); row++) {
			AUTO_FREE char *text =
				terminal_cell(layout, row, shown, terminal, NAME_WIDTH_MAX);
			size_t width = text_width(text);
			shown->width = GREATER(shown->width, LESSER(width, NAME_WIDTH_MAX));
		}
	}
	if (!terminal->width)
		return 0;

	size_t dropped = 0;
	squeeze(layout, terminal->width, NAME_WIDTH_GOOD, COLUMN_NAME);
	for (size_t i = 0; i < layout->columns.count && total_width(layout) > terminal->width;) {
		struct shown_column *shown = &layout->columns.items[i];
		if (shown->column->flags & COLUMN_SPARE) {
			memmove(shown, shown + 1, (--layout->columns.count - i) * sizeof(*shown));
			dropped++;
		} else {
			i++;
		}
	}
	squeeze(layout, terminal->width, NAME_WIDTH_LEAST, 0);
	return dropped;
}

/** Writes a line's pieces, holding spaces back so that none is left at its end. */
struct line {
	struct out *out;
	const struct terminal *terminal;
	size_t spaces;
};

static void line_put(struct line *line, const char *text, const char *style)
{
	if (!*text)
		return;
	for (; line->spaces; line->spaces--)
		out_char(line->out, ' ');
	bool styled = style && line->terminal->colour;
	out_text(line->out, styled ? style : "");
	out_text(line->out, text);
	out_text(line->out, styled ? "\033[0m" : "");
}

static void put_bar(struct line *line, double share)
{
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	char bar[BAR_WIDTH * 3 + 1] = "", *end = bar;
	size_t width = 0;
	for (long left = lround(fmin(share, 1) * BAR_WIDTH * 8); left > 0; left -= 8, width++) {
		if (!line->terminal->unicode && left < 4)
			break;
		end = stpcpy(end, line->terminal->unicode ? eighths[LESSER(left, 8)] : "#");
	}
	line->spaces++;
	line_put(line, bar, "\033[36m");
	line->spaces += BAR_WIDTH - width;
}

/** Line 0 has the headings. */
static void put_line(struct line line, const struct layout *layout, size_t number)
{
	for (size_t i = 0; i < layout->columns.count; i++) {
		const struct shown_column *shown = &layout->columns.items[i];
		AUTO_FREE char *text =
			number ? terminal_cell(layout, number - 1, shown, line.terminal,
					       line.terminal->width ? shown->width :
								      NAME_WIDTH_MAX) :
				 text_escape(str_from(shown->column->heading), ESCAPE_ALL);
		size_t width = text_width(text),
		       padding = shown->width - LESSER(width, shown->width);

		line.spaces += shown->is_text ? 0 : padding;
		line_put(&line, text, number ? NULL : "\033[1m");
		line.spaces += shown->is_text ? padding : 0;
		if (shown->column->unit == UNIT_SHARE) {
			const struct cell *cell =
				number ? table_cell(layout->table, number - 1, shown->index) : NULL;
			put_bar(&line, cell && cell->kind == CELL_REAL ? cell->real : 0);
		}
		line.spaces += GAP;
	}
	out_char(line.out, '\n');
}

void render_terminal(struct out *out, const struct result *result, const struct terminal *terminal)
{
	const char *separator = "";
	if (result->headline) {
		AUTO_FREE char *headline = text_escape(str_from(result->headline), ESCAPE_CONTROLS);
		out_text(out, headline);
		out_char(out, '\n');
		separator = "\n";
	}
	for (size_t i = 0; i < result->tables.count; i++) {
		const struct table *table = result->tables.items[i];
		if (!is_shown(table))
			continue;
		out_text(out, separator);
		separator = "\n";
		CLEANUP(layout_deinit) struct layout layout = lay_out(table);
		size_t dropped = fit(&layout, terminal);
		for (size_t number = 0; number <= table_rows(table); number++)
			put_line((struct line){ out, terminal, 0 }, &layout, number);
		put_omitted(out, table, "");
		if (dropped)
			out_text(out, "... a wider terminal, or a pipe, shows more columns\n");
	}
}

void render_markdown_text(struct out *out, const char *text)
{
	for (const char *c = text; *c; c++) {
		if (*c == '<' || *c == '>' || *c == '&') {
			out_text(out, *c == '<' ? "&lt;" : *c == '>' ? "&gt;" : "&amp;");
			continue;
		}
		if (strchr("\\`*_[]|~$!#", *c))
			out_char(out, '\\');
		out_char(out, *c);
		if (*c == '@' || *c == '#' || (*c == ':' && c[1] == '/'))
			out_text(out, "&#8203;");
	}
}

static void put_markdown_line(struct out *out, const char *before, const char *raw)
{
	AUTO_FREE char *text = text_escape(str_from(raw), ESCAPE_CONTROLS);
	out_text(out, before);
	render_markdown_text(out, text);
	out_char(out, '\n');
}

static void put_markdown_table(struct out *out, const struct table *table)
{
	CLEANUP(layout_deinit) struct layout layout = lay_out(table);
	for (size_t line = 0; line < table_rows(table) + 2; line++) {
		for (size_t i = 0; i < layout.columns.count; i++) {
			const struct shown_column *shown = &layout.columns.items[i];
			out_text(out, i ? " | " : "| ");
			if (line == 1) {
				out_text(out, shown->is_text ? "---" : "---:");
				continue;
			}
			size_t depth = line ? depth_of(&layout, line - 2, shown) : 0;
			for (size_t level = 0; level < LESSER(depth, INDENT_MAX); level++)
				out_text(out, "&emsp;");
			AUTO_FREE char *text =
				line ? show_cell(&layout, line - 2, shown) :
				       text_escape(str_from(shown->column->heading), ESCAPE_ALL);
			render_markdown_text(out, text);
		}
		out_text(out, " |\n");
	}
	put_omitted(out, table, "\n");
}

void render_markdown(struct out *out, const struct result *result)
{
	const char *separator = "";
	if (result->headline) {
		put_markdown_line(out, "", result->headline);
		separator = "\n";
	}
	for (size_t i = 0; i < result->tables.count; i++) {
		if (!is_shown(result->tables.items[i]))
			continue;
		out_text(out, separator);
		separator = "\n";
		put_markdown_table(out, result->tables.items[i]);
	}
	for (size_t i = 0; i < result->warnings.count; i++) {
		AUTO_FREE char *text =
			text_escape(str_from(result->warnings.items[i]), ESCAPE_CONTROLS);
		for (char *newline = text; (newline = strchr(newline, '\n'));)
			*newline = ' ';
		put_markdown_line(out, "\n> **Warning:** ", text);
	}
}
