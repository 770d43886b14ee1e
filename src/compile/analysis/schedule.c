#include "compile/analysis/schedule.h"

struct queued {
	int64_t time;
	uint32_t step;
};

/** The least first. */
struct queue {
	struct queued *items;
	size_t count, capacity;
};

static bool is_before(struct queued a, struct queued b)
{
	return a.time != b.time ? a.time < b.time : a.step < b.step;
}

static void push(struct queue *queue, struct queued item)
{
	size_t at = queue->count;
	VECTOR_PUSH(queue, item);
	for (; at && is_before(item, queue->items[(at - 1) / 2]); at = (at - 1) / 2)
		queue->items[at] = queue->items[(at - 1) / 2];
	queue->items[at] = item;
}

static struct queued pop(struct queue *queue)
{
	struct queued first = queue->items[0], item = queue->items[--queue->count];
	size_t at = 0;
	for (size_t child; (child = 2 * at + 1) < queue->count; at = child) {
		child += child + 1 < queue->count &&
			 is_before(queue->items[child + 1], queue->items[child]);
		if (!is_before(queue->items[child], item))
			break;
		queue->items[at] = queue->items[child];
	}
	queue->items[at] = item;
	return first;
}

void build_schedule_init(struct build_schedule *schedule, const struct build_plan *plan,
			 bool last_build_only)
{
	size_t count = plan->steps.count;
	*schedule = (struct build_schedule){
		.plan = plan,
		.durations = allocate(count, sizeof(int64_t)),
		.halved = BUILD_NONE,
		.held_by = allocate(count, sizeof(uint32_t)),
		.first_waiter = allocate(count + 1, sizeof(uint32_t)),
		.waiters = allocate(plan->waits.count, sizeof(uint32_t)),
	};
	for (size_t i = 0; i < count; i++) {
		const struct build_step *step = &plan->steps.items[i];
		if (step->in_last_build || !last_build_only)
			schedule->durations[i] = step->end_ns - step->start_ns;
	}
	for (int filling = 0; filling < 2; filling++) {
		for (size_t i = 0; i < plan->waits.count; i++) {
			const struct build_wait *wait = &plan->waits.items[i];
			uint32_t maker = plan->makers.items[wait->path];
			if (maker == BUILD_NONE || maker == wait->step)
				continue;
			if (filling)
				schedule->waiters[--schedule->first_waiter[maker]] = wait->step;
			else
				schedule->first_waiter[maker]++;
		}
		for (size_t i = 1; !filling && i <= count; i++)
			schedule->first_waiter[i] += schedule->first_waiter[i - 1];
	}
}

void build_schedule_deinit(struct build_schedule *schedule)
{
	free(schedule->durations);
	free(schedule->held_by);
	free(schedule->first_waiter);
	free(schedule->waiters);
}

struct simulation {
	struct build_schedule *schedule;
	struct queue ready, running;
	size_t busy;
	int64_t now;
};

static void release(struct simulation *simulation, uint32_t step)
{
	const struct build_schedule *schedule = simulation->schedule;
	// A step that takes no time needs no job either.
	for (int part = 0; part <= (step == schedule->halved); part++) {
		if (schedule->durations[step] > 0)
			push(&simulation->ready,
			     (struct queued){ schedule->plan->steps.items[step].start_ns, step });
		else
			push(&simulation->running, (struct queued){ simulation->now, step });
	}
}

int64_t build_schedule_run(struct build_schedule *schedule, size_t jobs)
{
	size_t count = schedule->plan->steps.count;
	struct simulation simulation = { .schedule = schedule };
	AUTO_FREE uint32_t *waiting = allocate(count, sizeof(uint32_t));
	for (uint32_t i = 0; i < schedule->first_waiter[count]; i++)
		waiting[schedule->waiters[i]]++;
	schedule->last = BUILD_NONE;
	for (uint32_t step = 0; step < count; step++) {
		schedule->held_by[step] = BUILD_NONE;
		if (!waiting[step])
			release(&simulation, step);
	}

	bool half_done = false;
	while (simulation.ready.count || simulation.running.count) {
		// All that ends now is dealt with before anything starts.
		if (simulation.ready.count && simulation.busy < jobs &&
		    (!simulation.running.count ||
		     simulation.running.items[0].time > simulation.now)) {
			uint32_t step = pop(&simulation.ready).step;
			int64_t end = simulation.now + schedule->durations[step];
			push(&simulation.running,
			     (struct queued){ LESSER(end, INT64_MAX / 2), step });
			simulation.busy++;
			continue;
		}
		if (!simulation.running.count)
			break;
		struct queued done = pop(&simulation.running);
		simulation.now = done.time;
		simulation.busy -= schedule->durations[done.step] > 0;
		if (done.step == schedule->halved && (half_done = !half_done))
			continue;
		schedule->last = done.step;
		for (uint32_t i = schedule->first_waiter[done.step];
		     i < schedule->first_waiter[done.step + 1]; i++) {
			schedule->held_by[schedule->waiters[i]] = done.step;
			if (!--waiting[schedule->waiters[i]])
				release(&simulation, schedule->waiters[i]);
		}
	}
	free(simulation.ready.items);
	free(simulation.running.items);
	return simulation.now;
}

size_t build_plan_peak(const struct build_plan *plan)
{
	// An end sorts before a start at the same time.
	struct queue changes = { 0 };
	for (size_t i = 0; i < plan->steps.count; i++) {
		const struct build_step *step = &plan->steps.items[i];
		if (step->in_last_build && step->end_ns > step->start_ns) {
			push(&changes, (struct queued){ step->start_ns, 1 });
			push(&changes, (struct queued){ step->end_ns, 0 });
		}
	}
	size_t running = 0, peak = 0;
	while (changes.count) {
		running += pop(&changes).step ? 1 : SIZE_MAX;
		peak = GREATER(peak, running);
	}
	free(changes.items);
	return peak;
}
