#include "profile/outside/perf_batch.h"

#include "util/nomalloc/sys.h"

#include <string.h>

#define SETTLE_NS NS_PER_MS // A record is in its ring by this long after its time.

/** Copy from a ring, in which the bytes may wrap around. Returns the position after them. */
static ALWAYS_INLINE uint64_t copy_out(const struct perf_ring *ring, uint64_t at, void *to,
				       size_t size)
{
	size_t offset = at & (ring->bytes - 1), first = ring->bytes - offset;
	if (LIKELY(size <= first))
		memcpy(to, ring->data + offset, size);
	else
		memcpy(mempcpy(to, ring->data + offset, first), ring->data, size - first);
	return at + size;
}

static struct perf_record *decode_sample(const struct perf_ring *ring, uint64_t at, size_t size,
					 uint32_t weight)
{
	struct sample_head head;
	struct perf_registers registers = { 0 };
	uint64_t room, used = 0;
	at = copy_out(ring, at, &head, sizeof(head));
	if (head.abi != PERF_SAMPLE_REGS_ABI_NONE)
		at = copy_out(ring, at, &registers, sizeof(registers));
	at = copy_out(ring, at, &room, sizeof(room));
	if (room)
		copy_out(ring, at + room, &used, sizeof(used));
	used = LESSER(used, size);

	struct perf_record *record =
		reallocate(NULL, sizeof(*record) + sizeof(struct perf_sample) + used, 1);
	struct perf_sample *sample = (void *)record->body;
	record->time = (int64_t)head.id.time;
	*sample = (struct perf_sample){
		.pid = head.id.pid,
		.tid = head.id.tid,
		.cpu = head.id.cpu,
		.period_ns = (uint32_t)head.period,
		.weight = weight,
		.frame = { registers.pc, registers.sp, registers.fp },
#ifndef __x86_64__
		.link = registers.link,
#endif
		.is_32_bit = head.abi == PERF_SAMPLE_REGS_ABI_32,
		.stack_size = used,
	};
	copy_out(ring, at, sample->stack, used);
	return record;
}

static struct perf_record *copy_record(const struct perf_ring *ring, uint64_t at, size_t size)
{
	struct perf_record *record = allocate(sizeof(*record) + size, 1);
	struct sample_id id;
	copy_out(ring, at, record->body, size);
	copy_out(ring, at + size - sizeof(id), &id, sizeof(id));
	record->time = (int64_t)id.time;
	return record;
}

static void copy_switch(struct perf_batch *batch, const struct perf_ring *ring, uint16_t misc,
			uint64_t body)
{
	struct sample_id id;
	copy_out(ring, body, &id, sizeof(id));
	struct task_switch change = { (int64_t)id.time, id.tid,
				      !(misc & PERF_RECORD_MISC_SWITCH_OUT) ? SWITCH_IN :
				      misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ?
									      SWITCH_PREEMPTED :
									      SWITCH_BLOCKED };
	VECTOR_PUSH(&batch->queue.switches, change);
	batch->latest = GREATER(batch->latest, change.time);
}

static void keep(struct perf_batch *batch, struct perf_event_header header,
		 struct perf_record *record)
{
	record->header = header;
	batch->latest = GREATER(batch->latest, record->time);
	if (header.type != PERF_RECORD_SAMPLE)
		batch->task_changed_at = GREATER(batch->task_changed_at, record->time);
	batch->bytes += perf_record_bytes(record);
	VECTOR_PUSH(&batch->queue.records, record);
}

static void copy_one(struct perf_batch *batch, const struct perf_ring *ring,
		     struct perf_event_header header, uint64_t body)
{
	size_t size = header.size - sizeof(header);
	if (header.type == PERF_RECORD_LOST) {
		uint64_t id_and_count[2];
		copy_out(ring, body, id_and_count, sizeof(id_and_count));
		batch->lost += id_and_count[1];
	} else if (header.type != PERF_RECORD_SAMPLE && header.type != PERF_RECORD_SWITCH) {
		keep(batch, header, copy_record(ring, body, size));
	} else if (batch->is_full) {
		batch->lost++;
	} else if (header.type == PERF_RECORD_SWITCH) {
		copy_switch(batch, ring, header.misc, body);
	} else {
		uint32_t weight = thinning_weight(&batch->thinning);
		if (weight)
			keep(batch, header, decode_sample(ring, body, size, weight));
	}
}

/** Once another batch has had them, the bytes may be anything at all. This one is then thrown away.
 */
static void copy_ring(struct perf_batch *batch, const struct perf_ring *ring,
		      struct ring_part *part)
{
	uint64_t end = LOAD(&ring->control->data_head);
	batch->was_behind |= end - part->start > ring->bytes / 4 * 3;
	while (part->end < end && LOAD(&ring->control->data_tail) == part->start) {
		struct perf_event_header header;
		uint64_t body = copy_out(ring, part->end, &header, sizeof(header));
		if (header.size < sizeof(header))
			return;
		copy_one(batch, ring, header, body);
		part->end += header.size;
	}
}

struct perf_batch *perf_batch_copy(const struct perf_rings *rings, uint32_t thinning_shift,
				   bool is_full)
{
	int64_t now = lvr_monotonic_ns();
	struct perf_batch *batch =
		allocate(1, sizeof(*batch) + rings->all.count * sizeof(*batch->parts));
	batch->thinning = thinning_begin(thinning_shift, now);
	batch->is_full = is_full;
	for (size_t i = 0; i < rings->all.count; i++)
		batch->parts[i].start = batch->parts[i].end =
			LOAD(&rings->all.items[i].control->data_tail);
	// A sample may depend on a mapping that was recorded on another CPU, just after that ring
	// was read. The second pass finds whatever came before the records of the first.
	for (int pass = 0; pass < 2; pass++) {
		batch->complete_until = GREATER(batch->latest, now - SETTLE_NS);
		for (size_t i = 0; i < rings->all.count; i++)
			copy_ring(batch, &rings->all.items[i], &batch->parts[i]);
	}
	return batch;
}

void perf_batch_destroy(struct perf_batch *batch)
{
	perf_queue_deinit(&batch->queue);
	free(batch);
}

bool perf_batch_commit(const struct perf_batch *batch, const struct perf_rings *rings)
{
	for (size_t i = 0; i < rings->all.count; i++) {
		if (rings->all.items[i].control->data_tail != batch->parts[i].start)
			return false;
	}
	for (size_t i = 0; i < rings->all.count; i++)
		STORE(&rings->all.items[i].control->data_tail, batch->parts[i].end);
	return true;
}
