/* Follows each thread from the first switch or wake-up that names it: running, in line, or blocked.
 */
#include "import/perfetto/ftrace.h"

#include "import/profiles/samples.h"
#include "trace/activity/fields.h"
#include "util/renumber.h"

// The kernel's bits for why a thread leaves its core. With none of the first, it was preempted.
#define STATES_BLOCKED 0xff
#define STATES_DEAD 0x30

/** A row of a map. */
struct scheduled_thread {
	uint64_t tid;
	enum { THREAD_UNSEEN, THREAD_RUNNING, THREAD_BLOCKED, THREAD_WOKEN, THREAD_IN_LINE } state;
	uint32_t track, waker;
	int64_t since, woken_at, cpu_ns;
};

struct scheduler {
	struct perfetto *reader;
	struct map threads;
	struct map running; // From cores to tids.
};

static void add(struct scheduler *scheduler, struct activity event,
		const struct scheduled_thread *thread, int64_t time)
{
	event.track = thread->track;
	event.time = time;
	activity_make_sane(&event);
	activity_list_add(&scheduler->reader->store->activity, &event);
}

/** One that is new begins its life in the state `first`. */
static struct scheduled_thread *meet(struct scheduler *scheduler, uint32_t tid, int64_t time,
				     int first)
{
	struct scheduled_thread *thread =
		MAP_ADD(&scheduler->threads, struct scheduled_thread, tid);
	must(thread);
	if (thread->state != THREAD_UNSEEN)
		return thread;
	*thread = (struct scheduled_thread){ .tid = tid,
					     .state = first,
					     .track = ftrace_thread(scheduler->reader, tid),
					     .since = time };
	add(scheduler, activity_blank(ACTIVITY_THREAD_START), thread, time);
	return thread;
}

/** Count the time since it last got or left a core. */
static void end_state(struct scheduler *scheduler, struct scheduled_thread *thread, int64_t time,
		      bool unfinished)
{
	struct activity event = activity_blank(ACTIVITY_WAIT);
	event.ns = time - thread->since;
	event.wait.unfinished = unfinished;
	event.wait.kind = thread->state == THREAD_IN_LINE ? WAIT_CORE : WAIT_OTHER;
	event.wait.in_line_ns = thread->state == THREAD_IN_LINE ? event.ns :
				thread->state == THREAD_WOKEN	? time - thread->woken_at :
								  0;
	event.wait.waker = thread->state == THREAD_WOKEN ? thread->waker : NO_TRACK;
	if (thread->state == THREAD_RUNNING)
		thread->cpu_ns += event.ns;
	else if (event.ns)
		add(scheduler, event, thread, time);
	thread->since = time;
}

static void end_life(struct scheduler *scheduler, struct scheduled_thread *thread, int64_t time,
		     bool unfinished)
{
	struct run_facts *facts = &scheduler->reader->store->activity.source.facts;
	struct activity event = activity_blank(ACTIVITY_THREAD_END);
	event.end = (struct thread_end){ thread->cpu_ns, unfinished };
	add(scheduler, event, thread, time);
	facts->cpu_ns = add_ns(facts->cpu_ns, thread->cpu_ns);
	thread->state = THREAD_UNSEEN;
}

static void take_switch(struct scheduler *scheduler, const struct kernel_event *event,
			uint32_t leaving)
{
	if (leaving) {
		struct scheduled_thread *thread =
			meet(scheduler, leaving, event->time, THREAD_RUNNING);
		end_state(scheduler, thread, event->time, false);
		thread->state = event->state & STATES_BLOCKED ? THREAD_BLOCKED : THREAD_IN_LINE;
		if (event->state & STATES_DEAD)
			end_life(scheduler, thread, event->time, false);
	}
	if (event->other) {
		struct scheduled_thread *thread =
			meet(scheduler, event->other, event->time, THREAD_RUNNING);
		end_state(scheduler, thread, event->time, false);
		thread->state = THREAD_RUNNING;
	}
	renumber(&scheduler->running, event->cpu, event->other);
}

static void take_wake(struct scheduler *scheduler, const struct kernel_event *event, uint32_t waker)
{
	struct scheduled_thread *thread =
		meet(scheduler, event->other, event->time, THREAD_IN_LINE);
	if (thread->state != THREAD_BLOCKED)
		return;
	thread->state = THREAD_WOKEN;
	thread->woken_at = event->time;
	thread->waker = waker ? ftrace_thread(scheduler->reader, waker) : NO_TRACK;
}

void sched_add_states(struct perfetto *reader)
{
	const struct kernel_event *events = reader->ftrace->events.items,
				  *end = events + reader->ftrace->events.count;
	struct scheduler scheduler = { .reader = reader };
	for (const struct kernel_event *event = events; event < end; event++) {
		uint32_t tid = event->tid == TID_ON_CORE ?
				       renumbered(&scheduler.running, event->cpu) :
				       event->tid;
		if (event->kind == KERNEL_SWITCH)
			take_switch(&scheduler, event, tid);
		else if (event->kind == KERNEL_WAKE && event->other)
			take_wake(&scheduler, event, tid);
	}
	for (uint32_t i = 0; i < scheduler.threads.count; i++) {
		struct scheduled_thread *thread =
			&MAP_ROWS(&scheduler.threads, struct scheduled_thread)[i];
		if (thread->state == THREAD_UNSEEN)
			continue;
		end_state(&scheduler, thread, end[-1].time, true);
		end_life(&scheduler, thread, end[-1].time, true);
	}
	struct run_facts *facts = &reader->store->activity.source.facts;
	facts->recorded |= ACTIVITY_BIT(ACTIVITY_THREAD_START) | ACTIVITY_BIT(ACTIVITY_THREAD_END) |
			   ACTIVITY_BIT(ACTIVITY_WAIT);
	facts->lacks |= LACKS_CAUSES;
	samples_span(reader->store, events->time, end[-1].time);
	facts->cores = scheduler.running.count;
	lvr_map_deinit(&scheduler.threads);
	lvr_map_deinit(&scheduler.running);
}
