#include "export/folded.h"

#include "export/text.h"

static char *frame_name(const struct table *tree, size_t row, size_t column)
{
	char *text = text_escape(intern_get(&tree->texts, table_cell(tree, row, column)->text),
				 ESCAPE_ALL);
	// The format has no way to quote its separator.
	for (char *c = text; (c = strchr(c, ';'));)
		*c = ':';
	return text;
}

/** Returns the size of the stacks, and writes them unless `out` is NULL. */
static uint64_t fold(struct out *out, const struct table *tree)
{
	size_t name = table_column_named(tree, "name"), self = table_column_named(tree, "self_ns");
	size_t depth = table_column_named(tree, "depth");
	CLEANUP(lvr_buffer_deinit) struct buffer path = { 0 };
	AUTO_FREE size_t *starts = allocate(table_rows(tree) + 1, sizeof(*starts)); // By depth.
	uint64_t bytes = 0;

	for (size_t row = 0; row < table_rows(tree) && bytes <= FOLDED_BYTES_MAX; row++) {
		size_t level = (size_t)table_cell(tree, row, depth)->integer;
		AUTO_FREE char *text = frame_name(tree, row, name);
		path.size = starts[level];
		must(lvr_buffer_append(&path, text, strlen(text)) &&
		     lvr_buffer_append(&path, ";", 1));
		starts[level + 1] = path.size;

		if (table_cell(tree, row, self)->integer == 0)
			continue;
		bytes += path.size;
		if (!out || out->error)
			continue;
		out_bytes(out, path.data, path.size - 1);
		out_char(out, ' ');
		lvr_out_int(out, table_cell(tree, row, self)->integer);
		out_char(out, '\n');
	}
	return bytes;
}

struct error *folded_write(struct out *out, const struct table *tree)
{
	if (fold(NULL, tree) > FOLDED_BYTES_MAX)
		return error_failed(
			"folded stacks would take more than 1 GiB, as each line repeats all "
			"of its callers; export a part of the trace, or to .pftrace");
	fold(out, tree);
	return NULL;
}

bool folded_recognize(struct str head)
{
	const char *line = head.data, *end = line + head.size;
	for (const char *stop; (stop = memchr(line, '\n', (size_t)(end - line))); line = stop + 1) {
		const char *digits = stop;
		while (digits > line && digits[-1] >= '0' && digits[-1] <= '9')
			digits--;
		if (digits == stop || digits == line || digits[-1] != ' ')
			return false;
	}
	// The head may end within a line, even within the first of a very deep stack.
	bool cut = head.size == FILE_HEAD_MAX && (line > head.data || head_has(head, STR(";")));
	return (line == end || cut) && !memchr(head.data, '\0', head.size);
}
