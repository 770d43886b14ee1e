/* A result in each of the formats that --format names. */
#ifndef LEVER_EXPORT_RENDER_H
#define LEVER_EXPORT_RENDER_H

#include "trace/table.h"
#include "util/nomalloc/json_writer.h"

struct terminal {
	size_t width; // 0: any.
	bool colour;
	bool unicode;
};

/** For programs: columns' names, and numbers as they are. CSV has room for one table. */
void render_csv(struct out *out, const struct table *table);
void render_json(struct out *out, const struct result *result);
void render_json_cell(struct json_writer *json, const struct table *table, const struct cell *cell);

/** For people: headings and units. Only Markdown, which gets passed on, includes the warnings. */
void render_terminal(struct out *out, const struct result *result, const struct terminal *terminal);
void render_markdown(struct out *out, const struct result *result);

/** Escapes what would be markup, and what GitHub would turn into a mention or a link. */
void render_markdown_text(struct out *out, const char *text);

#endif
