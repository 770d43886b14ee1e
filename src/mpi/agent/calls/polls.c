#include "mpi/agent/calls/polls.h"

#include "mpi/agent/calls/wrap.h"

#include <time.h>

#define LOOP_NS 1500 // Less than this between two tests is the loop itself.
// A longer gap is a nap if it took little CPU time, and was not so long as to be for its own sake.
#define NAP_CPU_NS 100000
#define NAP_MAX_NS (25 * NS_PER_MS)

__thread int64_t polled_ns;

static __thread struct {
	int64_t failed_at;
	int64_t lag_ns; // The wall clock less the thread's CPU clock, when last compared.
} last;

/** How long the thread has been off the CPU since this was last asked. It costs a system call. */
static int64_t take_time_off_cpu(int64_t now)
{
	struct timespec cpu = { 0 };
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
	int64_t before = last.lag_ns;
	last.lag_ns = now - (cpu.tv_sec * NS_PER_S + cpu.tv_nsec);
	return last.lag_ns - before;
}

static bool was_idle(int64_t gap, int64_t now)
{
	if (gap < LOOP_NS)
		return true;
	int64_t worked = gap - take_time_off_cpu(now);
	return gap <= NAP_MAX_NS && worked < LESSER(gap / 2, NAP_CPU_NS);
}

int64_t poll_begin(void)
{
	int64_t now = lvr_monotonic_ns();
	bool worked = polled_ns && !was_idle(now - last.failed_at, now);
	polled_ns += polled_ns && !worked ? now - last.failed_at : 0;
	last.failed_at = now;
	// Reading its CPU time often gets a thread preempted. After work, that is no waiting.
	return worked ? lvr_monotonic_ns() : now;
}

void poll_failed(int64_t began)
{
	int64_t entered = last.failed_at;
	last.failed_at = lvr_monotonic_ns();
	// Time that it spent off the CPU before now is of no gap.
	if (!polled_ns || last.failed_at - entered >= LOOP_NS * 4)
		take_time_off_cpu(last.failed_at);
	polled_ns += GREATER(last.failed_at - began, 1);
}
