#include "profile/outside/perf_queue.h"

#include "util/nomalloc/sort.h"

void perf_queue_deinit(struct perf_queue *queue)
{
	for (size_t i = 0; i < queue->records.count; i++)
		free(queue->records.items[i]);
	free(queue->records.items);
	free(queue->switches.items);
	free(queue->spare.items);
}

size_t perf_record_bytes(const struct perf_record *record)
{
	const struct perf_sample *sample = (const void *)record->body;
	return sizeof(*record) + (record->header.type == PERF_RECORD_SAMPLE ?
					  sizeof(*sample) + sample->stack_size :
					  record->header.size);
}

void perf_queue_move(struct perf_queue *from, struct perf_queue *to)
{
	for (size_t i = 0; i < from->records.count; i++)
		VECTOR_PUSH(&to->records, from->records.items[i]);
	for (size_t i = 0; i < from->switches.count; i++)
		VECTOR_PUSH(&to->switches, from->switches.items[i]);
	from->records.count = from->switches.count = 0;
}

static int by_time(const void *left, const void *right)
{
	const struct perf_record *a = *(struct perf_record *const *)left;
	const struct perf_record *b = *(struct perf_record *const *)right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->number, b->number);
}

static int by_switch_time(const void *left, const void *right)
{
	return COMPARE(((const struct task_switch *)left)->time,
		       ((const struct task_switch *)right)->time);
}

/** Pass on the switches from number `next` that are no later than `until`. Returns the next one. */
static size_t read_switches(const struct perf_queue *queue, size_t next, int64_t until,
			    const struct perf_reader *reader)
{
	for (; next < queue->switches.count && queue->switches.items[next].time <= until; next++)
		reader->take_switch(reader->context, &queue->switches.items[next]);
	return next;
}

void perf_queue_read(struct perf_queue *queue, const struct perf_reader *reader, int64_t until,
		     size_t *queued_bytes)
{
	__auto_type switches = &queue->switches;
	VECTOR_SORT(&queue->records, by_time);
	VECTOR_RESERVE(&queue->spare, switches->count / 2 + 1);
	sort_items(switches->items, switches->count, sizeof(*switches->items), by_switch_time,
		   queue->spare.items);

	size_t kept = 0, next_switch = 0;
	for (size_t i = 0; i < queue->records.count; i++) {
		struct perf_record *record = queue->records.items[i];
		if (record->time > until) {
			queue->records.items[kept++] = record;
			continue;
		}
		next_switch = read_switches(queue, next_switch, record->time, reader);
		reader->take(reader->context, record);
		FETCH_SUB(queued_bytes, perf_record_bytes(record));
		free(record);
	}
	queue->records.count = kept;
	size_t done = read_switches(queue, next_switch, until, reader);
	switches->count -= done;
	if (done)
		memmove(switches->items, switches->items + done,
			switches->count * sizeof(*switches->items));
}
