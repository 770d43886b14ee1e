#include "report/page.h"

#include "export/render.h"
#include "report/answers.h"
#include "report/assets.h"
#include "report/blob.h"
#include "report/json.h"

static const char *unit_name(enum unit unit)
{
	switch (unit) {
	case UNIT_COUNT:
		return "count";
	case UNIT_NS:
		return "ns";
	case UNIT_SHARE:
		return "share";
	case UNIT_NS_CHANGE:
		return "ns_change";
	case UNIT_CHANGE:
		return "change";
	case UNIT_BYTES:
		return "bytes";
	case UNIT_BYTES_CHANGE:
		return "bytes_change";
	case UNIT_BYTES_PER_S:
		return "bytes_per_s";
	default:
		return "plain";
	}
}

static void put_flag(struct out *out, const char *before, bool value)
{
	out_text(out, before);
	out_text(out, value ? "true" : "false");
}

static void put_cell(struct out *out, const struct table *table, const struct cell *cell)
{
	if (cell->kind == CELL_TEXT)
		json_put_str(out, "", intern_get(&table->texts, cell->text));
	else if (cell->kind == CELL_INTEGER)
		lvr_out_int(out, cell->integer);
	else if (cell->kind == CELL_REAL)
		lvr_out_double(out, cell->real);
	else
		out_text(out, "null");
}

static void put_table(struct out *out, const struct table *table, const char *command)
{
	json_put_text(out, "{\"name\":", table->name);
	json_put_text(out, ",\"command\":", command);
	json_put_integer(out, ",\"omitted\":", (int64_t)table->omitted);
	put_flag(out, ",\"forPrograms\":", table->for_programs);
	out_text(out, ",\"columns\":[");
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];
		json_put_text(out, i ? ",{\"name\":" : "{\"name\":", column->name);
		json_put_text(out, ",\"heading\":", column->heading);
		json_put_text(out, ",\"unit\":", unit_name(column->unit));
		json_put_integer(out, ",\"place\":", column->place);
		put_flag(out, ",\"quiet\":", column->flags & COLUMN_QUIET);
		put_flag(out, ",\"elastic\":", column->flags & COLUMN_ELASTIC);
		put_flag(out, ",\"indented\":", column->flags & COLUMN_INDENTED);
		put_flag(out, ",\"depth\":", column->flags & COLUMN_DEPTH);
		out_char(out, '}');
	}
	out_text(out, "],\"rows\":[");
	for (size_t row = 0; row < table_rows(table); row++) {
		out_text(out, row ? ",[" : "[");
		for (size_t i = 0; i < table->columns.count; i++) {
			out_text(out, i ? "," : "");
			put_cell(out, table, table_cell(table, row, i));
		}
		out_char(out, ']');
	}
	out_text(out, "]}");
}

static void put_excerpts(struct out *out, const struct report *report,
			 const struct report_section *section)
{
	const char *separator = "";
	out_text(out, ",\"excerpts\":[");
	for (size_t i = 0; i < report->excerpts.count; i++) {
		const struct report_excerpt *excerpt = &report->excerpts.items[i];
		if (excerpt->section != section)
			continue;
		out_text(out, separator);
		separator = ",";
		json_put_text(out, "{\"file\":", excerpt->file);
		json_put_integer(out, ",\"line\":", excerpt->line);
		json_put_integer(out, ",\"first\":", excerpt->first_line);
		put_flag(out, ",\"newer\":", excerpt->newer);
		json_put_texts(out, ",\"lines\":", &excerpt->lines);
		out_char(out, '}');
	}
	out_char(out, ']');
}

static void put_section(struct out *out, const struct report *report,
			const struct report_section *section)
{
	json_put_text(out, "{\"id\":", section->id);
	json_put_text(out, ",\"kind\":", section_kind_names[section->kind]);
	json_put_text(out, ",\"subject\":", section->subject);
	json_put_text(out, ",\"headline\":", section->result.headline);
	json_put_texts(out, ",\"notes\":", &section->notes);
	json_put_texts(out, ",\"warnings\":", &section->result.warnings);
	put_flag(out, ",\"sampled\":", section->sampled);
	put_flag(out, ",\"hasTimeline\":", section->timeline.index.count);
	json_put_text(out, ",\"exportCommand\":", section->export_command);
	put_excerpts(out, report, section);
	out_text(out, ",\"tables\":[");
	for (size_t i = 0; i < section->result.tables.count; i++) {
		out_text(out, i ? "," : "");
		put_table(out, section->result.tables.items[i], section->commands.items[i]);
	}
	out_text(out, "]}");
}

static void put_report(struct out *out, const struct report *report)
{
	CLEANUP(result_deinit) struct result answers = { 0 };
	report_tabulate_answers(report, result_add_table(&answers, "answers"));
	json_put_text(out, "{\"title\":", report->title);
	json_put_text(out, ",\"version\":", LEVER_VERSION);
	put_flag(out, ",\"withoutSource\":", report->without_source);
	out_text(out, ",\"answers\":");
	put_table(out, answers.tables.items[0], NULL);
	out_text(out, ",\"sections\":[");
	for (size_t i = 0; i < report->sections.count; i++) {
		out_text(out, i ? "," : "");
		put_section(out, report, report->sections.items[i]);
	}
	out_text(out, "]}");
}

static void put_html_text(struct out *out, const char *raw)
{
	AUTO_FREE char *text = text_escape(str_from(raw), ESCAPE_ALL);
	for (const char *c = text; *c; c++) {
		if (strchr("<>&\"", *c)) {
			json_put_integer(out, "&#", *c);
			out_char(out, ';');
		} else {
			out_char(out, *c);
		}
	}
}

/** Its id is "GROUP" or "GROUP/NAME". */
static void put_blob(struct out *out, const char *group, const char *name, const struct blob *blob)
{
	out_text(out, "<script type=\"application/gzip\" id=\"");
	put_html_text(out, group);
	out_text(out, name ? "/" : "");
	put_html_text(out, name);
	out_text(out, "\">");
	base64_write(out, blob->items, blob->count);
	out_text(out, "</script>\n");
}

static void put_section_blobs(struct out *out, const struct report_section *section,
			      struct blob *scratch)
{
	for (size_t i = 0; i < section->result.tables.count; i++) {
		const struct table *table = section->result.tables.items[i];
		AUTO_FREE char *name = format("%s.csv", table->name);
		struct out *csv = blob_open(scratch);
		render_csv(csv, table);
		blob_close(csv);
		put_blob(out, section->id, name, scratch);
	}
	if (!section->timeline.index.count)
		return;
	put_blob(out, section->id, "index", &section->timeline.index);
	put_blob(out, section->id, "rows", &section->timeline.rows);
	put_blob(out, section->id, "args", &section->timeline.args);
}

static void put_head(struct out *out, const struct report *report)
{
	out_text(out, "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		      "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; "
		      "script-src 'sha256-");
	base64_write(out, report_script.sha256, sizeof(report_script.sha256));
	out_text(out, "'; style-src 'sha256-");
	base64_write(out, report_style.sha256, sizeof(report_style.sha256));
	out_text(out, "'\">\n"
		      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		      "<meta name=\"generator\" content=\"lever " LEVER_VERSION "\">\n<title>");
	put_html_text(out, report->title);
	out_text(out, " - lever</title>\n<style>");
	out_text(out, (const char *)report_style.text);
	out_text(out, "</style>\n</head>\n");
}

/** For previews that run no script; and for a file that was cut short, whose script is lost. */
static void put_plain_answers(struct out *out, const struct report *report)
{
	out_text(out, "<main id=\"plain\">\n<h1>");
	put_html_text(out, report->title);
	out_text(out, "</h1>\n<ol>\n");
	for (size_t i = 0; i < report->answers.count; i++) {
		const struct finding *finding = report->answers.items[i].finding;
		out_text(out, "<li>");
		put_html_text(out, finding->lead);
		out_text(out, "<code>");
		put_html_text(out, finding->subject);
		out_text(out, "</code>");
		put_html_text(out, finding->rest);
		out_text(out, "</li>\n");
	}
	out_text(out, "</ol>\n<p>The rest of this report needs JavaScript, and the whole of its "
		      "file.</p>\n</main>\n");
}

void report_write(struct out *out, const struct report *report)
{
	put_head(out, report);
	out_text(out, "<body>\n");
	put_plain_answers(out, report);

	struct blob scratch = { 0 };
	struct out *data = blob_open(&scratch);
	put_report(data, report);
	blob_close(data);
	put_blob(out, "report", NULL, &scratch);
	for (size_t i = 0; i < report->sections.count; i++)
		put_section_blobs(out, report->sections.items[i], &scratch);
	free(scratch.items);

	out_text(out, "<script type=\"module\">");
	out_text(out, (const char *)report_script.text);
	out_text(out, "</script>\n</body>\n</html>\n");
}
