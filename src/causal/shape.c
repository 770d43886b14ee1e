#include "causal/shape.h"

#include "util/units.h"

#include <math.h>

#define NEGLIGIBLE_GAIN 0.02 // Less gain than this is none.
#define FLAT_MAX 0.06 // A flat curve is known to stay within this.
#define WANTED_MARGIN 0.04
#define UNSEEN_MAX 0.03
#define CAP_EVIDENCE 6 // How much less chi-square a cap must leave than a straight line does.

const char *const shape_names[] = { "linear", "capped",		 "flat",   "negative",
				    "gains",  "too little data", "unknown" };

static double weight_of(const struct gain *gain)
{
	return isfinite(gain->margin) ? pow(2 / gain->margin, 2) : 0;
}

struct fit {
	double slope, slope_margin, misfit;
};

/** Fit gain = slope * min(speedup, knee). */
static struct fit fit_with_knee(const struct gain *gains, size_t count, double knee)
{
	double xy = 0, xx = 0, yy = 0;
	for (size_t i = 0; i < count; i++) {
		double x = fmin(gains[i].speedup, knee), weight = weight_of(&gains[i]);
		xy += weight * x * gains[i].value;
		xx += weight * x * x;
		yy += weight * pow(gains[i].value, 2);
	}
	return (struct fit){ xy / xx, 2 / sqrt(xx), yy - xy * xy / xx };
}

static bool find_loss(const struct gain *gains, size_t count, struct shape *ret)
{
	const struct gain *worst = NULL;
	for (const struct gain *gain = gains; gain < gains + count; gain++) {
		// Beyond the interval, as there are many points for chance to pick from.
		if (gain->value < -NEGLIGIBLE_GAIN - gain->margin / 2 &&
		    gain->value + 1.5 * gain->margin < 0 && (!worst || gain->value < worst->value))
			worst = gain;
	}
	if (!worst)
		return false;
	*ret = (struct shape){ .kind = SHAPE_NEGATIVE, .cap_speedup = worst->speedup };
	for (const struct gain *gain = worst + 1; gain < gains + count; gain++)
		ret->recovers |= gain->value - worst->value > hypot(gain->margin, worst->margin) &&
				 gain->value > worst->value / 2;
	return true;
}

struct shape shape_of(const struct gain *gains, size_t count)
{
	size_t known = 0;
	double lowest = 1, highest = 0, unseen = 0;
	for (size_t i = 0; i < count; i++) {
		unseen += gains[i].unseen / (double)count;
		if (weight_of(&gains[i])) {
			known++;
			lowest = fmin(lowest, gains[i].speedup);
			highest = gains[i].speedup;
		}
	}
	struct shape shape = { .kind = SHAPE_UNCERTAIN, .more = 3 };
	if (unseen > UNSEEN_MAX)
		return (struct shape){ .kind = SHAPE_UNSEEN };
	if (!known || find_loss(gains, count, &shape))
		return shape;

	struct fit line = fit_with_knee(gains, count, 1), best = line;
	double knee = 1;
	for (int percent = (int)ceil(lowest * 100); percent < highest * 100; percent++) {
		struct fit fit = fit_with_knee(gains, count, percent / 100.0);
		if (fit.misfit < best.misfit) {
			best = fit;
			knee = percent / 100.0;
		}
	}
	if (line.misfit - best.misfit > CAP_EVIDENCE && best.slope * knee > NEGLIGIBLE_GAIN &&
	    best.slope * (highest - knee) > NEGLIGIBLE_GAIN)
		return (struct shape){ .kind = SHAPE_CAPPED,
				       .cap = best.slope * knee,
				       .cap_speedup = knee };

	double end = line.slope * highest, margin = line.slope_margin * highest;
	if (end > NEGLIGIBLE_GAIN && end > margin && (margin < WANTED_MARGIN || margin < end / 3))
		shape.kind = known > 1 ? SHAPE_LINEAR : SHAPE_POINT;
	else if (fabs(end) + margin < FLAT_MAX)
		shape.kind = SHAPE_FLAT;
	else
		shape.more = fmin(fmax(pow(margin / (WANTED_MARGIN * 0.75), 2) - 1, 0.5), 100);
	return shape;
}

char *shape_describe(struct shape shape, double runtime_ns)
{
	switch (shape.kind) {
	case SHAPE_CAPPED:
		return format("capped at %.0f%%, from a speedup of about %.0f%%", shape.cap * 100,
			      shape.cap_speedup * 100);
	case SHAPE_NEGATIVE:
		return format("negative (contention); %s",
			      shape.recovers ? "recovers at higher speedups" : "no recovery seen");
	case SHAPE_POINT:
		return format("gains; its shape needs more speedups");
	case SHAPE_UNCERTAIN:
		if (runtime_ns <= 0)
			return format("too little data; run %.0f times as long",
				      ceil(shape.more + 1));
		return format(
			"too little data; run about %s s more",
			show_count((int64_t)ceil(fmin(runtime_ns * shape.more / 1e9, 1e15))).text);
	case SHAPE_UNSEEN:
		return format("unknown: threads waited where lever cannot see");
	default:
		return format("%s", shape_names[shape.kind]);
	}
}
