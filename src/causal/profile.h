/* A causal profile: experiments, and what was seen at each progress point during them. */
#ifndef LEVER_CAUSAL_PROFILE_H
#define LEVER_CAUSAL_PROFILE_H

#include "profile/target.h"
#include "trace/table.h"

extern const char *const target_kind_names[TARGET_KINDS];

/** Sums, which the records of a profile add to. */
struct causal_totals {
	double samples;
	double cpu_ns; // What the samples stand for; 0 in Coz's own profiles.
	// Had there been no experiments: a target's CPU time, or a whole profile's real time.
	double undisturbed_ns;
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
	uint64_t build; // Of the last run that tried it, or 0.
	VECTOR(uint32_t) experiments;
};

struct causal_point {
	char *name;
	bool latency;
};

struct causal_reading {
	uint32_t point;
	double visits, arrivals;
	bool unaligned; // The experiment began and ended at another point's visits.
	double load_ns; // For latency: the virtual time that all requests spent in flight.
};

/** One with no speedup is a baseline. One between two targets' experiments is listed under both. */
struct experiment {
	uint32_t target;
	double speedup;
	uint64_t run;
	uint64_t number; // Its place in the run, from 1; or 0 if it has no baselines of its own.
	double duration_ns; // In virtual time.
	double delay_ns, unseen_ns;
	double samples, cpu_ns; // In the target.
	uint32_t first_reading, readings;
};

/** Starts zeroed. */
struct causal_profile {
	struct intern target_keys, point_keys;
	VECTOR(struct causal_target) targets;
	VECTOR(struct causal_point) points;
	VECTOR(struct experiment) experiments;
	VECTOR(struct causal_reading) readings;
	double runtime_ns;
	uint64_t build; // While it is being made: a hash of the code with debug information.
	bool mixes_builds;
};

void causal_totals_add(struct causal_totals *to, struct causal_totals more);

void causal_profile_deinit(struct causal_profile *profile);

/** These two find it if it is there. `source` tells functions of one name apart; it may be NULL. */
uint32_t causal_add_target(struct causal_profile *profile, enum target_kind kind, const char *name,
			   const char *source);
uint32_t causal_add_point(struct causal_profile *profile, const char *name, bool latency);

/** Readings that follow belong to it. */
void causal_add_experiment(struct causal_profile *profile, struct experiment experiment);
void causal_add_reading(struct causal_profile *profile, struct causal_reading reading);

/** With no visits if it has none for that point. */
struct causal_reading causal_reading_of(const struct causal_profile *profile,
					const struct experiment *experiment, uint32_t point);

/** The fraction of all samples that had the target on their stack. NAN if that is unknown. */
double causal_share(const struct causal_profile *profile, uint32_t target);

#endif
