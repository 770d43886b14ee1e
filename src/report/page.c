#include "report/page.h"

#include "export/render.h"
#include "report/assets.h"
#include "report/blob.h"
#include "report/json.h"
#include "report/report.h"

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

/** One that would have to be changed to keep something private would no longer work. */
static void put_command(struct json_writer *json, const char *key, const char *command)
{
	AUTO_FREE char *shown = redact_text(json_redactor(json), command ? command : "");
	json_show_text(json, key, command && strcmp(shown, command) == 0 ? command : NULL);
}

static void put_table(struct json_writer *json, const struct table *table, const char *command)
{
	json_open(json, NULL, '{');
	json_show_text(json, "name", table->name);
	AUTO_FREE char *whole =
		command && *command ? format("%s --table=%s", command, table->name) : NULL;
	put_command(json, "command", whole);
	json_put_int(json, "omitted", (int64_t)table->omitted);
	json_put_bool(json, "forPrograms", table->for_programs);
	json_open(json, "columns", '[');
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];
		json_open(json, NULL, '{');
		json_show_text(json, "name", column->name);
		json_show_text(json, "heading", column->heading);
		json_show_text(json, "unit", unit_name(column->unit));
		json_put_int(json, "place", column->place);
		json_put_bool(json, "quiet", column->flags & COLUMN_QUIET);
		json_put_bool(json, "elastic", column->flags & COLUMN_ELASTIC);
		json_put_bool(json, "indented", column->flags & COLUMN_INDENTED);
		json_put_bool(json, "depth", column->flags & COLUMN_DEPTH);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_open(json, "rows", '[');
	for (size_t row = 0; row < table_rows(table); row++) {
		json_open(json, NULL, '[');
		for (size_t i = 0; i < table->columns.count; i++) {
			const struct cell *cell = table_cell(table, row, i);
			if (cell->kind == CELL_TEXT)
				json_show_str(json, NULL, intern_get(&table->texts, cell->text));
			else
				render_json_cell(json, table, cell);
		}
		json_close(json, ']');
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void put_excerpts(struct json_writer *json, const struct report *report,
			 const struct report_section *section)
{
	json_open(json, "excerpts", '[');
	for (size_t i = 0; i < report->excerpts.count; i++) {
		const struct report_excerpt *excerpt = &report->excerpts.items[i];
		if (excerpt->section != section)
			continue;
		json_open(json, NULL, '{');
		json_show_text(json, "file", excerpt->file);
		json_put_int(json, "line", excerpt->line);
		json_put_int(json, "first", excerpt->first_line);
		json_put_bool(json, "newer", excerpt->newer);
		json_show_texts(json, "lines", &excerpt->lines);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_section(struct json_writer *json, const struct report *report,
			const struct report_section *section)
{
	json_open(json, NULL, '{');
	json_show_text(json, "id", section->id);
	json_show_text(json, "kind", section_kind_names[section->kind]);
	json_show_text(json, "subject", section->subject);
	json_show_text(json, "headline", section->headline);
	json_show_texts(json, "notes", &section->notes);
	json_show_texts(json, "warnings", &section->result.warnings);
	json_put_bool(json, "hasTimeline", section->timeline.index.count);
	put_command(json, "exportCommand", section->export_command);
	put_excerpts(json, report, section);
	json_open(json, "tables", '[');
	for (size_t i = 0; i < section->result.tables.count; i++)
		put_table(json, section->result.tables.items[i], section->commands.items[i]);
	json_close(json, ']');
	json_close(json, '}');
}

static void put_report(struct json_writer *json, const struct report *report)
{
	CLEANUP(result_deinit) struct result answers = { 0 };
	report_tabulate_answers(report, result_add_table(&answers, "answers"));
	json_open(json, NULL, '{');
	json_show_text(json, "title", report->title);
	json_show_text(json, "version", LEVER_VERSION);
	json_put_bool(json, "withoutSource", report->without_source);
	json_put_bool(json, "redacted", report->redactor);
	json_show_texts(json, "quoted", &report->quoted);
	lvr_json_key(json, STR("answers"));
	put_table(json, answers.tables.items[0], NULL);
	json_open(json, "sections", '[');
	for (size_t i = 0; i < report->sections.count; i++)
		put_section(json, report, report->sections.items[i]);
	json_close(json, ']');
	json_close(json, '}');
}

static void put_html_text(struct out *out, const char *raw)
{
	AUTO_FREE char *text = text_escape(str_from(raw), ESCAPE_ALL);
	for (const char *c = text; *c; c++) {
		if (strchr("<>&\"", *c)) {
			out_text(out, "&#");
			lvr_out_int(out, *c);
			out_char(out, ';');
		} else {
			out_char(out, *c);
		}
	}
}

static void put_users_text(struct out *out, const struct report *report, const char *raw)
{
	AUTO_FREE char *shown = redact_text(report->redactor, raw ? raw : "");
	put_html_text(out, shown);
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

bool report_recognize(struct str head)
{
	return head_starts_with(head, STR("<!doctype html>")) &&
	       head_has(head, STR("<meta name=\"generator\" content=\"lever "));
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
	put_users_text(out, report, report->title);
	out_text(out, " - lever</title>\n<style>");
	out_text(out, (const char *)report_style.text);
	out_text(out, "</style>\n</head>\n");
}

/** For previews that run no script; and for a file that was cut short, whose script is lost. */
static void put_plain_answers(struct out *out, const struct report *report)
{
	out_text(out, "<main id=\"plain\">\n<h1>");
	put_users_text(out, report, report->title);
	out_text(out, "</h1>\n<ol>\n");
	for (size_t i = 0; i < report->answers.count; i++) {
		const struct finding *finding = report->answers.items[i].finding;
		out_text(out, "<li>");
		put_users_text(out, report, finding->lead);
		out_text(out, "<code>");
		put_users_text(out, report, finding->subject);
		out_text(out, "</code>");
		put_users_text(out, report, finding->rest);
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
	struct page_json data = { .json.out = blob_open(&scratch), .redactor = report->redactor };
	put_report(&data.json, report);
	blob_close(data.json.out);
	put_blob(out, "report", NULL, &scratch);
	for (size_t i = 0; i < report->sections.count; i++)
		put_section_blobs(out, report->sections.items[i], &scratch);
	free(scratch.items);

	out_text(out, "<script type=\"module\">");
	out_text(out, (const char *)report_script.text);
	out_text(out, "</script>\n</body>\n</html>\n");
}
