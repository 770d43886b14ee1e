#include "compile/cccl/matrix.h"

#include "compile/cccl/slice.h"
#include "compile/file.h"

#define RETENTION_DAYS 14

/** Only the known fields, in their fixed order. */
static json_t *tidy_slices(const json_t *slices)
{
	static const char *const keys[] = { "id",	 "title",	 "filter",
					    "timing",	 "sort",	 "top",
					    "threshold", "scope_filter", "exclusive_scope" };
	json_t *list = json_array();
	for (size_t i = 0; i < json_array_size(slices); i++) {
		const json_t *slice = json_array_get(slices, i),
			     *children = json_object_get(slice, "children");
		json_t *tidy = json_object();
		for (size_t key = 0; key < ARRAY_SIZE(keys); key++) {
			json_t *value = json_object_get(slice, keys[key]);
			if (value)
				document_set(tidy, keys[key], json_incref(value));
		}
		if (json_array_size(children))
			document_set(tidy, "children", tidy_slices(children));
		document_append(list, tidy);
	}
	return list;
}

static json_t *as_text(const json_t *value)
{
	CLEANUP(memory_out_deinit) struct memory_out text;
	memory_out_init(&text);
	build_put_json(&text.out, value, JSON_TIGHT);
	struct str written = memory_out_get(&text);
	return json_stringn_nocheck(written.data, written.size);
}

static json_t *read_targets(struct build_fields *fields)
{
	const json_t *targets = json_object_get(fields->object, "targets");
	bool valid = json_array_size(targets);
	for (size_t i = 0; i < json_array_size(targets); i++)
		valid &= json_string_length(json_array_get(targets, i)) > 0;
	if (!valid)
		build_fields_refuse(fields, "targets", "a list of at least one name");
	return as_text(targets);
}

static json_t *read_slices(struct build_fields *fields)
{
	const json_t *slices = json_object_get(fields->object, "slices");
	AUTO_FREE char *where = format("%s.slices", fields->where);
	CLEANUP(build_slices_deinit) build_slice_list checked = { 0 };
	if (!fields->error)
		fields->error = build_slices_parse(slices, where, &checked);
	AUTO_JSON json_t *wrapped = json_pack("{so}", "slices", tidy_slices(slices));
	return as_text(wrapped);
}

static struct error *add_entry(const json_t *config, const char *where, json_t *entries)
{
	static const char *const texts[] = { "name", "gpu", "launch_args", "baseline_ref",
					     "preset" };
	struct build_fields fields = { config, where, NULL };
	const char *id = build_fields_id(&fields);
	for (size_t i = 0; i < json_array_size(entries); i++) {
		if (strcmp(document_text(json_array_get(entries, i), "id"), id) == 0)
			build_fields_refuse(&fields, "id", "unique among the configs");
	}
	json_t *entry = json_object();
	document_append(entries, entry);
	document_set(entry, "id", document_string(id));
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		document_set(entry, texts[i],
			     document_string(build_fields_text(&fields, texts[i], NULL)));
	document_set(entry, "targets_json", read_targets(&fields));
	document_set(entry, "args", document_string(build_fields_text(&fields, "args", "")));
	document_set(entry, "slices_json", read_slices(&fields));
	const json_t *comment = json_object_get(config, "comment");
	if (comment && !json_is_boolean(comment))
		build_fields_refuse(&fields, "comment", "true or false");
	document_set(entry, "comment", json_string(json_is_false(comment) ? "false" : "true"));
	document_set(entry, "artifact_retention_days",
		     json_integer(build_fields_count(&fields, "artifact_retention_days",
						     RETENTION_DAYS)));
	AUTO_FREE char *header = format("compile-time-bench-%s", id);
	document_set(entry, "comment_header", document_string(header));
	return fields.error;
}

struct error *build_matrix_expand(const json_t *configs, const char *where, json_t *entries)
{
	if (configs && !json_is_null(configs) && !json_is_array(configs))
		return error_usage("%s: must be a list of configs", where);
	struct error *err = NULL;
	for (size_t i = 0; !err && i < json_array_size(configs); i++) {
		AUTO_FREE char *item = format("%s[%zu]", where, i);
		err = add_entry(json_array_get(configs, i), item, entries);
	}
	return err;
}
