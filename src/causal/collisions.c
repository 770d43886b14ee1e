#include "causal/collisions.h"

#include <math.h>

// Samples show the waiting and the waking. Moving the lock and its data between cores is taken to
// cost as much again.
#define COST_PER_SAMPLED 2

double collisions_share(const struct causal_target *target)
{
	const struct causal_totals *whole = &target->whole;
	return whole->cpu_ns > 0 ? fmin(whole->colliding_ns / whole->cpu_ns, 1) : 0;
}

/*
 * Let a visit take 1 now and x after a real speedup, with `left` of its use of the locks remaining.
 * They are then left / x times as busy, and collisions cost that many times the `cost` that the
 * experiment allowed for: x = 1 - gain + cost * (left / x - 1).
 */
static double with_collisions(double gain, double cost, double left)
{
	double rest = 1 - gain - cost;
	return 1 - (rest + sqrt(rest * rest + 4 * cost * left)) / 2;
}

double collisions_correct(struct gain *gain, const struct causal_target *target, bool is_latency)
{
	double share = collisions_share(target);
	if (share <= 0 || target->whole.locking_ns <= 0)
		return 0;
	double inside = fmin(target->totals.locking_ns / target->whole.locking_ns, 1);
	double left = fmax(1 - gain->speedup * inside, 0);
	// Where the locks get less busy, the engines see the waits shrink.
	double lost = fmax(
		gain->value - with_collisions(gain->value, COST_PER_SAMPLED * share * left, left),
		0);
	gain->value -= is_latency ? 0 : lost;
	// They may not grow at all, so the interval still holds all of the one that the experiments
	// gave.
	gain->margin += lost;
	return lost;
}
