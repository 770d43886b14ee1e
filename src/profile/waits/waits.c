#include "format/ticks.h"
#include "profile/waits/state.h"
#include "util/machine.h"
#include "util/nomalloc/proc.h"
#include "util/number.h"
#include "util/units.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

// The log only takes memory as far as it is used: a block or two for each thread, and whatever the
// tool has yet to read.
#define BLOCKS_MIN 32768
#define BLOCKS_PER_CORE 512
#define BLOCKS_IF_LIMITED 4096 // Under 'ulimit -v' or '-f', the program's own needs come first.
#define REVIEW_NS (250 * NS_PER_MS)
// Less of the threads' time than either of these is not worth a warning.
#define UNSEEN_MIN_NS (50 * NS_PER_MS)
#define UNSEEN_SHARE_MIN 0.1

static bool is_limited(int resource)
{
	struct rlimit limit;
	return getrlimit(resource, &limit) == 0 &&
	       limit.rlim_cur < (rlim_t)LOG_BLOCKS_MAX * LOG_BLOCK_BYTES * 4;
}

static uint32_t choose_block_count(void)
{
	if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_FSIZE))
		return BLOCKS_IF_LIMITED;
	return GREATER(BLOCKS_MIN, LESSER(machine_cores() * BLOCKS_PER_CORE, LOG_BLOCKS_MAX));
}

static uint64_t find_ns_per_tick(const struct file_header *header)
{
	struct clock_sync first = header->calibration[0], now = lvr_ticks_sync(header->clock);
	if (header->clock != CLOCK_KIND_COUNTER || now.ticks <= first.ticks)
		return 0;
	return (uint64_t)((double)(now.ns - first.ns) / (double)(now.ticks - first.ticks) * 0x1p32);
}

struct error *waits_create(struct waits_options options, struct waits **ret)
{
	struct waits *waits = allocate(1, sizeof(*waits));
	waits->options = options;
	waits->log = options.log;
	if (!streams_init(&waits->streams, choose_block_count())) {
		struct error *err = error_failed(
			"cannot make %s of shared memory: %s; raise 'ulimit -f' or '-v'",
			show_bytes((int64_t)waits->streams.bytes).text, strerror(errno));
		waits_destroy(waits);
		return err;
	}
	struct sampler_shm *shm = options.log->code->shm;
	struct wait_log *log = waits->streams.log;
	log->id = shm->id;
	log->records_calls = options.records_waits;
	log->records_samples = options.take_sample != NULL;
	log->reads_clocks = options.records_waits && !options.sees_switches;
	log->ns_per_tick = find_ns_per_tick(options.log->writer.file->header);
	snprintf(shm->log_path, sizeof(shm->log_path), "/proc/%d/fd/%d", getpid(),
		 waits->streams.fd);
	*ret = waits;
	return NULL;
}

void waits_destroy(struct waits *waits)
{
	waits->options.records_waits = false;
	waits_finish(waits, waits->now);
	streams_deinit(&waits->streams);
	objects_deinit(&waits->objects);
	lvr_map_deinit(&waits->threads);
	lvr_map_deinit(&waits->processes);
	free(waits);
}

static void take_sample(struct waits *waits, struct traced_thread *thread,
			const struct log_sample *logged)
{
	struct stream *stream = thread->stream;
	char name[sizeof(logged->thread)] = "";
	memcpy(name, logged->thread, sizeof(name) - 1);
	if (strcmp(name, thread->name) != 0)
		thread_rename(waits, thread, name);
	if (logged->weight_ns > 0 && waits->options.take_sample)
		waits->options.take_sample(
			waits->options.context,
			&(struct sample){
				logged->head.time, CPU_UNKNOWN, thread->process->pid, thread->tid,
				(uint32_t)LESSER(logged->weight_ns, UINT32_MAX),
				stream->sample_flags | (logged->head.flags & SAMPLE_IN_KERNEL),
				thread->name, NULL, stream->sample_places.items,
				stream->sample_places.count });
}

static void take_note(struct waits *waits, const struct traced_thread *thread,
		      const struct log_note *logged)
{
	struct waits_note note = {
		logged->head.time,     thread->process->pid,
		thread->track,	       stream_stack(thread->stream, logged->head.stack).stack,
		thread->process->salt, { 0 }
	};
	memcpy(note.values, logged->values, sizeof(note.values));
	if (waits->options.take_note)
		waits->options.take_note(waits->options.context, &note);
}

static void take_name(struct waits *waits, const struct traced_thread *thread,
		      const struct log_name *name)
{
	uint32_t text = activity_writer_string(&waits->log->writer, name->text);
	objects_get(&waits->objects, object_in(thread->process, name->object), waits->now)->name =
		text;
}

static void take_sums(struct waits *waits, struct stream *stream, const struct log_number *sums)
{
	if (!sums->value)
		sums_settle(waits, stream);
	else if (streams_block(&waits->streams, sums->value))
		VECTOR_PUSH(&stream->sum_blocks, (uint32_t)sums->value);
}

static void take_record(struct waits *waits, struct stream *stream, const struct log_head *head)
{
	const void *record = head;
	struct traced_thread *thread = stream->thread;
	if (head->type == LOG_CLOCK && head->flags & CLOCK_AFTER_CALL) {
		stream->reading = *(const struct log_clock *)record;
		return;
	}
	if (!thread) {
		if (head->type == LOG_START)
			lives_take_start(waits, stream, record);
		return;
	}
	switch (head->type) {
	case LOG_END:
		lives_take_end(waits, thread, record);
		break;
	case LOG_EXIT:
		thread->has_said_goodbye = true;
		thread->process->exit_time = head->time;
		break;
	case LOG_CREATE:
		thread->creating_from = stream_stack(stream, head->stack).stack;
		break;
	case LOG_CLOCK:
		cpu_clock_take(waits, thread, record);
		break;
	case LOG_SAMPLE:
		take_sample(waits, thread, record);
		break;
	case LOG_NOTE:
		take_note(waits, thread, record);
		break;
	case LOG_MAPPING:
		process_take_mapping(thread->process, record);
		break;
	case LOG_STACK:
		stacks_take(waits, stream, record);
		break;
	case LOG_COPY:
		stacks_take_copy(stream, record);
		break;
	case LOG_REGISTERS:
		// The threads go on logging copies until they have the tables that they need by
		// now.
		code_index_serve(waits->log->code);
		stacks_take_registers(waits, stream, record);
		break;
	case LOG_SUMS:
		take_sums(waits, stream, record);
		break;
	case LOG_NAME:
		take_name(waits, thread, record);
		break;
	case LOG_COUNTER:
		counters_take(waits, thread, ((const struct log_number *)record)->value);
		break;
	default:
		waits->streams.damaged++;
	}
}

void waits_advance(struct waits *waits, int64_t time)
{
	for (struct stream *stream; (stream = streams_first(&waits->streams, time));
	     streams_next(&waits->streams)) {
		if (stream->step == STEP_RECORD)
			take_record(waits, stream, streams_record(&waits->streams, stream));
		else if (stream->thread && stream->step == STEP_BEGIN)
			call_begin(waits, stream->thread, &stream->next);
		else if (stream->thread && stream->step == STEP_END)
			call_end(waits, stream->thread, &stream->next);
		else if (stream->thread)
			call_abandon(waits, stream->thread);
	}
	waits->reached = time;
}

/** Where no switches are seen, nothing tells of a process that is killed and not reaped by ours. */
static void review_processes(struct waits *waits)
{
	if (waits->options.sees_switches || waits->now - waits->reviewed_at < REVIEW_NS)
		return;
	for (uint32_t i = waits->processes.count; i-- > 0;) {
		struct traced_process *process = process_at(waits, i);
		if (process->is_gone)
			process_end(waits, process,
				    process->exit_time ? process->exit_time : waits->reviewed_at);
		else
			process->is_gone = lvr_proc_is_gone((pid_t)process->pid, true);
	}
	waits->reviewed_at = waits->now;
}

int64_t waits_poll(struct waits *waits)
{
	review_processes(waits);
	waits->now = lvr_monotonic_ns();
	counters_poll(waits);
	objects_sweep(&waits->objects, waits->now);
	streams_refresh(&waits->streams);
	return waits->now;
}

void waits_take_task(struct waits *waits, const struct task_event *event)
{
	waits_advance(waits, event->time);
	lives_take_task(waits, event);
}

void waits_take_switch(struct waits *waits, const struct task_switch *change)
{
	waits_advance(waits, change->time);
	struct traced_thread *thread = thread_find(waits, change->tid);
	if (thread && change->kind == SWITCH_IN)
		thread_enter_cpu(waits, thread, change->time);
	else if (thread)
		thread_leave_cpu(waits, thread, change->time,
				 change->kind == SWITCH_BLOCKED ? THREAD_BLOCKED : THREAD_IN_LINE);
}

void waits_finish(struct waits *waits, int64_t time)
{
	waits->streams.is_stopped = true;
	while (waits->processes.count) {
		struct traced_process *process = process_at(waits, waits->processes.count - 1);
		bool has_exited = process->exit_time && !waits->options.sees_switches;
		for (struct traced_thread *thread = process->threads; thread && !has_exited;
		     thread = thread->next)
			thread->has_said_goodbye = false;
		process_end(waits, process, has_exited ? process->exit_time : time);
	}
}

static bool matters(const struct waits *waits, int64_t ns)
{
	return ns >= UNSEEN_MIN_NS &&
	       (double)ns >= UNSEEN_SHARE_MIN * (double)waits->all_threads_ns;
}

void waits_report(const struct waits *waits, struct result *result)
{
	const uint64_t *tallies = waits->streams.log->tallies;
	uint64_t lost = tallies[LOG_LOST_RECORDS] + waits->streams.damaged,
		 threads = tallies[LOG_UNRECORDED_THREADS];
	if (lost)
		result_warn(result,
			    "%s call%s came faster than lever could read them, and went unrecorded",
			    show_count((int64_t)lost).text, plural(lost));
	if (threads)
		result_warn(result, "lever had no room for the calls of %s thread%s",
			    show_count((int64_t)threads).text, plural(threads));
	if (!waits->options.records_waits)
		return;
	if (tallies[LOG_SHORTENED_STACKS])
		result_warn(
			result,
			"threads locked and signalled from more stacks than lever could follow cheaply; "
			"some brief calls have only their innermost frame, and then [cut]");
	if (waits->options.is_beside_kernel)
		return;
	if (matters(waits, waits->agentless_ns))
		result_warn(
			result,
			"for %s, processes ran that could not load lever's agent, as static and set-user-ID "
			"ones cannot; their waits have no kind or stack. As root, '--engine kernel' sees those",
			show_ns(waits->agentless_ns).text);
	if (matters(waits, waits->unexplained_ns))
		result_warn(
			result,
			"threads were blocked for %s outside any call that lever wraps, as in a page fault or "
			"a system call made without libc; those waits are of kind 'other'. As root, "
			"'--engine kernel' tells them apart",
			show_ns(waits->unexplained_ns).text);
}
