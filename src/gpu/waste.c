#include "gpu/waste.h"

#include "gpu/ranges.h"

#define REPEATS_MIN 3
#define DIRECTIVE_ALLOC_MIN 4096 // Below this, it is the runtime's own room for a region's scalars.
#define TINY_BYTES 8192
#define BURST_MIN 16
#define STRETCH_MIN 32
#define STRETCH_BREAK 3

struct finder {
	const struct gpu_work *work;
	const struct gpu_op *ops;
	const struct op_memory *memory;
	struct waste *waste;
};

typedef VECTOR(uint32_t) op_list;

static void charge(struct finder *finder, uint32_t i, enum waste_kind kind, uint32_t blamed,
		   int64_t ns)
{
	bool moves = kind <= WASTE_UNUSED_UPLOAD;
	if (!finder->waste[i].kind)
		finder->waste[i] =
			(struct waste){ kind, false, blamed, moves ? finder->ops[i].bytes : 0, ns };
}

static void charge_whole(struct finder *finder, uint32_t i, enum waste_kind kind, uint32_t blamed)
{
	charge(finder, i, kind, blamed, op_ns(&finder->ops[i]));
}

/** How far the calls have come when an operation is issued. */
struct progress {
	size_t next;
	int64_t waited; // When the latest call that waited for the device began.
	bool exposed; // Since the operation before.
};

static void advance(const struct gpu_work *work, struct progress *progress, int64_t time)
{
	progress->exposed = false;
	for (; progress->next < work->roots.count; progress->next++) {
		const struct gpu_call *call = &work->calls.items[work->roots.items[progress->next]];
		if (call->start > time)
			return;
		progress->exposed |= call->exposes_memory;
		if (call->blocking == BLOCKS_FOR_EARLIER_WORK)
			progress->waited = call->start;
	}
}

/** A copy, or one variable in it. */
struct transfer {
	uint64_t hash, address;
	int64_t bytes;
	uint32_t op;
};

/** Whether a download may have changed an upload's memory after it was hashed. */
static bool is_racing(const struct finder *finder, struct ranges *arriving,
		      const struct progress *progress, const struct gpu_op *upload)
{
	for (const struct range *range;
	     (range = ranges_find(arriving, range_of(upload->host, upload->bytes, 0)));) {
		const struct gpu_op *download = &finder->ops[range->value];
		if (download->enqueued ? progress->waited < download->issued :
					 download->end > upload->issued)
			return true;
		ranges_remove(arriving, range);
	}
	return false;
}

/** A copy of several variables may be wasted only in part. */
static void charge_transfer(struct finder *finder, struct transfer transfer, enum waste_kind kind,
			    uint32_t blamed)
{
	const struct gpu_op *op = &finder->ops[transfer.op];
	struct waste *waste = &finder->waste[transfer.op];
	if (!waste->kind)
		*waste = (struct waste){ kind, false, blamed, 0, 0 };
	waste->bytes += LESSER(GREATER(transfer.bytes, 0), op->bytes - waste->bytes);
	waste->ns = waste->bytes == op->bytes ?
			    op_ns(op) :
			    (int64_t)((double)op_ns(op) * (double)waste->bytes / (double)op->bytes);
}

static void judge_repeat(struct finder *finder, struct transfer earlier, struct transfer now,
			 uint32_t last_kernel)
{
	uint32_t allocation = finder->memory[earlier.op].allocation;
	bool freed = allocation != NONE && finder->memory[allocation].freed_by < now.op;
	bool was_download = finder->ops[earlier.op].kind == OP_D2H;
	bool kernel_since = last_kernel != NONE && last_kernel > earlier.op;
	// The same data for a second buffer is no repeat.
	bool sent_back = was_download && finder->ops[now.op].kind == OP_H2D;
	if (!freed && earlier.address != now.address && !sent_back)
		return;

	if (finder->ops[now.op].kind == OP_D2H) {
		// A program that polls a result could not have known that it was unchanged.
		if (!was_download || !kernel_since)
			charge_transfer(finder, now, WASTE_UNCHANGED_DOWNLOAD, now.op);
	} else if (!was_download || finder->waste[earlier.op].kind || (kernel_since && !freed)) {
		// In the last case, the upload may undo what a kernel did, and so need the
		// download.
		charge_transfer(finder, now, WASTE_REPEATED_UPLOAD, now.op);
	} else {
		charge_transfer(finder, now, WASTE_ROUND_TRIP, now.op);
		// Within a data region, an update is there because the host reads the data.
		uint32_t call = finder->ops[earlier.op].call;
		if (call == NONE || !finder->work->calls.items[call].is_directive || freed)
			charge_transfer(finder, earlier, WASTE_ROUND_TRIP, now.op);
	}
	finder->waste[now.op].remapped |= freed;
}

static void find_repeats(struct finder *finder)
{
	const struct gpu_work *work = finder->work;
	uint32_t devices = intern_count(&work->devices);
	CLEANUP(lvr_intern_deinit) struct intern keys = { 0 };
	VECTOR(struct transfer) latest = { 0 }; // For each range of host memory.
	AUTO_FREE uint32_t *kernels = allocate(devices, sizeof(*kernels)); // The latest, plus 1.
	AUTO_FREE struct ranges *holders = allocate(devices, sizeof(*holders)); // Last uploads.
	CLEANUP(ranges_clear) struct ranges arriving = { 0 };
	struct progress progress = { .waited = INT64_MIN };

	for (uint32_t i = 0; i < work->ops.count; i++) {
		const struct gpu_op *op = &finder->ops[i];
		kernels[op->device] = op->kind == OP_KERNEL ? i + 1 : kernels[op->device];
		if (!op->host || !op_crosses(op) || op->bytes < 0)
			continue;
		advance(work, &progress, op->issued);
		if (op->kind == OP_D2H)
			ranges_add(&arriving, range_of(op->host, op->bytes, i));
		struct gpu_copy whole = { .host = op->host,
					  .address = op->address,
					  .hash = op->hash,
					  .bytes = op->bytes };
		if (op->kind == OP_H2D && is_racing(finder, &arriving, &progress, op))
			whole.hash = 0;

		const struct gpu_copy *parts =
			op->parts ? &work->copies.items[op->first_part] : &whole;
		for (const struct gpu_copy *part = parts; part < parts + GREATER(op->parts, 1);
		     part++) {
			uint64_t key[] = { op->device, part->host, (uint64_t)part->bytes };
			struct transfer *last = KEYED(&latest, &keys, key);
			struct transfer now = { part->hash, part->address, part->bytes, i };
			// Data that takes turns in one buffer has no room to stay.
			struct range place = range_of(now.address, now.bytes, i);
			const struct range *holder =
				now.address ? ranges_find(&holders[op->device], place) : NULL;
			bool displaced =
				holder && holder->value > last->op && holder->value != i &&
				finder->memory[last->op].allocation == finder->memory[i].allocation;
			if (now.address && op->kind == OP_H2D)
				ranges_add(&holders[op->device], place);
			if (now.hash && now.hash == last->hash && !displaced)
				judge_repeat(finder, *last, now, kernels[op->device] - 1);
			*last = now;
		}
	}
	for (uint32_t i = 0; i < devices; i++)
		ranges_clear(&holders[i]);
	free(latest.items);
}

/** Uploads within `range` are lost to the operation `by`; those partly in it may yet be used. */
static void discard(struct finder *finder, struct ranges *unread, struct range range,
		    bool by_repeat)
{
	for (const struct range *found; (found = ranges_find(unread, range));) {
		if (found->start >= range.start && found->end <= range.end && !by_repeat)
			charge_whole(finder, found->value, WASTE_UNUSED_UPLOAD, found->value);
		ranges_remove(unread, found);
	}
}

static void find_unused(struct finder *finder)
{
	const struct gpu_work *work = finder->work;
	// By process, as one device's kernel or copy may read another's memory.
	AUTO_FREE struct ranges *all = allocate(work->scopes, sizeof(*all));
	struct progress progress = { 0 };
	bool exposed = false;

	for (uint32_t i = 0; i < work->ops.count; i++) {
		const struct gpu_op *op = &finder->ops[i];
		struct ranges *unread = &all[op->scope];
		uint32_t allocation = finder->memory[i].allocation;
		advance(work, &progress, op->issued);
		// Once a library has a device address, it may use it at any time.
		exposed |= progress.exposed || (work->gave_out && work->gave_out_at <= op->issued);
		// MPI may take a device's address as it is. With directives, the trace shows that.
		exposed |= work->uses_mpi &&
			   (op->call == NONE || !work->calls.items[op->call].is_directive);
		if (exposed || op->kind == OP_KERNEL || op->kind == OP_D2D ||
		    op->kind == OP_OTHER || (op->kind == OP_D2H && !op->address))
			ranges_clear(unread);
		if (!op->address || op->kind == OP_ALLOC || op->bytes < 0)
			continue;
		struct range range = range_of(op->kind == OP_FREE && allocation != NONE ?
						      finder->ops[allocation].address :
						      op->address,
					      op->bytes, i);
		discard(finder, unread, range, op->kind == OP_D2H || finder->waste[i].kind);
		if (op->kind == OP_H2D && op->bytes >= HASHED_MIN && !op->migrated)
			ranges_add(unread, range);
	}
	for (size_t i = 0; i < work->scopes; i++)
		ranges_clear(&all[i]);
}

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
		if (allocation != i) {
			VECTOR_PUSH(&pool->spare, i);
		} else if (pool->spare.count) {
			uint32_t undone = pool->spare.items[--pool->spare.count];
			VECTOR_PUSH(&pool->pairs, i);
			VECTOR_PUSH(&pool->pairs, undone);
		}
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
	VECTOR(struct waste) kernels;
	int64_t busy_until;
	bool started;
	unsigned misses;
};

static void end_stretch(struct finder *finder, struct stretch *stretch)
{
	for (size_t i = 0; i < stretch->kernels.count && stretch->kernels.count >= STRETCH_MIN; i++)
		finder->waste[stretch->kernels.items[i].blamed] = stretch->kernels.items[i];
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
		if (!stretch->misses)
			VECTOR_PUSH(&stretch->kernels,
				    (struct waste){ WASTE_LAUNCH_BOUND, false, i, 0, lost });
		else if (stretch->misses == STRETCH_BREAK)
			end_stretch(finder, stretch);
	}
	for (uint32_t i = 0; i < devices; i++) {
		end_stretch(finder, &stretches[i]);
		free(stretches[i].kernels.items);
	}
}

struct waste *gpu_find_waste(const struct gpu_work *work, const struct op_memory *memory)
{
	struct finder finder = { work, work->ops.items, memory,
				 allocate(work->ops.count + 1, sizeof(struct waste)) };
	if (!work->ops.count || work->filtered)
		return finder.waste;
	find_repeats(&finder);
	find_unused(&finder);
	find_allocation_loops(&finder);
	find_tiny_copies(&finder);
	find_launch_bound(&finder);
	return finder.waste;
}
