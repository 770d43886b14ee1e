#include "format/fields.h"

#include "util/nomalloc/json_writer.h"

static const char *const names[256] = {
#define FIELD_NAME(number, name, text) [number] = (text),
	FIELD_KEYS(FIELD_NAME)
#undef FIELD_NAME
};

static void put_hex(struct out *out, uint64_t value)
{
	out_text(out, "\"0x");
	for (int shift = value ? (63 - __builtin_clzll(value)) & ~3 : 0; shift >= 0; shift -= 4)
		out_char(out, "0123456789abcdef"[value >> shift & 15]);
	out_char(out, '"');
}

void lvr_fields_write(struct out *out, uint64_t id, uint64_t cause, struct str stored)
{
	struct json_writer json = { .out = out };
	json_open(&json, NULL, '{');
	if (id)
		json_put_int(&json, "id", (int64_t)id);
	if (cause)
		json_put_int(&json, "cause", (int64_t)cause);

	stored.size = LESSER(stored.size, FIELDS_MAX);
	for (struct field field; fields_next(&stored, &field);) {
		if (!names[field.key])
			continue;
		json_begin_value(&json, names[field.key]);
		if (field.key >= FIELD_FIRST_TEXT)
			lvr_json_quote(&json, field.text);
		else if (field.key >= FIELD_FIRST_HEX)
			put_hex(out, field.value);
		else
			lvr_out_int(out, (int64_t)field.value);
	}
	json_close(&json, '}');
	out_char(out, '\0');
}
