#include "causal/gain.h"

#include "util/statistics.h"

#include <math.h>

// The method's own error, as `./dev bench causal` shows it: a standard deviation of
// METHOD_ERROR * (1 + 2 * speedup).
#define METHOD_ERROR 0.0055
// What interrupts cost during pauses is known to about this share of the time that pauses add.
#define PAUSE_ERROR 0.004
// Sampling slows wake-ups in baselines too, so a gain is also off by about this share of itself.
#define DILUTION_ERROR 0.03
#define STRETCH_MAX 20.0
#define RARE_VISITS 20
#define ROBUST_MIN 3
#define BORROWED_FREEDOM 12
#define CLIP_MIN 0.005
#define CLIP 1.5 // Robust standard deviations.
#define COZ_PHASE_MAX 0.75
#define SPELLS 6
#define SPELL_PAIRS_MIN 4
// Chance alone makes the spells differ by this many times the expected variance once in 13 runs.
#define SPELLS_DIFFER 2

/** An experiment and the baselines on either side of it. */
struct pair {
	uint64_t run, number;
	double before, saved; // In proportion to the time for one visit, and to what came off that.
	double exposure, samples; // The target's CPU time in the baselines, per unit of time.
	double size; // What `saved` is expected to be in proportion to.
	double unseen, paused; // Shares of the experiment's real time.
};

struct pairs {
	struct pair *items;
	size_t count, capacity;
};

struct tally {
	double visits, cost, duration, cpu, samples;
};

static void add_to(struct tally *tally, const struct causal_profile *profile,
		   const struct experiment *experiment, uint32_t point)
{
	struct causal_reading reading = causal_reading_of(profile, experiment, point);
	tally->visits += reading.visits;
	tally->cost +=
		profile->points.items[point].latency ? reading.load_ns : experiment->duration_ns;
	tally->duration += experiment->duration_ns;
	tally->cpu += experiment->cpu_ns;
	tally->samples += experiment->samples;
}

static bool same_speedup(double a, double b)
{
	return fabs(a - b) < 1e-6;
}

static const struct experiment *nth(const struct causal_profile *profile, uint32_t target, size_t i)
{
	const struct causal_target *own = &profile->targets.items[target];
	return i < own->experiments.count ? &profile->experiments.items[own->experiments.items[i]] :
					    NULL;
}

/** How a point's visits fall over the whole profile. */
struct visit_pattern {
	bool rare; // An experiment sees too few to tell its rate by itself.
	bool at_times; // It is frequent, but only in part of the run.
	struct self_check check;
};

static struct visit_pattern pattern_of(const struct causal_profile *profile, uint32_t point)
{
	const struct causal_point *all = &profile->points.items[point];
	bool rare = all->unaligned > all->visited / 2 && all->visits < RARE_VISITS * all->visited;
	return (struct visit_pattern){
		rare, !rare && all->visited < 0.9 * profile->build_experiments.items[all->build],
		all->checker.result
	};
}

/** With a negative `speedup`, at every one. */
static void find_pairs(const struct causal_profile *profile, uint32_t target, uint32_t point,
		       double speedup, struct visit_pattern pattern, struct pairs *ret)
{
	const struct experiment *experiment;
	struct causal_span span = causal_span_of(profile, target, point);
	for (size_t i = span.first - (span.first > 0);
	     i <= span.end && (experiment = nth(profile, target, i)); i++) {
		if (!experiment->number ||
		    (speedup < 0 ? experiment->speedup == 0 :
				   !same_speedup(experiment->speedup, speedup)))
			continue;
		struct tally own = { 0 }, base = { 0 };
		add_to(&own, profile, experiment, point);
		bool idle = !own.visits;
		// Two commands that append at once may put a record or two in between.
		for (size_t j = i < 4 ? 0 : i - 4; j <= i + 4; j++) {
			const struct experiment *other = nth(profile, target, j);
			if (other && other->run == experiment->run && other->speedup == 0 &&
			    (other->number + 1 == experiment->number ||
			     other->number == experiment->number + 1)) {
				double cost = base.cost;
				add_to(&base, profile, other, point);
				// The experiment bore the cost of the engine's accounts.
				if (!other->accounted)
					base.cost += (base.cost - cost) * pattern.check.change;
				idle |= !causal_reading_of(profile, other, point).visits;
			}
		}
		// The ratio of the costs of a visit is cross-multiplied, so that no noisy count is
		// a denominator. A rare point's pairs are weighted by their visits, as in the
		// Mantel-Haenszel estimator.
		double before = own.visits * base.cost, after = base.visits * fmax(own.cost, 0);
		double whole = pattern.rare ? base.cost + fmax(own.cost, 0) : before + after;
		double real_ns = fmax(experiment->duration_ns + experiment->delay_ns, 1);
		if (before + after > 0 && before >= 0 && base.duration > 0 &&
		    !(idle && pattern.at_times))
			VECTOR_PUSH(ret, (struct pair){
						 .run = experiment->run,
						 .number = experiment->number,
						 .before = before / whole,
						 .saved = (before - after) / whole,
						 .exposure = base.cpu / base.duration,
						 .samples = base.samples,
						 .unseen = experiment->unseen_ns / real_ns,
						 .paused = experiment->delay_ns / real_ns,
					 });
	}
}

static double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), by_double);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/** Huber's estimate of saved / size. Returns the residual beyond which a pair counts for less. */
static double resist_outliers(const struct pairs *pairs, double *ratio)
{
	AUTO_FREE double *values = allocate(pairs->count, sizeof(*values));
	for (size_t i = 0; i < pairs->count; i++)
		values[i] = pairs->items[i].saved / fmax(pairs->items[i].size, 0.01);
	double centre = median(values, pairs->count);
	for (size_t i = 0; i < pairs->count; i++)
		values[i] = fabs(pairs->items[i].saved - centre * pairs->items[i].size);
	double clip = fmax(CLIP * 1.4826 * median(values, pairs->count), CLIP_MIN);

	*ratio = centre;
	for (int round = 0; round < 20; round++) {
		double saved = 0, size = 0;
		for (const struct pair *pair = pairs->items; pair < pairs->items + pairs->count;
		     pair++) {
			double weight = clip / fmax(fabs(pair->saved - *ratio * pair->size), clip);
			saved += weight * pair->saved;
			size += weight * pair->size;
		}
		*ratio = saved / size;
	}
	return clip;
}

/**
 * A host's other work, or where the scheduler has put the threads, can change the gain for seconds
 * at a time. Then the pairs are not independent, and the noise has to come from how long spells of
 * them differ. It is scaled to suit the degrees of freedom of the `count` pairs.
 */
static double widen_for_spells(double noise, const double residuals[SPELLS], double size,
			       size_t count)
{
	double squares = 0;
	for (size_t i = 0; i < SPELLS; i++)
		squares += residuals[i] * residuals[i];
	double variance = squares * SPELLS / (SPELLS - 1) / (size * size);
	if (count < (size_t)SPELLS * SPELL_PAIRS_MIN || !(variance > SPELLS_DIFFER * noise * noise))
		return noise;
	return sqrt(variance) * student_critical(0.05, SPELLS - 1) /
	       student_critical(0.05, (double)count - 1);
}

static double ratio_noise(const struct pairs *pairs, double ratio, double clip)
{
	double squares = 0, shared = 0, size = 0, last = 0, count = (double)pairs->count;
	double by_spell[SPELLS] = { 0 };
	for (size_t i = 0; i < pairs->count; i++) {
		const struct pair *pair = &pairs->items[i];
		double residual = pair->saved - ratio * pair->size;
		size += fabs(residual) <= clip ? pair->size : 0;
		residual = fmax(-clip, fmin(residual, clip));
		squares += residual * residual;
		by_spell[i * SPELLS / pairs->count] += residual;
		// Neighbours share a baseline, and so its luck.
		if (i && pair[-1].run == pair->run && pair[-1].number + 2 == pair->number)
			shared += 2 * residual * last;
		last = residual;
	}
	if (!(count > 1 && size > 0))
		return NAN;
	double noise = sqrt((squares + fmax(shared, 0)) * count / (count - 1)) / size;
	return widen_for_spells(noise, by_spell, size, pairs->count);
}

/** Whether the target runs much more at some times than at others, beyond the luck of sampling. */
static bool has_phases(const struct pairs *pairs, double overall)
{
	double sum = 0, squares = 0, samples = 0, count = (double)pairs->count;
	for (size_t i = 0; i < pairs->count; i++) {
		sum += pairs->items[i].exposure;
		squares += pow(pairs->items[i].exposure, 2);
		samples += pairs->items[i].samples;
	}
	if (!samples || !sum)
		return false;
	double mean = sum / count, spread = sqrt(fmax(squares / count - mean * mean, 0)) / mean;
	return spread > 0.2 + 2 / sqrt(samples / count) ||
	       (overall > 0 && fabs(log(overall / mean)) > 0.1 + 3 / sqrt(samples));
}

static void estimate_paired(const struct causal_profile *profile, uint32_t target, uint32_t point,
			    struct visit_pattern pattern, struct pairs *pairs, struct gain *gain)
{
	// The run's totals say nothing of the time in which only some point is visited.
	const struct causal_target *own = &profile->targets.items[target];
	double overall = own->whole.undisturbed_ns > 0 && !pattern.at_times ?
				 own->totals.undisturbed_ns / own->whole.undisturbed_ns :
				 0;
	struct pairs all = { 0 };
	find_pairs(profile, target, point, -1, pattern, &all);
	bool phased = has_phases(&all, overall);
	free(all.items);

	double saved = 0, size = 0, before = 0, samples = 0, paused = 0;
	size_t kept = 0;
	for (size_t i = 0; i < pairs->count; i++) {
		struct pair pair = pairs->items[i];
		pair.size = pair.before * (phased ? pair.exposure : 1);
		before += pair.before;
		// Where the target was not running, there was nothing to gain but noise.
		if (phased && !pair.samples)
			continue;
		saved += pair.saved;
		size += pair.size;
		samples += pair.samples;
		gain->unseen += pair.unseen;
		paused += pair.paused;
		pairs->items[kept++] = pair;
	}
	bool selected = kept == pairs->count;
	pairs->count = kept;
	if (size <= 0)
		return;

	double ratio = saved / size, clip = INFINITY;
	if (!phased && !pattern.rare && kept >= ROBUST_MIN)
		clip = resist_outliers(pairs, &ratio);
	double scale = !phased ? 1 : overall > 0 ? overall : size / before;
	gain->value = ratio * scale;
	gain->noise = ratio_noise(pairs, ratio, clip) * scale;
	// A few pairs that happen to agree say little when each saw a visit or two.
	if (pattern.rare)
		gain->noise = fmax(gain->noise, 1 / sqrt(fmax(before, 1e-9) * (double)kept) * 2);
	if (phased && selected)
		gain->noise = hypot(gain->noise, gain->value / sqrt(samples));
	gain->noise = hypot(gain->noise, (1 - gain->value) * pattern.check.noise / 2);
	gain->disturbance = pattern.check.change;
	gain->untimed = pattern.check.untimed;
	gain->disturbed = pattern.check.failed;
	gain->phase = phased ? scale / (size / before) : 1;
	gain->unseen /= (double)kept;
	gain->stretch =
		fmax((1 - gain->value) / fmax(1 - paused / (double)kept, 1 / STRETCH_MAX), 1);
	gain->experiments = (uint32_t)kept;
}

/** Experiments that have no baselines of their own, as Coz's have not. */
struct pool {
	struct tally sum;
	double count, variance; // Of the logarithm of the cost of a visit.
};

static struct pool pool_from(struct cost_sums sums, struct tally sum)
{
	// The sum of (cost / all cost - visits / all visits) squared.
	double squares = sums.visits > 0 && sums.cost > 0 ?
				 sums.cost_squares / pow(sums.cost, 2) -
					 2 * sums.products / sums.cost / sums.visits +
					 sums.visit_squares / pow(sums.visits, 2) :
				 0;
	sum.cost = sums.cost;
	sum.visits = sums.visits;
	return (struct pool){ sum, sums.count,
			      sums.count > 1 ? fmax(squares, 0) * sums.count / (sums.count - 1) :
					       NAN };
}

static struct pool pool_of(const struct causal_profile *profile, uint32_t target, uint32_t point,
			   double speedup)
{
	struct causal_span span = causal_span_of(profile, target, point);
	struct cost_sums sums = { 0 };
	struct tally sum = { 0 };
	for (size_t i = span.first; i < span.end; i++) {
		const struct experiment *experiment = nth(profile, target, i);
		if ((experiment->number && speedup > 0) ||
		    !same_speedup(experiment->speedup, speedup))
			continue;
		struct tally one = { 0 };
		add_to(&one, profile, experiment, point);
		add_to(&sum, profile, experiment, point);
		cost_sums_add(&sums, one.cost, one.visits);
	}
	return pool_from(sums, sum);
}

static double estimate_pooled(const struct causal_profile *profile, uint32_t target, uint32_t point,
			      struct gain *gain)
{
	struct pool own = pool_of(profile, target, point, gain->speedup);
	struct pool base = pool_of(profile, target, point, 0);
	struct tally exposure = base.count ? base.sum : own.sum;
	if (!base.sum.visits)
		base = pool_from(profile->points.items[point].baselines, base.sum);
	if (own.sum.visits <= 0 || base.sum.visits <= 0 || base.sum.cost <= 0)
		return 0;

	// Coz tries a line only while it runs. Its totals are too rough to correct a small excess.
	const struct causal_target *about = &profile->targets.items[target];
	if (!about->whole.cpu_ns && about->totals.samples && exposure.samples &&
	    about->runtime_ns) {
		double factor = about->totals.samples / about->runtime_ns /
				(exposure.samples / exposure.duration);
		gain->phase = factor < COZ_PHASE_MAX && base.count ? factor : 1;
	}
	double ratio = own.sum.cost / own.sum.visits / (base.sum.cost / base.sum.visits);
	// A lone experiment is taken to vary as the other side's do.
	double variance = (isnan(own.variance) ? base.variance * base.count : own.variance) +
			  (isnan(base.variance) ? own.variance * own.count : base.variance);
	gain->value = (1 - ratio) * gain->phase;
	gain->noise = fabs(ratio) * sqrt(variance) * gain->phase;
	gain->experiments = (uint32_t)own.count;
	return own.count > 1 && base.count > 1 ? fmin(own.count, base.count) - 1 :
						 own.count + base.count - 2;
}

static double margin_of(const struct gain *gain, double freedom)
{
	double bias =
		hypot(METHOD_ERROR * (1 + 2 * gain->speedup), PAUSE_ERROR * (gain->stretch - 1));
	bias = hypot(bias, DILUTION_ERROR * gain->value);
	// A program that the engine has changed by some share may gain that share more or less.
	bias = hypot(bias, gain->disturbance * gain->value / 2);
	// The engine's cost may have made another thread the bottleneck.
	bias = hypot(bias, gain->untimed / 2);
	return hypot(student_critical(0.05, freedom) * gain->noise, 1.96 * bias);
}

struct gain gain_estimate(const struct causal_profile *profile, uint32_t target, uint32_t point,
			  double speedup)
{
	struct gain gain = { .speedup = speedup,
			     .value = NAN,
			     .noise = NAN,
			     .margin = NAN,
			     .phase = 1,
			     .stretch = 1 };
	struct pairs pairs = { 0 };
	double freedom;
	if (!causal_span_of(profile, target, point).end)
		return gain;
	struct visit_pattern pattern = pattern_of(profile, point);
	find_pairs(profile, target, point, speedup, pattern, &pairs);
	if (pairs.count) {
		estimate_paired(profile, target, point, pattern, &pairs, &gain);
		gain.paired = true;
		freedom = (double)gain.experiments - 1;
	} else {
		freedom = estimate_pooled(profile, target, point, &gain);
	}
	free(pairs.items);
	if (!isfinite(gain.value))
		gain.value = NAN;
	else if (freedom >= 1 && isfinite(gain.noise))
		gain.margin = margin_of(&gain, freedom);
	return gain;
}

static double freedom_of(const struct gain *gain)
{
	return gain->paired && isfinite(gain->margin) ? (double)gain->experiments - 1 : 0;
}

/** An experiment holds as much less work as its pauses stretch that, and so has more variance. */
static double squares_of(const struct gain *gain)
{
	return freedom_of(gain) ?
		       pow(gain->noise, 2) / gain->stretch * gain->experiments * freedom_of(gain) :
		       0;
}

void gains_share_noise(struct gain *gains, size_t count)
{
	double squares = 0, freedom = 0;
	for (size_t i = 0; i < count; i++) {
		squares += squares_of(&gains[i]);
		freedom += freedom_of(&gains[i]);
	}
	for (struct gain *gain = gains; gain < gains + count; gain++) {
		double own = freedom_of(gain), lent = fmin(freedom - own, BORROWED_FREEDOM - own);
		if (!gain->paired || lent < 1)
			continue;
		double others = (squares - squares_of(gain)) / (freedom - own);
		gain->noise = sqrt(gain->stretch * (squares_of(gain) + others * lent) /
				   (own + lent) / gain->experiments);
		gain->margin = margin_of(gain, own + lent);
	}
}
