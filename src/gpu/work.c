#include "gpu/work.h"

#define CHAIN_MAX 16 // Of calls within calls. A damaged trace may have a loop.

struct owner {
	uint32_t call, op, copy; // Each plus 1.
};

struct owners {
	struct intern ids;
	VECTOR(struct owner) list;
};

static struct owner *owner_of(struct owners *owners, struct work_id id)
{
	return KEYED(&owners->list, &owners->ids, id);
}

static struct owner find(const struct owners *owners, uint64_t scope, uint64_t id)
{
	struct work_id key = { scope, id };
	uint32_t i = id ? lvr_intern_find(&owners->ids, STR_OF(key)) : INTERN_NONE;
	return i < owners->list.count ? owners->list.items[i] : (struct owner){ 0 };
}

static void link_calls(struct gpu_work *work, struct owners *owners)
{
	// Backwards, so that of a runtime call and the driver's within it, the first keeps their
	// id.
	for (size_t i = work->calls.count; i-- > 0;)
		owner_of(owners, work->calls.items[i].id)->call = (uint32_t)i + 1;
	for (uint32_t i = 0; i < work->ops.count; i++) {
		if (work->ops.items[i].id.id)
			owner_of(owners, work->ops.items[i].id)->op = i + 1;
	}
	for (uint32_t i = 0; i < work->copies.count; i++) {
		struct owner *owner = owner_of(owners, work->copies.items[i].owner);
		struct gpu_op *whole = owner->op ? &work->ops.items[owner->op - 1] : NULL;
		owner->copy = i + 1;
		if (whole && !whole->parts)
			whole->first_part = i;
		if (whole && whole->first_part + whole->parts == i)
			whole->parts++;
		if (whole && whole->kind == OP_H2D)
			add_to(&whole->hashing_ns, work->copies.items[i].hashing_ns);
	}

	for (uint32_t i = 0; i < work->calls.count; i++) {
		struct gpu_call *call = &work->calls.items[i];
		struct owner cause = find(owners, call->id.scope, call->cause);
		if (cause.op) {
			call->via = cause.op - 1;
			cause = find(owners, call->id.scope, work->ops.items[call->via].cause);
		}
		if (call->parent == NONE && cause.call != i + 1)
			call->parent = cause.call - 1;
		if (call->parent == NONE)
			VECTOR_PUSH(&work->roots, i);
	}
}

static uint32_t root_of(const struct gpu_work *work, uint32_t call)
{
	for (int steps = 0; call != NONE && steps < CHAIN_MAX; steps++) {
		if (work->calls.items[call].parent == NONE)
			return call;
		call = work->calls.items[call].parent;
	}
	return NONE;
}

/** CUPTI saw the very operation that libgomp asked its plugin for, and has the device's times. */
static bool supersede(struct gpu_op *asked, const struct gpu_op *seen)
{
	if (asked->kind != seen->kind || asked->superseded || asked == seen ||
	    (op_is_copy(asked) && asked->bytes != seen->bytes))
		return false;
	asked->superseded = true;
	if (seen->on_queue) {
		asked->start = seen->start;
		asked->end = seen->end;
		asked->track = seen->track;
		asked->enqueued = false;
		asked->launch = seen->launch;
		asked->queue = seen->queue;
	}
	return true;
}

/** False if it is another view of an operation that is counted already. */
static bool link_op(struct gpu_work *work, const struct owners *owners, struct gpu_op *op)
{
	struct owner cause = find(owners, op->id.scope, op->cause);
	if (cause.op)
		cause = find(owners, op->id.scope, work->ops.items[cause.op - 1].cause);
	op->call = root_of(work, cause.call - 1);
	if (!cause.call)
		return true;

	const struct gpu_call *call = &work->calls.items[cause.call - 1];
	if (call->via != NONE && supersede(&work->ops.items[call->via], op))
		return false;
	// The plugin's own blocks for arguments, and frees that it had put off, which count
	// already.
	if (call->via != NONE && (op->kind == OP_ALLOC || op->kind == OP_FREE))
		return false;
	if (op->on_queue && !op->enqueued)
		op->issued = call->start;
	if (op->bytes < 0 && (op_is_copy(op) || op->kind == OP_MEMSET))
		op->bytes = call->bytes;
	if (cause.copy && !op->address) {
		const struct gpu_copy *copy = &work->copies.items[cause.copy - 1];
		op->host = copy->host;
		op->address = copy->address;
		op->hash = copy->hash;
	}
	// CUPTI has only a moment for these.
	if ((op->kind == OP_ALLOC || op->kind == OP_FREE) && !op_ns(op) && !call->is_directive) {
		op->start = call->start;
		op->end = call->end;
	}
	return true;
}

/** Work that a call puts on a queue comes after the call's allocations, which it may use. */
static void issue_after_allocations(struct gpu_work *work)
{
	AUTO_FREE int64_t *allocated = allocate(work->calls.count, sizeof(*allocated));
	struct gpu_op *ops = work->ops.items, *end = ops + work->ops.count;
	for (const struct gpu_op *op = ops; op < end; op++) {
		if (op->kind == OP_ALLOC && op->call != NONE)
			allocated[op->call] = GREATER(allocated[op->call],
						      op->end - work->calls.items[op->call].start);
	}
	for (struct gpu_op *op = ops; op < end; op++) {
		if (op->kind == OP_ALLOC || op->call == NONE)
			continue;
		int64_t time = work->calls.items[op->call].start + allocated[op->call];
		op->issued = GREATER(op->issued, LESSER(time, op->start));
	}
}

static int by_issue(const void *left, const void *right)
{
	const struct gpu_op *a = left, *b = right;
	if (a->issued != b->issued)
		return COMPARE(a->issued, b->issued);
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->cause, b->cause);
}

static int by_start(const void *left, const void *right, void *context)
{
	const struct gpu_call *calls = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	return calls[a].start != calls[b].start ? COMPARE(calls[a].start, calls[b].start) :
						  COMPARE(a, b);
}

static int by_node(const void *left, const void *right)
{
	return COMPARE(((const struct gpu_edge *)left)->node,
		       ((const struct gpu_edge *)right)->node);
}

static void link_waits(struct gpu_work *work, const struct owners *owners)
{
	for (size_t i = work->waits.count; i-- > 0;) {
		struct gpu_wait *wait = &work->waits.items[i];
		uint32_t call =
			root_of(work, find(owners, wait->owner.scope, wait->owner.id).call - 1);
		if (call == NONE)
			continue;
		wait->next = work->calls.items[call].first_wait;
		work->calls.items[call].first_wait = (uint32_t)i;
	}
	VECTOR_SORT(&work->edges, by_node);
	VECTOR_SORT(&work->arrays, by_int64);
}

void gpu_work_link(struct gpu_work *work)
{
	struct owners owners = { 0 };
	VECTOR_RESERVE(&work->ops, 1); // So that even an empty list has an end to point to.
	link_calls(work, &owners);
	link_waits(work, &owners);
	struct gpu_op *ops = work->ops.items;
	// Memory is the program's only once it has been allocated, and no longer once a free
	// begins.
	for (size_t i = 0; i < work->ops.count; i++)
		ops[i].issued = ops[i].kind == OP_ALLOC ? ops[i].end : ops[i].start;
	for (size_t i = 0; i < work->ops.count; i++)
		ops[i].next = link_op(work, &owners, &ops[i]);

	lvr_intern_deinit(&owners.ids);
	free(owners.list.items);

	size_t kept = 0;
	for (size_t i = 0; i < work->ops.count; i++) {
		struct gpu_device device = { ops[i].id.scope,
					     ops[i].device == NONE ? -1 : (int64_t)ops[i].device };
		ops[i].device = intern_number(&work->devices, STR_OF(device));
		if (ops[i].next)
			ops[kept++] = ops[i];
	}
	work->ops.count = kept;
	issue_after_allocations(work);
	VECTOR_SORT(&work->ops, by_issue);
	for (size_t i = kept; i-- > 0;) {
		ops[i].next = ops[i].call == NONE ? NONE : work->calls.items[ops[i].call].first_op;
		if (ops[i].call != NONE)
			work->calls.items[ops[i].call].first_op = (uint32_t)i;
	}
	if (work->roots.count)
		qsort_r(work->roots.items, work->roots.count, sizeof(uint32_t), by_start,
			work->calls.items);
}

void gpu_work_deinit(struct gpu_work *work)
{
	free(work->calls.items);
	free(work->ops.items);
	free(work->roots.items);
	free(work->copies.items);
	free(work->regions.items);
	free(work->waits.items);
	free(work->edges.items);
	free(work->arrays.items);
	free(work->limits.items);
	free(work->queue_flags.items);
	lvr_intern_deinit(&work->queues);
	lvr_intern_deinit(&work->nodes);
	lvr_intern_deinit(&work->launches);
	lvr_intern_deinit(&work->threads);
	lvr_intern_deinit(&work->devices);
	lvr_intern_deinit(&work->handles);
}

void gpu_put_place(struct table *table, const struct catalog *catalog, uint32_t site)
{
	table_put_source(table, catalog, site, catalog_site(catalog, site)->file != 0);
}

static char *show_sizes(const int64_t *of)
{
	long long x = of[0], y = of[1], z = of[2];
	return z > 1 ? format("%lldx%lldx%lld", x, y, z) :
	       y > 1 ? format("%lldx%lld", x, y) :
	       x     ? format("%lld", x) :
		       format("?");
}

char *gpu_show_shape(const struct gpu_launch *launch)
{
	if (!launch || (!launch->grid[0] && !launch->block[0]))
		return format("%s", "");
	AUTO_FREE char *grid = show_sizes(launch->grid);
	AUTO_FREE char *block = show_sizes(launch->block);
	return launch->block[0] ? format("%s of %s", grid, block) : format("%s in all", grid);
}
