#include "profile/kernel/events.h"

#include "profile/code_gaps.h"
#include "util/number.h"

void kernel_events_deinit(struct kernel_events *events)
{
	kernel_stacks_deinit(&events->stacks);
	kernel_objects_deinit(&events->objects);
	lvr_map_deinit(&events->threads);
	recent_deinit(&events->ended);
}

static struct kernel_thread *find_thread(struct kernel_events *events, uint32_t tid)
{
	return MAP_FIND(&events->threads, struct kernel_thread, tid);
}

uint32_t kernel_events_track(struct kernel_events *events, uint32_t tid)
{
	const struct kernel_thread *thread = find_thread(events, tid);
	if (!thread && tid)
		thread = RECENT_FIND(&events->ended, struct kernel_thread, tid);
	return thread ? thread->track : NO_TRACK;
}

static void end_thread(struct kernel_events *events, struct kernel_thread thread, int64_t time,
		       struct thread_end end)
{
	activity_writer_add(&events->log->writer,
			    &(struct activity){ .kind = ACTIVITY_THREAD_END,
						.time = GREATER(time, thread.latest),
						.track = thread.track,
						.end = end });
	events->cpu_ns += end.cpu_ns;
	activity_log_forget_thread(events->log, thread.user.pid, (uint32_t)thread.tid);
	*RECENT_ADD(&events->ended, struct kernel_thread, thread.tid) = thread;
	MAP_REMOVE(&events->threads, struct kernel_thread, thread.tid);
}

static void take_end(struct kernel_events *events, const struct life_report *life, uint32_t tid)
{
	const struct kernel_thread *thread = find_thread(events, tid);
	if (events->agent && life->head.type == REPORT_END)
		waits_take_task(events->agent, &(struct task_event){ .time = life->head.time,
								     .change = TASK_EXITED,
								     .pid = life->head.pid,
								     .tid = tid });
	if (thread)
		end_thread(events, *thread, life->head.time,
			   (struct thread_end){ life->cpu_ns,
						(life->head.flags & REPORT_UNFINISHED) != 0 });
}

static void take_start(struct kernel_events *events, const struct life_report *life)
{
	const struct report_head *head = &life->head;
	const struct kernel_thread *stale = find_thread(events, head->tid);
	if (stale)
		end_thread(events, *stale, head->time, (struct thread_end){ .unfinished = true });
	const struct kernel_thread *creator = find_thread(events, life->creator);
	bool is_new_image = life->creator && head->pid == head->tid;
	const struct task_process *process =
		MAP_FIND(&events->tasks->processes, struct task_process, head->pid);
	const char *program = process ? process->program : NULL;
	// The agent's reader makes the new track, if there is one, and this finds it.
	if (events->agent)
		waits_take_task(events->agent,
				&(struct task_event){
					head->time,
					head->type == REPORT_START && life->creator ? TASK_FORKED :
										      TASK_EXECED,
					head->pid, head->tid, life->creator, life->name, program });
	else if (is_new_image)
		activity_log_forget_process(events->log, head->pid);

	struct activity event = {
		.kind = ACTIVITY_THREAD_START,
		.time = head->time,
		.track = activity_log_track(
			events->log, (struct thread_sighting){ head->pid, head->tid, head->time,
							       life->name, program }),
		.stack = kernel_stacks_find(&events->stacks, head->stack).stack,
		.start.creator = kernel_events_track(events, life->creator),
	};
	activity_writer_add(&events->log->writer, &event);

	uint32_t image = is_new_image ? event.track + 1 : creator ? creator->user.image : 0;
	struct kernel_thread *thread = MAP_ADD(&events->threads, struct kernel_thread, head->tid);
	must(thread);
	*thread =
		(struct kernel_thread){ head->tid, { head->pid, image }, event.track, head->time };
}

static void take_sample(struct kernel_events *events, struct kernel_thread *thread,
			const struct sample_report *sample)
{
	bool in_fault = false;
	struct kernel_stack known = kernel_stacks_find(&events->stacks, sample->head.stack);
	code_gaps_count(events->log->code, sample->kernel_depth ? 0 : known.place);
	uint32_t stack = kernel_stacks_extend(&events->stacks, known.stack, sample->kernel_frames,
					      sample->kernel_depth, &in_fault);
	struct activity event = {
		.kind = ACTIVITY_SAMPLE,
		.time = sample->head.time,
		.ns = events->period_ns,
		.track = thread->track,
		.stack = stack ? stack : activity_log_stack(events->log, NULL, 0, SAMPLE_CUT),
		.sample.cpu = sample->head.cpu + 1,
	};
	thread->latest = GREATER(thread->latest, event.time);
	activity_writer_add(&events->log->writer, &event);
}

static void take_from_recorder(struct kernel_events *events, const struct report_head *head,
			       size_t size)
{
	const struct life_report *life = (const void *)head;
	struct kernel_thread *thread = find_thread(events, head->tid);
	switch ((enum report_type)head->type) {
	case REPORT_STACK:
	case REPORT_COPY:
		kernel_stacks_define(&events->stacks, head);
		break;
	case REPORT_SAMPLE:
		if (thread)
			take_sample(events, thread, (const void *)head);
		break;
	case REPORT_CALL:
		if (thread)
			kernel_events_add_call(events, thread, (const void *)head, size);
		break;
	case REPORT_EXEC:
		take_end(events, life, life->creator);
		take_start(events, life);
		break;
	case REPORT_START:
		take_start(events, life);
		break;
	case REPORT_END:
		take_end(events, life, head->tid);
		break;
	}
}

/** The kernel reports on every process of the machine. */
static void take_from_perf(struct kernel_events *events, const struct perf_record *record)
{
	// Each starts with a pid. In that of a fork, the parent's follows; in others, a tid and
	// more.
	const uint32_t *ids = (const void *)record->body;
	bool is_fork = record->header.type == PERF_RECORD_FORK;
	if (!MAP_FIND(&events->tasks->processes, struct task_process, ids[is_fork]) &&
	    !(is_fork && events->adopter && ids[1] == events->adopter && ids[0] != ids[1]))
		return;
	tasks_update(events->tasks, record, &(struct task_event){ 0 });
	if (record->header.type == PERF_RECORD_COMM &&
	    !(record->header.misc & PERF_RECORD_MISC_COMM_EXEC) && find_thread(events, ids[1]))
		activity_log_track(events->log,
				   (struct thread_sighting){ ids[0], ids[1], record->time,
							     (const char *)&ids[2], NULL });
}

void kernel_events_take(void *events, const struct perf_record *record)
{
	if (record->header.type == PERF_RECORD_SAMPLE)
		take_from_recorder(events, (const void *)record->body, record->header.size);
	else
		take_from_perf(events, record);
}

void kernel_events_review(struct kernel_events *events)
{
	kernel_stacks_serve(&events->stacks);
	kernel_objects_age(&events->objects);
	recent_age(&events->ended);
}

void kernel_events_finish(struct kernel_events *events, int64_t time)
{
	while (events->threads.count)
		end_thread(events, *MAP_ROWS(&events->threads, struct kernel_thread), time,
			   (struct thread_end){ .unfinished = true });
}
