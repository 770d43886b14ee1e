/* Gives each part its verdict. */
#include "util/nomalloc/sys.h"
#include "zones/diff/parts.h"

#include <math.h>

// Some code feels a slow spell of the machine this many times as much as most code does.
#define SENSITIVITY 2
// Whatever the rest does, the state of the caches can add this share of the whole to a small part.
#define STRAY_SHARE 0.015
#define DRIFT_OF_PART_MAX log(1.5)
// However crowded the machine is, most calls that are shorter than this keep their core.
#define BRIEF_CALL_NS (NS_PER_MS / 2)
// Brief waits come and go. A change in one counts from this share of the wall time, by schedule.
static const double wait_share_min[] = { [SCHEDULE_IN_TURN] = 0.02,
					 [SCHEDULE_APART] = 0.1,
					 [SCHEDULE_UNKNOWN] = 0.02,
					 [SCHEDULE_SINGLE] = 0.5 };

const char *const part_kind_names[PART_KINDS] = { "zone", "function", "wait" };

/** The parts of one kind. */
struct group {
	size_t count; // Of those that are judged, as is the next.
	double self_ns;
	double baseline_ns; // Of all, whatever the filters.
	double movement, typical_movement; // Of the median part, as log ratios.
};

struct movement {
	double log_ratio, weight;
};

static int by_log_ratio(const void *left, const void *right)
{
	return COMPARE(((const struct movement *)left)->log_ratio,
		       ((const struct movement *)right)->log_ratio);
}

/** Per run. */
static double typical_ns(const struct observed *observed)
{
	double ns = 0;
	for (size_t i = 0; i < observed->runs.count; i++)
		ns += observed->runs.items[i].typical_ns / (double)observed->runs.count;
	return ns;
}

/**
 * A change in the program is in a few of its parts, and one in the machine is in all. So the median
 * part, by time, tells how much the machine drifted.
 */
static double find_movement(const struct parts *parts, enum part_kind kind, bool typical)
{
	VECTOR(struct movement) all = { 0 };
	double whole = 0, median = 0;
	for (size_t i = 0; i < parts->list.count; i++) {
		const struct part *part = &parts->list.items[i];
		double ratio = typical ? typical_ns(&part->sides[1]) / typical_ns(&part->sides[0]) :
					 part->self_ns[1] / part->self_ns[0];
		double weight = fmin(part->self_ns[0], part->self_ns[1]);
		if (part->key.kind != kind || weight <= 0 || !isfinite(log(ratio)))
			continue;
		VECTOR_PUSH(&all, (struct movement){ log(ratio), weight });
		whole += weight;
	}
	VECTOR_SORT(&all, by_log_ratio);
	double below = 0;
	for (size_t i = 0; i < all.count && below < whole / 2; i++) {
		below += all.items[i].weight;
		median = all.items[i].log_ratio;
	}
	free(all.items);
	return median;
}

static struct drift drift_of(const struct comparison *comparison, const struct part *part,
			     const struct group *group, double movement)
{
	const struct diff *diff = comparison->diff;
	double stray = STRAY_SHARE * group->baseline_ns / fmax(part->total_ns[SIDE_BASELINE], 1);
	// A wait can follow any part of the program, so the other waits are no measure for it.
	double speed = part->key.kind == PART_WAIT ?
			       DRIFT_OF_PART_MAX :
			       fmin(hypot(SENSITIVITY * movement, stray), DRIFT_OF_PART_MAX);
	struct drift drift =
		runs_drift(&diff->runs, speed, change_spread(part->sides, comparison->runs));
	if (part->key.kind != PART_FUNCTION)
		return drift;
	// Its time is then a share of the program's, and is no surer than that.
	struct interval cpu = comparison->program[PROGRAM_CPU].interval;
	if (diff->timings.rounds.count)
		drift.speed = isfinite(cpu.high) ? (log1p(cpu.high) - log1p(cpu.low)) / 2 :
						   DRIFT_OF_PART_MAX;
	drift.load = 0; // Time in line for a core is no CPU time.
	return drift;
}

static struct drift typical_drift_of(const struct comparison *comparison, const struct part *part,
				     const struct group *group)
{
	const struct histogram *calls[] = { &part->sides[0].durations, &part->sides[1].durations };
	bool is_brief = GREATER(histogram_percentile(calls[0], 50),
				histogram_percentile(calls[1], 50)) < BRIEF_CALL_NS;
	struct drift drift = drift_of(comparison, part, group,
				      is_brief ? group->typical_movement : group->movement);
	drift.load = is_brief ? 0 : drift.load;
	return drift;
}

static bool is_minor_wait(const struct comparison *comparison, const struct part *part)
{
	const struct runs *runs = &comparison->diff->runs;
	const double *wall_ns = comparison->program[PROGRAM_WALL].ns;
	double share = wait_share_min[runs->schedule] - expm1(-fabs(runs->load));
	return part->key.kind == PART_WAIT &&
	       fabs(part_change_ns(part)) < share * fmax(wall_ns[0], wall_ns[1]);
}

static bool was_looked_for(const struct runs *runs, enum part_kind kind)
{
	int64_t needed = kind == PART_FUNCTION ? ACTIVITY_BIT(ACTIVITY_SAMPLE) :
			 kind == PART_WAIT     ? ACTIVITY_BIT(ACTIVITY_WAIT) :
						 0;
	for (size_t i = 0; i < runs->list.count; i++) {
		if ((runs->list.items[i].recorded & needed) != needed)
			return false;
	}
	return true;
}

/**
 * The kinds share PARTS_ALPHA evenly. Within one, half is shared evenly and half by time, so that a
 * crowd of tiny parts blinds the test of no large one.
 */
void parts_judge(struct parts *parts, const struct comparison *comparison,
		 const struct name_filter *names)
{
	const struct diff *diff = comparison->diff;
	struct group groups[PART_KINDS] = { 0 };
	bool looked_for[PART_KINDS];
	double kinds = 0;
	for (enum part_kind kind = 0; kind < PART_KINDS; kind++)
		looked_for[kind] = was_looked_for(&diff->runs, kind);
	for (size_t i = 0; i < parts->list.count; i++) {
		struct part *part = &parts->list.items[i];
		for (enum side side = SIDE_BASELINE; side < SIDES; side++) {
			double runs = (double)comparison->runs[side];
			part->total_ns[side] = part->sides[side].total_ns / runs;
			part->self_ns[side] = part->sides[side].self_ns / runs;
		}
		struct str name = catalog_string(diff->catalog, part->key.name);
		part->is_judged = looked_for[part->key.kind] &&
				  (!names || name_filter_keeps(names, name.data, name.size));
		struct group *group = &groups[part->key.kind];
		group->baseline_ns += part->self_ns[SIDE_BASELINE];
		if (!part->is_judged)
			continue;
		kinds += !group->count++;
		group->self_ns += part->self_ns[0] + part->self_ns[1];
	}
	for (enum part_kind kind = 0; kind < PART_KINDS; kind++) {
		groups[kind].movement = find_movement(&diff->names, kind, false);
		groups[kind].typical_movement = find_movement(&diff->names, kind, true);
	}

	for (size_t i = 0; i < parts->list.count; i++) {
		struct part *part = &parts->list.items[i];
		if (!part->is_judged)
			continue;
		const struct group *group = &groups[part->key.kind];
		double self_ns = part->self_ns[0] + part->self_ns[1];
		double share =
			1 / (double)group->count + (self_ns > 0 ? self_ns / group->self_ns : 0);
		struct change_test test = {
			.alpha = PARTS_ALPHA / kinds * share / 2,
			.threshold = comparison->threshold,
			.drift = drift_of(comparison, part, group, group->movement),
			.typical_drift = typical_drift_of(comparison, part, group)
		};
		part->change = change_judge(part->sides, comparison->runs, test);
		if (is_minor_wait(comparison, part))
			part->change.verdict = VERDICT_NOISE;
	}
}
