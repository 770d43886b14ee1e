#include "export/folded.h"

#include "export/text.h"

static size_t column_named(const struct table *table, const char *name)
{
	size_t i = 0;
	while (!table->columns.items[i].name || strcmp(table->columns.items[i].name, name) != 0)
		i++;
	return i;
}

void folded_write(struct out *out, const struct table *tree)
{
	size_t name = column_named(tree, "name"), self = column_named(tree, "self_ns");
	size_t depth = column_named(tree, "depth");
	CLEANUP(lvr_buffer_deinit) struct buffer path = { 0 };
	AUTO_FREE size_t *starts = allocate(table_rows(tree) + 1, sizeof(*starts)); // By depth.

	for (size_t row = 0; row < table_rows(tree) && !out->error; row++) {
		size_t level = (size_t)table_cell(tree, row, depth)->integer;
		AUTO_FREE char *text = text_escape(
			intern_get(&tree->texts, table_cell(tree, row, name)->text), ESCAPE_ALL);
		// The format has no way to quote its separator.
		for (char *c = text; (c = strchr(c, ';'));)
			*c = ':';
		path.size = starts[level];
		must(lvr_buffer_append(&path, text, strlen(text)) &&
		     lvr_buffer_append(&path, ";", 1));
		starts[level + 1] = path.size;

		if (table_cell(tree, row, self)->integer == 0)
			continue;
		out_bytes(out, path.data, path.size - 1);
		out_char(out, ' ');
		lvr_out_int(out, table_cell(tree, row, self)->integer);
		out_char(out, '\n');
	}
}
