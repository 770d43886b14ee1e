/* Transfers that are not needed. */
#include "gpu/finder.h"
#include "gpu/ranges.h"

/** How far the calls have come when an operation is issued. */
struct progress {
	size_t next;
	int64_t waited; // When the latest call that waited for the device began.
	bool exposed; // Code that is not traced has some device address, and may use it at any
		      // time.
};

static void advance(const struct gpu_work *work, struct progress *progress, const struct gpu_op *op)
{
	int64_t time = op->issued;
	progress->exposed |= work->gave_out && work->gave_out_at <= time;
	// MPI may take a device's address as it is. With directives, the trace shows that.
	progress->exposed |= work->uses_mpi && !by_directive(work, op);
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

/** Whether the memory of one operation was gone by the time of another. */
static bool was_freed(const struct finder *finder, uint32_t earlier, uint32_t now)
{
	uint32_t allocation = finder->memory[earlier].allocation;
	uint32_t free = allocation == NONE ? NONE : finder->memory[allocation].freed_by;
	if (free == NONE || !is_put_off(finder->work, &finder->ops[free]))
		return free < now;
	return finder->work->calls.items[finder->ops[free].call].end <= finder->ops[now].issued;
}

static void judge_repeat(struct finder *finder, struct transfer earlier, struct transfer now,
			 bool kernel_since)
{
	bool freed = was_freed(finder, earlier.op, now.op);
	bool was_download = finder->ops[earlier.op].kind == OP_D2H;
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
		if (!by_directive(finder->work, &finder->ops[earlier.op]) || freed)
			charge_transfer(finder, earlier, WASTE_ROUND_TRIP, now.op);
	}
	finder->waste[now.op].remapped |= freed;
}

/**
 * Note what the device's memory now holds. Returns whether something else had taken the place of
 * `last`: data that takes turns in one buffer has no room to stay.
 */
static bool take_place(const struct finder *finder, struct ranges *holders, struct transfer last,
		       struct transfer now)
{
	struct range place = range_of(now.address, now.bytes, now.op);
	const struct range *holder = now.address ? ranges_find(holders, place) : NULL;
	bool displaced = holder && holder->value > last.op && holder->value != now.op &&
			 finder->memory[last.op].allocation == finder->memory[now.op].allocation;
	// A download can show that a kernel has overwritten what was uploaded.
	bool differs = holder && holder->start == place.start && holder->end == place.end &&
		       now.hash && !finder->ops[holder->value].parts &&
		       finder->ops[holder->value].hash != now.hash;
	if (now.address && (finder->ops[now.op].kind != OP_D2H || differs))
		ranges_add(holders, place);
	return displaced;
}

static void find_repeats(struct finder *finder)
{
	const struct gpu_work *work = finder->work;
	uint32_t devices = intern_count(&work->devices);
	CLEANUP(lvr_intern_deinit) struct intern keys = { 0 };
	VECTOR(struct transfer) latest = { 0 }; // For each range of host memory.
	AUTO_FREE uint32_t *kernels = allocate(devices, sizeof(*kernels)); // The latest, plus 1.
	AUTO_FREE struct ranges *holders = allocate(devices, sizeof(*holders));
	CLEANUP(ranges_clear) struct ranges arriving = { 0 };
	struct progress progress = { .waited = INT64_MIN };

	for (uint32_t i = 0; i < work->ops.count; i++) {
		const struct gpu_op *op = &finder->ops[i];
		kernels[op->device] = op->kind == OP_KERNEL ? i + 1 : kernels[op->device];
		if (op->kind == OP_MEMSET && op->address)
			ranges_add(&holders[op->device], range_of(op->address, op->bytes, i));
		if (!op->host || !op_crosses(op) || op->bytes < 0)
			continue;
		advance(work, &progress, op);
		if (op->kind == OP_D2H)
			ranges_add(&arriving, range_of(op->host, op->bytes, i));
		struct gpu_copy whole = { .host = op->host,
					  .address = op->address,
					  .hash = op->hash,
					  .bytes = op->bytes };
		// A directive's copies are hashed once they are done, and others when they are
		// asked for.
		if (op->kind == OP_H2D && !by_directive(work, op) &&
		    is_racing(finder, &arriving, &progress, op))
			whole.hash = 0;

		const struct gpu_copy *parts =
			op->parts ? &work->copies.items[op->first_part] : &whole;
		for (const struct gpu_copy *part = parts; part < parts + GREATER(op->parts, 1);
		     part++) {
			uint64_t key[] = { op->device, part->host, (uint64_t)part->bytes };
			struct transfer *last = KEYED(&latest, &keys, key);
			struct transfer now = { part->hash, part->address, part->bytes, i };
			bool displaced = take_place(finder, &holders[op->device], *last, now);
			if (now.hash && now.hash == last->hash && !displaced)
				judge_repeat(finder, *last, now,
					     progress.exposed ||
						     kernels[op->device] > last->op + 1);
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

	for (uint32_t i = 0; i < work->ops.count; i++) {
		const struct gpu_op *op = &finder->ops[i];
		struct ranges *unread = &all[op->scope];
		uint32_t allocation = finder->memory[i].allocation;
		advance(work, &progress, op);
		if (progress.exposed || op->kind == OP_KERNEL || op->kind == OP_D2D ||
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

struct waste *gpu_find_waste(const struct gpu_work *work, const struct op_memory *memory)
{
	struct finder finder = { work, work->ops.items, memory,
				 allocate(work->ops.count + 1, sizeof(struct waste)) };
	if (!work->ops.count || gpu_work_is_partial(work))
		return finder.waste;
	if (work->counts.hashed)
		find_repeats(&finder);
	if (work->counts.of_kind[OP_H2D])
		find_unused(&finder);
	gpu_find_overheads(&finder);
	return finder.waste;
}
