#include "compile/cccl/yaml.h"

#include "util/pattern.h"

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <yaml.h>

// Aliases can make a small file endless, or vast.
#define DEPTH_MAX 100
#define VALUES_MAX 1000000

struct conversion {
	yaml_document_t document;
	size_t values;
};

static json_t *convert_number(const char *text)
{
	AUTO_FREE char *digits = allocate(strlen(text) + 1, 1);
	char *end = digits;
	for (const char *c = text; *c; c++)
		end = *c == '_' && c > text ? end : mempcpy(end, c, 1);
	long long whole = strtoll(digits, &end, 0);
	if (end > digits && !*end && llabs(whole / 2) < INT64_MAX / 2)
		return json_integer(whole);
	double real = strtod(digits, &end);
	bool decimal = !digits[strspn(digits, "0123456789+-.eE")] && strpbrk(digits, ".eE");
	return end > digits && !*end && decimal && isfinite(real) ? json_real(real) : NULL;
}

static json_t *convert_scalar(const yaml_node_t *node)
{
	const char *text = (const char *)node->data.scalar.value;
	json_t *number = NULL;
	if (node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE) {
		if (globs_match(text, (const char *[]){ "", "~", "null", "Null", "NULL", NULL }))
			return json_null();
		if (globs_match(text, (const char *[]){ "true", "True", "TRUE", "yes", "Yes", "YES",
							"on", "On", "ON", NULL }))
			return json_true();
		if (globs_match(text, (const char *[]){ "false", "False", "FALSE", "no", "No", "NO",
							"off", "Off", "OFF", NULL }))
			return json_false();
		number = convert_number(text);
	}
	return number ? number : json_stringn_nocheck(text, node->data.scalar.length);
}

static const char *key_of(yaml_document_t *document, const yaml_node_pair_t *pair)
{
	const yaml_node_t *key = yaml_document_get_node(document, pair->key);
	return key->type == YAML_SCALAR_NODE ? (const char *)key->data.scalar.value : "";
}

/** What "<<" brings in never replaces what is there. */
static void merge(json_t *object, json_t *from)
{
	json_object_update_missing(object, from);
	for (size_t i = 0; i < json_array_size(from); i++)
		json_object_update_missing(object, json_array_get(from, i));
}

static json_t *convert(struct conversion *conversion, int index, int depth)
{
	yaml_document_t *document = &conversion->document;
	const yaml_node_t *node = yaml_document_get_node(document, index);
	conversion->values += depth > DEPTH_MAX ? VALUES_MAX : 1;
	if (conversion->values > VALUES_MAX)
		return json_null();
	if (node->type == YAML_SCALAR_NODE)
		return convert_scalar(node);
	if (node->type == YAML_SEQUENCE_NODE) {
		json_t *array = json_array();
		for (const yaml_node_item_t *item = node->data.sequence.items.start;
		     item < node->data.sequence.items.top; item++)
			document_append(array, convert(conversion, *item, depth + 1));
		return array;
	}
	json_t *object = json_object();
	for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
	     pair < node->data.mapping.pairs.top; pair++) {
		AUTO_JSON json_t *value = convert(conversion, pair->value, depth + 1);
		if (strcmp(key_of(document, pair), "<<") == 0)
			merge(object, value);
		else
			json_object_set(object, key_of(document, pair), value);
	}
	return object;
}

static struct error *convert_member(struct conversion *conversion, const char *path,
				    const char *key, json_t **ret)
{
	const yaml_node_t *root = yaml_document_get_root_node(&conversion->document);
	if (!root)
		return NULL;
	if (root->type != YAML_MAPPING_NODE)
		return error_usage("%s: must be a mapping, with the key %s", path, key);
	for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start;
	     pair < root->data.mapping.pairs.top; pair++) {
		if (strcmp(key_of(&conversion->document, pair), key) != 0)
			continue;
		json_decref(*ret);
		*ret = convert(conversion, pair->value, 0);
	}
	if (conversion->values > VALUES_MAX)
		return error_usage("%s: %s: is more than %d levels deep or has more than a million "
				   "values, counting its aliases",
				   path, key, DEPTH_MAX);
	return NULL;
}

struct error *build_yaml_read(const char *path, const char *key, json_t **ret)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	*ret = NULL;
	struct error *err = document_read(path, &text, &size);
	if (err) {
		err->kind = ERROR_USAGE;
		return err;
	}
	CLEANUP(yaml_parser_delete) yaml_parser_t parser;
	struct conversion conversion = { 0 };
	must(yaml_parser_initialize(&parser));
	yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);
	if (!yaml_parser_load(&parser, &conversion.document))
		return error_usage("%s:%zu:%zu: not YAML: %s", path, parser.problem_mark.line + 1,
				   parser.problem_mark.column + 1,
				   parser.problem ? parser.problem : "out of memory");
	err = convert_member(&conversion, path, key, ret);
	yaml_document_delete(&conversion.document);
	return err;
}
