#include "zones/diff/runs.h"

#include "trace/activity/activity.h"
#include "util/nomalloc/sys.h"

#include <math.h>

// The drift beyond what the probe of the machine's speed shows.
#define DRIFT_OF_PROBED log(1.15)
// A program feels a slow spell up to this many times as much as the probe does, or not at all.
#define PROBE_SENSITIVITY 1.2
// A single run may stray by this much.
#define DRIFT_OF_SINGLE log(2)
// Runs of unknown order drift by at most this many of their standard deviations.
#define DRIFT_IN_SPREADS 10
// Times also move by an amount that does not depend on their length. A first run may read the disk.
#define JITTER_NS (2 * NS_PER_MS)
#define COLD_START_NS (50 * NS_PER_MS)
// A thread that shares its core is preempted at least this often, and then waits at most as long.
#define CROWDED_SLICE_NS (20 * NS_PER_MS)
// Runs in turn make at least this many stretches of one side, of at most this length on average.
#define IN_TURN_STRETCHES 5
#define IN_TURN_STRETCH_MAX 3

static int by_start(const void *left, const void *right)
{
	return COMPARE(((const struct run *)left)->start, ((const struct run *)right)->start);
}

/** The runs are in order. */
static enum schedule find_schedule(const struct runs *runs)
{
	const struct run *all = runs->list.items;
	size_t fewest = LESSER(runs->counts[SIDE_BASELINE], runs->counts[SIDE_CURRENT]);
	size_t most = GREATER(runs->counts[SIDE_BASELINE], runs->counts[SIDE_CURRENT]);
	size_t stretches = 1;
	for (size_t i = 1; i < runs->list.count; i++) {
		// Traces that count from their own beginnings all seem to overlap.
		if (most > 1 && !all[i].is_dated &&
		    all[i].start - all[i - 1].span_ns < all[i - 1].start)
			return SCHEDULE_UNKNOWN;
		stretches += all[i].side != all[i - 1].side;
	}
	if (fewest <= 1)
		return SCHEDULE_SINGLE;
	return fewest >= IN_TURN_RUNS && stretches >= IN_TURN_STRETCHES &&
			       stretches * IN_TURN_STRETCH_MAX >= runs->list.count ?
		       SCHEDULE_IN_TURN :
		       SCHEDULE_APART;
}

/** At most how long it waited for a core. The odd preemption is no sign of a crowded machine. */
static double crowded_ns(const struct run *run)
{
	if (run->recorded & ACTIVITY_BIT(ACTIVITY_WAIT))
		return (double)run->in_line_ns;
	double ns = (double)run->preemptions * CROWDED_SLICE_NS;
	return ns >= (double)run->cpu_ns ? ns : 0;
}

/** Where a side got less CPU time in a second than the other, and was crowded, that may be why. */
static double find_load(const struct runs *runs)
{
	double wall_ns[SIDES] = { 0 }, cpu_ns[SIDES] = { 0 }, lost_ns[SIDES] = { 0 };
	for (size_t i = 0; i < runs->list.count; i++) {
		const struct run *run = &runs->list.items[i];
		if (!run->wall_ns || !run->cpu_ns)
			return 0;
		wall_ns[run->side] += (double)run->wall_ns;
		cpu_ns[run->side] += (double)run->cpu_ns;
		lost_ns[run->side] += crowded_ns(run);
	}
	double load = log(wall_ns[SIDE_CURRENT] / cpu_ns[SIDE_CURRENT] /
			  (wall_ns[SIDE_BASELINE] / cpu_ns[SIDE_BASELINE]));
	enum side starved = load > 0 ? SIDE_CURRENT : SIDE_BASELINE;
	double most = -log1p(-fmin(lost_ns[starved] / wall_ns[starved], 1));
	return isfinite(load) ? copysign(fmin(fabs(load), most), load) : 0;
}

void runs_settle(struct runs *runs)
{
	VECTOR_SORT(&runs->list, by_start);
	runs->schedule = find_schedule(runs);
	runs->load = runs->schedule == SCHEDULE_IN_TURN ? 0 : find_load(runs);
}

struct drift runs_drift(const struct runs *runs, double speed, double spread)
{
	if (runs->schedule == SCHEDULE_IN_TURN)
		speed = 0;
	else if (runs->schedule == SCHEDULE_UNKNOWN)
		speed = fmin(speed, DRIFT_IN_SPREADS * spread);
	else if (runs->schedule == SCHEDULE_SINGLE)
		speed += DRIFT_OF_SINGLE;
	return (struct drift){ .speed = speed, .load = runs->load };
}

static int64_t time_of(const struct run *run, enum program_time time, bool by_kernel)
{
	if (time == PROGRAM_WALL)
		return by_kernel ? run->wall_ns : run->span_ns;
	return by_kernel ? run->cpu_ns : run->sampled_ns;
}

static bool all_have(const struct runs *runs, enum program_time time, bool by_kernel)
{
	for (size_t i = 0; i < runs->list.count; i++) {
		if (time_of(&runs->list.items[i], time, by_kernel) <= 0)
			return false;
	}
	return runs->counts[SIDE_BASELINE] && runs->counts[SIDE_CURRENT];
}

/** One side's runs. The samples are of logarithms. */
struct side_times {
	double mean_ns;
	struct interval range; // Of the logarithms.
	struct sample time;
	struct sample slowness; // The probe's time, as far as the run worked and did not wait.
	struct sample corrected; // The time, less that.
};

/** `typical_probe` is a logarithm too, or NaN to leave the probe out. */
static struct side_times measure_side(const struct runs *runs, enum side side,
				      enum program_time time, bool by_kernel, double typical_probe)
{
	size_t count = 0;
	AUTO_FREE double *times = allocate(runs->list.count, sizeof(*times));
	AUTO_FREE double *slowness = allocate(runs->list.count, sizeof(*slowness));
	AUTO_FREE double *corrected = allocate(runs->list.count, sizeof(*corrected));
	double sum_ns = 0;
	struct interval range = { INFINITY, -INFINITY };
	for (size_t i = 0; i < runs->list.count; i++) {
		const struct run *run = &runs->list.items[i];
		if (run->side != side)
			continue;
		double ns = (double)time_of(run, time, by_kernel);
		double working =
			run->cpu_ns ? fmin(((double)run->cpu_ns + crowded_ns(run)) / ns, 1) : 1;
		sum_ns += ns;
		times[count] = log(ns);
		range = (struct interval){ fmin(range.low, times[count]),
					   fmax(range.high, times[count]) };
		if (!isnan(typical_probe))
			slowness[count] = working * (log((double)run->probe_ns) - typical_probe);
		corrected[count] = times[count] - slowness[count];
		count++;
	}
	return (struct side_times){ sum_ns / (double)count, range, sample_of(times, count),
				    sample_of(slowness, count), sample_of(corrected, count) };
}

/** The mean logarithm of the probe's time. NaN if a run lacks it, or runs in turn have no need of
 * it. */
static double find_typical_probe(const struct runs *runs)
{
	double sum = 0;
	for (size_t i = 0; i < runs->list.count; i++)
		sum += runs->list.items[i].probe_ns > 0 ?
			       log((double)runs->list.items[i].probe_ns) :
			       NAN;
	return runs->schedule == SCHEDULE_IN_TURN ? NAN : sum / (double)runs->list.count;
}

/** With no change, the chance that all the runs of one side are slower than all of the other. */
static double chance_of_no_overlap(double some, double others)
{
	return 2 * exp(lgamma(some + 1) + lgamma(others + 1) - lgamma(some + others + 1));
}

/**
 * Welch's interval on logarithms, leaving out the noise that the probe explains. One stray run
 * makes that very wide. With enough runs, the change also lies between those of the two extreme
 * pairs.
 */
static struct interval between_sides(const struct side_times sides[SIDES])
{
	bool probe_explains = sides[0].corrected.variance + sides[1].corrected.variance <
			      sides[0].time.variance + sides[1].time.variance;
	struct sample logs[SIDES];
	for (enum side side = SIDE_BASELINE; side < SIDES; side++) {
		logs[side] = probe_explains ? sides[side].corrected : sides[side].time;
		logs[side].mean = log(sides[side].mean_ns);
	}
	double centre = logs[SIDE_CURRENT].mean - logs[SIDE_BASELINE].mean;
	struct interval found = { centre, centre };
	sample_difference(logs[SIDE_BASELINE], logs[SIDE_CURRENT], PROGRAM_ALPHA / PROGRAM_TIMES,
			  &found);
	if (chance_of_no_overlap(logs[0].count, logs[1].count) <=
	    PROGRAM_ALPHA / PROGRAM_TIMES / 2) {
		found.low = fmax(found.low,
				 sides[SIDE_CURRENT].range.low - sides[SIDE_BASELINE].range.high);
		found.high = fmin(found.high,
				  sides[SIDE_CURRENT].range.high - sides[SIDE_BASELINE].range.low);
	}
	return (struct interval){ expm1(found.low), expm1(found.high) };
}

struct program_change runs_judge(const struct runs *runs, enum program_time time, double threshold)
{
	// All runs are measured in the same way.
	bool by_kernel = all_have(runs, time, true);
	if (!by_kernel && !all_have(runs, time, false))
		return (struct program_change){ { NAN, NAN }, NO_INTERVAL, VERDICT_NOISE };
	double probe = find_typical_probe(runs);
	const struct side_times sides[SIDES] = {
		measure_side(runs, SIDE_BASELINE, time, by_kernel, probe),
		measure_side(runs, SIDE_CURRENT, time, by_kernel, probe),
	};
	struct program_change change = { .ns = { sides[0].mean_ns, sides[1].mean_ns } };

	bool is_single = runs->schedule == SCHEDULE_SINGLE;
	double stray_ns = is_single && time == PROGRAM_WALL ? COLD_START_NS : JITTER_NS;
	double speed = is_single ? 0 : isnan(probe) ? DRIFT_OF_PROGRAM : DRIFT_OF_PROBED;
	struct drift drift =
		runs_drift(runs, speed + log1p(stray_ns / fmin(change.ns[0], change.ns[1])),
			   sqrt(fmax(sides[0].time.variance, sides[1].time.variance)));
	drift.load = time == PROGRAM_WALL ? drift.load : 0;
	// A slow spell that the probe saw is one more error, but of known direction.
	struct drift slower = drift, faster = drift;
	double spell = PROBE_SENSITIVITY * (sides[1].slowness.mean - sides[0].slowness.mean);
	slower.speed = hypot(drift.speed, fmax(spell, 0));
	faster.speed = hypot(drift.speed, fmin(spell, 0));
	struct interval interval = between_sides(sides);
	double fraction = program_fraction(&change);
	change.interval = (struct interval){ change_widen(interval, fraction, slower).low,
					     change_widen(interval, fraction, faster).high };
	change.verdict = change_verdict(change.interval, threshold);
	return change;
}
