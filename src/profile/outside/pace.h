/*
 * Chooses between two clocks, the usual one and a fast one. Each thread's clock starts from zero,
 * so what a thread uses after its last whole period is never sampled. While most of the time goes
 * to threads that live for only a few periods, the fast clock runs, and its samples count instead.
 */
#ifndef LEVER_PROFILE_OUTSIDE_PACE_H
#define LEVER_PROFILE_OUTSIDE_PACE_H

#include "util/nomalloc/sys.h"

#define FAST_CLOCK_RATIO 8
#define PACE_REVIEW_NS (30 * NS_PER_MS)
#define SHORT_THREAD_PERIODS 6 // Threads are short if they get fewer periods, on average.
#define EVIDENCE_THREADS 8 // A review waits until this many have ended, or short ones would have.

/** Starts zeroed, but for the period. */
struct pace {
	uint32_t period_ns; // Of the usual clock.
	int64_t fast_from, fast_until;
	int64_t reviewed_at;
	int64_t sampled_ns, exits; // Since then.
};

static inline bool pace_is_fast(const struct pace *pace)
{
	return pace->fast_until == INT64_MAX;
}

/** Whether a sample is from the clock that counts at its time. */
static inline bool pace_accepts(struct pace *pace, int64_t time, uint32_t period_ns)
{
	bool wants_fast = time >= pace->fast_from && time < pace->fast_until;
	if ((period_ns < pace->period_ns) != wants_fast)
		return false;
	pace->sampled_ns += period_ns;
	return true;
}

/** True if the fast clock has to be switched, on or off. */
static inline bool pace_review(struct pace *pace, int64_t now)
{
	int64_t short_ns = (int64_t)SHORT_THREAD_PERIODS * pace->period_ns;
	if (now - pace->reviewed_at < PACE_REVIEW_NS ||
	    (pace->exits < EVIDENCE_THREADS && pace->sampled_ns < EVIDENCE_THREADS * short_ns))
		return false;
	bool wanted = pace->sampled_ns < pace->exits * short_ns;
	pace->reviewed_at = now;
	pace->sampled_ns = pace->exits = 0;
	if (wanted == pace_is_fast(pace))
		return false;
	pace->fast_from = wanted ? now : pace->fast_from;
	pace->fast_until = wanted ? INT64_MAX : now;
	return true;
}

#endif
