#include "compile/file.h"

#include "util/path.h"

#include <math.h>

static struct error *cannot_write(const char *path, int error)
{
	return error ? error_failed("%s: cannot write it: %s", path, strerror(error)) : NULL;
}

struct error *build_file_create(struct out *out, const char *path)
{
	AUTO_FREE char *folder = path_folder(path);
	struct error *err = path_make_folders(folder);
	return err ? err : cannot_write(path, lvr_out_create(out, path));
}

struct error *build_file_close(struct out *out, const char *path)
{
	return cannot_write(path, lvr_out_close(out));
}

struct error *build_file_write(const char *path, struct str text)
{
	struct out out;
	struct error *err = build_file_create(&out, path);
	if (err)
		return err;
	lvr_out_long(&out, text.data, text.size);
	return build_file_close(&out, path);
}

struct error *build_file_write_json(const char *path, const json_t *value, enum json_layout layout)
{
	struct out out;
	struct error *err = build_file_create(&out, path);
	if (err)
		return err;
	build_put_json(&out, value, layout);
	return build_file_close(&out, path);
}

static void put_escape(struct out *out, const char *pattern, uint32_t code)
{
	char text[16];
	snprintf(text, sizeof(text), pattern, code);
	out_text(out, text);
}

void build_put_json_string(struct out *out, struct str text)
{
	static const char meanings[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
	size_t plain = 0;
	out_char(out, '"');
	for (size_t at = 0; at < text.size;) {
		uint32_t code = (uint8_t)text.data[at];
		if (code >= ' ' && code <= '~' && code != '"' && code != '\\') {
			at++;
			continue;
		}
		out_bytes(out, text.data + plain, at - plain);
		size_t size =
			lvr_utf8_decode((struct str){ text.data + at, text.size - at }, &code);
		const char *meaning = code && code < 0x80 ? strchr(meanings, (int)code) : NULL;
		if (!size) {
			put_escape(out, "\\\\x%02x", code);
		} else if (meaning) {
			put_escape(out, "\\%c", (uint32_t)letters[meaning - meanings]);
		} else if (code < 0x10000) {
			put_escape(out, "\\u%04x", code);
		} else {
			put_escape(out, "\\u%04x", 0xd800 + ((code - 0x10000) >> 10));
			put_escape(out, "\\u%04x", 0xdc00 + (code & 0x3ff));
		}
		plain = at += GREATER(size, 1);
	}
	out_bytes(out, text.data + plain, text.size - plain);
	out_char(out, '"');
}

void build_put_json_real(struct out *out, double value)
{
	char text[48];
	int decimals = -1;
	do
		snprintf(text, sizeof(text), "%.*e", ++decimals, value);
	while (decimals < 16 && strtod(text, NULL) != value);
	long exponent = isfinite(value) ? strtol(strchr(text, 'e') + 1, NULL, 10) : LONG_MAX;
	if (exponent >= -4 && exponent < 16)
		snprintf(text, sizeof(text), "%.*f", (int)GREATER(decimals - exponent, 1), value);
	out_text(out, isfinite(value) ? text : "null");
}

static void put_break(struct out *out, enum json_layout layout, size_t depth, bool after_item)
{
	if (after_item)
		out_text(out, layout == JSON_SPACED ? ", " : ",");
	for (size_t i = 0; layout == JSON_INDENTED && i <= depth; i++)
		out_text(out, i ? "  " : "\n");
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void put_value(struct out *out, const json_t *value, enum json_layout layout, size_t depth);

static void put_container(struct out *out, const json_t *value, enum json_layout layout,
			  size_t depth)
{
	bool is_object = json_is_object(value);
	size_t count = is_object ? json_object_size(value) : json_array_size(value);
	AUTO_FREE const char **keys = allocate(json_object_size(value), sizeof(char *));
	void *member = json_object_iter((json_t *)value);
	for (size_t i = 0; member; member = json_object_iter_next((json_t *)value, member))
		keys[i++] = json_object_iter_key(member);
	if (is_object && layout == JSON_INDENTED)
		qsort(keys, count, sizeof(char *), by_text);

	out_char(out, is_object ? '{' : '[');
	for (size_t i = 0; i < count; i++) {
		put_break(out, layout, depth + 1, i > 0);
		if (is_object) {
			build_put_json_string(out, str_from(keys[i]));
			out_text(out, layout == JSON_TIGHT ? ":" : ": ");
		}
		put_value(out,
			  is_object ? json_object_get(value, keys[i]) : json_array_get(value, i),
			  layout, depth + 1);
	}
	if (count)
		put_break(out, layout, depth, false);
	out_char(out, is_object ? '}' : ']');
}

static void put_value(struct out *out, const json_t *value, enum json_layout layout, size_t depth)
{
	if (json_is_object(value) || json_is_array(value))
		put_container(out, value, layout, depth);
	else if (json_is_string(value))
		build_put_json_string(
			out, (struct str){ json_string_value(value), json_string_length(value) });
	else if (json_is_integer(value))
		lvr_out_int(out, json_integer_value(value));
	else if (json_is_real(value))
		build_put_json_real(out, json_real_value(value));
	else
		out_text(out, json_is_true(value)  ? "true" :
			      json_is_false(value) ? "false" :
						     "null");
}

void build_put_json(struct out *out, const json_t *value, enum json_layout layout)
{
	put_value(out, value, layout, 0);
}

static int keep(struct out *out, const char *data, size_t size)
{
	must(lvr_buffer_append(&CONTAINER_OF(out, struct build_text, out)->bytes, data, size));
	return 0;
}

void build_text_init(struct build_text *text)
{
	text->bytes = (struct buffer){ 0 };
	must(lvr_out_open_fd(&text->out, -1) == 0 && lvr_buffer_reserve(&text->bytes, 1));
	text->out.filter = keep;
}

void build_text_deinit(struct build_text *text)
{
	lvr_out_close(&text->out);
	lvr_buffer_deinit(&text->bytes);
}

struct str build_text_get(struct build_text *text)
{
	lvr_out_flush(&text->out);
	return (struct str){ text->bytes.data, text->bytes.size };
}
