/* Two commands that were timed in turn, by `lever compare`: what that shows, and when to stop. */
#ifndef LEVER_ZONES_DIFF_TIMINGS_H
#define LEVER_ZONES_DIFF_TIMINGS_H

#include "util/change.h"

#include <stdint.h>

// The chance that noise passes for a change in either of the program's times.
#define PROGRAM_ALPHA 0.05
// Two copies of one program can differ by a percent or so, through where they lie in memory.
#define THRESHOLD_TIMED 0.02
// Timing ends with "no change" once any difference is under this many thresholds.
#define THRESHOLDS_TO_SETTLE 2.5
#define ROUNDS_MIN 6 // Fewer seldom give an interval.

enum side { SIDE_BASELINE, SIDE_CURRENT, SIDES };
enum program_time { PROGRAM_WALL, PROGRAM_CPU, PROGRAM_TIMES };

extern const char *const side_names[SIDES];

static inline enum side side_after(enum side side)
{
	return side == SIDE_BASELINE ? SIDE_CURRENT : SIDE_BASELINE;
}

/** One run of each side. */
struct round {
	enum side first;
	int64_t ns[PROGRAM_TIMES][SIDES];
};

/** Starts zeroed; free `rounds.items` when done. */
struct timings {
	VECTOR(struct round) rounds;
	size_t changed_at; // How many rounds there were when a change first showed, or 0.
};

/** A row of the table "program". */
struct program_change {
	double ns[SIDES]; // Per run. NaN if it is unknown.
	struct interval interval;
	enum verdict verdict;
};

static inline double program_fraction(const struct program_change *change)
{
	return change->ns[SIDE_CURRENT] / change->ns[SIDE_BASELINE] - 1;
}

/** Which side starts the next round: by `coin` in one round, and the other one in the next. */
enum side timings_choose_first(const struct timings *timings, bool coin);

/** Its interval holds however often it is asked for, and whenever the timing is stopped. */
struct program_change timings_judge(const struct timings *timings, enum program_time time,
				    double threshold);

/** Call it after each round. `gate` is a fraction that the answer has to be clear of, or infinite.
 */
bool timings_are_clear(struct timings *timings, double threshold, double gate);

#endif
