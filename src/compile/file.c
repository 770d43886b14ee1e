#include "compile/file.h"

#include "util/path.h"

#include <math.h>

static struct error *cannot_write(const char *path, int error)
{
	return error ? error_failed("%s: cannot write it: %s", path, lvr_strerror(error)) : NULL;
}

struct error *build_file_create(struct out *out, const char *path, file_kind *kind)
{
	AUTO_FREE char *folder = path_folder(path);
	struct error *err = path_make_folders(folder);
	return err ? err : cannot_write(path, lvr_out_create(out, path, kind));
}

struct error *build_file_close(struct out *out, const char *path)
{
	return cannot_write(path, lvr_out_close(out));
}

struct error *build_file_write(const char *path, struct str text)
{
	struct out out;
	struct error *err = build_file_create(&out, path, NULL);
	if (err)
		return err;
	lvr_out_long(&out, text.data, text.size);
	return build_file_close(&out, path);
}

struct error *build_file_copy(const char *from, const char *to)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	struct error *err = document_read(from, &text, &size);
	return err ? err : build_file_write(to, (struct str){ text, size });
}

struct error *build_file_write_json(const char *path, const json_t *value, enum json_layout layout)
{
	struct out out;
	struct error *err = build_file_create(&out, path, NULL);
	if (err)
		return err;
	build_put_json(&out, value, layout);
	return build_file_close(&out, path);
}

void build_put_json_real(struct json_writer *json, double value)
{
	char text[48];
	int decimals = -1;
	do
		snprintf(text, sizeof(text), "%.*e", ++decimals, value);
	while (decimals < 16 && strtod(text, NULL) != value);
	long exponent = isfinite(value) ? strtol(strchr(text, 'e') + 1, NULL, 10) : LONG_MAX;
	if (exponent >= -4 && exponent < 16)
		snprintf(text, sizeof(text), "%.*f", (int)GREATER(decimals - exponent, 1), value);
	json_put_raw(json, NULL, str_from(isfinite(value) ? text : "null"));
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void put_value(struct json_writer *json, const json_t *value);

static void put_object(struct json_writer *json, const json_t *object)
{
	size_t count = 0;
	AUTO_FREE const char **keys = allocate(json_object_size(object), sizeof(char *));
	void *member = json_object_iter((json_t *)object);
	for (; member; member = json_object_iter_next((json_t *)object, member))
		keys[count++] = json_object_iter_key(member);
	if (json->layout == JSON_INDENTED)
		qsort(keys, count, sizeof(char *), by_text);

	json_open(json, NULL, '{');
	for (size_t i = 0; i < count; i++) {
		lvr_json_key(json, str_from(keys[i]));
		put_value(json, json_object_get(object, keys[i]));
	}
	json_close(json, '}');
}

static void put_value(struct json_writer *json, const json_t *value)
{
	if (json_is_object(value)) {
		put_object(json, value);
	} else if (json_is_array(value)) {
		json_open(json, NULL, '[');
		for (size_t i = 0; i < json_array_size(value); i++)
			put_value(json, json_array_get(value, i));
		json_close(json, ']');
	} else if (json_is_string(value)) {
		json_put_str(json, NULL,
			     (struct str){ json_string_value(value), json_string_length(value) });
	} else if (json_is_integer(value)) {
		json_put_int(json, NULL, json_integer_value(value));
	} else if (json_is_real(value)) {
		build_put_json_real(json, json_real_value(value));
	} else if (json_is_boolean(value)) {
		json_put_bool(json, NULL, json_is_true(value));
	} else {
		json_put_raw(json, NULL, STR("null"));
	}
}

void build_put_json(struct out *out, const json_t *value, enum json_layout layout)
{
	put_value(&(struct json_writer){ .out = out, .layout = layout, .ascii = true }, value);
}
