#include "compile/advice/steps.h"

#include "util/path.h"

#include <stdio.h>
#include <sys/stat.h>

void whatif_read_lines(const char *path, struct strings *ret)
{
	struct stat status;
	FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
	if (!file)
		return;
	AUTO_FREE char *line = NULL;
	for (size_t room = 0; getline(&line, &room, file) > 0;)
		strings_add(ret, "%s", line);
	fclose(file);
}

/** As one of the project's files names it, with its <> or "", or NULL. */
static char *spelling_in(const struct build_whatif *whatif, const struct build_reach *reach,
			 uint32_t header)
{
	for (const struct reach_node *node = reach->nodes; node < reach->nodes + reach->count;
	     node++) {
		for (uint32_t i = node->first_edge; i < node[1].first_edge; i++) {
			const struct reach_edge *edge = &reach->edges[i];
			if (reach->nodes[edge->to].file != header ||
			    !whatif->files.items[node->file].own)
				continue;
			CLEANUP(strings_deinit) struct strings lines = { 0 };
			whatif_read_lines(whatif->files.items[node->file].path, &lines);
			const char *open = edge->line && edge->line <= lines.count ?
						   strpbrk(lines.items[edge->line - 1], "<\"") :
						   NULL;
			if (open)
				return format("%.*s", (int)strcspn(open + 1, ">\"") + 2, open);
		}
	}
	return NULL;
}

char *whatif_path_from(const char *folder, const char *path)
{
	const char *within = path_within(path, folder);
	if (within || strcmp(folder, "/") == 0)
		return format("%s", within ? within : path + 1);
	AUTO_FREE char *above = path_folder(folder);
	AUTO_FREE char *rest = whatif_path_from(above, path);
	return format("../%s", rest);
}

char *whatif_spell(const struct build_whatif *whatif, uint32_t header)
{
	char *known = NULL;
	for (size_t i = 0; !known && i < whatif->units.count; i++)
		known = spelling_in(whatif, &whatif->units.items[i].reach, header);
	return known ? known : format("<%s>", whatif->files.items[header].path);
}

/** A file's name for the top CMakeLists.txt. To be freed. */
static char *cmake_path(const struct build_whatif *whatif, uint32_t file)
{
	const char *path = whatif->files.items[file].path;
	const char *built = whatif->build_dir ? path_within(path, whatif->build_dir) : NULL;
	AUTO_FREE char *way = whatif_path_from(whatif->cmake_source, path);
	return format("${CMAKE_CURRENT_%s_DIR}/%s", built ? "BINARY" : "SOURCE",
		      built ? built : way);
}

static void add_pch_lines(const struct build_whatif *whatif, const struct whatif_edit *edit,
			  const char *target, struct strings *ret)
{
	const char *language =
		whatif_language(whatif->units.items[edit->units.items[0]].command.source);
	strings_add(ret, "target_precompile_headers(%s PRIVATE", target);
	for (size_t i = 0; i < edit->headers.count; i++) {
		uint32_t header = edit->headers.items[i];
		bool own = whatif->files.items[header].own;
		AUTO_FREE char *name =
			own ? cmake_path(whatif, header) : whatif_spell(whatif, header);
		strings_add(ret,
			    own ? "  \"$<$<COMPILE_LANGUAGE:%s>:%.*s>\"%s" :
				  "  \"$<$<COMPILE_LANGUAGE:%s>:<%.*s$<ANGLE-R>>\"%s",
			    language, (int)strlen(name) - (own ? 0 : 2), name + !own,
			    i + 1 == edit->headers.count ? ")" : "");
	}
	for (size_t i = 1; i < edit->targets.count; i++)
		strings_add(ret, "target_precompile_headers(%s REUSE_FROM %s)",
			    whatif->targets.items[edit->targets.items[i]].name, target);
}

static void add_settings(const struct build_whatif *whatif, const struct whatif_edit *edit,
			 struct strings *ret)
{
	const char *name = whatif->targets.items[edit->targets.items[0]].name;
	if (edit->action == ACTION_UNITY)
		strings_add(ret, "set_target_properties(%s PROPERTIES UNITY_BUILD ON)", name);
	else
		add_pch_lines(whatif, edit, name, ret);
	for (size_t i = 0; i < edit->targets.count; i++) {
		const struct whatif_target *target = &whatif->targets.items[edit->targets.items[i]];
		for (size_t j = 0; j < target->units.count; j++) {
			if (!whatif_numbers_have(&edit->skipped, target->units.items[j]))
				continue;
			AUTO_FREE char *source = cmake_path(
				whatif, whatif_source_of(whatif, target->units.items[j]));
			strings_add(ret, "set_source_files_properties(\"%s\"", source);
			strings_add(ret, "  TARGET_DIRECTORY %s PROPERTIES %s ON)", target->name,
				    edit->action == ACTION_UNITY ? "SKIP_UNITY_BUILD_INCLUSION" :
								   "SKIP_PRECOMPILE_HEADERS");
		}
	}
}

bool whatif_cmake_lines(const struct build_whatif *whatif, const struct whatif_edit *edit,
			struct strings *ret)
{
	if (!edit->units.count || !edit->targets.count ||
	    !whatif->targets.items[edit->targets.items[0]].folder)
		return false;
	// Another configuration need not have these targets.
	AUTO_FREE char *condition = format("%s", "");
	for (size_t i = 0; i < edit->targets.count; i++)
		format_append(&condition, "%sTARGET %s", i ? " AND " : "",
			      whatif->targets.items[edit->targets.items[i]].name);
	CLEANUP(strings_deinit) struct strings settings = { 0 };
	add_settings(whatif, edit, &settings);
	strings_add(ret, "if(%s)", condition);
	for (size_t i = 0; i < settings.count; i++)
		strings_add(ret, "  %s", settings.items[i]);
	strings_add(ret, "endif()");
	return true;
}

void whatif_describe(const struct build_whatif *whatif, const struct whatif_edit *edit,
		     struct strings *ret)
{
	for (size_t i = 0; edit->outcome == EDIT_COMPILES && i < edit->cuts.count; i++) {
		const struct whatif_include *cut = &edit->cuts.items[i];
		strings_add(ret, "%s:%u: remove the include of %s", whatif_name(whatif, cut->file),
			    cut->line, path_name(whatif_name(whatif, cut->header)));
	}
	for (size_t i = 0; i < edit->additions.count; i++) {
		const struct whatif_addition *added = &edit->additions.items[i];
		strings_add(ret, "%s:%u: add #include %s", whatif_name(whatif, added->file),
			    added->line, added->name);
	}
	CLEANUP(strings_deinit) struct strings lines = { 0 };
	if (whatif_cmake_lines(whatif, edit, &lines)) {
		strings_add(ret, "end the top CMakeLists.txt with:");
		for (size_t i = 0; i < lines.count; i++)
			strings_add(ret, "%s", lines.items[i]);
		return;
	}
	for (size_t i = 0; i < edit->headers.count; i++)
		strings_add(ret, "put in a precompiled header: %s",
			    whatif_name(whatif, edit->headers.items[i]));
	for (size_t i = 0; edit->action == ACTION_UNITY && i < edit->units.count; i++)
		strings_add(ret, "include in unity source %zu: %s", i / UNITY_BATCH + 1,
			    whatif->units.items[edit->units.items[i]].label.name);
	for (size_t i = 0; i < edit->skipped.count; i++)
		strings_add(ret, "leave out %s",
			    whatif->units.items[edit->skipped.items[i]].label.name);
}
