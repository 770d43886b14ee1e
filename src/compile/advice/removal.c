/* Removing includes. One is worth the headers that no other path brings in. */
#include "compile/advice/edits.h"
#include "util/number.h"
#include "util/path.h"

#include <math.h>

static bool is_cut(const struct whatif_edit *edit, uint32_t file, uint32_t header)
{
	for (size_t i = 0; i < edit->cuts.count; i++) {
		if (edit->cuts.items[i].file == file && edit->cuts.items[i].header == header)
			return true;
	}
	return false;
}

/** Mark the edges that go, if `ret_cut` is given. Returns what the traces charge, or NaN if none.
 */
static double cut_edges(const struct build_reach *reach, const struct whatif_edit *edit,
			bool *ret_cut)
{
	AUTO_FREE bool *charged = allocate(reach->count, sizeof(bool));
	double traced = NAN;
	for (uint32_t i = 0; i < reach->count; i++) {
		const struct reach_node *from = &reach->nodes[i];
		for (uint32_t edge = from->first_edge; edge < from[1].first_edge; edge++) {
			const struct reach_node *to = &reach->nodes[reach->edges[edge].to];
			if (!is_cut(edit, from->file, to->file))
				continue;
			if (ret_cut)
				ret_cut[edge] = true;
			if (!charged[reach->edges[edge].to])
				traced = fmax(traced, 0) + to->traced;
			charged[reach->edges[edge].to] = true;
		}
	}
	return traced;
}

bool *removal_kept(const struct build_reach *reach, const struct whatif_edit *edit)
{
	AUTO_FREE bool *cut = allocate(reach->nodes[reach->count].first_edge, sizeof(bool));
	bool *kept = allocate(reach->count, sizeof(bool));
	cut_edges(reach, edit, cut);
	build_reach_mark(reach, 0, cut, kept);
	for (bool grew = true; grew;) {
		grew = false;
		for (size_t i = 0; i < edit->additions.count; i++) {
			uint32_t from = build_reach_find(reach, edit->additions.items[i].file),
				 to = build_reach_find(reach, edit->additions.items[i].header);
			if (from == BUILD_NONE || to == BUILD_NONE || !kept[from] || kept[to])
				continue;
			build_reach_mark(reach, to, cut, kept);
			grew = true;
		}
	}
	return kept;
}

/** What a header would cost a unit that does not read it now, going by one that does. */
static double cost_of_newcomer(const struct build_whatif *whatif, const struct build_reach *reach,
			       uint32_t header)
{
	uint32_t node;
	const struct whatif_unit *user = whatif_user_of(whatif, header, &node);
	if (!user || build_reach_find(reach, header) != BUILD_NONE)
		return 0;
	AUTO_FREE bool *marks = allocate(user->reach.count, sizeof(bool));
	build_reach_mark(&user->reach, node, NULL, marks);
	double cost = 0;
	for (uint32_t i = 0; i < user->reach.count; i++) {
		if (marks[i] && build_reach_find(reach, user->reach.nodes[i].file) == BUILD_NONE)
			cost += user->reach.nodes[i].cost;
	}
	return cost;
}

void removal_estimate(const struct build_whatif *whatif, struct whatif_edit *edit)
{
	for (uint32_t unit = 0; unit < whatif->units.count; unit++) {
		const struct build_reach *reach = &whatif->units.items[unit].reach;
		double traced = cut_edges(reach, edit, NULL), spared = 0;
		for (size_t i = 0; i < edit->additions.count; i++) {
			if (build_reach_find(reach, edit->additions.items[i].file) == BUILD_NONE)
				continue;
			traced = fmax(traced, 0);
			spared -= cost_of_newcomer(whatif, reach, edit->additions.items[i].header);
		}
		if (isnan(traced))
			continue;
		AUTO_FREE bool *kept = removal_kept(reach, edit);
		for (uint32_t i = 0; i < reach->count; i++)
			spared += kept[i] ? 0 : reach->nodes[i].cost;
		whatif_edit_add_part(edit, unit, spared);
		edit->traced += traced;
	}
}

bool removal_is_of_own_header(const struct build_whatif *whatif, const struct whatif_edit *edit)
{
	const struct whatif_include *cut = edit->cuts.items;
	if (edit->cuts.count != 1 || edit->asked || !whatif->files.items[cut->header].own)
		return false;
	const char *file = path_name(whatif_name(whatif, cut->file)),
		   *header = path_name(whatif_name(whatif, cut->header));
	return strcmp(file, header) != 0 && strncmp(file, header, strcspn(file, ".") + 1) == 0;
}

static struct whatif_edit single_removal(const struct build_whatif *whatif,
					 struct whatif_include include)
{
	struct whatif_edit edit = whatif_edit_blank(ACTION_REMOVE_INCLUDE);
	edit.target = format("%s -> %s", whatif_name(whatif, include.file),
			     whatif_name(whatif, include.header));
	VECTOR_PUSH(&edit.cuts, include);
	return edit;
}

void removal_suggest(const struct build_whatif *whatif, whatif_edit_list *ret)
{
	CLEANUP(lvr_intern_deinit) struct intern known = { 0 };
	size_t first = ret->count;
	for (uint32_t unit = 0; unit < whatif->units.count; unit++) {
		const struct build_reach *reach = &whatif->units.items[unit].reach;
		AUTO_FREE double *worth = reach->count ? build_reach_worth(reach) : NULL;
		for (uint32_t i = 0; i < reach->count; i++) {
			const struct reach_node *from = &reach->nodes[i];
			if (!whatif_is_editable(whatif, from->file))
				continue;
			for (uint32_t edge = from->first_edge; edge < from[1].first_edge; edge++) {
				const struct reach_node *to = &reach->nodes[reach->edges[edge].to];
				const struct whatif_file *header = &whatif->files.items[to->file];
				uint32_t line = reach->edges[edge].line;
				if (!line || !whatif_is_header(header->path) ||
				    (header->precompiled && whatif->units.items[unit].uses_pch))
					continue;
				const uint32_t ends[2] = { from->file, to->file };
				size_t number = first + intern_number(&known, STR_OF(ends));
				struct whatif_include include = { from->file, to->file, line };
				if (number == ret->count)
					VECTOR_PUSH(ret, single_removal(whatif, include));
				whatif_edit_add_part(&ret->items[number], unit, worth[edge]);
				ret->items[number].traced += to->traced;
			}
		}
	}
}

/** Add the unit's includes that `pair` names. False if it has none. */
static bool cut_named(const struct build_whatif *whatif, const struct build_reach *reach,
		      const char *pair, struct whatif_edit *edit)
{
	const char *colon = strrchr(pair, ':');
	bool found = false;
	for (uint32_t i = 0; i < reach->count; i++) {
		const struct reach_node *from = &reach->nodes[i];
		if (colon ? !whatif_is_named(whatif_name(whatif, from->file),
					     (struct str){ pair, (size_t)(colon - pair) }) :
			    !whatif_is_editable(whatif, from->file))
			continue;
		for (uint32_t edge = from->first_edge; edge < from[1].first_edge; edge++) {
			struct whatif_include include = { from->file,
							  reach->nodes[reach->edges[edge].to].file,
							  reach->edges[edge].line };
			if (!whatif_is_named(whatif_name(whatif, include.header),
					     str_from(colon ? colon + 1 : pair)))
				continue;
			found = true;
			if (!is_cut(edit, include.file, include.header))
				VECTOR_PUSH(&edit->cuts, include);
		}
	}
	return found;
}

struct error *removal_ask(const struct build_whatif *whatif, const struct strings *pairs,
			  whatif_edit_list *ret)
{
	VECTOR_PUSH(ret, whatif_edit_blank(ACTION_REMOVE_INCLUDE));
	struct whatif_edit *edit = &VECTOR_LAST(ret);
	for (size_t i = 0; i < pairs->count; i++) {
		bool found = false;
		for (size_t unit = 0; unit < whatif->units.count; unit++)
			found |= cut_named(whatif, &whatif->units.items[unit].reach,
					   pairs->items[i], edit);
		if (!found)
			return error_failed(
				"--remove-include: the build has no include '%s'; 'lever "
				"build whatif --top 0' lists them",
				pairs->items[i]);
		format_append(&edit->target, "%s%s", i ? ", " : "", pairs->items[i]);
	}
	removal_estimate(whatif, edit);
	return NULL;
}
