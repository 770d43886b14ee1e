#include "compile/cccl/event_files.h"

#include "compile/file.h"
#include "export/text.h"
#include "util/nomalloc/hash.h"
#include "util/path.h"

#include <math.h>

static const char report_header[] =
	"rank,event_name,event_key,selected_total_s,selected_avg_per_event_s,"
	"selected_avg_per_root_tu_s,selected_max_s,total_inclusive_s,avg_inclusive_per_event_s,"
	"avg_inclusive_per_root_tu_s,max_inclusive_s,total_exclusive_s,avg_exclusive_per_event_s,"
	"avg_exclusive_per_root_tu_s,max_exclusive_s,event_count,trace_count,root_tu_count\r\n";

static const char *const comparison_columns[] = {
	"rank",
	"event_name",
	"event_key",
	"baseline_impact_s",
	"current_impact_s",
	"impact_delta_s",
	"impact_magnitude_s",
	"baseline_selected_s",
	"current_selected_s",
	"selected_delta_s",
	"selected_magnitude_s",
	"baseline_total_inclusive_s",
	"current_total_inclusive_s",
	"baseline_total_exclusive_s",
	"current_total_exclusive_s",
	"baseline_event_count",
	"current_event_count",
	"matched_trace_count",
};

/** One slice being written. */
struct writing {
	const struct build_events_output *output;
	const struct build_slice *slice;
	const struct build_report *report;
	const char *folder, *label;
	struct strings *written;
	int side; // Of the report at hand.
	bool worse; // Of the comparison at hand.
};

void build_put_csv_field(struct out *out, struct str raw)
{
	// Only bytes that are not UTF-8, and NUL, are changed.
	AUTO_FREE char *text = text_escape(raw, ESCAPE_INVALID);
	bool quoted = strpbrk(text, ",\"\r\n");
	// A spreadsheet would run these as a formula, even in quotes. A negative time is no
	// formula.
	const char *first = text + strspn(text, " \t\r\n");
	bool formula =
		*text == '\t' || (*first && strchr("=+-@", *first) &&
				  (*first != '-' || first[1 + strspn(first + 1, "0123456789.")]));
	out_text(out, quoted ? "\"" : "");
	out_text(out, formula ? "'" : "");
	for (const char *c = text; *c; c++)
		out_bytes(out, *c == '"' ? "\"\"" : c, *c == '"' ? 2 : 1);
	out_text(out, quoted ? "\"" : "");
}

static json_t *seconds(double us)
{
	return json_sprintf("%.6f", us / 1e6);
}

/** The cells that every row starts with. */
static json_t *start_row(const struct totals_ranking *ranking, size_t i)
{
	const struct totals_entry *entry = &ranking->items[i];
	return json_pack("[Ioo]", (json_int_t)i + 1,
			 json_stringn_nocheck(entry->name.data, entry->name.size),
			 json_stringn_nocheck(entry->key.data, entry->key.size));
}

static void put_row(struct out *out, const json_t *cells)
{
	for (size_t i = 0; i < json_array_size(cells); i++) {
		const json_t *cell = json_array_get(cells, i);
		out_text(out, i ? "," : "");
		if (json_is_integer(cell))
			lvr_out_int(out, json_integer_value(cell));
		else
			build_put_csv_field(out, (struct str){ json_string_value(cell),
							       json_string_length(cell) });
	}
	out_text(out, "\r\n");
}

static char *csv_path(const struct writing *writing, const char *folder, const char *direction)
{
	const struct build_slice *slice = writing->slice;
	const char *tag = writing->output->tag;
	if (writing->output->csv)
		return format("%s", writing->output->csv);
	AUTO_FREE char *slug = tag ? build_slug(tag) : format("%s", "");
	AUTO_FREE char *name =
		format("top-%lld-%s-%s%s%s-by-%s%s%s%s.csv", (long long)slice->top, writing->label,
		       build_timing_names[slice->exclusive], slice->exclusive ? "-" : "",
		       slice->exclusive ? build_scope_names[slice->scope] : "",
		       build_sort_names[slice->sort], direction, tag ? "-" : "", slug);
	size_t size = strlen(name);
	AUTO_FREE char *within = path_join(writing->folder, folder);
	if (size <= NAME_MAX)
		return path_join(within, name);
	AUTO_FREE char *fitted =
		format("%.120s-%08x-%s", name, (unsigned)lvr_hash(name, strlen(name), 0),
		       name + size - 80);
	return path_join(within, fitted);
}

static json_t *describe_csv(const struct writing *writing, const char *path, size_t rows)
{
	strings_add(writing->written, "%s", path);
	return json_pack("{sosI}", "csv", document_string(path), "row_count", (json_int_t)rows);
}

static double report_metric(uint32_t row, const void *context)
{
	const struct writing *writing = context;
	return build_row_metric(totals_row(&writing->report->sides[writing->side], row),
				writing->slice->exclusive, writing->slice->sort);
}

static struct error *write_report(const struct writing *writing, json_t *reports)
{
	const char *side = writing->side ? "current" : "baseline";
	const struct totals *totals = &writing->report->sides[writing->side];
	AUTO_FREE char *path = csv_path(writing, writing->output->trace_dirs[0] ? side : "", "");
	struct out out;
	struct error *err = build_file_create(&out, path, NULL);
	if (err)
		return err;

	CLEANUP(totals_ranking_deinit)
	struct totals_ranking ranking =
		totals_rank(totals, (size_t)writing->slice->top, report_metric, writing);
	out_text(&out, report_header);
	for (size_t i = 0; i < ranking.count; i++) {
		const struct build_row *row = totals_row(totals, ranking.items[i].row);
		AUTO_JSON json_t *cells = start_row(&ranking, i);
		const bool timings[] = { writing->slice->exclusive, false, true };
		for (size_t timing = 0; timing < ARRAY_SIZE(timings); timing++) {
			for (enum slice_sort sort = SORT_TOTAL; sort <= SORT_MAX; sort++)
				document_append(cells, seconds(build_row_metric(
							       row, timings[timing], sort)));
		}
		document_append(cells, json_integer((json_int_t)row->count));
		document_append(cells, json_integer(row->traces));
		document_append(cells, json_integer(row->root_tus));
		put_row(&out, cells);
	}
	document_set(reports, side, describe_csv(writing, path, ranking.count));
	return build_file_close(&out, path);
}

static double compared_metric(const struct writing *writing, int side, uint32_t row,
			      enum slice_sort sort)
{
	return build_row_metric(totals_row(&writing->report->compared[side], row),
				writing->slice->exclusive, sort);
}

static double comparison_metric(uint32_t row, const void *context)
{
	const struct writing *writing = context;
	double change = compared_metric(writing, writing->worse, row, SORT_TOTAL) -
			compared_metric(writing, !writing->worse, row, SORT_TOTAL);
	return change > writing->slice->threshold_s * 1e6 ? change : NAN;
}

static void add_comparison_cells(const struct writing *writing, uint32_t number, json_t *cells)
{
	const struct build_row *rows[2] = { totals_row(&writing->report->compared[0], number),
					    totals_row(&writing->report->compared[1], number) };
	const enum slice_sort sorts[] = { SORT_TOTAL, writing->slice->sort };
	for (size_t i = 0; i < ARRAY_SIZE(sorts); i++) {
		double baseline = compared_metric(writing, 0, number, sorts[i]),
		       current = compared_metric(writing, 1, number, sorts[i]);
		document_append(cells, seconds(baseline));
		document_append(cells, seconds(current));
		document_append(cells, seconds(current - baseline));
		document_append(cells, seconds(fabs(current - baseline)));
	}
	for (int timing = 0; timing < 2; timing++) {
		for (int side = 0; side < 2; side++)
			document_append(cells, seconds((double)rows[side]->total[timing]));
	}
	for (int side = 0; side < 2; side++)
		document_append(cells, json_integer((json_int_t)rows[side]->count));
	document_append(cells, json_integer(rows[0]->traces));
}

static struct error *write_comparison(const struct writing *writing, json_t *comparison)
{
	const char *direction = writing->worse ? "-worse" : "-better";
	AUTO_FREE char *path = csv_path(writing, "comparison", direction);
	struct out out;
	struct error *err = build_file_create(&out, path, NULL);
	if (err)
		return err;

	CLEANUP(totals_ranking_deinit)
	struct totals_ranking ranking =
		totals_rank(&writing->report->compared[0], (size_t)writing->slice->top,
			    comparison_metric, writing);
	for (size_t i = 0; i < ARRAY_SIZE(comparison_columns); i++) {
		out_text(&out, comparison_columns[i]);
		out_text(&out, i + 1 < ARRAY_SIZE(comparison_columns) ? "," : "\r\n");
	}
	json_t *rows = json_array(), *described = describe_csv(writing, path, ranking.count);
	for (size_t i = 0; i < ranking.count; i++) {
		AUTO_JSON json_t *cells = start_row(&ranking, i);
		add_comparison_cells(writing, ranking.items[i].row, cells);
		put_row(&out, cells);
		json_t *row = json_object();
		for (size_t j = 0; j < ARRAY_SIZE(comparison_columns); j++)
			document_set(row, comparison_columns[j],
				     json_incref(json_array_get(cells, j)));
		document_append(rows, row);
	}
	document_set(described, "rows", rows);
	document_set(comparison, direction + 1, described);
	return build_file_close(&out, path);
}

static void describe_slice(const struct writing *writing, json_t *object)
{
	const struct build_slice *slice = writing->slice;
	const struct strings *warnings = &writing->report->warnings;
	document_set(object, "id", document_string(slice->id));
	document_set(object, "title", document_string(slice->title));
	document_set(object, "filter", document_string(slice->filter));
	document_set(object, "filter_label", document_string(writing->label));
	document_set(object, "timing", document_string(build_timing_names[slice->exclusive]));
	document_set(object, "exclusive_scope", document_string(build_scope_names[slice->scope]));
	document_set(object, "sort", document_string(build_sort_names[slice->sort]));
	document_set(object, "top", json_integer(slice->top));
	document_set(object, "threshold_s", json_real(fmin(slice->threshold_s, 1e300) * 1e6 / 1e6));
	document_set(object, "output_dir", document_string(writing->folder));
	document_set(object, "children", json_array());
	if (warnings->count)
		document_set(object, "warnings", json_array());
	for (size_t i = 0; i < warnings->count; i++)
		document_append(json_object_get(object, "warnings"),
				document_string(warnings->items[i]));
}

static struct error *write_slice(const struct build_events_output *output, size_t number,
				 const char *above, json_t *siblings, struct strings *written)
{
	const struct build_slice *slice = &output->slices->items[number];
	AUTO_FREE char *folder = output->folder_a_slice ? path_join(above, slice->id) : NULL;
	AUTO_FREE char *slug = build_slug(slice->filter);
	AUTO_FREE char *label = format("%s%s", slice->builtin ? "" : "regex-", slug);
	struct writing writing = {
		output, slice, &output->reports[number], folder ? folder : above, label, written,
		0,	false
	};
	json_t *object = json_object(), *reports = json_object();
	document_append(siblings, object);
	describe_slice(&writing, object);
	document_set(object, "reports", reports);

	struct error *err = NULL;
	for (writing.side = !output->trace_dirs[0]; writing.side < 2 && !err; writing.side++)
		err = write_report(&writing, reports);
	if (output->trace_dirs[0]) {
		json_t *comparison =
			json_pack("{sI}", "matched_trace_count", (json_int_t)output->pairs);
		document_set(object, "comparison", comparison);
		for (int better = 0; better < 2 && !err; better++) {
			writing.worse = !better;
			err = write_comparison(&writing, comparison);
		}
	}
	for (size_t i = number + 1; i < output->slices->count && !err; i++) {
		if (output->slices->items[i].parent == number)
			err = write_slice(output, i, writing.folder,
					  json_object_get(object, "children"), written);
	}
	return err;
}

static bool recognize_summary(struct str head)
{
	return head_has(head, STR("\"schema_version\"")) && head_has(head, STR("\"slices\""));
}

struct error *build_events_write(const struct build_events_output *output, struct strings *ret)
{
	// The folder is the user's choice, and others use this name too.
	AUTO_FREE char *summary_path = path_join(output->folder, "summary.json");
	int error = lvr_check_kind(summary_path, recognize_summary);
	if (error)
		return error_failed("%s: cannot write it: %s", summary_path, lvr_strerror(error));
	lvr_sweep_beside(summary_path, SIZE_MAX);

	AUTO_JSON json_t *summary = json_object();
	json_t *slices = json_array();
	document_set(summary, "schema_version", json_integer(1));
	document_set(summary, "mode", json_string(output->trace_dirs[0] ? "comparison" : "single"));
	document_set(summary, "baseline_dir", document_string(output->trace_dirs[0]));
	document_set(summary, "trace_dir", document_string(output->trace_dirs[1]));
	document_set(summary, "baseline_repo_root", document_string(output->roots[0]));
	document_set(summary, "repo_root", document_string(output->roots[1]));
	document_set(summary, "slices", slices);

	struct error *err = NULL;
	for (size_t i = 0; i < output->slices->count && !err; i++) {
		if (output->slices->items[i].parent == SLICE_NONE)
			err = write_slice(output, i, output->folder, slices, ret);
	}
	if (err)
		return err;
	VECTOR_PUSH(ret, path_join(output->folder, "summary.json"));
	return build_file_write_json(VECTOR_LAST(ret), summary, JSON_INDENTED);
}
