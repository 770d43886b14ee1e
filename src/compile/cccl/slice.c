#include "compile/cccl/slice.h"

#include "compile/file.h"
#include "compile/trace.h"
#include "util/pattern.h"

#include <ctype.h>

#define ROLE(name) (1u << ROLE_##name)
#define ID_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_.-"
#define SLICES_MAX 1000

const struct build_filter build_filters[] = {
	{ "all", "Every event", ~ROLE(TOTAL) },
	{ "code-generation", "Generating IR and code", ROLE(FUNCTION_IR) | ROLE(CODEGEN) },
	{ "file-processing", "The project's headers", ROLE(HEADER) },
	{ "frontend", "The front end", ROLE(FRONTEND) },
	{ "host-compiler", "The host compiler", ROLE(HOST) },
	{ "optimizer", "The optimiser", ROLE(FUNCTION_OPT) | ROLE(OPTIMIZER) },
	{ "pending-instantiations", "Instantiations put off to the end", ROLE(PENDING) },
	{ "scanning-function-body", "Parsing the bodies of functions", ROLE(BODY) },
	{ "template-class-instantiation", "Class templates", ROLE(CLASS_TEMPLATE) },
	{ "template-function-instantiation", "Function templates", ROLE(FUNCTION_TEMPLATE) },
	{ "template-instantiation", "Class and function templates",
	  ROLE(CLASS_TEMPLATE) | ROLE(FUNCTION_TEMPLATE) },
	{ "total-compilation", "Whole translation units", ROLE(TOTAL) },
	{ 0 },
};

const char *const build_sort_names[] = { "total", "avg", "avg-root-tu", "max", NULL };
const char *const build_scope_names[] = { "auto", "all", "same-filter", NULL };
const char *const build_timing_names[] = { "inclusive", "exclusive", NULL };

void build_slices_deinit(build_slice_list *slices)
{
	free(slices->items);
}

static const struct build_filter *find_filter(const char *text)
{
	static const char spaces[] = " \t\n\r\f\v";
	text += strspn(text, spaces);
	for (const struct build_filter *filter = build_filters; filter->name; filter++) {
		size_t size = strlen(filter->name);
		if (strncasecmp(text, filter->name, size) == 0 &&
		    !text[size + strspn(text + size, spaces)])
			return filter;
	}
	return NULL;
}

struct error *build_slices_add(build_slice_list *slices, struct build_slice slice,
			       const char *filter_field, const char *scope_field)
{
	slice.builtin = find_filter(slice.filter);
	if (slice.scope == SCOPE_AUTO)
		slice.scope = slice.builtin && slice.builtin->roles == ROLE(HEADER) ?
				      SCOPE_SAME_FILTER :
				      SCOPE_ALL;
	VECTOR_PUSH(slices, slice);

	CLEANUP(patterns_deinit) struct patterns trial = { 0 };
	struct error *err = patterns_add_python(&trial, filter_field, slice.filter, true);
	return err ? err : patterns_add_python(&trial, scope_field, slice.scope_filter, false);
}

void build_fields_refuse(struct build_fields *fields, const char *key, const char *wanted)
{
	if (fields->error)
		return;
	const json_t *value = json_object_get(fields->object, key);
	CLEANUP(memory_out_deinit) struct memory_out text;
	memory_out_init(&text);
	build_put_json(&text.out, value, JSON_SPACED);
	struct str shown = memory_out_get(&text);
	if (!json_is_object(fields->object))
		fields->error =
			error_usage("%s: must be an object with named fields", fields->where);
	else if (!value)
		fields->error =
			error_usage("%s.%s: is missing; it must be %s", fields->where, key, wanted);
	else
		fields->error = error_usage("%s.%s: must be %s, not %.*s", fields->where, key,
					    wanted, (int)LESSER(shown.size, 80), shown.data);
}

const char *build_fields_text(struct build_fields *fields, const char *key, const char *fallback)
{
	const char *text = document_text(fields->object, key);
	if (fallback && !json_object_get(fields->object, key))
		return fallback;
	if (!text || (!fallback && !*text))
		build_fields_refuse(fields, key, fallback ? "text" : "text that is not empty");
	return text ? text : "";
}

const char *build_fields_id(struct build_fields *fields)
{
	const char *id = document_text(fields->object, "id");
	if (!id || !isalnum((unsigned char)*id) || id[strspn(id, ID_CHARACTERS)])
		build_fields_refuse(fields, "id", "text that matches [a-z0-9][a-z0-9_.-]*");
	return id ? id : "";
}

int64_t build_fields_count(struct build_fields *fields, const char *key, int64_t fallback)
{
	const json_t *value = json_object_get(fields->object, key);
	int64_t count = value ? json_integer_value(value) : fallback;
	if (count <= 0)
		build_fields_refuse(fields, key, "a whole number above 0");
	return count;
}

static int read_choice(struct build_fields *fields, const char *key, const char *const *choices)
{
	const char *text = document_text(fields->object, key);
	char wanted[80], *end = wanted;
	for (int i = 0; choices[i]; i++) {
		if (text && strcmp(text, choices[i]) == 0)
			return i;
		end = stpcpy(stpcpy(end, !i ? "" : choices[i + 1] ? ", " : " or "), choices[i]);
	}
	build_fields_refuse(fields, key, wanted);
	return 0;
}

static struct error *parse_list(const json_t *array, const char *where, size_t parent,
				build_slice_list *slices);

static struct error *parse_slice(const json_t *object, const char *where, size_t parent,
				 build_slice_list *slices)
{
	struct build_fields fields = { object, where, NULL };
	struct build_slice slice = { .id = build_fields_id(&fields), .parent = parent };
	for (size_t i = 0; i < slices->count; i++) {
		if (strcmp(slices->items[i].id, slice.id) == 0)
			build_fields_refuse(&fields, "id", "unique among all the slices");
	}
	slice.title = build_fields_text(&fields, "title", NULL);
	slice.filter = build_fields_text(&fields, "filter", NULL);
	slice.exclusive = read_choice(&fields, "timing", build_timing_names);
	slice.sort = (enum slice_sort)read_choice(&fields, "sort", build_sort_names);
	slice.top = build_fields_count(&fields, "top", 0);
	const json_t *threshold = json_object_get(object, "threshold");
	slice.threshold_s = json_number_value(threshold);
	if (!json_is_number(threshold) || slice.threshold_s < 0)
		build_fields_refuse(&fields, "threshold", "a number of seconds, 0 or more");
	if (json_object_get(object, "exclusive_scope"))
		slice.scope = (enum slice_scope)read_choice(&fields, "exclusive_scope",
							    build_scope_names);
	slice.scope_filter = build_fields_text(&fields, "scope_filter", SLICE_DEFAULT_SCOPE);
	const json_t *children = json_object_get(object, "children");
	if (children && !json_is_array(children))
		build_fields_refuse(&fields, "children", "a list of slices");
	if (fields.error)
		return fields.error;
	if (slices->count == SLICES_MAX)
		return error_usage("%s: there may be at most %d slices", where, SLICES_MAX);

	AUTO_FREE char *filter = format("%s.filter", where);
	AUTO_FREE char *scope = format("%s.scope_filter", where);
	AUTO_FREE char *below = format("%s.children", where);
	struct error *err = build_slices_add(slices, slice, filter, scope);
	return err ? err : parse_list(children, below, slices->count - 1, slices);
}

static struct error *parse_list(const json_t *array, const char *where, size_t parent,
				build_slice_list *slices)
{
	struct error *err = NULL;
	for (size_t i = 0; !err && i < json_array_size(array); i++) {
		AUTO_FREE char *item = format("%s[%zu]", where, i);
		err = parse_slice(json_array_get(array, i), item, parent, slices);
	}
	return err;
}

struct error *build_slices_parse(const json_t *array, const char *where, build_slice_list *ret)
{
	if (!json_array_size(array))
		return error_usage("%s: must be a list of at least one slice", where);
	return parse_list(array, where, SLICE_NONE, ret);
}

char *build_slug(const char *text)
{
	AUTO_FREE char *slug = allocate(strlen(text) + 1, 1);
	size_t size = 0;
	for (bool in_run = false; *text; text++) {
		char lower = (char)tolower((unsigned char)*text);
		bool kept = strchr(ID_CHARACTERS, lower);
		if (kept || !in_run)
			slug[size++] = (char)(kept ? lower : '-');
		in_run = !kept;
	}
	while (size && slug[size - 1] == '-')
		slug[--size] = '\0';
	return format("%s", size ? slug + strspn(slug, "-") : "report");
}
