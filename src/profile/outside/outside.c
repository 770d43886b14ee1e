#include "profile/outside/outside.h"

#include "profile/outside/running.h"
#include "profile/outside/unwinder.h"
#include "util/nomalloc/proc.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define SHALLOW_BYTES 16384
#define KERNEL_REVIEW_NS (40 * NS_PER_MS)
#define LAST_KERNEL_NS_MAX (2 * KERNEL_REVIEW_NS) // Any more would have been read.
#define UNSAMPLED_PERIODS 2 // A thread leaves part of one on each CPU that it has used.
#define LISTINGS_MAX 4
#define STAT_FIELD_STIME 15 // See proc(5).

struct outside_sampler {
	struct outside_options options;
	struct perf_events *events;
	struct tasks tasks;
	struct unwinder *unwinder;
	int64_t latest; // The time of the last record.
	int64_t kernel_reviewed_at;
	bool has_gaps; // Samples have been lost or thinned out.
};

int outside_create(struct outside_options options, struct outside_sampler **ret)
{
	struct perf_events *events = NULL;
	int error = perf_events_create(options.period_ns, options.take_switch, options.doorbell,
				       &events);
	if (error)
		return error;
	struct outside_sampler *sampler = *ret = allocate(1, sizeof(*sampler));
	sampler->options = options;
	sampler->events = events;
	sampler->tasks.code = options.code;
	sampler->unwinder = unwinder_create(&sampler->tasks);
	return 0;
}

void outside_destroy(struct outside_sampler *sampler)
{
	perf_events_destroy(sampler->events);
	unwinder_destroy(sampler->unwinder);
	tasks_deinit(&sampler->tasks);
	free(sampler);
}

bool outside_sees_kernel(const struct outside_sampler *sampler)
{
	return perf_events_see_kernel(sampler->events);
}

static void take_sample(struct outside_sampler *sampler, const struct perf_record *record)
{
	const struct perf_sample *raw = (const void *)record->body;
	struct task_thread *thread = tasks_thread(&sampler->tasks, raw->pid, raw->tid);
	const struct task_process *process = tasks_process(&sampler->tasks, raw->pid);
	struct unwound stack = unwinder_unwind(sampler->unwinder, process, raw);
	// The sooner the next one is unwound, the less its callers will have changed.
	if (stack.flags & SAMPLE_READ_LATE)
		perf_events_hurry(sampler->events);
	if ((record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER) {
		// Within an exec, the registers are those of a program that is gone.
		if (!stack.places[0] && stack.depth == 1)
			stack = (struct unwound){ 0 };
		// While a stack grows, its newest page is not there to be copied.
		if (stack.flags & SAMPLE_CUT && raw->stack_size < SHALLOW_BYTES)
			stack.flags = SAMPLE_CUT;
		stack.flags |= SAMPLE_IN_KERNEL;
	}
	thread->was_sampled = true;
	uint32_t weight_ns = (uint32_t)LESSER((uint64_t)raw->period_ns * raw->weight, UINT32_MAX);
	thread->sampled_ns += weight_ns;
	sampler->has_gaps |= raw->weight > 1;
	sampler->options.take(sampler->options.context,
			      &(struct sample){ record->time, raw->cpu, raw->pid, raw->tid,
						weight_ns, stack.flags, thread->name,
						process->program, stack.places, stack.depth });
}

/** For time in the kernel, where perf takes no samples. */
static void add_kernel_time(struct outside_sampler *sampler, struct task_thread *thread, int64_t ns)
{
	thread->kernel_ns += ns;
	thread->sampled_ns += ns;
	sampler->options.take(
		sampler->options.context,
		&(struct sample){ sampler->latest, CPU_UNKNOWN, thread->pid, (uint32_t)thread->tid,
				  (uint32_t)ns, SAMPLE_IN_KERNEL, thread->name,
				  tasks_process(&sampler->tasks, thread->pid)->program, NULL, 0 });
}

/**
 * An ended thread's count of time in the kernel can no longer be read, and much of it may be from
 * its last moments, as when it frees its memory. That is what it ran for beyond its samples.
 */
static void add_last_kernel_time(struct outside_sampler *sampler, const struct perf_record *exit)
{
	const uint32_t *ids = (const void *)exit->body; // Two pids, and then the tid.
	struct task_thread *thread = MAP_FIND(&sampler->tasks.threads, struct task_thread, ids[2]);
	int64_t period_ns = sampler->options.period_ns;
	if (!thread || !thread->running_since || !thread->kernel_ns || sampler->has_gaps ||
	    outside_sees_kernel(sampler))
		return;
	int64_t ns = thread->running_ns + exit->time - thread->running_since - thread->sampled_ns -
		     UNSAMPLED_PERIODS * period_ns;
	if (ns > 0)
		add_kernel_time(sampler, thread, LESSER(ns, LAST_KERNEL_NS_MAX));
}

static void take_record(void *context, const struct perf_record *record)
{
	struct outside_sampler *sampler = context;
	sampler->latest = record->time;
	struct task_event event = { .time = record->time };
	if (record->header.type == PERF_RECORD_EXIT)
		add_last_kernel_time(sampler, record);
	if (record->header.type == PERF_RECORD_SAMPLE)
		take_sample(sampler, record);
	else if (tasks_update(&sampler->tasks, record, &event) && sampler->options.take_task)
		sampler->options.take_task(sampler->options.context, &event);
	// The command's first thread is running already when its events begin.
	if (event.change == TASK_EXECED && sampler->options.take_switch) {
		struct task_thread *thread = tasks_thread(&sampler->tasks, event.pid, event.tid);
		thread->running_since =
			thread->running_since ? thread->running_since : record->time;
	}
}

static void take_switch(void *context, const struct task_switch *change)
{
	const struct outside_sampler *sampler = context;
	struct task_thread *thread =
		MAP_FIND(&sampler->tasks.threads, struct task_thread, change->tid);
	if (thread && thread->running_since)
		thread->running_ns += change->time - thread->running_since;
	if (thread)
		thread->running_since = change->kind == SWITCH_IN ? change->time : 0;
	sampler->options.take_switch(sampler->options.context, change);
}

/** 0 if the thread is gone. */
static int64_t read_kernel_ns(const struct task_thread *thread)
{
	char path[64], text[1024];
	snprintf(path, sizeof(path), "/proc/%u/task/%lu/stat", thread->pid, thread->tid);
	// The second field is the name, in parentheses. It may hold any character.
	const char *at = lvr_read_text(path, text, sizeof(text)) ? strrchr(text, ')') : NULL;
	for (int field = 2; at && field < STAT_FIELD_STIME; field++)
		at = strchr(at + 1, ' ');
	return at ? strtoll(at, NULL, 10) * (NS_PER_S / sysconf(_SC_CLK_TCK)) : 0;
}

static void review_kernel_time(struct outside_sampler *sampler, int64_t now)
{
	if (outside_sees_kernel(sampler) || now - sampler->kernel_reviewed_at < KERNEL_REVIEW_NS)
		return;
	sampler->kernel_reviewed_at = now;
	for (uint32_t i = 0; i < sampler->tasks.threads.count; i++) {
		struct task_thread *thread =
			&MAP_ROWS(&sampler->tasks.threads, struct task_thread)[i];
		int64_t ns = thread->was_sampled ? read_kernel_ns(thread) - thread->kernel_ns : 0;
		ns = LESSER(ns, UINT32_MAX);
		// One that is busy in the kernel may get no sample, and is worth another look.
		thread->was_sampled = ns > 0;
		if (ns > 0)
			add_kernel_time(sampler, thread, ns);
	}
}

/** Returns 0 or an errno value. */
static int follow_thread(struct outside_sampler *sampler, uint32_t pid, uint32_t tid)
{
	const struct outside_options *options = &sampler->options;
	int64_t start = lvr_monotonic_ns();
	int error = perf_events_follow(sampler->events, tid);
	if (error)
		return error;
	struct task_thread *thread = running_add_thread(&sampler->tasks, (pid_t)pid, tid);
	thread->kernel_ns = read_kernel_ns(thread);
	options->take_task(options->context,
			   &(struct task_event){ start, TASK_FOUND, pid, tid, 0, thread->name,
						 tasks_process(&sampler->tasks, pid)->program });
	if (lvr_proc_status((pid_t)tid).state != 'R')
		options->take_switch(options->context,
				     &(struct task_switch){ start, tid, SWITCH_BLOCKED });
	return 0;
}

/** Follow those of its threads that are new. Returns 0 or an errno value. */
static int follow_threads(struct outside_sampler *sampler, pid_t pid, bool may_have_inherited)
{
	struct tids tids = running_list_threads(pid);
	int error = 0;
	for (size_t i = 0; (!error || error == ESRCH) && i < tids.count; i++) {
		uint32_t tid = tids.items[i];
		if (!MAP_FIND(&sampler->tasks.threads, struct task_thread, tid) &&
		    !(may_have_inherited && perf_events_saw_start(sampler->events, tid)))
			error = follow_thread(sampler, (uint32_t)pid, tid);
	}
	free(tids.items);
	return error == ESRCH ? 0 : error;
}

struct error *outside_attach(struct outside_sampler *sampler, pid_t pid)
{
	// It takes four descriptors for each thread and CPU.
	struct rlimit limit = { 0 };
	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);

	// A thread that was not followed yet may have made others, or mapped code, meanwhile.
	struct error *err = running_add_code(&sampler->tasks, pid);
	uint32_t before = UINT32_MAX;
	for (int listing = 0;
	     !err && listing < LISTINGS_MAX && sampler->tasks.threads.count != before; listing++) {
		before = sampler->tasks.threads.count;
		int error = follow_threads(sampler, pid, listing > 0);
		if (error)
			return error_failed(
				"--pid %d: perf cannot follow its threads: %s; %srun lever with sudo",
				pid, strerror(error),
				error == EMFILE ? "raise 'ulimit -Hn', or " : "");
	}
	return err ? err : running_add_code(&sampler->tasks, pid);
}

uint64_t outside_poll(struct outside_sampler *sampler, int64_t *until)
{
	unwinder_begin_batch(sampler->unwinder);
	uint64_t lost = perf_events_read(
		sampler->events, &(struct perf_reader){ take_record, take_switch, sampler }, until);
	sampler->has_gaps |= lost != 0;
	review_kernel_time(sampler, lvr_monotonic_ns());
	return lost;
}

void outside_stop(struct outside_sampler *sampler)
{
	perf_events_stop(sampler->events);
}
