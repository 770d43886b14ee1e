/*
 * Writes JSON as a stream, with its commas, indentation and escapes. It allocates nothing, and
 * errors are remembered by the `struct out`.
 *
 * Each function that begins a value takes a `key`. In an object that is the member's name, which is
 * one of lever's own and is not escaped. It is NULL in an array, at the top, and after
 * lvr_json_key().
 */
#ifndef LEVER_UTIL_NOMALLOC_JSON_WRITER_H
#define LEVER_UTIL_NOMALLOC_JSON_WRITER_H

#include "util/nomalloc/out.h"

enum json_layout {
	JSON_TIGHT,
	JSON_SPACED, // One line, with a space after each comma and colon.
	JSON_INDENTED, // A line for each item, and two spaces for each level.
};

/** Starts zeroed but for the first three. */
struct json_writer {
	struct out *out;
	enum json_layout layout;
	bool ascii; // Escape all else, just as Python's json module does.

	bool needs_comma; // An item of this object or array came before.
	bool placed; // The next item's comma and space have been written; only JSON_INDENTED asks.
	unsigned depth;
};

/** Put `space` before the next item, in place of what the layout would. */
static inline void json_break(struct json_writer *writer, const char *space)
{
	if (writer->needs_comma)
		out_char(writer->out, ',');
	out_text(writer->out, space);
	writer->needs_comma = false;
	writer->placed = true;
}

/** The name of the next member, which may be any text. */
void lvr_json_key(struct json_writer *writer, struct str key);

/** Make a key of the string that was just written. */
void lvr_json_colon(struct json_writer *writer);

/** A byte that is not UTF-8 becomes the four characters \xNN. */
void lvr_json_quote(struct json_writer *writer, struct str text);

// For the functions below.
void lvr_json_begin_value(struct json_writer *writer, const char *key);
void lvr_json_indent(const struct json_writer *writer);

/** Write all that comes before a value. The caller then writes the value itself to `out`. */
static ALWAYS_INLINE void json_begin_value(struct json_writer *writer, const char *key)
{
	// Traces are tight and have gigabytes of keys, whose sizes are known at compile time.
	struct out *out = writer->out;
	size_t size = key ? strlen(key) : 0;
	if (UNLIKELY(writer->layout != JSON_TIGHT || out->size + size + 4 > OUT_CAPACITY)) {
		lvr_json_begin_value(writer, key);
		return;
	}
	char *start = out->data, *p = start + out->size;
	bool comma = writer->needs_comma;
	*p = ',';
	p += comma;
	if (key) {
		*p++ = '"';
		p = mempcpy(mempcpy(p, key, size), "\":", 2);
	}
	out->size = (size_t)(p - start);
	writer->needs_comma = true;
}

/** Begin an object or an array, as `bracket` is '{' or '['. */
static ALWAYS_INLINE void json_open(struct json_writer *writer, const char *key, char bracket)
{
	json_begin_value(writer, key);
	out_char(writer->out, bracket);
	writer->needs_comma = false;
	writer->depth++;
}

/** End it, with '}' or ']'. */
static inline void json_close(struct json_writer *writer, char bracket)
{
	writer->depth--;
	if (UNLIKELY(writer->layout == JSON_INDENTED) && writer->needs_comma)
		lvr_json_indent(writer);
	out_char(writer->out, bracket);
	writer->needs_comma = true;
}

static ALWAYS_INLINE void json_put_str(struct json_writer *writer, const char *key, struct str text)
{
	json_begin_value(writer, key);
	lvr_json_quote(writer, text);
}

static ALWAYS_INLINE void json_put_int(struct json_writer *writer, const char *key, int64_t value)
{
	json_begin_value(writer, key);
	lvr_out_int(writer->out, value);
}

/** Text that is JSON already. */
static ALWAYS_INLINE void json_put_raw(struct json_writer *writer, const char *key, struct str json)
{
	json_begin_value(writer, key);
	out_bytes(writer->out, json.data, json.size);
}

static inline void json_put_bool(struct json_writer *writer, const char *key, bool value)
{
	json_put_raw(writer, key, value ? STR("true") : STR("false"));
}

/** JSON has no infinity or NaN, so those become null. */
static inline void json_put_real(struct json_writer *writer, const char *key, double value)
{
	json_begin_value(writer, key);
	if (__builtin_isfinite(value))
		lvr_out_double(writer->out, value);
	else
		out_text(writer->out, "null");
}

#endif
