#include "causal/replay/stacking.h"

#include "util/nomalloc/sort.h"

#define PARTS 9
#define PROBES_PER_PART 100
#define PROBES ((int64_t)PARTS * PROBES_PER_PART)
#define WAKING_NS 200000 // A thread may take this long to get going on a free core.
#define SHARE_OF_NOTE 0.1 // Recording a program may itself take a little less.
// A moment when threads are in line and none is running can only come of other load.
#define OTHER_LOAD_WEIGHT 5
#define BALANCE_NS (4 * NS_PER_MS) // By then, Linux has moved a new thread to a free core.

struct probe {
	int64_t running, in_line;
};

static void count_thread(const struct thread *thread, int64_t step_ns, struct probe *probes)
{
	for (int64_t i = thread->start / step_ns + 1; i < PROBES && i * step_ns < thread->end;
	     i++) {
		size_t at = thread_pause_after(thread, i * step_ns);
		const struct pause *pause =
			at < thread->pauses.count ? &thread->pauses.items[at] : NULL;
		if (!pause || pause->start > i * step_ns)
			probes[i].running++;
		else if (pause->woken <= i * step_ns && pause->end - pause->woken > WAKING_NS)
			probes[i].in_line++;
	}
}

double stacked_share(const struct recording *recording, double cores)
{
	AUTO_FREE struct probe *probes = allocate(PROBES, sizeof(*probes));
	for (size_t i = 0; i < recording->threads.count; i++)
		count_thread(&recording->threads.items[i], recording->wall_ns / PROBES + 1, probes);
	double shares[PARTS] = { 0 };
	for (int64_t i = 0; i < PROBES; i++) {
		int64_t could_run = LESSER(probes[i].running + probes[i].in_line, (int64_t)cores);
		double lost =
			could_run <= probes[i].running ? 0 :
			probes[i].running ? 1 - (double)probes[i].running / (double)could_run :
					    -OTHER_LOAD_WEIGHT;
		shares[i / PROBES_PER_PART] += lost / PROBES_PER_PART;
	}
	qsort(shares, PARTS, sizeof(*shares), by_double);
	return shares[PARTS / 2] > SHARE_OF_NOTE ? shares[PARTS / 2] : 0;
}

/** For how long the thread goes on without blocking, up to BALANCE_NS. */
static int64_t runs_on_ns(const struct thread *thread, int64_t time)
{
	int64_t end = LESSER(thread->end, time + BALANCE_NS);
	for (size_t i = thread_pause_after(thread, time);
	     i < thread->pauses.count && thread->pauses.items[i].start < end; i++) {
		if (thread->pauses.items[i].kind != WAIT_CORE)
			end = thread->pauses.items[i].start;
	}
	return GREATER(end - time, 0);
}

double newborn_share(const struct recording *recording, double cores)
{
	double ns = 0;
	for (size_t i = 0; cores > 1 && i < recording->threads.count; i++) {
		const struct thread *thread = &recording->threads.items[i];
		if (thread->creator != NONE)
			ns += (double)LESSER(runs_on_ns(thread, thread->start),
					     runs_on_ns(&recording->threads.items[thread->creator],
							thread->created));
	}
	return LESSER(ns / (double)(recording->wall_ns + 1) / GREATER(cores - 1, 1), 1);
}
