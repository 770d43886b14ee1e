/* Work that is needed, but is asked for in too many pieces. */
#include "gpu/finder.h"

#define REPEATS_MIN 3
#define DIRECTIVE_ALLOC_MIN 4096 // Below this, it is the runtime's own room for a region's scalars.
#define TINY_BYTES 8192
#define BURST_MIN 16
#define STRETCH_MIN 32
#define STRETCH_BREAK 3

typedef VECTOR(uint32_t) op_list;

struct pool {
	op_list spare; // Frees whose memory could have been kept.
	op_list pairs; // Each an allocation, and the free that it undid.
};

static void find_allocation_loops(struct finder *finder)
{
	const struct gpu_work *work = finder->work;
	CLEANUP(lvr_intern_deinit) struct intern keys = { 0 };
	VECTOR(struct pool) pools = { 0 };
	for (uint32_t i = 0; i < work->ops.count; i++) {
		uint32_t allocation = finder->memory[i].allocation;
		if (allocation == NONE || (allocation != i && finder->ops[i].kind != OP_FREE))
			continue;
		const struct gpu_op *made = &finder->ops[allocation];
		if (made->call == NONE || (work->calls.items[made->call].is_directive &&
					   made->bytes < DIRECTIVE_ALLOC_MIN))
			continue;
		int64_t key[] = { made->device, op_place(work, made),
				  __builtin_clzll((uint64_t)made->bytes | 1) };
		struct pool *pool = KEYED(&pools, &keys, key);
		if (allocation == i && pool->spare.count) {
			uint32_t undone = pool->spare.items[--pool->spare.count];
			VECTOR_PUSH(&pool->pairs, i);
			VECTOR_PUSH(&pool->pairs, undone);
		}
		uint32_t free = finder->memory[allocation].freed_by;
		bool put_off = free != NONE && is_put_off(work, &finder->ops[free]) &&
			       finder->ops[free].call == made->call;
		if (i == (put_off ? allocation : free))
			VECTOR_PUSH(&pool->spare, free);
	}
	for (size_t n = 0; n < pools.count; n++) {
		struct pool *pool = &pools.items[n];
		for (size_t i = 0; i < pool->pairs.count && pool->pairs.count / 2 >= REPEATS_MIN;
		     i++)
			charge_whole(finder, pool->pairs.items[i], WASTE_ALLOCATION_IN_LOOP,
				     pool->pairs.items[i & ~1ul]);
		free(pool->spare.items);
		free(pool->pairs.items);
	}
	free(pools.items);
}

struct burst {
	op_list ops;
	uint32_t after; // The kernel that they follow, plus 1.
};

/** One copy would still take the first one's time, and the others' bytes at the best rate seen. */
static void end_burst(struct finder *finder, struct burst *burst, const double *ns_per_byte)
{
	for (size_t i = 1; i < burst->ops.count && burst->ops.count >= BURST_MIN; i++) {
		const struct gpu_op *op = &finder->ops[burst->ops.items[i]];
		double kept = LESSER((double)op->bytes * ns_per_byte[op->kind], (double)op_ns(op));
		charge(finder, burst->ops.items[i], WASTE_TINY_COPIES, burst->ops.items[i],
		       op_ns(op) - (int64_t)kept);
	}
	if (burst->ops.count >= BURST_MIN)
		charge(finder, burst->ops.items[0], WASTE_TINY_COPIES, burst->ops.items[0], 0);
	burst->ops.count = 0;
}

static void find_tiny_copies(struct finder *finder)
{
	const struct gpu_work *work = finder->work;
	double ns_per_byte[OP_KINDS] = { 0 };
	for (const struct gpu_op *op = finder->ops; op < finder->ops + work->ops.count; op++) {
		double rate = op->bytes >= TINY_BYTES && !op->enqueued ?
				      (double)op_ns(op) / (double)op->bytes :
				      0;
		if (rate > 0 && (!ns_per_byte[op->kind] || rate < ns_per_byte[op->kind]))
			ns_per_byte[op->kind] = rate;
	}

	CLEANUP(lvr_intern_deinit) struct intern keys = { 0 };
	VECTOR(struct burst) bursts = { 0 };
	AUTO_FREE uint32_t *kernels = allocate(intern_count(&work->devices), sizeof(*kernels));
	for (uint32_t i = 0; i < work->ops.count; i++) {
		const struct gpu_op *op = &finder->ops[i];
		kernels[op->device] = op->kind == OP_KERNEL ? i + 1 : kernels[op->device];
		if (!op_is_copy(op) || op->bytes < 0 || op->bytes >= TINY_BYTES || op->migrated ||
		    finder->waste[i].kind ||
		    (op->call != NONE && work->calls.items[op->call].maps_data))
			continue;
		uint32_t key[] = { op->device, op->kind, op_place(work, op) };
		struct burst *burst = KEYED(&bursts, &keys, key);
		if (burst->after != kernels[op->device])
			end_burst(finder, burst, ns_per_byte);
		burst->after = kernels[op->device];
		VECTOR_PUSH(&burst->ops, i);
	}
	for (size_t i = 0; i < bursts.count; i++) {
		end_burst(finder, &bursts.items[i], ns_per_byte);
		free(bursts.items[i].ops.items);
	}
	free(bursts.items);
}

struct stretch {
	op_list kernels; // Charged already, in case it gets long enough.
	int64_t busy_until;
	bool started;
	unsigned misses;
};

static void end_stretch(struct finder *finder, struct stretch *stretch)
{
	for (size_t i = 0; i < stretch->kernels.count && stretch->kernels.count < STRETCH_MIN; i++)
		finder->waste[stretch->kernels.items[i]] = (struct waste){ 0 };
	stretch->kernels.count = 0;
}

/** What a kernel's call took beyond the work that it waited for; 0 if it launched others too. */
static int64_t launch_ns(const struct finder *finder, uint32_t kernel)
{
	const struct gpu_call *call = &finder->work->calls.items[finder->ops[kernel].call];
	int64_t ns = call->end - call->start - call->hashing_ns;
	for (uint32_t i = call->first_op; i != NONE && ns > 0; i = finder->ops[i].next) {
		if (i != kernel && finder->ops[i].kind == OP_KERNEL)
			return 0;
		ns -= call->blocking ? op_ns(&finder->ops[i]) : 0;
	}
	return call->blocking == BLOCKS_FOR_EARLIER_WORK ? 0 : ns;
}

static void find_launch_bound(struct finder *finder)
{
	const struct gpu_work *work = finder->work;
	uint32_t devices = intern_count(&work->devices);
	AUTO_FREE struct stretch *stretches = allocate(devices, sizeof(*stretches));
	for (uint32_t i = 0; i < work->ops.count; i++) {
		const struct gpu_op *op = &finder->ops[i];
		struct stretch *stretch = &stretches[op->device];
		if (op->enqueued || op->call == NONE || op->kind == OP_ALLOC || op->kind >= OP_FREE)
			continue;
		int64_t idle = stretch->started ? op->start - stretch->busy_until : 0;
		stretch->busy_until =
			stretch->started ? GREATER(stretch->busy_until, op->end) : op->end;
		stretch->started = true;
		if (op->kind != OP_KERNEL)
			continue;
		int64_t launch = launch_ns(finder, i), lost = LESSER(idle, launch);
		stretch->misses = lost > op_ns(op) ? 0 : stretch->misses + 1;
		if (!stretch->misses) {
			VECTOR_PUSH(&stretch->kernels, i);
			charge(finder, i, WASTE_LAUNCH_BOUND, i, lost);
		} else if (stretch->misses == STRETCH_BREAK) {
			end_stretch(finder, stretch);
		}
	}
	for (uint32_t i = 0; i < devices; i++) {
		end_stretch(finder, &stretches[i]);
		free(stretches[i].kernels.items);
	}
}

void gpu_find_overheads(struct finder *finder)
{
	const int64_t *count = finder->work->counts.of_kind;
	if (count[OP_ALLOC])
		find_allocation_loops(finder);
	if (count[OP_H2D] || count[OP_D2H] || count[OP_D2D])
		find_tiny_copies(finder);
	if (count[OP_KERNEL])
		find_launch_bound(finder);
}
