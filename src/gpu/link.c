/* Joins each operation, copy and wait to its call, by id. */
#include "gpu/survey.h"

#define CHAIN_MAX 16 // Of calls within calls. A damaged trace may have a loop.

/** Sorted by scope and id. Of those with the same id, the first to be added is found. */
struct ids {
	VECTOR(struct work_id);
	size_t last; // What was found last, as the next search is often for the one after it.
};

struct linking {
	struct gpu_work *work;
	struct ids calls, ops, copies;
	uint32_t *via; // By call: the operation that it was made within, plus 1.
	bool has_duplicates, has_allocations;
};

static int by_id(const void *left, const void *right)
{
	const struct work_id *a = left, *b = right;
	return a->scope != b->scope ? COMPARE(a->scope, b->scope) : COMPARE(a->id, b->id);
}

/** The index of what has this id, or NONE. */
static uint32_t find(struct ids *ids, uint32_t scope, uint64_t id)
{
	const struct work_id key = { id, scope, 0 };
	size_t at = ids->last + 1;
	if (!id || !ids->count)
		return NONE;
	if (at > ids->count || by_id(&ids->items[at - 1], &key) >= 0 ||
	    (at < ids->count && by_id(&ids->items[at], &key) < 0))
		at = COUNT_LEADING(i, ids->count, by_id(&ids->items[i], &key) < 0);
	if (at == ids->count || by_id(&ids->items[at], &key) != 0)
		return NONE;
	return ids->items[ids->last = at].index;
}

static void index_ids(struct linking *all)
{
	struct gpu_work *work = all->work;
	// Of a runtime call and the driver's within it, the first keeps their id.
	for (uint32_t i = 0; i < work->calls.count; i++)
		VECTOR_PUSH(&all->calls, (struct work_id){ work->calls.items[i].id,
							   work->calls.items[i].scope, i });
	for (uint32_t i = 0; i < work->copies.count; i++) {
		VECTOR_PUSH(&all->copies, work->copies.items[i].owner);
		VECTOR_LAST(&all->copies).index = i;
	}
	all->ops.items = work->op_ids.items;
	all->ops.count = work->op_ids.count;
	memset(&work->op_ids, 0, sizeof(work->op_ids));
	SORT_EVENTS(&all->calls, by_id);
	SORT_EVENTS(&all->ops, by_id);
	SORT_EVENTS(&all->copies, by_id);
}

static void link_calls(struct linking *all)
{
	struct gpu_work *work = all->work;
	for (size_t i = 0; i < work->call_causes.count; i++) {
		struct work_id cause = work->call_causes.items[i];
		struct gpu_call *call = &work->calls.items[cause.index];
		uint32_t via = find(&all->ops, cause.scope, cause.id);
		uint32_t parent = find(&all->calls, cause.scope,
				       via == NONE ? cause.id : work->ops.items[via].cause);
		all->via[cause.index] = via + 1;
		if (call->parent == NONE && parent != cause.index)
			call->parent = parent;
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
		asked->launch = asked->kind == OP_KERNEL ? seen->launch : asked->launch;
		asked->queue = seen->queue;
	}
	return true;
}

static void charge_hashing(struct gpu_work *work, uint32_t call, uint32_t ns)
{
	if (ns && (call = root_of(work, call)) != NONE)
		add_hashing(&work->calls.items[call].hashing_ns, ns);
}

static void link_copies(struct linking *all)
{
	struct gpu_work *work = all->work;
	for (uint32_t i = 0; i < work->copies.count; i++) {
		const struct gpu_copy *copy = &work->copies.items[i];
		uint32_t op = find(&all->ops, copy->owner.scope, copy->owner.id);
		struct gpu_op *whole = op == NONE ? NULL : &work->ops.items[op];
		if (!whole) {
			charge_hashing(work, find(&all->calls, copy->owner.scope, copy->owner.id),
				       copy->hashing_ns);
		} else if (op_is_copy(whole) && whole->parts < UINT16_MAX) {
			whole->first_part = whole->parts ? whole->first_part : i;
			whole->parts += whole->first_part + whole->parts == i;
		}
	}
}

/** Give it the very call that caused it, and what that call's arguments said of it. */
static void find_call(struct linking *all, struct gpu_op *op)
{
	struct gpu_work *work = all->work;
	uint64_t cause = op->cause;
	op->call = find(&all->calls, op->scope, cause);
	uint32_t outer = op->call == NONE ? find(&all->ops, op->scope, cause) : NONE;
	if (outer != NONE)
		op->call = find(&all->calls, op->scope, cause = work->ops.items[outer].cause);
	if (op->on_queue && op_is_copy(op) && !op->parts && op->call != NONE &&
	    work->calls.items[op->call].is_directive)
		op->hashed_after_ns = op->hashing_ns;
	else
		charge_hashing(work, op->call, op->hashing_ns);
	uint32_t index =
		op->call == NONE || op->address ? NONE : find(&all->copies, op->scope, cause);
	if (index == NONE)
		return;
	const struct gpu_copy *copy = &work->copies.items[index];
	op->host = copy->host;
	op->address = copy->address;
	op->hash = copy->hash;
	if (op->collective && op->bytes < 0)
		op->bytes = copy->bytes;
}

/** False if it is another view of an operation that is counted already. */
static bool link_op(struct linking *all, struct gpu_op *op)
{
	struct gpu_work *work = all->work;
	if (op->call == NONE)
		return true;
	const struct gpu_call *call = &work->calls.items[op->call];
	uint32_t via = all->via[op->call];
	op->call = root_of(work, op->call);
	if (via && supersede(&work->ops.items[via - 1], op))
		return false;
	// The plugin's own blocks for arguments, and frees that it had put off, which count
	// already.
	if (via && (op->kind == OP_ALLOC || op->kind == OP_FREE))
		return false;
	if (op->on_queue && !op->enqueued)
		op->issued = call->start;
	if (op->bytes < 0 && (op_is_copy(op) || op->kind == OP_MEMSET))
		op->bytes = call->bytes;
	// CUPTI has only a moment for these.
	if ((op->kind == OP_ALLOC || op->kind == OP_FREE) && !op_ns(op) && !call->is_directive) {
		op->start = call->start;
		op->end = call->end;
	}
	return true;
}

/** Memory is the program's only once it has been allocated, and no longer once a free begins. */
static void set_issued(struct gpu_op *op)
{
	op->issued = op->kind == OP_ALLOC ? op->end : op->start;
}

static void link_ops(struct linking *all)
{
	struct gpu_op *ops = all->work->ops.items, *end = ops + all->work->ops.count;
	// An operation with an id keeps its cause for now, as those within it take that over.
	for (struct gpu_op *op = ops; op < end; op++) {
		find_call(all, op);
		if (!op->has_id)
			set_issued(op);
	}
	for (size_t i = 0; i < all->ops.count; i++)
		set_issued(&ops[all->ops.items[i].index]);
	struct gpu_device last = { .scope = UINT64_MAX };
	uint32_t number = 0;
	for (struct gpu_op *op = ops; op < end; op++) {
		op->is_duplicate = !link_op(all, op);
		all->has_duplicates |= op->is_duplicate;
		all->has_allocations |= op->kind == OP_ALLOC;
		struct gpu_device device = { op->scope,
					     op->device == NONE ? -1 : (int64_t)op->device };
		if (device.scope != last.scope || device.number != last.number)
			number = intern_number(&all->work->devices, STR_OF(device));
		last = device;
		op->device = number;
	}
}

static void link_waits(struct linking *all)
{
	struct gpu_work *work = all->work;
	for (size_t i = work->waits.count; i-- > 0;) {
		struct gpu_wait *wait = &work->waits.items[i];
		uint32_t call = root_of(work, find(&all->calls, wait->scope, wait->owner));
		if (call == NONE)
			continue;
		wait->next = work->calls.items[call].first_wait;
		work->calls.items[call].first_wait = (uint32_t)i + 1;
	}
}

static void drop_duplicates(struct gpu_work *work)
{
	size_t kept = 0;
	for (size_t i = 0; i < work->ops.count; i++) {
		if (!work->ops.items[i].is_duplicate)
			work->ops.items[kept++] = work->ops.items[i];
	}
	work->ops.count = kept;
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
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->call, b->call);
}

static int by_node(const void *left, const void *right)
{
	return COMPARE(((const struct gpu_edge *)left)->node,
		       ((const struct gpu_edge *)right)->node);
}

static void list_roots(struct gpu_work *work)
{
	VECTOR(struct timed) roots = { 0 };
	for (uint32_t i = 0; i < work->calls.count; i++) {
		const struct gpu_call *call = &work->calls.items[i];
		if (call->parent == NONE)
			VECTOR_PUSH(&roots, (struct timed){ call->start, i });
		else
			charge_hashing(work, i, call->hashing_ns);
	}
	SORT_EVENTS(&roots, timed_by_time);
	for (size_t i = 0; i < roots.count; i++)
		VECTOR_PUSH(&work->roots, roots.items[i].index);
	free(roots.items);
}

void gpu_work_link(struct gpu_work *work)
{
	struct linking all = { .work = work, .via = allocate(work->calls.count, sizeof(uint32_t)) };
	VECTOR_RESERVE(&work->ops, 1); // So that even an empty list has an end to point to.
	index_ids(&all);
	link_calls(&all);
	link_copies(&all);
	link_waits(&all);
	link_ops(&all);
	free(all.calls.items);
	free(all.ops.items);
	free(all.copies.items);
	free(all.via);

	if (all.has_duplicates)
		drop_duplicates(work);
	if (all.has_allocations)
		issue_after_allocations(work);
	SORT_EVENTS(&work->ops, by_issue);
	struct gpu_op *ops = work->ops.items;
	for (size_t i = work->ops.count; i-- > 0;) {
		ops[i].next = ops[i].call == NONE ? NONE : work->calls.items[ops[i].call].first_op;
		if (ops[i].call != NONE)
			work->calls.items[ops[i].call].first_op = (uint32_t)i;
		gpu_count_op(&work->counts, &ops[i]);
	}
	list_roots(work);
	gpu_survey_calls(work);
	VECTOR_SORT(&work->edges, by_node);
	VECTOR_SORT(&work->arrays, by_int64);
}
