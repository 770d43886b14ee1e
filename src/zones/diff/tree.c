/* The table "change_tree": both sides' call paths as one tree, for a differential flame graph. */
#include "util/nomalloc/sys.h"
#include "util/units.h"
#include "zones/diff/parts.h"

#include <math.h>

static const struct column columns[] = {
	{ "name", "call path", UNIT_PLAIN, COLUMN_INDENTED | COLUMN_ELASTIC | COLUMN_NAME, 0 },
	{ "kind", "kind", UNIT_PLAIN, COLUMN_SPARE, -1 },
	{ "verdict", "verdict", UNIT_PLAIN, 0, -2 },
	{ "baseline_ns", "baseline", UNIT_NS, 0, 2 },
	{ "current_ns", "current", UNIT_NS, 0, 2 },
	{ "change_ns", "change", UNIT_NS_CHANGE, 0, 1 },
	{ "change", "by", UNIT_CHANGE, 0, 1 },
	{ "change_low", NULL, UNIT_CHANGE, 0, 0 },
	{ "change_high", NULL, UNIT_CHANGE, 0, 0 },
	{ "self_change_ns", "in self", UNIT_NS_CHANGE, 0, 3 },
	{ "width_ns", NULL, UNIT_NS, 0, 0 },
	{ "depth", NULL, UNIT_PLAIN, COLUMN_DEPTH, 0 },
	{ "parent", NULL, UNIT_PLAIN, 0, 0 },
};

/** What the tree adds to a part. Links are the numbers of parts, plus 1. */
struct branch {
	double width_ns; // Each frame within it counts as on the side where it takes longer.
	uint32_t first_child, next_sibling;
	uint32_t row, depth;
};

/** A parent is never narrower than its child, and is earlier; so the widest paths are a tree. */
static int by_width(const void *left, const void *right, void *context)
{
	const struct branch *branches = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	int order = COMPARE(branches[b].width_ns, branches[a].width_ns);
	return order ? order : COMPARE(a, b);
}

static void put_path(struct table *table, const struct catalog *catalog, const struct part *part,
		     struct branch *branch, const struct branch *parent)
{
	branch->row = (uint32_t)table_rows(table);
	branch->depth = parent ? parent->depth + 1 : 0;
	table_put_text(table, catalog_string(catalog, part->key.name));
	table_put_string(table, part_kind_names[part->key.kind]);
	table_put_string(table, verdict_names[part->change.verdict]);
	for (enum side side = SIDE_BASELINE; side < SIDES; side++)
		table_put_integer(table, round_clamped(part->total_ns[side]));
	table_put_integer(table, round_clamped(part_change_ns(part)));
	table_put_real(table, part_fraction(part));
	table_put_real(table, part->change.interval.low);
	table_put_real(table, part->change.interval.high);
	table_put_integer(table, round_clamped(part_self_change_ns(part)));
	table_put_integer(table, round_clamped(branch->width_ns));
	table_put_integer(table, branch->depth);
	table_put_known(table, parent, parent ? parent->row : 0);
	table_put_source(table, catalog, part->site, part->sources);
}

/** The `top` widest paths of one kind, depth first. */
static void put_kind(struct table *table, const struct diff *diff, struct branch *branches,
		     enum part_kind kind, size_t top)
{
	const struct part *parts = diff->paths.list.items;
	AUTO_FREE uint32_t *order = allocate(diff->paths.list.count, sizeof(*order));
	size_t count = 0;
	for (uint32_t i = 0; i < diff->paths.list.count; i++) {
		if (parts[i].key.kind == kind && parts[i].is_judged)
			order[count++] = i;
	}
	qsort_r(order, count, sizeof(*order), by_width, branches);

	uint32_t next = 0;
	for (size_t i = table_limit(table, count, top); i-- > 0;) {
		uint32_t parent = parts[order[i]].key.parent;
		uint32_t *first = parent == PROFILE_NONE ? &next : &branches[parent].first_child;
		branches[order[i]].next_sibling = *first;
		*first = order[i] + 1;
	}
	while (next) {
		uint32_t at = next - 1, parent = parts[at].key.parent;
		put_path(table, diff->catalog, &parts[at], &branches[at],
			 parent == PROFILE_NONE ? NULL : &branches[parent]);
		for (next = branches[at].first_child; !next && at != PROFILE_NONE;
		     at = parts[at].key.parent)
			next = branches[at].next_sibling;
	}
}

void change_tree_tabulate(const struct comparison *comparison, struct result *result)
{
	const struct diff *diff = comparison->diff;
	AUTO_FREE struct branch *branches = allocate(diff->paths.list.count, sizeof(*branches));
	for (size_t i = diff->paths.list.count; i-- > 0;) {
		const struct part *part = &diff->paths.list.items[i];
		branches[i].width_ns += fmax(0, fmax(part->self_ns[0], part->self_ns[1]));
		if (part->key.parent != PROFILE_NONE)
			branches[part->key.parent].width_ns += branches[i].width_ns;
	}
	struct table *table = RESULT_ADD_TABLE(result, "change_tree", columns);
	table_add_source_columns(table);
	for (enum part_kind kind = 0; kind < PART_KINDS; kind++)
		put_kind(table, diff, branches, kind, comparison->options->top);
}
