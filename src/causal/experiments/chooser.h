/* Which experiment would do most to settle the ranking. */
#ifndef LEVER_CAUSAL_EXPERIMENTS_CHOOSER_H
#define LEVER_CAUSAL_EXPERIMENTS_CHOOSER_H

#include "causal/gain.h"

#define SPEEDUPS 4

/** The first is RANKING_SPEEDUP. */
extern const double chooser_speedups[SPEEDUPS];

/** A target that could be tried next. */
struct contender {
	double reach; // The most that it could gain if it took no time, by its samples.
	struct gain gains[SPEEDUPS];
	uint32_t tried[SPEEDUPS]; // Experiments begun, whether or not they gave a result.
	bool eligible;
};

struct choice {
	size_t contender, speedup;
};

/** Among the first `speedups`. False if none is eligible. */
bool chooser_pick(const struct contender *contenders, size_t count, size_t speedups,
		  struct choice *ret);

#endif
