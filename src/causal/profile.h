/* A causal profile: experiments, and what was seen at each progress point during them. */
#ifndef LEVER_CAUSAL_PROFILE_H
#define LEVER_CAUSAL_PROFILE_H

#include "causal/builds.h"
#include "causal/self_check.h"
#include "profile/target.h"
#include "trace/table.h"

extern const char *const target_kind_names[TARGET_KINDS];

/** Sums, which the records of a profile add to. */
struct causal_totals {
	double samples;
	double cpu_ns; // What the samples stand for; 0 in Coz's own profiles.
	// Had there been no experiments: a target's CPU time, or a whole profile's real time.
	double undisturbed_ns;
	double probe_ns; // The part of `cpu_ns` that was in the kernel's handling of uprobes.
	double probed_ns; // Of a whole profile: the part that was on threads that hit a uprobe.
	double waited_ns; // Of a target: the part in which it waited for a timer or a device.
	// The parts in which a thread held or collided at a busy lock, and only the latter.
	double locking_ns, colliding_ns;
};

struct causal_target {
	enum target_kind kind;
	char *name; // A line's is "path:line".
	char *source; // Its "path:line", or NULL.
	char *text; // What that line says, or NULL.
	char *process; // Where it ran, or NULL.
	struct causal_totals totals;
	// All samples of the runs that counted this target. Other runs may be of another program.
	struct causal_totals whole;
	double runtime_ns;
	size_t counted_run; // For the reader: the last run that `whole` was raised for.
	VECTOR(uint32_t) experiments;
};

/** Over experiments: their visits to a point, and the time that those cost. */
struct cost_sums {
	double count, cost, visits;
	double cost_squares, visit_squares, products;
};

struct causal_point {
	char *name;
	bool latency;
	uint32_t build;
	uint32_t last_experiment; // That has a reading of it, counted from 1.
	double probe_ns; // What a visit cost in the last experiment, if it is a uprobe.
	// Sums over all experiments, so that no target has to go through those of the others:
	double visited, unaligned; // Counts of experiments; the second is of the first.
	double visits;
	struct cost_sums baselines;
	struct self_checker checker;
};

/** Some experiments of a target: from the first that has a reading of a point, to the last. */
struct causal_span {
	uint32_t target, point;
	size_t first, end; // In the target's `experiments`.
};

struct causal_reading {
	uint32_t point;
	double visits, arrivals;
	bool unaligned; // The experiment began and ended at another point's visits.
	double load_ns; // For latency: the virtual time that all requests spent in flight.
	double probe_ns; // What a visit cost, if the point is a uprobe.
};

/** One with no speedup is a baseline. One between two targets' experiments is listed under both. */
struct experiment {
	uint32_t target;
	double speedup;
	uint64_t run;
	uint64_t number; // Its place in the run, from 1; or 0 if it has no baselines of its own.
	double duration_ns; // In virtual time.
	double delay_ns, unseen_ns;
	double displaced_ns; // The real time for which other programs kept threads from their
			     // cores.
	double untimed_ns; // If it is `accounted`: how much of the engine's cost may be left in it.
	bool accounted; // A baseline in which the engine did all that it does in an experiment.
	double samples, cpu_ns; // In the target.
	double probe_ns; // In uprobes, at all points.
	double all_cpu_ns; // In the target or not. Only kept if there were uprobes.
	uint32_t first_reading, readings; // In order of point.
};

/** Starts zeroed. */
struct causal_profile {
	struct intern target_keys, point_keys, span_keys;
	VECTOR(struct causal_target) targets;
	VECTOR(struct causal_point) points;
	VECTOR(struct experiment) experiments;
	VECTOR(struct causal_reading) readings;
	double runtime_ns;
	size_t runs; // That have been read.
	VECTOR(struct causal_span) spans;
	// Each build has targets and points of its own, and so is never pooled with another.
	struct program_builds builds;
	VECTOR(uint32_t) build_experiments; // How many each has.
	uint32_t build; // The one that targets and points are being added to.
};

void causal_totals_add(struct causal_totals *to, struct causal_totals more);

void causal_profile_deinit(struct causal_profile *profile);

/** These two find it if it is there. `source` tells functions of one name apart; it may be NULL. */
uint32_t causal_add_target(struct causal_profile *profile, enum target_kind kind, const char *name,
			   const char *source);
uint32_t causal_add_point(struct causal_profile *profile, const char *name, bool latency);

/** Readings that follow belong to it. They are quickest to add in order of point. */
void causal_add_experiment(struct causal_profile *profile, struct experiment experiment);
void causal_add_reading(struct causal_profile *profile, struct causal_reading reading);

/** Compares two readings, for qsort(). */
int causal_by_point(const void *left, const void *right);

void cost_sums_add(struct cost_sums *sums, double cost, double visits);

/** The number of a point of any build, or INTERN_NONE. */
uint32_t causal_find_point(const struct causal_profile *profile, uint32_t build, const char *name,
			   bool latency);

/** It is empty if the target has no reading of the point. */
struct causal_span causal_span_of(const struct causal_profile *profile, uint32_t target,
				  uint32_t point);

/** With no visits if it has none for that point. */
struct causal_reading causal_reading_of(const struct causal_profile *profile,
					const struct experiment *experiment, uint32_t point);

/** The fraction of all samples that had the target on their stack. NAN if that is unknown. */
double causal_share(const struct causal_profile *profile, uint32_t target);

#endif
