#include "zones/stack_tree.h"

#include "profile/analysis/tables.h"
#include "util/number.h"

/** A row of a map, from a track and a stack. */
struct placed_stack {
	uint64_t key;
	uint32_t node;
};

struct builder {
	struct zone_totals *tree;
	struct map placed;
	VECTOR(uint32_t) unplaced;
};

static void add_total(struct zone_node *node, int64_t value, uint64_t count)
{
	node->total_ns = add_ns(node->total_ns, value);
	node->count += count;
}

static uint32_t node_of(struct builder *builder, uint32_t track, uint32_t stack)
{
	const struct catalog *catalog = builder->tree->catalog;
	const struct placed_stack *known = NULL;
	for (; stack && !(known = MAP_FIND(&builder->placed, struct placed_stack,
					   (uint64_t)track << 32 | stack));
	     stack = catalog_frame(catalog, stack)->caller)
		VECTOR_PUSH(&builder->unplaced, stack);

	uint32_t node = known ? known->node : PROFILE_NONE;
	while (builder->unplaced.count) {
		stack = builder->unplaced.items[--builder->unplaced.count];
		node = zone_totals_find_node(
			builder->tree,
			(struct zone_key){ track, node, catalog_frame(catalog, stack)->function });
		struct placed_stack *placed = MAP_ADD(&builder->placed, struct placed_stack,
						      (uint64_t)track << 32 | stack);
		must(placed);
		placed->node = node;
	}
	return node;
}

/** Add a stack to each of its functions, once however often it recurs. Returns the innermost. */
static uint32_t add_to_functions(struct zone_totals *tree, uint32_t track,
				 const struct stack_sum *sum, uint32_t stamp)
{
	uint32_t innermost = PROFILE_NONE;
	for (uint32_t at = sum->stack; at; at = catalog_frame(tree->catalog, at)->caller) {
		uint32_t id = zone_totals_find_node(
			tree, (struct zone_key){ track, PROFILE_NONE,
						 catalog_frame(tree->catalog, at)->function });
		struct zone_node *node = &tree->nodes.items[id];
		if (node->active != stamp)
			add_total(node, sum->value, (uint64_t)sum->count);
		node->active = stamp;
		innermost = at == sum->stack ? id : innermost;
	}
	return innermost;
}

struct zone_totals *stack_tree_create(const struct profile_totals *profile,
				      enum stack_measure measure, unsigned grouping)
{
	struct zone_totals *tree = zone_totals_create(profile->catalog, grouping);
	struct builder builder = { .tree = tree };
	bool by_path = grouping & ZONES_BY_PATH;
	uint32_t stamp = 0;
	FOR_EACH_STACK_SUM(sum, profile, measure)
	{
		uint32_t track = grouping & ZONES_BY_THREAD ? sum->track : PROFILE_NONE;
		uint32_t id = by_path ? node_of(&builder, track, sum->stack) :
					add_to_functions(tree, track, sum, ++stamp);
		tree->self_ns = add_ns(tree->self_ns, sum->value);
		if (id == PROFILE_NONE)
			continue;
		struct zone_node *node = &tree->nodes.items[id];
		node->self_ns = add_ns(node->self_ns, sum->value);
		if (by_path)
			add_total(node, sum->value, (uint64_t)sum->count);
	}
	for (size_t i = tree->nodes.count; by_path && i-- > 0;) {
		const struct zone_node *node = &tree->nodes.items[i];
		if (node->parent != PROFILE_NONE)
			add_total(&tree->nodes.items[node->parent], node->total_ns, node->count);
	}
	lvr_map_deinit(&builder.placed);
	free(builder.unplaced.items);
	return tree;
}

/** A stack on its way from its innermost frame to its outermost. */
struct climber {
	uint32_t stack, node;
	int64_t value, count;
};

/** For each stack, its part from the innermost call of the function on; or 0. To be freed. */
static uint32_t *find_calls(const struct catalog *catalog, const char *function)
{
	enum __attribute__((packed)) answer { UNASKED, MEANT, NOT_MEANT };
	AUTO_FREE enum answer *answers = allocate(intern_count(&catalog->sites), sizeof(*answers));
	uint32_t *calls = allocate(catalog_stack_count(catalog), sizeof(*calls));
	for (uint32_t stack = 1; stack < catalog_stack_count(catalog); stack++) {
		const struct stack_frame *frame = catalog_frame(catalog, stack);
		enum answer *answer = &answers[frame->function];
		if (*answer == UNASKED)
			*answer =
				!function || function_is_meant(catalog, frame->function, function) ?
					MEANT :
					NOT_MEANT;
		calls[stack] = *answer == MEANT ? stack : calls[frame->caller];
	}
	return calls;
}

static void climb(struct zone_totals *tree, struct catalog *catalog, struct climber *climber)
{
	const struct stack_frame *frame = catalog_frame(catalog, climber->stack);
	struct site site = *catalog_site(catalog, frame->function);
	if (climber->node != PROFILE_NONE && frame->line) {
		site.file = frame->file;
		site.line = frame->line;
	}
	climber->node = zone_totals_find_node(
		tree, (struct zone_key){ PROFILE_NONE, climber->node,
					 lvr_catalog_add_site(catalog, site) });
	climber->stack = frame->caller;
	add_total(&tree->nodes.items[climber->node], climber->value, (uint64_t)climber->count);
}

struct zone_totals *stack_tree_create_inverted(const struct profile_totals *profile,
					       struct catalog *catalog, enum stack_measure measure,
					       const char *function, double least)
{
	struct zone_totals *tree = zone_totals_create(catalog, ZONES_BY_PATH);
	AUTO_FREE uint32_t *calls = find_calls(catalog, function);
	AUTO_FREE struct climber *climbers =
		allocate(profile->stacks[measure].count, sizeof(*climbers));
	size_t count = 0;
	FOR_EACH_STACK_SUM(sum, profile, measure)
	{
		tree->self_ns = add_ns(tree->self_ns, sum->value);
		if (calls[sum->stack])
			climbers[count++] = (struct climber){ calls[sum->stack], PROFILE_NONE,
							      sum->value, sum->count };
	}

	// A level at a time, so that a branch's weight is known before it is followed.
	while (count) {
		for (size_t i = 0; i < count; i++)
			climb(tree, catalog, &climbers[i]);
		size_t kept = 0;
		for (size_t i = 0; i < count; i++) {
			struct zone_node *node = &tree->nodes.items[climbers[i].node];
			if (climbers[i].stack && share_of(node->total_ns, tree->self_ns) >= least)
				climbers[kept++] = climbers[i];
			else
				node->self_ns = add_ns(node->self_ns, climbers[i].value);
		}
		count = kept;
	}
	must(!catalog->exhausted);
	return tree;
}
