/*
 * Measures for how much of the time other programs keep the program's threads from their cores.
 * The threads' waits for a core do not tell that by themselves, as they may be for each other. So
 * they count only as far as other programs ran on those cores.
 */
#ifndef LEVER_CAUSAL_EXPERIMENTS_LOAD_WATCH_H
#define LEVER_CAUSAL_EXPERIMENTS_LOAD_WATCH_H

#include <sched.h>
#include <stdint.h>

#define WATCHED_THREADS 1024

struct watched_thread {
	uint32_t tid; // 0 for a free place.
	int64_t sampled_at;
	double ran_ns, queued_ns; // Over its life, at the last reading.
};

/** Starts zeroed. It works in windows of time, since the kernel counts a core's use in ticks. */
struct load_watch {
	// By tid. A thread whose place is taken is assumed to wait as the others do.
	struct watched_thread threads[WATCHED_THREADS];

	// When the window began:
	int64_t began_at;
	double core_busy_ns[CPU_SETSIZE], tool_ns;

	struct load_window {
		double ran_ns, queued_ns; // Of the watched threads.
		double sampled_ns; // The CPU time of all threads, by their samples.
		cpu_set_t cores; // Where the watched threads may run.
	} window;

	double displaced_ns, elapsed_ns; // Sums over the windows since load_watch_take().
	double share; // What that last returned.
};

/** A thread of the program had a sample, which stands for this much CPU time. */
void load_watch_sample(struct load_watch *watch, uint32_t tid, int64_t time, double cpu_ns);

/** To be called often. It ends the window if that is due. */
void load_watch_poll(struct load_watch *watch, int64_t now);

/** The share of the time since the last call; or the same again, if no window has ended since. */
double load_watch_take(struct load_watch *watch);

#endif
