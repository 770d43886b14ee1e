#include "profile/analysis/tally.h"

#include "trace/nomalloc/event.h"
#include "util/number.h"

/** A stack, in the tree that they all make. A link of 0 leads nowhere. */
struct node {
	int64_t self_ns, self_samples, total_ns, total_samples;
	uint32_t child, sibling;
	uint32_t row;
	uint32_t own; // The innermost part of it that ends in the program's own code.
};

/** A stack's number is greater than its caller's, so one pass from the last adds the tree up. */
static struct node *make_tree(const struct profile_totals *totals)
{
	struct node *nodes = allocate(catalog_stack_count(totals->catalog), sizeof(*nodes));
	FOR_EACH_STACK_SUM(sum, totals, MEASURE_CPU)
	{
		struct node *node = &nodes[sum->stack];
		node->total_ns = node->self_ns = add_ns(node->self_ns, sum->value);
		node->total_samples = node->self_samples = add_ns(node->self_samples, sum->count);
	}
	for (uint32_t stack = catalog_stack_count(totals->catalog); stack-- > 1;) {
		if (!nodes[stack].total_samples)
			continue;
		struct node *caller = &nodes[catalog_frame(totals->catalog, stack)->caller];
		caller->total_ns = add_ns(caller->total_ns, nodes[stack].total_ns);
		caller->total_samples = add_ns(caller->total_samples, nodes[stack].total_samples);
		nodes[stack].sibling = caller->child;
		caller->child = stack;
	}
	return nodes;
}

struct walk {
	const struct catalog *catalog;
	enum tally_by by;
	struct node *nodes;
	struct intern keys;
	struct tally_rows tally;
};

static void enter(struct walk *walk, uint32_t stack)
{
	const struct stack_frame *frame = catalog_frame(walk->catalog, stack);
	uint32_t key[3] = { frame->function };
	if (walk->by == BY_LINE) {
		key[1] = frame->file;
		key[2] = frame->line;
	} else if (walk->by == BY_MODULE) {
		// Such as [kernel] are in no module, and stand for one.
		key[1] = catalog_site(walk->catalog, frame->function)->category;
		key[0] = key[1] ? 0 : key[0];
	}
	struct tally_row *row = KEYED(&walk->tally, &walk->keys, key);
	struct node *node = &walk->nodes[stack];
	node->row = (uint32_t)(row - walk->tally.items);
	node->own = frame->flags & FRAME_OWN ? stack : walk->nodes[frame->caller].own;
	row->stack = stack;
	row->self_ns = add_ns(row->self_ns, node->self_ns);
	row->self_samples = add_ns(row->self_samples, node->self_samples);
	if (!row->open++) {
		row->total_ns = add_ns(row->total_ns, node->total_ns);
		row->total_samples = add_ns(row->total_samples, node->total_samples);
	}
	if (node->own) {
		row = &walk->tally.items[walk->nodes[node->own].row];
		row->own_ns = add_ns(row->own_ns, node->self_ns);
	}
}

struct tally_rows tally_samples(const struct profile_totals *totals, enum tally_by by)
{
	AUTO_FREE struct node *nodes = make_tree(totals);
	struct walk walk = { .catalog = totals->catalog, .by = by, .nodes = nodes };
	for (uint32_t stack = nodes[0].child; stack;) {
		enter(&walk, stack);
		uint32_t next = nodes[stack].child;
		for (; !next && stack; stack = catalog_frame(totals->catalog, stack)->caller) {
			walk.tally.items[nodes[stack].row].open--;
			next = nodes[stack].sibling;
		}
		stack = next;
	}
	lvr_intern_deinit(&walk.keys);
	return walk.tally;
}
