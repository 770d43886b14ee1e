#include "profile/outside/perf_drain.h"

#include <string.h>

#define QUEUE_BYTES_MAX (256u << 20)
#define BATCH_BYTES_MAX (4u << 20)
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

static struct perf_record *decode_sample(const struct perf_drain *drain,
					 const struct perf_ring *ring, uint64_t at)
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

	struct perf_record *record =
		reallocate(NULL, sizeof(*record) + sizeof(struct perf_sample) + used, 1);
	struct perf_sample *sample = (void *)record->body;
	record->time = (int64_t)head.id.time;
	*sample = (struct perf_sample){
		.pid = head.id.pid,
		.tid = head.id.tid,
		.cpu = head.id.cpu,
		.period_ns = (uint32_t)LESSER(head.period * drain->weight, UINT32_MAX),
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

static void move_switch(struct perf_drain *drain, const struct perf_ring *ring, uint16_t misc,
			uint64_t body)
{
	struct sample_id id;
	copy_out(ring, body, &id, sizeof(id));
	struct task_switch change = { (int64_t)id.time, id.tid,
				      !(misc & PERF_RECORD_MISC_SWITCH_OUT) ? SWITCH_IN :
				      misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ?
									      SWITCH_PREEMPTED :
									      SWITCH_BLOCKED };
	if (drain->queue.switches.count > QUEUE_BYTES_MAX / sizeof(change)) {
		drain->lost++;
		return;
	}
	VECTOR_PUSH(&drain->queue.switches, change);
	drain->latest = GREATER(drain->latest, change.time);
	drain->moved++;
}

/** Whether to pass a record on. It counts those that are lost. */
static bool admit(struct perf_drain *drain, const struct perf_ring *ring, uint32_t type,
		  uint64_t body)
{
	drain->pace.exits += type == PERF_RECORD_EXIT;
	drain->threads += (type == PERF_RECORD_FORK) - (type == PERF_RECORD_EXIT);
	if (type == PERF_RECORD_LOST) {
		uint64_t id_and_count[2];
		copy_out(ring, body, id_and_count, sizeof(id_and_count));
		drain->lost += id_and_count[1];
		return false;
	}
	if (type != PERF_RECORD_SAMPLE)
		return true;
	struct sample_head head;
	copy_out(ring, body, &head, sizeof(head));
	if (head.id.pid == drain->own_pid ||
	    !pace_accepts(&drain->pace, (int64_t)head.id.time, (uint32_t)head.period))
		return false;
	drain->weight = thinning_weight(&drain->thinning);
	if (!drain->weight)
		return false;
	bool has_room = LOAD(&drain->queued_bytes) <= QUEUE_BYTES_MAX;
	drain->lost += !has_room;
	return has_room;
}

static void move_ring(struct perf_drain *drain, const struct perf_ring *ring)
{
	struct perf_event_header header;
	uint64_t end = LOAD(&ring->control->data_head);
	for (uint64_t at = ring->control->data_tail; at < end; at += header.size) {
		uint64_t body = copy_out(ring, at, &header, sizeof(header));
		bool is_sample = header.type == PERF_RECORD_SAMPLE;
		if (header.type == PERF_RECORD_SWITCH) {
			move_switch(drain, ring, header.misc, body);
			continue;
		}
		if (!admit(drain, ring, header.type, body))
			continue;
		struct perf_record *record =
			is_sample ? decode_sample(drain, ring, body) :
				    copy_record(ring, body, header.size - sizeof(header));
		record->header = header;
		record->number = drain->moved++;
		drain->latest = GREATER(drain->latest, record->time);
		if (!is_sample)
			drain->task_changed_at = GREATER(drain->task_changed_at, record->time);
		FETCH_ADD(&drain->queued_bytes, perf_record_bytes(record));
		VECTOR_PUSH(&drain->queue.records, record);
	}
	STORE(&ring->control->data_tail, end);
}

static bool is_behind(const struct perf_drain *drain, const struct perf_rings *rings)
{
	for (size_t i = 0; i < rings->all.count; i++) {
		const struct perf_ring *ring = &rings->all.items[i];
		if (LOAD(&ring->control->data_head) - ring->control->data_tail >
		    ring->bytes / 4 * 3)
			return true;
	}
	return LOAD(&drain->queued_bytes) > QUEUE_BYTES_MAX / 4;
}

/**
 * A sample may depend on a mapping that was recorded on another CPU, just after that ring was read.
 * The second pass finds whatever came before the records of the first.
 */
bool perf_drain_rings(struct perf_drain *drain, const struct perf_rings *rings, int64_t now)
{
	int64_t complete_before = drain->complete_until;
	thinning_review(&drain->thinning, is_behind(drain, rings), now);
	for (int pass = 0; pass < 2; pass++) {
		drain->complete_until = GREATER(drain->latest, now - SETTLE_NS);
		for (size_t i = 0; i < rings->all.count; i++)
			move_ring(drain, &rings->all.items[i]);
	}
	// A new process's files may not be there for long.
	return drain->task_changed_at > complete_before ||
	       LOAD(&drain->queued_bytes) > BATCH_BYTES_MAX;
}
