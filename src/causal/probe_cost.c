#include "causal/probe_cost.h"

#include <math.h>

// A trap costs more in a program than in lever's trial, where the engine does no work and the
// caches stay warm. It is taken to cost this many times as much, give or take a share of that.
#define COST_IN_PROGRAM 1.35
#define COST_DOUBT 0.3
#define RUNNING_MIN 0.5 // Threads that run for less of the time are taken to block.
#define SHARE_MAX 0.9 // Beyond this, little of the program itself was measured.
#define DOUBT_MAX 0.25 // A correction that is less sure than this gives no curve.

/** Shares of the baselines' time, and so counts of cores. */
struct load {
	double probes;
	double probed_threads; // Those that hit a uprobe, with the time in it.
	double other_threads;
};

/**
 * With `probes` cores' worth of time in uprobes, the least that they can have slowed the program.
 * Threads that hit them at the same time hide each other's cost, and without them the program may
 * have to wait for its other threads.
 */
static double least_share(struct load load, double probes)
{
	return fmax(fmin(probes - fmax(load.probed_threads - 1, 0), 1 - load.other_threads), 0);
}

static void find_inside(const struct causal_target *target, struct probe_share *share)
{
	share->inside_most = target->kind != TARGET_WAIT;
	if (target->whole.probe_ns <= 0 || target->whole.cpu_ns <= 0)
		return;
	double samples = target->whole.samples * target->whole.probe_ns / target->whole.cpu_ns;
	double inside = fmin(target->totals.probe_ns / target->whole.probe_ns, 1);
	double margin = 2 * sqrt(inside * (1 - inside) / samples) + 3 / samples;
	share->inside_least = fmax(inside - margin, 0);
	share->inside_most = fmin(inside + margin, share->inside_most);
}

struct probe_share probe_share_of(const struct causal_profile *profile,
				  const struct causal_span *span)
{
	const struct causal_target *target = &profile->targets.items[span->target];
	double probe_ns = 0, duration_ns = 0, load_ns = 0, cpu_ns = 0;
	for (size_t i = span->first; i < span->end; i++) {
		const struct experiment *experiment =
			&profile->experiments.items[target->experiments.items[i]];
		if (experiment->speedup > 0)
			continue;
		probe_ns += experiment->probe_ns * COST_IN_PROGRAM;
		duration_ns += experiment->duration_ns;
		load_ns += causal_reading_of(profile, experiment, span->point).load_ns;
		cpu_ns += experiment->all_cpu_ns;
	}
	struct probe_share share = { 0 };
	if (probe_ns <= 0 || duration_ns <= 0)
		return share;
	find_inside(target, &share);

	// Nothing says whether the uprobes were hit within a request.
	if (profile->points.items[span->point].latency) {
		share.most = fmin(probe_ns * (1 + COST_DOUBT) / fmax(load_ns, 1), 1);
		share.likely = share.most / 2;
		return share;
	}
	double cores = cpu_ns / duration_ns;
	double probed = target->whole.probed_ns > 0 && target->whole.cpu_ns > 0 ?
				fmin(target->whole.probed_ns / target->whole.cpu_ns, 1) :
				1;
	struct load load = { probe_ns / duration_ns, cores * probed, cores * (1 - probed) };
	share.likely = fmin(load.probes / fmax(load.probed_threads, 1), 1);
	share.least = fmin(least_share(load, load.probes * (1 - COST_DOUBT)), share.likely);
	// A thread that is off its core may have been preempted, and that stretches the uprobes
	// too.
	double running = fmax(fmin(load.probed_threads, 1), RUNNING_MIN);
	share.most = fmin(load.probes * (1 + COST_DOUBT) / running, 1);
	return share;
}

/** What was saved, less what came off the uprobes themselves, over the time without them. */
static double corrected(const struct gain *gain, double share, double inside)
{
	// A target that nothing waits for saved nothing, on the uprobes or elsewhere.
	double in_probes = fmin(gain->speedup * inside * share, fmax(gain->value, 0));
	return (gain->value - in_probes) / (1 - share);
}

bool probe_correct(struct gain *gain, struct probe_share share)
{
	if (share.most <= 0)
		return true;
	if (share.most > SHARE_MAX)
		return false;
	double value = corrected(gain, share.likely, (share.inside_least + share.inside_most) / 2);
	double doubt = 0;
	for (int corner = 0; corner < 4; corner++) {
		double other = corrected(gain, corner & 1 ? share.least : share.most,
					 corner & 2 ? share.inside_least : share.inside_most);
		doubt = fmax(doubt, fabs(fmin(other, 1) - value));
	}
	gain->value = fmin(value, 1);
	gain->noise /= 1 - share.likely;
	gain->margin = hypot(gain->margin / (1 - share.likely), doubt);
	return doubt <= DOUBT_MAX;
}
