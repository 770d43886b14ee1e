/*
 * libgomp's async queues. Its plugin only enqueues work, so a callback goes on either side of each
 * operation to read the clock. Whoever waits for the work then also waits for the second.
 */
#include "gpu/agents/openacc/openacc.h"
#include "util/nomalloc/map.h"

#include <pthread.h>
#include <stdlib.h>

struct named_queue {
	uint64_t handle;
	struct work_queue name;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map queues;

void queue_set_name(word handle, struct work_queue name)
{
	pthread_mutex_lock(&lock);
	struct named_queue *queue = MAP_ADD(&queues, struct named_queue, handle);
	if (queue)
		queue->name = name;
	pthread_mutex_unlock(&lock);
}

void queue_mark_wait(word awaited, enum waiter waiter, int64_t own)
{
	pthread_mutex_lock(&lock);
	const struct named_queue *queue = MAP_FIND(&queues, struct named_queue, awaited);
	struct work_queue name = queue ? queue->name : NO_QUEUE;
	pthread_mutex_unlock(&lock);
	// A queue with no name has had no work.
	if (queue && acc_thread.call && acc_thread.call->work.id)
		work_mark_queue_wait(acc_thread.call->work.id, waiter,
				     (struct work_queue){ name.device, own }, name.number);
}

static void begun(void *argument)
{
	struct queued_work *work = argument;
	work->started = lvr_monotonic_ns();
}

static void ended(void *argument)
{
	KEEP_ERRNO();
	struct queued_work *work = argument;
	if (work->is_timed) {
		work->span.start = work->started;
		work->span.end = lvr_monotonic_ns();
	}
	// Only now is a download there, and an upload's memory surely filled.
	if (work->host)
		work_put_host(&work->fields, work->host, work->size,
			      work_hashes(work->size) && work_is_readable(work->host, work->size));
	if (work->span.label)
		lever_private_span(&work->span, &work->fields);
	free(work);
}

struct queued_work *queued_work_begin(any_function *enqueue, word queue)
{
	KEEP_ERRNO();
	struct queued_work *work = enqueue ? calloc(1, sizeof(*work)) : NULL;
	if (!work)
		return NULL;
	work->enqueue = enqueue;
	work->queue = queue;
	// CUPTI has the device's own times.
	work->is_timed = !LOAD(&lever_private_correlator);
	if (work->is_timed)
		enqueue(queue, (word)begun, (word)work, 0, 0, 0, 0, 0);
	return work;
}

void queued_work_end(struct queued_work *work)
{
	KEEP_ERRNO();
	if (work)
		work->enqueue(work->queue, (word)ended, (word)work, 0, 0, 0, 0, 0);
}
