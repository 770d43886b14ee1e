/* The sentences that open a causal report. */
#include "causal/curve.h"

#include "util/number.h"

#include <math.h>

#define GAIN_FINDINGS_MAX 3 // For each progress point.
#define GAIN_OF_NOTE 0.01
// A target that gains nothing is a finding if it has this share of the samples.
#define SHARE_THAT_MISLEADS 0.1

/** The start of a finding about a curve. Its sentence begins with `words`, and the target. */
static struct finding finding_for(struct table *table, const struct causal_profile *profile,
				  const struct curve *curve, const char *words)
{
	const struct causal_target *target = &profile->targets.items[curve->target];
	const char *slash = target->kind == TARGET_LINE ? strrchr(target->name, '/') : NULL;
	return (struct finding){
		.tone = TONE_NEUTRAL,
		.subject = slash ? slash + 1 : target->name,
		.gain = curve_interval(curve, &curve->ranked),
		.row = curve->row,
		.lead = table_format(table, "%s%s ", words,
				     target->kind == TARGET_KERNEL ? "kernel function" :
				     target->kind == TARGET_WAIT   ? "the wait at" :
								     target_kind_names[target->kind]),
	};
}

/** Its weight is at most `ceiling`. Returns that weight. */
static double add_gain(struct table *table, const struct causal_profile *profile,
		       const struct curve *curve, double ceiling)
{
	double speedup = curve->ranked.speedup;
	const char *how = fabs(speedup - 0.5) < 1e-6 ?
				  "Halving the time of " :
				  table_format(table, "Cutting %s from the time of ",
					       show_share(speedup).text);
	const char *cap = curve->shape.kind != SHAPE_CAPPED ?
				  "" :
				  table_format(table, " It can gain %s at most.",
					       show_share(curve->shape.cap).text);
	const char *progress = curve->progress;
	struct finding finding = finding_for(table, profile, curve, how);
	finding.tone = TONE_GAIN;
	finding.weight = fmin(finding.gain.share, ceiling);
	finding.figure = show_share(finding.gain.share);
	finding.measure = "to gain";
	finding.rest = table_format(
		table, " would cut the %s “%s” by %s to %s.%s",
		profile->points.items[curve->point].latency ? "latency of" : "time per", progress,
		show_share(finding.gain.low).text, show_share(finding.gain.high).text, cap);
	table_add_finding(table, finding);
	return finding.weight;
}

static void add_no_gain(struct table *table, const struct causal_profile *profile,
			const struct curve *curve)
{
	bool negative = curve->shape.kind == SHAPE_NEGATIVE;
	const char *progress = curve->progress;
	struct finding finding = finding_for(
		table, profile, curve, negative ? "Look for contention: speeding up " : "Leave ");
	finding.tone = negative ? TONE_COST : TONE_NEUTRAL;
	finding.weight = causal_share(profile, curve->target);
	if (isfinite(finding.weight)) {
		finding.figure = show_share(finding.weight);
		finding.measure = "of samples";
	}
	finding.rest =
		table_format(table,
			     negative ? " makes “%s” slower." :
					" alone. It is hot, but speeding it up gains “%s” nothing.",
			     progress);
	table_add_finding(table, finding);
}

static void add_no_winner(struct table *table, const struct causal_profile *profile,
			  const struct curve *first)
{
	AUTO_FREE char *verdict =
		shape_describe(first->shape, profile->targets.items[first->target].runtime_ns);
	struct finding finding =
		finding_for(table, profile, first,
			    first->has_rank ? "No target is sure to gain. First in rank is " :
					      "No target can be ranked. One is ");
	finding.weight = 1;
	finding.rest = table_format(table, ": %s.", verdict);
	table_add_finding(table, finding);
}

/** A target has a curve for each progress point, but one finding at most. True the first time. */
static bool claim_finding(struct intern *named, const struct causal_profile *profile,
			  const struct curve *curve)
{
	uint32_t before = intern_count(named);
	return intern_number(named, str_from(profile->targets.items[curve->target].name)) == before;
}

void curves_add_findings(struct table *table, const struct causal_profile *profile,
			 const struct curve *rows)
{
	CLEANUP(lvr_intern_deinit) struct intern named = { 0 };
	const struct curve *contended = NULL, *useless = NULL;
	double hottest = SHARE_THAT_MISLEADS, ceiling = INFINITY;
	for (size_t i = 0, gains = 0; i < table_rows(table); i++) {
		const struct curve *curve = &rows[i];
		struct finding_gain gain = curve_interval(curve, &curve->ranked);
		double share = causal_share(profile, curve->target);
		gains = curve->place == 1 ? 0 : gains;
		// A process names nothing to fix, and an earlier build's code may be fixed already.
		if ((curve->is_process && curve->place > 1) || curve->superseded)
			continue;
		if (curve->shape.kind == SHAPE_NEGATIVE) {
			contended = contended ? contended : curve;
		} else if (curve->shape.kind == SHAPE_FLAT) {
			useless = share >= hottest ? curve : useless;
			hottest = fmax(hottest, share);
		} else if (curve->has_rank && gain.low > 0 && gain.share >= GAIN_OF_NOTE &&
			   gains < GAIN_FINDINGS_MAX && claim_finding(&named, profile, curve)) {
			// The ranking also weighs how sure each gain is; the weights keep its
			// order.
			ceiling = add_gain(table, profile, curve, gains++ ? ceiling : INFINITY);
		}
	}
	if (!table->findings.count && claim_finding(&named, profile, rows))
		add_no_winner(table, profile, rows);
	if (contended && claim_finding(&named, profile, contended))
		add_no_gain(table, profile, contended);
	if (useless && claim_finding(&named, profile, useless))
		add_no_gain(table, profile, useless);
}
