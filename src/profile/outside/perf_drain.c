#include "profile/outside/perf_drain.h"

#include <unistd.h>

#define QUEUE_BYTES_MAX (256u << 20)
#define URGENT_BYTES (4u << 20)

void perf_drain_init(struct perf_drain *drain, uint32_t period_ns)
{
	*drain = (struct perf_drain){ .own_pid = (uint32_t)getpid(), .pace.period_ns = period_ns };
	pthread_mutex_init(&drain->batches_lock, NULL);
}

void perf_drain_deinit(struct perf_drain *drain)
{
	perf_drain_admit(drain);
	perf_queue_deinit(&drain->queue);
	pthread_mutex_destroy(&drain->batches_lock);
}

static size_t bytes_held(const struct perf_drain *drain)
{
	return LOAD(&drain->queued_bytes) +
	       LOAD(&drain->queued_switches) * sizeof(struct task_switch);
}

bool perf_drain_take(struct perf_drain *drain, const struct perf_rings *rings)
{
	struct perf_batch *batch = perf_batch_copy(rings, LOAD(&drain->thinning_shift),
						   bytes_held(drain) > QUEUE_BYTES_MAX);
	// A new process's files may not be there for long.
	bool has_task_change = batch->task_changed_at;
	pthread_mutex_lock(&drain->batches_lock);
	bool is_first = perf_batch_commit(batch, rings);
	if (is_first) {
		FETCH_ADD(&drain->queued_bytes, batch->bytes);
		FETCH_ADD(&drain->queued_switches, batch->queue.switches.count);
		*(drain->last ? &drain->last->next : &drain->first) = batch;
		drain->last = batch;
	}
	pthread_mutex_unlock(&drain->batches_lock);
	if (!is_first)
		perf_batch_destroy(batch);
	return has_task_change || bytes_held(drain) > URGENT_BYTES;
}

static bool counts(struct perf_drain *drain, const struct perf_record *record)
{
	uint32_t type = record->header.type;
	const struct perf_sample *sample = (const void *)record->body;
	drain->pace.exits += type == PERF_RECORD_EXIT;
	drain->pace.has_deep_stacks |=
		type == PERF_RECORD_SAMPLE && sample->stack_size >= LIGHT_STACK_BYTES;
	drain->threads += (type == PERF_RECORD_FORK) - (type == PERF_RECORD_EXIT);
	return type != PERF_RECORD_SAMPLE ||
	       (sample->pid != drain->own_pid &&
		pace_accepts(&drain->pace, record->time, sample->period_ns, sample->weight));
}

static void admit(struct perf_drain *drain, struct perf_batch *batch)
{
	__auto_type records = &batch->queue.records;
	size_t kept = 0;
	for (size_t i = 0; i < records->count; i++) {
		struct perf_record *record = records->items[i];
		record->number = drain->admitted++;
		if (counts(drain, record)) {
			records->items[kept++] = record;
		} else {
			FETCH_SUB(&drain->queued_bytes, perf_record_bytes(record));
			free(record);
		}
	}
	records->count = kept;
	perf_queue_move(&batch->queue, &drain->queue);
	drain->lost += batch->lost;
	drain->complete_until = GREATER(drain->complete_until, batch->complete_until);
	bool is_behind = batch->was_behind || LOAD(&drain->queued_bytes) > QUEUE_BYTES_MAX / 4;
	STORE(&drain->thinning_shift, thinning_review(drain->thinning_shift, is_behind,
						      batch->complete_until, &drain->thinned_at));
}

void perf_drain_admit(struct perf_drain *drain)
{
	pthread_mutex_lock(&drain->batches_lock);
	struct perf_batch *batch = drain->first;
	drain->first = drain->last = NULL;
	pthread_mutex_unlock(&drain->batches_lock);
	for (struct perf_batch *next; batch; batch = next) {
		next = batch->next;
		admit(drain, batch);
		perf_batch_destroy(batch);
	}
}

uint64_t perf_drain_hand_over(struct perf_drain *drain, struct perf_queue *to)
{
	perf_drain_admit(drain);
	FETCH_SUB(&drain->queued_switches, drain->queue.switches.count);
	perf_queue_move(&drain->queue, to);
	uint64_t lost = drain->lost;
	drain->lost = 0;
	return lost;
}
