/* One target's curve at one progress point: what curves.c measures, and its two helpers put in
 * words. */
#ifndef LEVER_CAUSAL_CURVE_H
#define LEVER_CAUSAL_CURVE_H

#include "causal/shape.h"
#include "trace/finding.h"

struct curve {
	uint32_t target, point;
	VECTOR(struct gain) gains;
	struct shape shape;
	struct gain
		ranked; // At the speedup that is nearest to RANKING_SPEEDUP, of the telling ones.
	bool has_rank;
	double merit;
	bool is_process; // It would outrank everything in it, so it comes last.
	uint32_t experiments;
	double probe_share; // Of a visit's cost as it was measured. The gains are corrected for it.
	double collision_loss; // The most that collisions at busy locks take from one of its gains.
	double displaced; // The most that displacement_widen() returned for one of its gains.
	uint32_t build_age; // 0 for the build that was profiled last.
	bool superseded; // A later build has a point of that name.
	const char *progress; // What the tables call the point.
	size_t place, row; // Among those of its point, from 1; and in the table "targets".
};

/** One of the curve's gains with its interval. NAN where those are unknown. */
struct finding_gain curve_interval(const struct curve *curve, const struct gain *gain);

/**
 * The targets that surely gain, the first that does harm, and the hottest that does nothing. `rows`
 * has a curve for each row of `table`.
 */
void curves_add_findings(struct table *table, const struct causal_profile *profile,
			 const struct curve *rows);

/** Say which curves were corrected, widened or left out, and why. */
void curves_warn(const struct causal_profile *profile, const struct curve *curves, size_t count,
		 struct result *result);

#endif
