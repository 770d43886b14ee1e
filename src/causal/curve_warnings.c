/* Why a curve is doubtful or missing. */
#include "causal/collisions.h"
#include "causal/curve.h"
#include "causal/curves.h"
#include "util/number.h"

#include <math.h>

#define PROBE_SHARE_OF_NOTE 0.01
#define COLLISION_LOSS_OF_NOTE 0.02

static void warn_of_probes(const struct causal_profile *profile, const struct curve *curves,
			   size_t count, struct result *result)
{
	size_t left_out = 0;
	double share = 0, cost_ns = 0;
	for (size_t i = 0; i < count; i++) {
		left_out += curves[i].shape.kind == SHAPE_PROBED;
		share = fmax(share, curves[i].probe_share);
		cost_ns = fmax(cost_ns, profile->points.items[curves[i].point].probe_ns);
	}
	if (!left_out && share < PROBE_SHARE_OF_NOTE)
		return;
	AUTO_FREE char *outcome =
		left_out ?
			format("%zu curve%s left out, as no correction for that would be sure "
			       "enough; use LEVER_PROGRESS, or a place that is passed less often",
			       left_out, left_out == 1 ? " is" : "s are") :
			format("the gains are corrected for that, and their intervals are wider");
	result_warn(
		result,
		"a uprobe costs at least %s a visit, and took about %s of the time that was measured; %s",
		show_ns((int64_t)fmin(cost_ns, 1e18)).text, show_share(share).text, outcome);
}

static void warn_of_collisions(const struct causal_profile *profile, const struct curve *curves,
			       size_t count, struct result *result)
{
	double share = 0;
	for (size_t i = 0; i < count; i++) {
		if (curves[i].collision_loss >= COLLISION_LOSS_OF_NOTE)
			share = fmax(share,
				     collisions_share(&profile->targets.items[curves[i].target]));
	}
	if (share > 0)
		result_warn(
			result,
			"threads spent %s of their CPU time colliding at locks that are taken very "
			"often, and would collide more if they ran faster; the gains and their "
			"intervals allow for that, but taking those locks less often may gain more",
			show_share(share).text);
}

static void warn_of_displacement(const struct curve *curves, size_t count, struct result *result)
{
	double share = 0;
	for (size_t i = 0; i < count; i++)
		share = fmax(share, curves[i].displaced);
	if (share > 0)
		result_warn(
			result,
			"other programs kept the threads from their cores for up to %s of the time, "
			"which hides gains; the intervals are wider for that, so make a new profile "
			"when the machine is less busy",
			show_share(share).text);
}

static void warn_of_left_out(const struct curve *curves, size_t count, struct result *result)
{
	size_t unseen = 0, disturbed = 0;
	for (size_t i = 0; i < count; i++) {
		unseen += curves[i].shape.kind == SHAPE_UNSEEN && !curves[i].shape.disturbance;
		disturbed += curves[i].shape.disturbance != 0;
	}
	if (disturbed)
		result_warn(
			result,
			"%zu curve%s left out: the engine's own work changes the program's speed too "
			"much, even at a speedup of 0; that happens where threads meet every few "
			"microseconds, and the other --engine may disturb them less",
			disturbed, disturbed == 1 ? " is" : "s are");
	if (unseen)
		result_warn(
			result,
			"%zu curve%s left out: threads waited for each other in a way that the "
			"engine cannot see, so the delays may have gone to the wrong ones; --engine kernel sees "
			"raw futexes, and a spin loop needs Coz's _coz_pre_block() and _coz_post_block() around it",
			unseen, unseen == 1 ? " is" : "s are");
}

void curves_warn(const struct causal_profile *profile, const struct curve *curves, size_t count,
		 struct result *result)
{
	warn_of_probes(profile, curves, count, result);
	warn_of_collisions(profile, curves, count, result);
	warn_of_displacement(curves, count, result);
	warn_of_left_out(curves, count, result);
}

/** Whether some point has readings from both a baseline and an experiment, or none has any. */
static bool any_build_has_both(const struct causal_profile *profile)
{
	for (size_t i = 0; i < profile->experiments.count; i++) {
		const struct experiment *experiment = &profile->experiments.items[i];
		for (uint32_t j = 0; experiment->speedup > 0 && j < experiment->readings; j++) {
			uint32_t point =
				profile->readings.items[experiment->first_reading + j].point;
			if (profile->points.items[point].baselines.count)
				return true;
		}
	}
	return !profile->readings.count;
}

struct error *curves_explain_empty(const struct causal_profile *profile, const char *name,
				   const char *progress)
{
	bool any_speedup = false, any_baseline = false, has_point = !progress;
	for (size_t i = 0; i < profile->experiments.count; i++) {
		any_speedup |= profile->experiments.items[i].speedup > 0;
		any_baseline |= profile->experiments.items[i].speedup == 0;
	}
	for (size_t i = 0; progress && i < profile->points.count; i++)
		has_point |= strcmp(profile->points.items[i].name, progress) == 0;

	if (!profile->experiments.count)
		return error_failed(
			"%s: no experiments in it; 'lever causal run' says why a run has none",
			name);
	if (!has_point)
		return error_usage("--progress: %s has no point named '%s'", name, progress);
	if (!any_speedup)
		return error_failed("%s: only baselines in it; run again with a speedup above 0",
				    name);
	if (!any_baseline)
		return error_failed(
			"%s: no baselines in it; run again with --fixed-speedup 0, or with "
			"more --runs",
			name);
	if (profile->build_experiments.count > 1 && !any_build_has_both(profile))
		return error_failed(
			"%s: its baselines and its experiments are on different builds of "
			"the program, which are never compared; run both on one build",
			name);
	return error_failed(
		"%s: no progress point was visited during its experiments; put one where "
		"the program passes more often",
		name);
}
