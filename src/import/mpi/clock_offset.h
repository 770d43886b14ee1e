/* Carries a rank's times over to rank 0's clock. */
#ifndef LEVER_IMPORT_MPI_CLOCK_OFFSET_H
#define LEVER_IMPORT_MPI_CLOCK_OFFSET_H

#include "format/rank.h"

enum clock_basis {
	BASIS_WALL, // Nothing was measured, so the hosts' wall clocks are trusted.
	BASIS_SAME, // It is rank 0's clock.
	BASIS_START, // The offset was measured, but the drift was not.
	BASIS_BOTH,
};

struct rank_clock {
	enum clock_basis basis;
	int64_t from, until; // When it was measured, on the rank's own clock.
	int64_t offset_ns; // To add, at `from`.
	double drift; // What the offset gains a nanosecond, between the two.
	double outer_drift; // Used outside that span: the part of `drift` that exceeds the error.
	int64_t error_ns; // Unknown for BASIS_WALL.
};

/**
 * False unless `start` is a sound measurement. `end` may be NULL. `last` is the time of the rank's
 * last event.
 */
bool rank_clock_fit(struct rank_clock *clock, const struct rank_reading *start,
		    const struct rank_reading *end, int64_t last);

/** The same moment on rank 0's clock. It keeps the order of events. */
int64_t rank_clock_convert(const struct rank_clock *clock, int64_t time);

/** "start and end", and so on. */
const char *rank_clock_basis(const struct rank_clock *clock);

#endif
