/* An event's debug annotations, as the JSON that lever has for args. */
#include "import/perfetto/state.h"

#include <inttypes.h>
#include <stdio.h>

#define DEPTH_MAX 32 // What is deeper is left out.

enum { NESTED_OBJECT = 1, NESTED_ARRAY = 2 };

struct annotator {
	struct perfetto *reader;
	const struct sequence *sequence;
	struct json_writer json;
};

static void *unpack_within(struct annotator *annotator, const ProtobufCMessageDescriptor *type,
			   ProtobufCBinaryData bytes)
{
	return annotator->json.depth < DEPTH_MAX ?
		       unpack(&annotator->reader->unpacker, type, str_of_bytes(bytes)) :
		       NULL;
}

static struct str interned_text(const struct annotator *annotator, enum interned_kind kind,
				uint64_t id)
{
	return catalog_string(&annotator->reader->store->catalog,
			      interned_find(annotator->reader, annotator->sequence, kind, id));
}

static void put_nested(struct annotator *annotator, ProtobufCBinaryData bytes)
{
	struct json_writer *json = &annotator->json;
	const Pf__Nested *value = unpack_within(annotator, &pf__nested__descriptor, bytes);
	if (!value) {
		json_put_raw(json, NULL, STR("null"));
	} else if (value->type == NESTED_OBJECT) {
		json_open(json, NULL, '{');
		for (size_t i = 0; i < LESSER(value->n_keys, value->n_members); i++) {
			lvr_json_key(json, str_of_bytes(value->keys[i]));
			put_nested(annotator, value->members[i]);
		}
		json_close(json, '}');
	} else if (value->type == NESTED_ARRAY) {
		json_open(json, NULL, '[');
		for (size_t i = 0; i < value->n_elements; i++)
			put_nested(annotator, value->elements[i]);
		json_close(json, ']');
	} else if (value->has_integer) {
		json_put_int(json, NULL, value->integer);
	} else if (value->has_real) {
		json_put_real(json, NULL, value->real);
	} else if (value->has_truth) {
		json_put_bool(json, NULL, value->truth);
	} else {
		json_put_str(json, NULL, str_of_bytes(value->text));
	}
}

/** JSON from a file has to be made standard. What is no JSON stays text. */
static void put_json(struct annotator *annotator, struct str given)
{
	AUTO_FREE char *text = allocate(given.size + CHROME_PADDING, 1);
	const char *end = mempcpy(text, given.data, given.size), *start = json_skip_space(text),
		   *after = start;
	if (json_skip_value(&after, end) == JSON_OK && json_skip_space(after) == end)
		parser_copy_json(&annotator->reader->parser, &annotator->json, start, after);
	else
		json_put_str(&annotator->json, NULL, given);
}

static void put_members(struct annotator *annotator, const ProtobufCBinaryData *members,
			size_t count);

static void put_value(struct annotator *annotator, const Pf__Annotation *value)
{
	struct json_writer *json = &annotator->json;
	char digits[sizeof("18446744073709551615")];
	if (value->has_truth) {
		json_put_bool(json, NULL, value->truth);
	} else if (value->has_integer) {
		json_put_int(json, NULL, value->integer);
	} else if (value->has_real) {
		json_put_real(json, NULL, value->real);
	} else if (value->has_natural) {
		snprintf(digits, sizeof(digits), "%" PRIu64, value->natural);
		json_put_raw(json, NULL, str_from(digits));
	} else if (value->has_pointer) {
		snprintf(digits, sizeof(digits), "0x%" PRIx64, value->pointer);
		json_put_str(json, NULL, str_from(digits));
	} else if (value->has_text || value->has_text_id) {
		json_put_str(json, NULL,
			     value->has_text ? str_of_bytes(value->text) :
					       interned_text(annotator, INTERNED_ANNOTATION_TEXT,
							     value->text_id));
	} else if (value->has_nested) {
		put_nested(annotator, value->nested);
	} else if (value->has_json) {
		put_json(annotator, str_of_bytes(value->json));
	} else if (value->n_elements) {
		json_open(json, NULL, '[');
		for (size_t i = 0; i < value->n_elements; i++) {
			const Pf__Annotation *element = unpack_within(
				annotator, &pf__annotation__descriptor, value->elements[i]);
			if (element)
				put_value(annotator, element);
		}
		json_close(json, ']');
	} else {
		put_members(annotator, value->members, value->n_members);
	}
}

static void put_members(struct annotator *annotator, const ProtobufCBinaryData *members,
			size_t count)
{
	json_open(&annotator->json, NULL, '{');
	for (size_t i = 0; i < count; i++) {
		const Pf__Annotation *member =
			unpack_within(annotator, &pf__annotation__descriptor, members[i]);
		if (!member)
			continue;
		lvr_json_key(&annotator->json,
			     member->has_name ? str_of_bytes(member->name) :
						interned_text(annotator, INTERNED_ANNOTATION_NAME,
							      member->name_id));
		put_value(annotator, member);
	}
	json_close(&annotator->json, '}');
}

struct str annotations_as_args(struct perfetto *reader, const struct sequence *sequence,
			       const ProtobufCBinaryData *annotations, size_t count)
{
	struct memory_out *args = &reader->parser.args;
	struct annotator annotator = { reader, sequence, { .out = &args->out } };
	args->bytes.size = 0;
	if (!count)
		return STR("");
	put_members(&annotator, annotations, count);
	out_char(&args->out, '\0');
	struct str text = memory_out_get(args);
	return text.size > sizeof("{}") ? (struct str){ text.data, text.size - 1 } : STR("");
}
