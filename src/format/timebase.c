#include "format/timebase.h"

#include "util/nomalloc/sort.h"

// A reading is good to some 30 ns, so over less than this a line would mostly follow that noise.
#define SPACING_NS NS_PER_MS

void lvr_timebase_deinit(struct timebase *timebase)
{
	lvr_buffer_deinit(&timebase->lines);
}

bool lvr_timebase_add(struct timebase *timebase, struct clock_sync sync)
{
	struct timebase_line line = { .from = sync };
	return sync.ns < 0 || sync.ns > TIME_MAX / 2 || BUFFER_PUSH(&timebase->lines, line);
}

static int by_time(const void *left, const void *right)
{
	const struct timebase_line *a = left, *b = right;
	return a->from.ns != b->from.ns ? COMPARE(a->from.ns, b->from.ns) :
					  COMPARE(a->from.ticks, b->from.ticks);
}

/** Nanoseconds a tick between two readings, or 0 if either clock stood still or went back. */
static double rate(struct clock_sync from, struct clock_sync to)
{
	if (to.ticks <= from.ticks || to.ns <= from.ns)
		return 0;
	return (double)((uint64_t)to.ns - (uint64_t)from.ns) / (double)(to.ticks - from.ticks);
}

static bool agrees(double measured, double nominal)
{
	return measured > nominal * 0.9 && measured < nominal * 1.1;
}

bool lvr_timebase_finish(struct timebase *timebase, const struct clock_sync *calibration)
{
	if (calibration && !lvr_timebase_add(timebase, calibration[0]))
		return false;
	if (!timebase->lines.size && !lvr_timebase_add(timebase, (struct clock_sync){ 0 }))
		return false;
	if (!sort_buffer(&timebase->lines, sizeof(struct timebase_line), by_time))
		return false;
	struct timebase_line *lines = BUFFER_ITEMS(&timebase->lines, struct timebase_line);
	size_t count = BUFFER_COUNT(&timebase->lines, struct timebase_line);

	// The longest span gives the best rate, unless the machine was suspended within it.
	double overall = rate(lines[0].from, lines[count - 1].from);
	double nominal = calibration ? rate(calibration[0], calibration[1]) : 0;
	if (nominal == 0 ||
	    (agrees(overall, nominal) && lines[count - 1].from.ns > calibration[1].ns))
		nominal = overall > 0 ? overall : 1;

	size_t last = 0;
	for (size_t i = 1; i < count; i++) {
		if (lines[i].from.ns - lines[last].from.ns < SPACING_NS)
			continue;
		double measured = rate(lines[last].from, lines[i].from);
		lines[last].ns_per_tick = agrees(measured, nominal) ? measured : nominal;
		// After a counter reset, ticks say nothing of which line they belong to.
		lines[last].until_ticks = measured > 0 ? lines[i].from.ticks : UINT64_MAX;
		lines[++last] = lines[i];
	}
	lines[last].ns_per_tick = nominal;
	lines[last].until_ticks = UINT64_MAX;
	timebase->lines.size = (last + 1) * sizeof(*lines);
	return true;
}

const struct timebase_line *lvr_timebase_find(const struct timebase *timebase, int64_t ns)
{
	const struct timebase_line *lines = BUFFER_ITEMS(&timebase->lines, struct timebase_line);
	size_t count = BUFFER_COUNT(&timebase->lines, struct timebase_line);
	return &lines[COUNT_LEADING(i, count - 1, lines[i + 1].from.ns <= ns)];
}
