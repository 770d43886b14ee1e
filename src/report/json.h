/* The pieces of JSON that the page's data is written with. `before` is punctuation and a key. */
#ifndef LEVER_REPORT_JSON_H
#define LEVER_REPORT_JSON_H

#include "export/text.h"
#include "util/memory.h"
#include "util/nomalloc/out.h"

static inline void json_put_integer(struct out *out, const char *before, int64_t value)
{
	out_text(out, before);
	lvr_out_int(out, value);
}

/** With whatever would hide or reorder text spelled out, as on a terminal. */
static inline void json_put_str(struct out *out, const char *before, struct str text)
{
	AUTO_FREE char *shown = text_escape(text, ESCAPE_CONTROLS);
	out_text(out, before);
	lvr_out_json_string(out, str_from(shown));
}

/** NULL is "". */
static inline void json_put_text(struct out *out, const char *before, const char *text)
{
	json_put_str(out, before, str_from(text));
}

static inline void json_put_texts(struct out *out, const char *before, const struct strings *texts)
{
	out_text(out, before);
	out_char(out, '[');
	for (size_t i = 0; i < texts->count; i++)
		json_put_text(out, i ? "," : "", texts->items[i]);
	out_char(out, ']');
}

#endif
