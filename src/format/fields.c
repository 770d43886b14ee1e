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

/** Returns where the number ends, or NULL if it is not whole. */
static const uint8_t *take_number(const uint8_t *p, const uint8_t *end, uint64_t *ret)
{
	*ret = 0;
	for (unsigned shift = 0; p < end && shift < 64; shift += 7) {
		*ret |= (uint64_t)(*p & 0x7f) << shift;
		if (!(*p++ & 0x80))
			return p;
	}
	return NULL;
}

void lvr_fields_write(struct out *out, uint64_t id, uint64_t cause, struct str stored)
{
	struct json_writer json = { .out = out };
	json_open(&json, NULL, '{');
	if (id)
		json_put_int(&json, "id", (int64_t)id);
	if (cause)
		json_put_int(&json, "cause", (int64_t)cause);

	const uint8_t *p = (const uint8_t *)(stored.data ? stored.data : "");
	const uint8_t *end = p + LESSER(stored.size, FIELDS_MAX);
	while (p < end) {
		uint8_t key = *p;
		uint64_t value;
		p = take_number(p + 1, end, &value);
		if (!p || (key >= FIELD_FIRST_TEXT && value > (size_t)(end - p)))
			break;
		struct str text = { (const char *)p, key >= FIELD_FIRST_TEXT ? value : 0 };
		p += text.size;
		if (!names[key])
			continue;

		json_begin_value(&json, names[key]);
		if (key >= FIELD_FIRST_TEXT)
			lvr_json_quote(&json, text);
		else if (key >= FIELD_FIRST_HEX)
			put_hex(out, value);
		else
			lvr_out_int(out, (int64_t)(value >> 1 ^ -(value & 1)));
	}
	json_close(&json, '}');
	out_char(out, '\0');
}
