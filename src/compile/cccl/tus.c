#include "compile/cccl/tus.h"

#include "compile/cccl/event_files.h"
#include "compile/file.h"

void build_tu_rows_deinit(build_tu_row_list *rows)
{
	for (size_t i = 0; i < rows->count; i++) {
		free(rows->items[i].input);
		free(rows->items[i].source);
		free(rows->items[i].preprocessed);
	}
	free(rows->items);
}

#define HEADER "tu_input,transitive_loc,tu_source,preprocessed_tu"

static bool recognize(struct str head)
{
	return head_starts_with(head, STR(HEADER));
}

struct error *build_tu_rows_write(const build_tu_row_list *rows, const char *path)
{
	struct out out;
	struct error *err = build_file_create(&out, path, recognize);
	if (err)
		return err;
	lvr_sweep_beside(path, SIZE_MAX);
	out_text(&out, HEADER "\r\n");
	for (size_t i = 0; i < rows->count; i++) {
		const struct build_tu_row *row = &rows->items[i];
		build_put_csv_field(&out, str_from(row->input));
		out_char(&out, ',');
		lvr_out_int(&out, (int64_t)row->lines);
		out_char(&out, ',');
		build_put_csv_field(&out, str_from(row->source));
		out_char(&out, ',');
		build_put_csv_field(&out, str_from(row->preprocessed));
		out_text(&out, "\r\n");
	}
	return build_file_close(&out, path);
}
