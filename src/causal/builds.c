#include "causal/builds.h"

#include <string.h>

#define BUILD_FILES_MAX 8192 // More than a run has modules.

void program_build_deinit(struct program_build *build)
{
	free(build->files.items);
}

void program_builds_deinit(struct program_builds *builds)
{
	for (size_t i = 0; i < builds->count; i++)
		program_build_deinit(&builds->items[i]);
	free(builds->items);
}

/** Where `file` is, or would go. */
static size_t position_of(const struct program_build *build, struct program_file file)
{
	size_t low = 0, high = build->files.count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		struct program_file there = build->files.items[middle];
		if (there.name < file.name || (there.name == file.name && there.code < file.code))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool has_file(const struct program_build *build, struct program_file file)
{
	size_t at = position_of(build, file);
	return at < build->files.count && build->files.items[at].name == file.name &&
	       build->files.items[at].code == file.code;
}

static bool has_name(const struct program_build *build, uint64_t name)
{
	size_t at = position_of(build, (struct program_file){ name, 0 });
	return at < build->files.count && build->files.items[at].name == name;
}

void program_build_add(struct program_build *build, struct program_file file)
{
	if (has_file(build, file) || build->files.count == BUILD_FILES_MAX)
		return;
	size_t at = position_of(build, file);
	VECTOR_PUSH(&build->files, file);
	memmove(&build->files.items[at + 1], &build->files.items[at],
		(build->files.count - 1 - at) * sizeof(file));
	build->files.items[at] = file;
}

bool program_build_add_listed(struct program_build *build, const char *text)
{
	for (char *end; *text; text = end + (*end == ',')) {
		struct program_file file = { .name = strtoull(text, &end, 16) };
		if (*end != ':')
			return false;
		file.code = strtoull(end + 1, &end, 16);
		program_build_add(build, file);
	}
	return true;
}

char *program_build_list(const struct program_build *build)
{
	char *text = NULL;
	for (size_t i = 1; i < build->files.count; i++)
		format_append(&text, "%s%lx:%lx", text ? "," : "", build->files.items[i].name,
			      build->files.items[i].code);
	return text;
}

static bool has_programs_of(const struct program_build *build, const struct program_build *other)
{
	for (size_t i = 0; i < other->files.count && !other->files.items[i].name; i++) {
		if (!has_file(build, other->files.items[i]))
			return false;
	}
	return true;
}

static bool agree(const struct program_build *known, const struct program_build *run)
{
	if (!known->files.count || !run->files.count)
		return known->files.count == run->files.count;
	if (!has_programs_of(known, run) && !has_programs_of(run, known))
		return false;
	for (size_t i = 0; i < run->files.count; i++) {
		struct program_file file = run->files.items[i];
		if (file.name && has_name(known, file.name) && !has_file(known, file))
			return false;
	}
	return true;
}

uint32_t program_builds_join(struct program_builds *builds, const struct program_build *run)
{
	size_t after = builds->count;
	while (after && !agree(&builds->items[after - 1], run))
		after--;
	if (!after) {
		VECTOR_PUSH(builds, (struct program_build){ 0 });
		after = builds->count;
	}
	for (size_t i = 0; i < run->files.count; i++)
		program_build_add(&builds->items[after - 1], run->files.items[i]);
	return (uint32_t)after - 1;
}
