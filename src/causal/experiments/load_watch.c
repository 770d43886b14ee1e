#include "causal/experiments/load_watch.h"

#include "util/memory.h"
#include "util/nomalloc/sys.h"
#include "util/units.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define WINDOW_NS (200 * NS_PER_MS)
#define FORGET_NS (2 * NS_PER_S) // A thread with no sample for this long is no longer watched.
#define LINE_SIZE 256

/** The first columns of a core's line in /proc/stat. */
enum core_time { CORE_USER, CORE_NICE, CORE_SYSTEM, CORE_TIMES };

/** Update a thread's times, and add to the window's cores. False if the thread is gone. */
static bool read_thread(struct load_window *window, struct watched_thread *thread)
{
	AUTO_FREE char *path = format("/proc/%u/task/%u/schedstat", thread->tid, thread->tid);
	char line[LINE_SIZE], *rest;
	FILE *file = fopen(path, "re");
	if (!file)
		return false;
	bool has_line = fgets(line, sizeof(line), file);
	fclose(file);
	cpu_set_t cores;
	if (!has_line || sched_getaffinity((pid_t)thread->tid, sizeof(cores), &cores) != 0)
		return false;
	CPU_OR(&window->cores, &window->cores, &cores);
	thread->ran_ns = (double)strtoull(line, &rest, 10);
	thread->queued_ns = (double)strtoull(rest, NULL, 10);
	return true;
}

void load_watch_sample(struct load_watch *watch, uint32_t tid, int64_t time, double cpu_ns)
{
	struct watched_thread *thread = &watch->threads[tid % WATCHED_THREADS];
	watch->window.sampled_ns += cpu_ns;
	if (tid && !thread->tid) {
		thread->tid = tid;
		if (!read_thread(&watch->window, thread)) {
			thread->tid = 0;
		} else if (thread->ran_ns + thread->queued_ns < WINDOW_NS) {
			// A new thread may be gone before the window ends.
			watch->window.ran_ns += thread->ran_ns;
			watch->window.queued_ns += thread->queued_ns;
		}
	}
	if (thread->tid == tid)
		thread->sampled_at = time;
}

static void read_threads(struct load_watch *watch, int64_t now)
{
	for (size_t i = 0; i < WATCHED_THREADS; i++) {
		struct watched_thread *thread = &watch->threads[i], before = *thread;
		if (!thread->tid || now - thread->sampled_at > FORGET_NS ||
		    !read_thread(&watch->window, thread)) {
			thread->tid = 0;
			continue;
		}
		watch->window.ran_ns += fmax(thread->ran_ns - before.ran_ns, 0);
		watch->window.queued_ns += fmax(thread->queued_ns - before.queued_ns, 0);
	}
}

/** How long the window's cores were busy in it. Niced work gives way, unless we are niced too. */
static double read_cores(struct load_watch *watch)
{
	FILE *file = fopen("/proc/stat", "re");
	if (!file)
		return 0;
	bool is_niced = getpriority(PRIO_PROCESS, 0) > 0;
	double tick_ns = (double)NS_PER_S / (double)sysconf(_SC_CLK_TCK), sum_ns = 0;
	char line[LINE_SIZE];
	while (fgets(line, sizeof(line), file) && strncmp(line, "cpu", strlen("cpu")) == 0) {
		char *rest = line + strlen("cpu");
		size_t core = isdigit((unsigned char)*rest) ? strtoul(rest, &rest, 10) : SIZE_MAX;
		if (core >= CPU_SETSIZE)
			continue;
		double busy_ns = 0;
		for (int column = 0; column < CORE_TIMES; column++) {
			double ns = (double)strtoull(rest, &rest, 10) * tick_ns;
			busy_ns += column != CORE_NICE || is_niced ? ns : 0;
		}
		if (CPU_ISSET(core, &watch->window.cores))
			sum_ns += busy_ns - watch->core_busy_ns[core];
		watch->core_busy_ns[core] = busy_ns;
	}
	fclose(file);
	return sum_ns;
}

/** `busy_ns` is the time for which anything but lever ran on the window's cores. */
static double displaced_share(const struct load_window *window, double busy_ns, double length_ns)
{
	double own_ns = fmax(window->ran_ns, window->sampled_ns), others_ns = busy_ns - own_ns;
	if (window->ran_ns <= 0 || others_ns <= 0)
		return 0;
	double lost_ns = fmin(window->queued_ns * own_ns / window->ran_ns, others_ns);
	// A program that mostly sleeps loses little of its time, however little it runs.
	double share = lost_ns / fmax(own_ns + lost_ns, length_ns);
	return fmin(share, others_ns / (length_ns * CPU_COUNT(&window->cores)));
}

void load_watch_poll(struct load_watch *watch, int64_t now)
{
	if (watch->began_at && now - watch->began_at < WINDOW_NS)
		return;
	struct timespec used;
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	double tool_ns = (double)(used.tv_sec * NS_PER_S + used.tv_nsec);
	read_threads(watch, now);
	double busy_ns = read_cores(watch) - (tool_ns - watch->tool_ns);
	if (watch->began_at) {
		double length_ns = (double)(now - watch->began_at);
		watch->displaced_ns +=
			displaced_share(&watch->window, busy_ns, length_ns) * length_ns;
		watch->elapsed_ns += length_ns;
	}
	watch->began_at = now;
	watch->tool_ns = tool_ns;
	watch->window = (struct load_window){ 0 };
}

double load_watch_take(struct load_watch *watch)
{
	if (watch->elapsed_ns > 0)
		watch->share = watch->displaced_ns / watch->elapsed_ns;
	watch->displaced_ns = watch->elapsed_ns = 0;
	return watch->share;
}
