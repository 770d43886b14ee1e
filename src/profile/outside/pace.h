/*
 * Chooses the clock whose samples count. Each thread's clock starts from zero, so what a thread
 * uses after its last whole period is never sampled. While most of the time goes to threads that
 * live for only a few periods, the *fast* clock runs. And as a crowd of busy threads gathers, the
 * tool's own may go without a core for a tenth of a second. So the *light* clock copies little of
 * each stack, which makes a ring last longer than that. The *deep* one takes its place once a stack
 * is too large for it, except in a crowd. The light clock's period is a nanosecond more, which
 * tells its samples apart.
 */
#ifndef LEVER_PROFILE_OUTSIDE_PACE_H
#define LEVER_PROFILE_OUTSIDE_PACE_H

#include "util/nomalloc/sys.h"

#define FAST_CLOCK_RATIO 8
#define LIGHT_STACK_BYTES 16384u
#define PACE_REVIEW_NS (30 * NS_PER_MS)
#define SHORT_THREAD_PERIODS 6 // Threads are short if they get fewer periods, on average.
#define EVIDENCE_THREADS 8 // A review waits until this many have ended, or short ones would have.

enum pace_clock { PACE_LIGHT, PACE_DEEP, PACE_FAST, PACE_CLOCKS };

/** Starts zeroed, but for the period. */
struct pace {
	uint32_t period_ns; // Of the deep clock.
	enum pace_clock clock, earlier_clock;
	bool is_crowded, has_deep_stacks;
	int64_t changed_at;
	int64_t reviewed_at;
	int64_t sampled_ns, exits; // Since then.
};

/** Whether a sample is from the clock that counts at its time. */
static inline bool pace_accepts(struct pace *pace, int64_t time, uint32_t period_ns,
				uint32_t weight)
{
	enum pace_clock clock = period_ns < pace->period_ns ? PACE_FAST :
				period_ns > pace->period_ns ? PACE_LIGHT :
							      PACE_DEEP;
	if (clock != (time >= pace->changed_at ? pace->clock : pace->earlier_clock))
		return false;
	pace->sampled_ns += (int64_t)period_ns * weight;
	return true;
}

static inline enum pace_clock pace_choose(struct pace *pace, int64_t now)
{
	int64_t short_ns = (int64_t)SHORT_THREAD_PERIODS * pace->period_ns;
	if (now - pace->reviewed_at < PACE_REVIEW_NS ||
	    (pace->exits < EVIDENCE_THREADS && pace->sampled_ns < EVIDENCE_THREADS * short_ns))
		return pace->clock;
	bool are_short = pace->sampled_ns < pace->exits * short_ns;
	pace->reviewed_at = now;
	pace->sampled_ns = pace->exits = 0;
	return are_short ? PACE_FAST : PACE_DEEP;
}

/** True if it has chosen another clock. */
static inline bool pace_review(struct pace *pace, int64_t now, bool is_crowded)
{
	enum pace_clock wanted = pace_choose(pace, now);
	if (is_crowded || wanted != PACE_FAST)
		wanted = pace->has_deep_stacks && !is_crowded ? PACE_DEEP : PACE_LIGHT;
	pace->is_crowded = is_crowded;
	if (wanted == pace->clock)
		return false;
	pace->earlier_clock = pace->clock;
	pace->clock = wanted;
	pace->changed_at = now;
	return true;
}

#endif
