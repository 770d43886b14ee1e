#include "causal/shape.h"

#include "util/units.h"

#include <math.h>

#define NEGLIGIBLE_GAIN 0.02 // Less gain than this is none.
#define FLAT_MAX 0.06 // A flat curve is known to stay within this.
#define WANTED_MARGIN 0.04
#define UNSEEN_MAX 0.03
#define CHANCE_SHARE_MIN 0.5 // Where chance is less of an interval, running on hardly narrows it.
#define CAP_EVIDENCE 6 // How much less chi-square a cap must leave than a straight line does.

const char *const shape_names[] = {
	[SHAPE_LINEAR] = "linear",
	[SHAPE_CAPPED] = "capped",
	[SHAPE_FLAT] = "flat",
	[SHAPE_NEGATIVE] = "negative",
	[SHAPE_POINT] = "gains",
	[SHAPE_UNEVEN] = "uneven",
	[SHAPE_UNCERTAIN] = "too little data",
	[SHAPE_UNSEEN] = "unknown",
	[SHAPE_PROBED] = "unknown",
};

static double weight_of(const struct gain *gain)
{
	return isfinite(gain->margin) ? pow(2 / gain->margin, 2) : 0;
}

struct fit {
	double slope, slope_margin, misfit;
	bool agrees; // It passes through every gain's interval.
};

/** Fit gain = slope * min(speedup, knee); if it can be, with a slope that agrees. */
static struct fit fit_with_knee(const struct gain *gains, size_t count, double knee)
{
	double xy = 0, xx = 0, yy = 0, least = -INFINITY, most = INFINITY;
	for (const struct gain *gain = gains; gain < gains + count; gain++) {
		double x = fmin(gain->speedup, knee), weight = weight_of(gain);
		if (!weight)
			continue;
		xy += weight * x * gain->value;
		xx += weight * x * x;
		yy += weight * pow(gain->value, 2);
		least = fmax(least, (gain->value - gain->margin) / x);
		most = fmin(most, (gain->value + gain->margin) / x);
	}
	double slope = least <= most ? fmax(least, fmin(xy / xx, most)) : xy / xx;
	return (struct fit){ slope, 2 / sqrt(xx), yy - 2 * slope * xy + slope * slope * xx,
			     least <= most };
}

/** Beyond the interval, as there are many points for chance to pick from. */
static bool is_surely_above_zero(double value, double margin)
{
	return value > NEGLIGIBLE_GAIN + margin / 2 && value > 1.5 * margin;
}

static bool find_loss(const struct gain *gains, size_t count, struct shape *ret)
{
	const struct gain *worst = NULL;
	for (const struct gain *gain = gains; gain < gains + count; gain++) {
		if (is_surely_above_zero(-gain->value, gain->margin) &&
		    (!worst || gain->value < worst->value))
			worst = gain;
	}
	if (!worst)
		return false;
	*ret = (struct shape){ .kind = SHAPE_NEGATIVE, .cap_speedup = worst->speedup };
	for (const struct gain *gain = gains; gain < worst; gain++) {
		if (is_surely_above_zero(gain->value, gain->margin))
			ret->kind = SHAPE_UNEVEN;
	}
	for (const struct gain *gain = worst + 1; gain < gains + count; gain++)
		ret->recovers |= gain->value - worst->value > hypot(gain->margin, worst->margin) &&
				 gain->value > worst->value / 2;
	return true;
}

struct shape shape_of(const struct gain *gains, size_t count)
{
	size_t known = 0, telling = 0;
	bool all_small = true, by_chance = false;
	double lowest = 1, highest = 0, unseen = 0;
	for (size_t i = 0; i < count; i++) {
		if (gains[i].disturbed)
			return (struct shape){ .kind = SHAPE_UNSEEN,
					       .disturbance = gains[i].disturbance };
		unseen += gains[i].unseen / (double)count;
		if (weight_of(&gains[i])) {
			known++;
			telling += gain_is_telling(&gains[i]);
			all_small &= fabs(gains[i].value) + gains[i].margin < FLAT_MAX;
			by_chance |= !(2 * gains[i].noise < CHANCE_SHARE_MIN * gains[i].margin);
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
		if (fit.agrees && (!best.agrees || fit.misfit < best.misfit)) {
			best = fit;
			knee = percent / 100.0;
		}
	}
	if ((!line.agrees || line.misfit - best.misfit > CAP_EVIDENCE) &&
	    best.slope * knee > NEGLIGIBLE_GAIN && best.slope * (highest - knee) > NEGLIGIBLE_GAIN)
		return (struct shape){ .kind = SHAPE_CAPPED,
				       .cap = best.slope * knee,
				       .cap_speedup = knee };

	if (!line.agrees)
		return (struct shape){ .kind = all_small ? SHAPE_FLAT : SHAPE_UNEVEN };

	double end = line.slope * highest, margin = line.slope_margin * highest;
	if (end > NEGLIGIBLE_GAIN && end > margin && (margin < WANTED_MARGIN || margin < end / 3))
		shape.kind = telling > 1 ? SHAPE_LINEAR : SHAPE_POINT;
	else if (fabs(end) + margin < FLAT_MAX)
		shape.kind = SHAPE_FLAT;
	else if (!by_chance)
		shape.more = 0;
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
	case SHAPE_UNEVEN:
		return format("uneven: no line or cap fits all its gains");
	case SHAPE_PROBED:
		return format("unknown: the uprobe costs too much");
	case SHAPE_UNCERTAIN:
		if (shape.displaced)
			return format("too little data; other programs kept the cores busy");
		if (!shape.more)
			return format(
				"too little data; running on would not help, as the doubt is in lever's corrections");
		if (runtime_ns <= 0)
			return format("too little data; run %.0f times as long",
				      ceil(shape.more + 1));
		return format(
			"too little data; run about %s s more",
			show_count((int64_t)ceil(fmin(runtime_ns * shape.more / 1e9, 1e15))).text);
	case SHAPE_UNSEEN:
		if (shape.disturbance)
			return format(
				"unknown: a speedup of 0 already changes a visit's time by %+.0f%%",
				shape.disturbance * 100);
		return format("unknown: threads waited where lever cannot see");
	default:
		return format("%s", shape_names[shape.kind]);
	}
}
