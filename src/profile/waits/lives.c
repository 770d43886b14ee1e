/* The beginnings and ends of threads and processes. An exec ends both, and begins new ones. */
#include "profile/waits/state.h"
#include "util/path.h"

#include <stdio.h>

struct entry {
	uint64_t id;
	void *item;
};

static void *find(const struct map *map, uint32_t id)
{
	const struct entry *entry = MAP_FIND(map, struct entry, id);
	return entry ? entry->item : NULL;
}

static void *add(struct map *map, uint32_t id, size_t size)
{
	struct entry *entry = MAP_ADD(map, struct entry, id);
	must(entry);
	return entry->item = allocate(1, size);
}

struct traced_thread *thread_find(const struct waits *waits, uint32_t tid)
{
	return find(&waits->threads, tid);
}

struct traced_process *process_find(const struct waits *waits, uint32_t pid)
{
	return find(&waits->processes, pid);
}

struct traced_process *process_at(const struct waits *waits, uint32_t number)
{
	return MAP_ROWS(&waits->processes, struct entry)[number].item;
}

uint64_t process_end_object(uint32_t pid)
{
	return hash_mix(pid, CALL_REAP) | OBJECT_SHARED;
}

static void note_end(struct waits *waits, uint64_t id, int64_t time, uint32_t track)
{
	struct object *object = objects_get(&waits->objects, id, time);
	object->last = (struct release){ time, INT64_MAX, track, 0 };
	object->is_kept = true;
}

static void settle_sums(struct waits *waits, struct traced_thread *thread)
{
	if (thread->stream)
		sums_settle(waits, thread->stream);
}

static void thread_end(struct waits *waits, struct traced_thread *thread, int64_t time)
{
	time = GREATER(time, thread->since);
	if (!waits->options.sees_switches)
		cpu_clock_end_thread(waits, thread, time);
	if (time > thread->since)
		thread_enter_cpu(waits, thread, time);
	struct wait *last = &thread->pending.wait;
	*last = (struct wait){
		.object = last->object, .kind = last->kind, .waker = NO_TRACK, .unfinished = 1
	};
	call_abandon(waits, thread);
	settle_sums(waits, thread);
	counters_end_thread(waits, thread, time);

	// Without its switches, what the readings say was in no wait is known not to be CPU time.
	int64_t cpu_ns =
		time - thread->start - thread->off_ns - thread->unplaced_ns +
		(waits->options.sees_switches ?
			 0 :
			 GREATER(LESSER(thread->off_ns - thread->off_ns_then, thread->unplaced_ns),
				 0));
	struct activity end = {
		.kind = ACTIVITY_THREAD_END,
		.time = time,
		.track = thread->track,
		.end = { GREATER(cpu_ns, 0), !thread->has_said_goodbye },
	};
	waits_emit(waits, &end);
	waits->all_threads_ns += time - thread->start;
	if (thread->handle)
		note_end(waits, thread->handle, time, thread->track);
	if (thread->stream)
		streams_close(&waits->streams, thread->stream);
	*thread->link = thread->next;
	if (thread->next)
		thread->next->link = thread->link;
	activity_log_forget_thread(waits->log, thread->process->pid, thread->tid);
	MAP_REMOVE(&waits->threads, struct entry, thread->tid);
	free(thread);
}

static void process_remove(struct waits *waits, struct traced_process *process, int64_t time,
			   bool is_exec)
{
	if (waits->options.take_process_end)
		waits->options.take_process_end(waits->options.context, process->salt, time,
						is_exec);
	while (process->threads)
		thread_end(waits, process->threads, time);
	if (!process->has_agent && process->is_execed)
		waits->agentless_ns += time - process->start;
	activity_log_forget_process(waits->log, process->pid);
	MAP_REMOVE(&waits->processes, struct entry, process->pid);
	free(process->mappings.items);
	free(process->program);
	free(process);
}

void process_end(struct waits *waits, struct traced_process *process, int64_t time)
{
	struct traced_process *parent = process_find(waits, process->parent);
	note_end(waits, process_end_object(process->pid), time, process->main_track);
	if (parent)
		parent->child_end = (struct release){ time, INT64_MAX, process->main_track, 0 };
	process_remove(waits, process, time, false);
}

struct birth {
	struct thread_sighting thread;
	uint32_t creator, stack; // A track, and where it was.
	uint32_t parent; // A pid.
};

static struct traced_process *process_of(struct waits *waits, const struct birth *birth)
{
	const struct thread_sighting *seen = &birth->thread;
	struct traced_process *process = process_find(waits, seen->pid);
	if (process)
		return process;
	process = add(&waits->processes, seen->pid, sizeof(*process));
	*process = (struct traced_process){
		.pid = seen->pid,
		.parent = birth->parent,
		.salt = hash_mix(++waits->processes_seen, 1) >> 1,
		.program = seen->program ? format("%s", seen->program) : NULL,
		.main_track = NO_TRACK,
		.start = seen->time,
	};
	return process;
}

static struct traced_thread *thread_begin(struct waits *waits, struct birth birth)
{
	const struct thread_sighting *seen = &birth.thread;
	struct traced_thread *thread = thread_find(waits, seen->tid);
	if (thread) // Its end was not seen, and its id has been used again.
		thread_end(waits, thread, seen->time);
	struct traced_process *process = process_of(waits, &birth);
	thread = add(&waits->threads, seen->tid, sizeof(*thread));
	*thread = (struct traced_thread){
		.tid = seen->tid,
		.track = activity_log_track(waits->log, *seen),
		.process = process,
		.next = process->threads,
		.link = &process->threads,
		.start = seen->time,
		.since = seen->time,
		.spawned = NO_TRACK,
	};
	if (thread->next)
		thread->next->link = &thread->next;
	process->threads = thread;
	if (seen->tid == seen->pid || process->main_track == NO_TRACK)
		process->main_track = thread->track;
	snprintf(thread->name, sizeof(thread->name), "%s", seen->name ? seen->name : "");
	waits_emit(waits, &(struct activity){ .kind = ACTIVITY_THREAD_START,
					      .time = seen->time,
					      .track = thread->track,
					      .stack = birth.stack,
					      .start.creator = birth.creator });
	return thread;
}

/** A thread that has just been made has used no CPU time. */
static struct traced_thread *thread_create(struct waits *waits, struct thread_sighting seen,
					   const struct traced_thread *creator, uint32_t stack)
{
	struct traced_process *stale = seen.pid == seen.tid ? process_find(waits, seen.pid) : NULL;
	struct birth birth = { seen, creator ? creator->track : NO_TRACK, stack,
			       creator ? creator->process->pid : 0 };
	if (stale)
		process_end(waits, stale, stale->exit_time ? stale->exit_time : seen.time);
	struct traced_thread *thread = thread_begin(waits, birth);
	thread->clock_at = seen.time;
	return thread;
}

/** The thread goes on as a new one, in a new process. */
static struct traced_thread *thread_exec(struct waits *waits, struct thread_sighting seen)
{
	struct birth birth = { seen, NO_TRACK, 0, 0 };
	struct traced_process *process = process_find(waits, seen.pid);
	struct traced_thread *old = thread_find(waits, seen.tid), before = { 0 };
	if (process) {
		birth.creator = process->main_track;
		birth.parent = process->parent;
		if (old) {
			old->has_said_goodbye = true;
			before = *old;
		}
		process_remove(waits, process, seen.time, true);
	}
	activity_log_forget_process(waits->log, seen.pid);
	struct traced_thread *thread = thread_begin(waits, birth);
	thread->process->is_execed = true;
	if (!waits->options.sees_switches && before.clock_at) {
		thread->clock_at = seen.time;
		thread->cpu_ns = before.cpu_ns + GREATER(seen.time - before.clock_at, 0) -
				 (before.off_ns - before.off_ns_then);
	}
	return thread;
}

void thread_rename(struct waits *waits, struct traced_thread *thread, const char *name)
{
	snprintf(thread->name, sizeof(thread->name), "%s", name);
	activity_log_track(waits->log,
			   (struct thread_sighting){ thread->process->pid, thread->tid,
						     thread->since, thread->name, NULL });
}

static void take_fork(struct waits *waits, struct thread_sighting seen, uint32_t creator_tid)
{
	struct traced_thread *creator = thread_find(waits, creator_tid);
	uint32_t stack = creator ? creator->creating_from : 0;
	struct traced_thread *thread = thread_create(waits, seen, creator, stack);
	thread->state = THREAD_IN_LINE;
	creator = thread_find(waits, creator_tid);
	if (!creator)
		return;
	// vfork() and posix_spawn() run no handlers, and return once the child has exec'd.
	if (creator->stream && !stack && seen.pid == seen.tid)
		creator->spawned = thread->track;
	creator->creating_from = 0;
}

void lives_take_task(struct waits *waits, const struct task_event *event)
{
	struct thread_sighting seen = { event->pid, event->tid, event->time, event->name,
					event->program };
	struct traced_thread *thread = thread_find(waits, event->tid);
	if (event->change == TASK_FORKED) {
		take_fork(waits, seen, event->creator);
	} else if (event->change == TASK_FOUND) {
		thread_begin(waits, (struct birth){ .thread = seen, .creator = NO_TRACK });
	} else if (event->change == TASK_EXECED) {
		thread_exec(waits, seen);
	} else if (thread && event->change == TASK_RENAMED) {
		thread_rename(waits, thread, event->name);
	} else if (thread) {
		struct traced_process *process = thread->process;
		thread->has_said_goodbye |= !thread->stream;
		thread_end(waits, thread, event->time);
		if (!process->threads)
			process_end(waits, process, event->time);
	}
}

/** Where perf has not told of the thread. */
static struct traced_thread *begin_from_log(struct waits *waits, const struct stream *stream,
					    const struct log_start *start)
{
	const struct code_module *module = code_index_module(waits->log->code, start->program);
	const char *program = module ? module->path : NULL;
	struct traced_thread *creator = thread_find(waits, start->creator),
			     *old = thread_find(waits, stream->tid);
	int64_t now = start->head.time, earliest = LESSER(waits->log->writer.facts.start, now);
	struct thread_sighting seen = { stream->pid, stream->tid, start->created_at, NULL,
					program };
	if (start->created_at) {
		seen.time = GREATER(LESSER(seen.time, now), earliest);
		seen.name = creator ? creator->name : NULL;
		return thread_create(
			waits, seen, creator,
			creator && creator->stream ?
				stream_stack(creator->stream, start->head.stack).stack :
				0);
	}
	seen.name = program ? path_name(program) : NULL;
	seen.time = GREATER(now - GREATER(stream->reading.cpu_ns - (old ? old->cpu_ns : 0), 0),
			    old ? old->since : earliest);
	if (process_find(waits, stream->pid))
		return thread_exec(waits, seen);
	return thread_create(waits, seen, creator, 0);
}

struct traced_thread *lives_take_start(struct waits *waits, struct stream *stream,
				       const struct log_start *start)
{
	struct traced_thread *thread =
		waits->options.sees_switches ? thread_find(waits, stream->tid) : NULL;
	bool is_known = thread && !thread->stream && thread->process->pid == stream->pid;
	// In a pid namespace of its own, its ids are not those that the kernel engine has.
	if (!is_known && waits->options.is_beside_kernel)
		return NULL;
	if (!is_known)
		thread = begin_from_log(waits, stream, start);
	thread->stream = stream;
	thread->process->has_agent = true;
	stream->thread = thread;
	stream->reading.head.flags = 0;
	if (stream->reading.at)
		cpu_clock_take(waits, thread, &stream->reading);
	stream->reading.at = 0;
	return thread;
}

void lives_take_end(struct waits *waits, struct traced_thread *thread, const struct log_number *end)
{
	call_abandon(waits, thread);
	thread->handle = object_in(thread->process, end->value);
	thread->has_said_goodbye = true;
	note_end(waits, thread->handle, end->head.time, thread->track);
	if (waits->options.sees_switches)
		return;
	// The agent may still be marking its last block, so that is left for the stream to free.
	settle_sums(waits, thread);
	thread->stream->thread = NULL;
	thread->stream = NULL;
	thread_end(waits, thread, end->head.time);
}
