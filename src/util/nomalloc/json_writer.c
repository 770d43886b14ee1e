#include "util/nomalloc/json_writer.h"

void lvr_json_colon(struct json_writer *writer)
{
	out_char(writer->out, ':');
	if (writer->layout != JSON_TIGHT)
		out_char(writer->out, ' ');
	writer->needs_comma = false;
	writer->placed = true;
}

void lvr_json_key(struct json_writer *writer, struct str key)
{
	json_put_str(writer, NULL, key);
	lvr_json_colon(writer);
}

void lvr_json_indent(const struct json_writer *writer)
{
	out_char(writer->out, '\n');
	for (unsigned i = 0; i < writer->depth; i++)
		out_text(writer->out, "  ");
}

void lvr_json_begin_value(struct json_writer *writer, const char *key)
{
	if (writer->needs_comma)
		out_text(writer->out, writer->layout == JSON_SPACED ? ", " : ",");
	if (writer->layout == JSON_INDENTED && writer->depth && !writer->placed)
		lvr_json_indent(writer);
	if (key) {
		lvr_json_quote(writer, str_from(key));
		lvr_json_colon(writer);
	}
	writer->needs_comma = true;
	writer->placed = false;
}

static void put_hex(struct out *out, const char *prefix, uint32_t code, int digits)
{
	out_text(out, prefix);
	while (digits--)
		out_char(out, "0123456789abcdef"[code >> 4 * digits & 15]);
}

static void put_escape(const struct json_writer *writer, uint32_t code)
{
	// Only Python has letters for the last three.
	static const char meanings[] = "\"\\\n\t\b\f\r", letters[] = "\"\\ntbfr";
	const char *meaning =
		code < 0x80 ? memchr(meanings, (int)code, writer->ascii ? 7 : 4) : NULL;
	if (meaning) {
		out_char(writer->out, '\\');
		out_char(writer->out, letters[meaning - meanings]);
	} else if (code < 0x10000) {
		put_hex(writer->out, "\\u", code, 4);
	} else {
		put_hex(writer->out, "\\u", 0xd800 + ((code - 0x10000) >> 10), 4);
		put_hex(writer->out, "\\u", 0xdc00 + (code & 0x3ff), 4);
	}
}

void lvr_json_quote(struct json_writer *writer, struct str text)
{
	struct out *out = writer->out;
	size_t written = 0;
	out_char(out, '"');
	for (size_t at = 0; at < text.size;) {
		char c = text.data[at];
		if (LIKELY(c >= ' ' && c <= '~' && c != '"' && c != '\\')) {
			at++;
			continue;
		}
		uint32_t code;
		size_t size =
			lvr_utf8_decode((struct str){ text.data + at, text.size - at }, &code);
		if (size > 1 && !writer->ascii && !is_control(code)) {
			at += size;
			continue;
		}
		out_bytes(out, text.data + written, at - written);
		if (size)
			put_escape(writer, code);
		else
			put_hex(out, "\\\\x", code, 2);
		written = at += GREATER(size, 1);
	}
	out_bytes(out, text.data + written, text.size - written);
	out_char(out, '"');
}
