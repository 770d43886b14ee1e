#include "compile/trial/repair.h"

#include "compile/advice/steps.h"
#include "compile/trial/sameness.h"
#include "util/path.h"
#include "util/pattern.h"

// A file that needs more of a header's parts than this gets the header itself.
#define PARTS_MAX 3

/** What is known of one failure. */
struct need {
	struct workshop *workshop;
	const struct build_whatif *whatif;
	const struct whatif_unit *unit;
	struct whatif_edit *edit;
	uint32_t file; // That lacks something.
	struct whatif_include cut; // That it had it from.
};

static bool has_addition(const struct need *need, uint32_t header)
{
	for (size_t i = 0; i < need->edit->additions.count; i++) {
		const struct whatif_addition *added = &need->edit->additions.items[i];
		if (added->file == need->file && added->header == header)
			return true;
	}
	return false;
}

/** For each node of the unit, whether this file leads to it. To be freed. */
static bool *led_to_by(const struct need *need, uint32_t file)
{
	const struct build_reach *reach = &need->unit->reach;
	bool *marks = allocate(reach->count, sizeof(bool));
	if (build_reach_find(reach, file) != BUILD_NONE)
		build_reach_mark(reach, build_reach_find(reach, file), NULL, marks);
	return marks;
}

/** Whether one of the project's files includes it, which shows that it is meant to be. */
static bool is_public(const struct build_whatif *whatif, uint32_t header)
{
	for (size_t i = 0; i < whatif->units.count; i++) {
		const struct build_reach *reach = &whatif->units.items[i].reach;
		for (const struct reach_node *node = reach->nodes;
		     node < reach->nodes + reach->count; node++) {
			for (uint32_t edge = node->first_edge;
			     whatif->files.items[node->file].own && edge < node[1].first_edge;
			     edge++) {
				if (reach->edges[edge].line &&
				    reach->nodes[reach->edges[edge].to].file == header)
					return whatif_is_header(whatif->files.items[header].path);
			}
		}
	}
	return false;
}

/** As <vector> is for std::vector; or BUILD_NONE. */
static uint32_t find_namesake(const struct need *need, const bool *within, const char *name)
{
	AUTO_FREE char *standard = format("*/c++/*/%s", name);
	uint32_t best = BUILD_NONE;
	for (uint32_t i = 0; i < need->unit->reach.count; i++) {
		uint32_t file = need->unit->reach.nodes[i].file;
		const char *path = need->whatif->files.items[file].path;
		if (within[i] && globs_match(path, (const char *[]){ standard, NULL }) &&
		    (best == BUILD_NONE ||
		     strlen(path) < strlen(need->whatif->files.items[best].path)))
			best = file;
	}
	return best;
}

/** Whether a line has the name, other than as in "class Name;" or "struct Name *". */
static bool introduces(const char *line, const char *name)
{
	struct str before = { 0 };
	for (struct str word; (word = sameness_next_name(&line)).size; before = word) {
		bool tagged = str_equal(before, STR("class")) || str_equal(before, STR("struct"));
		char next = line[strspn(line, " ")];
		if (str_equal(word, str_from(name)) && !(tagged && next && strchr(";*&", next)))
			return true;
	}
	return false;
}

/** A name is declared before it is used, so this is the first node `within` that has it. */
static uint32_t find_declaration(const struct need *need, const bool *within, const char *name)
{
	CLEANUP(strings_deinit) struct strings options = { 0 };
	CLEANUP(expansion_close) struct expansion expansion;
	workshop_options(need->workshop, need->unit, TREE_USERS, &options);
	if (!expansion_open(&expansion, need->workshop, need->unit, &options,
			    need->unit->command.source))
		return BUILD_NONE;
	for (const char *line; (line = expansion_next(&expansion));) {
		if (!strstr(line, name) || !introduces(line, name))
			continue;
		uint32_t node =
			build_reach_find(&need->unit->reach, VECTOR_LAST(&expansion.stack).file);
		if (node != BUILD_NONE && within[node])
			return node;
	}
	return BUILD_NONE;
}

/** The node's file, or else the only public header that includes it; or BUILD_NONE. */
static uint32_t public_header_of(const struct need *need, uint32_t node)
{
	const struct build_reach *reach = &need->unit->reach;
	if (node == BUILD_NONE || is_public(need->whatif, reach->nodes[node].file))
		return node == BUILD_NONE ? BUILD_NONE : reach->nodes[node].file;
	uint32_t found = BUILD_NONE, count = 0;
	for (const struct reach_node *from = reach->nodes; from < reach->nodes + reach->count;
	     from++) {
		for (uint32_t edge = from->first_edge; edge < from[1].first_edge; edge++) {
			if (reach->edges[edge].to == node && is_public(need->whatif, from->file)) {
				found = from->file;
				count++;
			}
		}
	}
	return count == 1 ? found : BUILD_NONE;
}

/** The smallest part of the removed header that has what the compiler missed; or BUILD_NONE. */
static uint32_t find_part(const struct need *need, const char *messages)
{
	AUTO_FREE char *name = messages_subject(messages);
	if (!*name)
		return BUILD_NONE;
	AUTO_FREE bool *within = led_to_by(need, need->cut.header);
	uint32_t header = find_namesake(need, within, name);
	return header != BUILD_NONE ? header :
				      public_header_of(need, find_declaration(need, within, name));
}

/** How the file can include a header, with its <> or "". To be freed. */
static char *spell_for(const struct need *need, uint32_t header)
{
	const struct whatif_file *files = need->whatif->files.items;
	char *known = whatif_spell(need->whatif, header);
	if (!files[header].own && known[1] != '/')
		return known;
	AUTO_FREE char *beside = path_folder(files[need->file].path);
	AUTO_FREE char *name = format("%.*s", (int)strlen(known) - 2, known + 1);
	CLEANUP(strings_deinit) struct strings folders = { 0 };
	if (*known == '"')
		strings_add(&folders, "%s", beside);
	workshop_include_folders(need->unit, &folders);
	for (size_t i = 0; i < folders.count && *name != '/'; i++) {
		AUTO_FREE char *found = path_resolve_in(folders.items[i], name);
		if (strcmp(found, files[header].path) == 0)
			return known;
	}
	free(known);
	AUTO_FREE char *way = whatif_path_from(beside, files[header].path);
	return files[header].own ? format("\"%s\"", way) : format("<%s>", path_name(way));
}

/** The line of the file's include that led to the cut, or else of its first include; or 0. */
static uint32_t line_of_route(const struct need *need)
{
	const struct build_reach *reach = &need->unit->reach;
	const struct reach_node *node = &reach->nodes[build_reach_find(reach, need->file)];
	uint32_t first = 0, leading = 0, cut_node = build_reach_find(reach, need->cut.file);
	for (uint32_t edge = node->first_edge; edge < node[1].first_edge; edge++) {
		uint32_t line = reach->edges[edge].line;
		AUTO_FREE bool *marks = led_to_by(need, reach->nodes[reach->edges[edge].to].file);
		if (line && (!first || line < first))
			first = line;
		if (line && marks[cut_node] && (!leading || line < leading))
			leading = line;
	}
	return leading ? leading : first;
}

/** The line that it goes before: where the header used to come in, or else within the guard. */
static uint32_t place_for(const struct need *need)
{
	if (need->file == need->cut.file)
		return need->cut.line;
	CLEANUP(strings_deinit) struct strings lines = { 0 };
	whatif_read_lines(need->whatif->files.items[need->file].path, &lines);
	uint32_t after = line_of_route(need);
	for (uint32_t i = 0; !after && i < lines.count; i++) {
		if (strncmp(lines.items[i], "#pragma once", 12) == 0)
			after = i + 1;
		else if (lines.items[i][0] == '#')
			after = i + 1 < lines.count && strncmp(lines.items[i], "#ifndef", 7) == 0 &&
						strncmp(lines.items[i + 1], "#define", 7) == 0 ?
					i + 2 :
					i;
		if (lines.items[i][0] == '#')
			break;
	}
	return (uint32_t)LESSER(after + (size_t)1, lines.count);
}

static size_t count_additions(const struct need *need)
{
	size_t count = 0;
	for (size_t i = 0; i < need->edit->additions.count; i++)
		count += need->edit->additions.items[i].file == need->file;
	return count;
}

/** Take back the file's additions that the removed header has too. */
static void drop_parts(const struct need *need)
{
	AUTO_FREE bool *within = led_to_by(need, need->cut.header);
	size_t kept = 0;
	for (size_t i = 0; i < need->edit->additions.count; i++) {
		struct whatif_addition added = need->edit->additions.items[i];
		uint32_t node = build_reach_find(&need->unit->reach, added.header);
		if (added.file == need->file && node != BUILD_NONE && within[node])
			free(added.name);
		else
			need->edit->additions.items[kept++] = added;
	}
	need->edit->additions.count = kept;
}

static uint32_t find_needy(const struct workshop *workshop, const struct task *task)
{
	if (!task->messages)
		return task->changed;
	const struct build_whatif *whatif = workshop->whatif;
	const struct build_reach *reach = &whatif->units.items[task->units[0]].reach;
	AUTO_FREE bool *own = allocate(whatif->files.count, sizeof(bool));
	for (uint32_t i = 0; i < reach->count; i++)
		own[reach->nodes[i].file] = whatif->files.items[reach->nodes[i].file].own;
	whatif_numbers blamed = { 0 };
	messages_blame(workshop, task->messages, own, &blamed);
	uint32_t file = blamed.count ? blamed.items[0] : BUILD_NONE;
	free(blamed.items);
	return file;
}

uint32_t repair_removal(struct trial *trial, const struct task *task)
{
	const struct build_whatif *whatif = trial->workshop->whatif;
	struct whatif_edit *edit = trial->edit;
	struct need need = { trial->workshop, whatif, &whatif->units.items[task->units[0]], edit,
			     .file = find_needy(trial->workshop, task) };
	if (need.file == BUILD_NONE || !whatif_is_editable(whatif, need.file) ||
	    build_reach_find(&need.unit->reach, need.file) == BUILD_NONE)
		return BUILD_NONE;
	for (size_t i = 0; i < edit->cuts.count; i++) {
		need.cut = edit->cuts.items[i];
		if (build_reach_find(&need.unit->reach, need.cut.file) == BUILD_NONE ||
		    has_addition(&need, need.cut.header))
			continue;
		uint32_t header = task->messages && count_additions(&need) < PARTS_MAX ?
					  find_part(&need, task->messages) :
					  BUILD_NONE;
		if (header == BUILD_NONE || header == need.file || has_addition(&need, header))
			header = need.cut.header;
		if (header == need.cut.header &&
		    (need.file == need.cut.file || need.file == header))
			continue;
		if (header == need.cut.header)
			drop_parts(&need);
		VECTOR_PUSH(&edit->additions,
			    (struct whatif_addition){ need.file, header, place_for(&need),
						      spell_for(&need, header) });
		return need.file;
	}
	return BUILD_NONE;
}
