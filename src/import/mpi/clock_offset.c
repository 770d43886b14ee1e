#include "import/mpi/clock_offset.h"

#include "trace/nomalloc/event.h"
#include "util/nomalloc/sys.h"

#include <math.h>

#define DRIFT_MAX 0.25

static bool is_sound(const struct rank_reading *reading)
{
	const int64_t most = TIME_MAX / 4;
	return reading && reading->error_ns >= 0 && reading->error_ns < most &&
	       reading->at_ns >= 0 && reading->at_ns < most && reading->offset_ns > -most &&
	       reading->offset_ns < most;
}

bool rank_clock_fit(struct rank_clock *clock, const struct rank_reading *start,
		    const struct rank_reading *end, int64_t last)
{
	if (!is_sound(start))
		return false;
	*clock = (struct rank_clock){ .from = start->at_ns,
				      .until = start->at_ns,
				      .offset_ns = start->offset_ns,
				      .error_ns = start->error_ns };
	bool ended = is_sound(end) && end->at_ns > start->at_ns && end->run == start->run;
	if (!start->offset_ns && !start->error_ns &&
	    (!ended || (!end->offset_ns && !end->error_ns))) {
		clock->basis = BASIS_SAME;
		return true;
	}

	double span = ended ? (double)(end->at_ns - start->at_ns) : 0;
	double gain = ended ? (double)(end->offset_ns - start->offset_ns) : 0;
	if (!ended || fabs(gain) > span * DRIFT_MAX) {
		clock->basis = BASIS_START;
		clock->error_ns +=
			(int64_t)(RANK_DRIFT_ASSUMED * (double)GREATER(last - start->at_ns, 0));
		return true;
	}
	clock->basis = BASIS_BOTH;
	clock->until = end->at_ns;
	clock->drift = gain / span;
	clock->outer_drift =
		copysign(fmax(fabs(gain) - (double)(start->error_ns + end->error_ns), 0), gain) /
		span;
	clock->error_ns = GREATER(start->error_ns, end->error_ns);
	return true;
}

int64_t rank_clock_convert(const struct rank_clock *clock, int64_t time)
{
	int64_t within = LESSER(GREATER(time, clock->from), clock->until);
	time += clock->offset_ns + (int64_t)(clock->drift * (double)(within - clock->from) +
					     clock->outer_drift * (double)(time - within));
	return LESSER(GREATER(time, -TIME_MAX), TIME_MAX);
}

const char *rank_clock_basis(const struct rank_clock *clock)
{
	static const char *const names[] = { "wall clock", "same clock", "start", "start and end" };
	return names[clock->basis];
}
