#include "compile/unit.h"

#include "compile/file.h"
#include "util/number.h"

#include <ctype.h>

static const char *const compilers[] = { "unknown", "gcc", "clang", "nvcc", "cc" };

static char *copy(const char *text)
{
	return text ? format("%s", text) : NULL;
}

void build_unit_deinit(struct build_unit *unit)
{
	free(unit->source);
	free(unit->object);
	free(unit->directory);
	strings_deinit(&unit->arguments);
	*unit = (struct build_unit){ 0 };
}

void build_unit_copy(struct build_unit *to, const struct build_unit *from)
{
	*to = *from;
	to->source = copy(from->source);
	to->object = copy(from->object);
	to->directory = copy(from->directory);
	to->arguments = (struct strings){ 0 };
	for (size_t i = 0; i < from->arguments.count; i++)
		VECTOR_PUSH(&to->arguments, copy(from->arguments.items[i]));
}

static int64_t amount(const json_t *value, int64_t max)
{
	return LESSER(GREATER(json_integer_value(value), 0), max);
}

bool build_unit_read(const char *path, struct build_unit *ret)
{
	AUTO_JSON json_t *record = document_try_json(path);
	const char *compiler = document_text(record, "compiler");
	if (!compiler || !document_text(record, "source") || !document_text(record, "directory"))
		return false;
	*ret = (struct build_unit){
		.source = copy(document_text(record, "source")),
		.object = copy(document_text(record, "object")),
		.directory = copy(document_text(record, "directory")),
		.launched = true,
		.untraced = json_is_true(json_object_get(record, "untraced")),
		.granularity = amount(json_object_get(record, "granularity_us"), INT32_MAX),
		.start_ns = amount(json_object_get(record, "start_ns"), INT64_MAX / 2),
		.wall_ns = amount(json_object_get(record, "wall_ns"), INT64_MAX >> 16),
		.cpu_ns = amount(json_object_get(record, "cpu_ns"), INT64_MAX >> 16),
		.status = (int)amount(json_object_get(record, "status"), 255),
	};
	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++) {
		if (strcmp(compiler, compilers[i]) == 0)
			ret->compiler = (enum build_compiler)i;
	}
	const json_t *arguments = json_object_get(record, "arguments");
	for (size_t i = 0; json_is_string(json_array_get(arguments, i)); i++)
		VECTOR_PUSH(&ret->arguments, copy(json_string_value(json_array_get(arguments, i))));
	return true;
}

struct error *build_unit_write(const char *path, const struct build_unit *unit)
{
	AUTO_JSON json_t *record = json_object();
	json_t *arguments = json_array();
	for (size_t i = 0; i < unit->arguments.count; i++)
		document_append(arguments, document_string(unit->arguments.items[i]));
	document_set(record, "source", document_string(unit->source));
	document_set(record, "object", document_string(unit->object));
	document_set(record, "directory", document_string(unit->directory));
	document_set(record, "compiler", document_string(compilers[unit->compiler]));
	document_set(record, "arguments", arguments);
	document_set(record, "granularity_us", json_integer(unit->granularity));
	document_set(record, "untraced", json_boolean(unit->untraced));
	document_set(record, "start_ns", json_integer(unit->start_ns));
	document_set(record, "wall_ns", json_integer(unit->wall_ns));
	document_set(record, "cpu_ns", json_integer(unit->cpu_ns));
	document_set(record, "status", json_integer(unit->status));
	return build_file_write_json(path, record, JSON_SPACED);
}

void build_includes_deinit(struct build_includes *includes)
{
	lvr_intern_deinit(&includes->paths);
	free(includes->files.items);
	free(includes->edges.items);
	*includes = (struct build_includes){ 0 };
}

uint32_t build_includes_add(struct build_includes *includes, const char *path, uint32_t includer,
			    bool system)
{
	uint32_t file = intern_number(&includes->paths, str_from(path));
	if (file == includes->files.count)
		VECTOR_PUSH(&includes->files, (struct build_included){ 0, includer, system });
	return file;
}

static uint32_t number_at(const json_t *array, size_t index)
{
	return (uint32_t)amount(json_array_get(array, index), UINT32_MAX);
}

bool build_includes_read(const char *path, struct build_includes *ret)
{
	AUTO_JSON json_t *record = document_try_json(path);
	const json_t *files = json_object_get(record, "files"),
		     *edges = json_object_get(record, "includes");
	bool valid = json_array_size(files) > 0;
	for (size_t i = 0; valid && i < json_array_size(files); i++) {
		const json_t *file = json_array_get(files, i);
		const char *name = json_string_value(json_array_get(file, 0));
		valid = name && number_at(file, 2) < GREATER(i, 1) &&
			build_includes_add(ret, name, number_at(file, 2), number_at(file, 3)) == i;
		if (valid)
			ret->files.items[i].lines = number_at(file, 1);
	}
	for (size_t i = 0; valid && i < json_array_size(edges); i++) {
		const json_t *item = json_array_get(edges, i);
		struct build_include edge = { number_at(item, 0), number_at(item, 1),
					      number_at(item, 2) };
		valid = edge.from < ret->files.count && edge.to < ret->files.count;
		VECTOR_PUSH(&ret->edges, edge);
	}
	ret->code_lines = (uint64_t)amount(json_object_get(record, "code_lines"), INT64_MAX);
	if (!valid)
		build_includes_deinit(ret);
	return valid;
}

struct error *build_includes_write(const char *path, const struct build_includes *includes)
{
	AUTO_JSON json_t *record = json_object();
	json_t *files = json_array(), *edges = json_array();
	for (uint32_t i = 0; i < includes->files.count; i++) {
		const struct build_included *file = &includes->files.items[i];
		document_append(files,
				json_pack("[oIIi]",
					  document_string(intern_get(&includes->paths, i).data),
					  (json_int_t)file->lines, (json_int_t)file->includer,
					  file->system));
	}
	for (size_t i = 0; i < includes->edges.count; i++) {
		const struct build_include *edge = &includes->edges.items[i];
		document_append(edges, json_pack("[III]", (json_int_t)edge->from,
						 (json_int_t)edge->to, (json_int_t)edge->line));
	}
	document_set(record, "code_lines", json_integer((json_int_t)includes->code_lines));
	document_set(record, "files", files);
	document_set(record, "includes", edges);
	return build_file_write_json(path, record, JSON_TIGHT);
}

/** The closing quote of the literal that opens at `p`, or `p` if its line has none. */
static const char *skip_literal(const char *p, const char *end)
{
	const char *close = p + 1;
	while (close < end && *close != *p && *close != '\n')
		close += 1 + (*close == '\\' && close[1] != '\n');
	return close < end && *close == *p ? close : p;
}

uint64_t build_count_code_lines(struct str text)
{
	const char *end = text.data + text.size;
	uint64_t lines = 0;
	bool has_code = false, in_comment = false;
	for (const char *p = text.data; p < end; p++) {
		if (*p == '\n' || *p == '\r') {
			lines += has_code;
			has_code = false;
		} else if (in_comment) {
			in_comment = p[0] != '*' || p[1] != '/';
			p += !in_comment;
		} else if (p[0] == '/' && p[1] == '*') {
			in_comment = true;
			p++;
		} else if (p[0] == '/' && p[1] == '/') {
			p += strcspn(p, "\r\n") - 1;
		} else if (!isspace((unsigned char)*p)) {
			has_code = true;
			p = *p == '"' || *p == '\'' ? skip_literal(p, end) : p;
		}
	}
	return lines + has_code;
}
