/* The CPU time of stacks, added up by something that their frames have: a function, a line. */
#ifndef LEVER_PROFILE_ANALYSIS_TALLY_H
#define LEVER_PROFILE_ANALYSIS_TALLY_H

#include "profile/analysis/totals.h"

enum tally_by { BY_FUNCTION, BY_LINE, BY_MODULE };

struct tally_row {
	uint32_t stack; // One whose innermost frame is of this row.
	int64_t self_ns, self_samples; // It was the innermost frame.
	int64_t total_ns, total_samples; // It was in the stack, however many times.
	int64_t own_ns; // It was the innermost frame of the program's own code.
	uint32_t open; // How many of the frames being gone through are of this row.
};

struct tally_rows {
	VECTOR(struct tally_row);
};

/** Only what is in some sample has a row. Free its items. It takes linear time. */
struct tally_rows tally_samples(const struct profile_totals *totals, enum tally_by by);

static inline void tally_deinit(struct tally_rows *tally)
{
	free(tally->items);
}

#endif
