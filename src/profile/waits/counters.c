/*
 * The progress points of coz.h. A program adds to their counters itself, and makes no call. So the
 * tool reads each counter now and then, and gives what was added to a thread that is known to use
 * it.
 */
#include "profile/waits/state.h"

#define READING_SPACING_NS (10 * NS_PER_MS)

static uint64_t read_count(const struct waits *waits, size_t number)
{
	return LOAD(&waits->log->code->shm->experiments.points[number].departures);
}

static void emit_visits(struct waits *waits, size_t number, int64_t time)
{
	struct counter *counter = &waits->counters[number];
	uint32_t visits = (uint32_t)LESSER(counter->read - counter->emitted, UINT32_MAX);
	counter->emitted = counter->read;
	if (visits)
		waits_emit(waits,
			   &(struct activity){ .kind = ACTIVITY_SYNC,
					       .time = GREATER(time, counter->thread->start),
					       .track = counter->thread->track,
					       .sync = { .object = number + 1,
							 .amount = visits,
							 .op = SYNC_PROGRESS,
							 .peer = NO_TRACK,
							 .name = point_name(waits, number + 1),
							 .merged = visits } });
}

void counters_take(struct waits *waits, struct traced_thread *thread, uint64_t number)
{
	if (number < POINTS_MAX && !waits->counters[number].thread)
		waits->counters[number].thread = thread;
}

void counters_poll(struct waits *waits)
{
	// A reading is held until the log has been read up to it, as its thread may have ended
	// first.
	if (waits->reached < waits->counters_read_at ||
	    waits->now - waits->counters_read_at < READING_SPACING_NS)
		return;
	for (size_t i = 0; i < POINTS_MAX; i++) {
		if (!waits->counters[i].thread)
			continue;
		emit_visits(waits, i, waits->counters_read_at);
		waits->counters[i].read = read_count(waits, i);
	}
	waits->counters_read_at = waits->now;
}

void counters_end_thread(struct waits *waits, const struct traced_thread *thread, int64_t time)
{
	// The newest of the others is the likeliest to be doing the same work.
	struct traced_thread *heir =
		thread->process->threads == thread ? thread->next : thread->process->threads;
	for (size_t i = 0; i < POINTS_MAX; i++) {
		struct counter *counter = &waits->counters[i];
		if (counter->thread != thread)
			continue;
		emit_visits(waits, i, LESSER(waits->counters_read_at, time));
		if (!heir) {
			counter->read = read_count(waits, i);
			emit_visits(waits, i, time);
		}
		counter->thread = heir;
	}
}
