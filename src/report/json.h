/*
 * Users' text in the page's data. What is private is taken out, and what would hide or reorder
 * the rest is spelled out, as on a terminal.
 */
#ifndef LEVER_REPORT_JSON_H
#define LEVER_REPORT_JSON_H

#include "export/text.h"
#include "report/redact.h"
#include "util/memory.h"
#include "util/nomalloc/json_writer.h"

/** The functions here take only a writer that is part of one of these. */
struct page_json {
	struct json_writer json;
	const struct redactor *redactor;
};

static inline const struct redactor *json_redactor(struct json_writer *json)
{
	return CONTAINER_OF(json, struct page_json, json)->redactor;
}

static inline void json_show_str(struct json_writer *json, const char *key, struct str text)
{
	AUTO_FREE char *escaped = text_escape(text, ESCAPE_CONTROLS);
	AUTO_FREE char *shown = redact_text(json_redactor(json), escaped);
	json_put_str(json, key, str_from(shown));
}

/** NULL is "". */
static inline void json_show_text(struct json_writer *json, const char *key, const char *text)
{
	json_show_str(json, key, str_from(text));
}

static inline void json_show_texts(struct json_writer *json, const char *key,
				   const struct strings *texts)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < texts->count; i++)
		json_show_text(json, NULL, texts->items[i]);
	json_close(json, ']');
}

#endif
