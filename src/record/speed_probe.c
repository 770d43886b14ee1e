#include "record/speed_probe.h"

#include "util/nomalloc/sys.h"
#include "util/number.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

// Traces are compared by this loop's time, so a change to it needs a new enum command_key.
#define STEPS 20000
#define WARM_UP_STEPS 2000
#define CELLS 256

#define PROBES_MIN 6 // To tell how they vary.
#define PAUSE_MIN_NS (10 * NS_PER_MS)
#define PAUSES_SO_FAR 32 // A pause is at least the time so far, divided by this.

/** Several operations a cycle, so that it feels another thread on its core as most code does. */
static void work(uint32_t steps)
{
	uint32_t cells[CELLS] = { 0 }, a = 1, b = 2, c = 3, d = 4;
	for (uint32_t i = 0; i < steps; i++) {
		a += cells[i % CELLS] ^ i;
		b ^= cells[(i + 64) % CELLS] + a;
		c += cells[(i + 128) % CELLS] | i;
		d += (c >> 3) + b;
		cells[(i + 200) % CELLS] = d;
	}
	__asm__ volatile("" : : "r"(d) : "memory");
}

static int64_t thread_cpu_ns(void)
{
	struct timespec now = { 0 };
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

void speed_probe_poll(struct speed_probe *probe)
{
	int64_t now = lvr_monotonic_ns();
	int64_t pause = GREATER(PAUSE_MIN_NS, (probe->last_at - probe->first_at) / PAUSES_SO_FAR);
	if (probe->first_at && now - probe->last_at < pause)
		return;
	probe->first_at = probe->first_at ? probe->first_at : now;
	probe->last_at = now;
	work(WARM_UP_STEPS);
	int64_t start = thread_cpu_ns();
	work(STEPS);
	int64_t ns = thread_cpu_ns() - start;
	probe->recent_ns[probe->count++ % SPEED_PROBES_KEPT] = ns;
	probe->weighted_ns += (double)pause * (double)ns;
	probe->weights += (double)pause;
}

int64_t speed_probe_ns(const struct speed_probe *probe)
{
	return probe->weights > 0 ? (int64_t)(probe->weighted_ns / probe->weights) : 0;
}

double speed_probe_unevenness(const struct speed_probe *probe)
{
	int64_t sorted[SPEED_PROBES_KEPT];
	size_t count = (size_t)LESSER(probe->count, SPEED_PROBES_KEPT);
	if (count < PROBES_MIN)
		return 0;
	qsort(memcpy(sorted, probe->recent_ns, sizeof(sorted)), count, sizeof(*sorted), by_int64);
	// A standard deviation, but from the middle two thirds: an interrupt spoils a probe.
	size_t sixth = count / 6;
	double low = (double)sorted[sixth], high = (double)sorted[count - 1 - sixth];
	return high > 0 ? (high - low) / (high + low) : 0;
}
