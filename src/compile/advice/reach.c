#include "compile/advice/reach.h"

static int by_ends(const void *left, const void *right)
{
	const struct build_include *a = left, *b = right;
	return a->from != b->from ? COMPARE(a->from, b->from) :
	       a->to != b->to	  ? COMPARE(a->to, b->to) :
				    COMPARE(a->line, b->line);
}

void build_reach_init(struct build_reach *reach, const struct build_includes *includes)
{
	size_t count = includes->edges.count;
	AUTO_FREE struct build_include *sorted = allocate(count, sizeof(*sorted));
	for (size_t i = 0; i < count; i++)
		sorted[i] = includes->edges.items[i];
	qsort(sorted, count, sizeof(*sorted), by_ends);
	*reach = (struct build_reach){ (uint32_t)includes->files.count,
				       allocate(includes->files.count + 1,
						sizeof(struct reach_node)),
				       allocate(count, sizeof(struct reach_edge)) };
	for (uint32_t node = 0, kept = 0, i = 0; node <= reach->count; node++) {
		reach->nodes[node].first_edge = kept;
		if (node < reach->count) {
			reach->nodes[node].includer = includes->files.items[node].includer;
			reach->nodes[node].lines = includes->files.items[node].lines;
		}
		for (; i < count && sorted[i].from == node; i++) {
			if (!i || sorted[i - 1].from != node || sorted[i - 1].to != sorted[i].to)
				reach->edges[kept++] =
					(struct reach_edge){ sorted[i].to, sorted[i].line };
		}
	}
}

void build_reach_deinit(struct build_reach *reach)
{
	free(reach->nodes);
	free(reach->edges);
}

uint32_t build_reach_find(const struct build_reach *reach, uint32_t file)
{
	for (uint32_t i = 0; i < reach->count; i++) {
		if (reach->nodes[i].file == file)
			return i;
	}
	return BUILD_NONE;
}

/** Depth first. Writes the nodes to `order` as each is finished, and returns how many. */
static uint32_t walk(const struct build_reach *reach, uint32_t start, const bool *cut, bool *marks,
		     uint32_t *order)
{
	VECTOR(struct reach_edge) stack = { 0 }; // A node, and the next of its edges.
	uint32_t finished = 0;
	if (!marks[start])
		VECTOR_PUSH(&stack, (struct reach_edge){ start, reach->nodes[start].first_edge });
	marks[start] = true;
	while (stack.count) {
		uint32_t node = VECTOR_LAST(&stack).to, edge = VECTOR_LAST(&stack).line++;
		if (edge == reach->nodes[node + 1].first_edge) {
			if (order)
				order[finished++] = node;
			stack.count--;
			continue;
		}
		uint32_t to = reach->edges[edge].to;
		if (!marks[to] && !(cut && cut[edge])) {
			marks[to] = true;
			VECTOR_PUSH(&stack, (struct reach_edge){ to, reach->nodes[to].first_edge });
		}
	}
	free(stack.items);
	return finished;
}

void build_reach_mark(const struct build_reach *reach, uint32_t start, const bool *cut, bool *marks)
{
	walk(reach, start, cut, marks, NULL);
}

/** A file's dominator is the nearest one that every path to it goes through. */
struct dominance {
	uint32_t dominator, rank; // The rank is its place in the order of finishing.
	uint32_t entries; // Edges that lead to it from outside what it dominates.
	double cost; // Of all that it dominates.
};

static uint32_t meet(const struct dominance *files, uint32_t a, uint32_t b)
{
	while (a != b) {
		if (files[a].rank < files[b].rank)
			a = files[a].dominator;
		else
			b = files[b].dominator;
	}
	return a;
}

/** By iteration, as Cooper, Harvey and Kennedy do it. */
static void find_dominators(const struct build_reach *reach, const uint32_t *order, uint32_t count,
			    struct dominance *files)
{
	for (uint32_t i = 0; i < count; i++)
		files[order[i]] = (struct dominance){ order[i] ? BUILD_NONE : 0, i, 0,
						      reach->nodes[order[i]].cost };
	for (bool changed = true; changed;) {
		changed = false;
		for (uint32_t i = count; i-- > 0;) {
			const struct reach_node *node = &reach->nodes[order[i]];
			for (uint32_t edge = node->first_edge; edge < node[1].first_edge; edge++) {
				uint32_t *known = &files[reach->edges[edge].to].dominator;
				uint32_t met = *known == BUILD_NONE ? order[i] :
								      meet(files, *known, order[i]);
				changed |= met != *known;
				*known = met;
			}
		}
	}
}

double *build_reach_worth(const struct build_reach *reach)
{
	AUTO_FREE bool *marks = allocate(reach->count, sizeof(bool));
	AUTO_FREE uint32_t *order = allocate(reach->count, sizeof(uint32_t));
	AUTO_FREE struct dominance *files = allocate(reach->count, sizeof(*files));
	double *worth = allocate(reach->nodes[reach->count].first_edge, sizeof(double));
	uint32_t count = walk(reach, 0, NULL, marks, order);
	find_dominators(reach, order, count, files);

	for (uint32_t i = 0; i < count; i++) {
		const struct reach_node *node = &reach->nodes[order[i]];
		if (order[i])
			files[files[order[i]].dominator].cost += files[order[i]].cost;
		for (uint32_t edge = node->first_edge; edge < node[1].first_edge; edge++) {
			uint32_t to = reach->edges[edge].to;
			files[to].entries += meet(files, order[i], to) != to;
		}
	}
	for (uint32_t i = 0; i < count; i++) {
		const struct reach_node *node = &reach->nodes[order[i]];
		for (uint32_t edge = node->first_edge; edge < node[1].first_edge; edge++) {
			const struct dominance *to = &files[reach->edges[edge].to];
			if (to->entries == 1 && to->dominator == order[i])
				worth[edge] = to->cost;
		}
	}
	return worth;
}
