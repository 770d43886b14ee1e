/* Recorded runs as wholes: their times, their order, and how far the machine may have drifted. */
#ifndef LEVER_ZONES_DIFF_RUNS_H
#define LEVER_ZONES_DIFF_RUNS_H

#include "zones/diff/timings.h"

#define IN_TURN_RUNS 4 // With fewer a side, all of one's may well fall in slow spells.
// On a shared host, an unchanged program's mean moves by this much from one spell to another.
#define DRIFT_OF_PROGRAM log(1.3)

/** Times are 0 where they are unknown. */
struct run {
	enum side side;
	int64_t start; // On a clock that all runs may share.
	bool is_dated; // That is the time of day, and so they do.
	int64_t span_ns; // From its first event to its last.
	int64_t sampled_ns;
	int64_t wall_ns, cpu_ns, preemptions; // The command's, by the kernel's count.
	int64_t in_line_ns; // Of its threads, for a core; known if waits were recorded.
	int64_t probe_ns; // How slow the machine was; see record/speed_probe.h.
	int64_t status; // The command's, if it is known and is not 0.
	int64_t recorded; // As in struct run_facts.
};

/** How the runs were taken, which limits what they can show. */
enum schedule {
	SCHEDULE_IN_TURN, // Drift falls on both sides alike, and shows as noise.
	SCHEDULE_APART, // One side after the other, or too few runs to tell drift from change.
	SCHEDULE_UNKNOWN, // The traces do not say when they were recorded.
	SCHEDULE_SINGLE, // A side is one run, which may be a stray one.
};

/** Starts zeroed; free `list.items` when done. */
struct runs {
	VECTOR(struct run) list;
	size_t counts[SIDES];
	// runs_settle() finds these.
	enum schedule schedule;
	double load; // As in struct drift.
};

/** Call it after the last is added. */
void runs_settle(struct runs *runs);

/** `speed` is what the caller allows for drift, and `spread` is how much the runs differ. */
struct drift runs_drift(const struct runs *runs, double speed, double spread);

struct program_change runs_judge(const struct runs *runs, enum program_time time, double threshold);

#endif
