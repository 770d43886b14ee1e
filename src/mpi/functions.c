#include "mpi/functions.h"

#include "trace/activity/stack.h"
#include "util/nomalloc/sort.h"

// A stretch has enough samples of its own if it is this long.
#define LONG_NS (4.0 * NS_PER_MS)
// Shorter ones are judged by about this much of the time in those before them.
#define USUAL_NS (100.0 * NS_PER_MS)
// Luck may leave a stretch this short of samples. Any more of it was spent off the core.
#define SEEN_SHARE_MIN 0.75

struct sighting {
	int64_t start, end;
	uint32_t track, function; // No function: it was in line for a core.
	bool is_sample; // It is all counted at its end, which is when the stack was seen.
};

static int by_track_and_end(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;
	return a->track != b->track ? COMPARE(a->track, b->track) : COMPARE(a->end, b->end);
}

void sightings_load(struct sightings *sightings, const struct job_part *part)
{
	const struct catalog *catalog = part->whole->catalog;
	const struct rank_clock *clock = &part->whole->job->members.items[part->member].facts.clock;
	sightings->count = 0;
	FOR_EACH_ACTIVITY(event, part->file->activity,
			  ACTIVITY_BIT(ACTIVITY_SAMPLE) | ACTIVITY_BIT(ACTIVITY_WAIT))
	{
		bool is_sample = event->kind == ACTIVITY_SAMPLE;
		bool is_in_line = !is_sample && event->wait.kind == WAIT_CORE;
		if (!event->stack && !is_in_line)
			continue;
		int64_t end = rank_clock_convert(clock, event->time);
		uint32_t function =
			is_in_line ? 0 :
				     catalog_frame(catalog, stack_own_part(catalog, event->stack))
					     ->function;
		VECTOR_PUSH(sightings, (struct sighting){ end - event->ns, end, event->track,
							  function, is_sample });
	}
	VECTOR_SORT(sightings, by_track_and_end);
}

/** A function that finds the tally full takes the place of the one with least time. */
static void add_time(struct function_tally *tally, uint32_t function, float ns)
{
	struct function_time *chosen = tally->functions;
	for (struct function_time *at = chosen; at < tally->functions + TALLY_SIZE; at++) {
		if (at->function == function) {
			at->ns += ns;
			return;
		}
		chosen = at->ns < chosen->ns ? at : chosen;
	}
	*chosen = (struct function_time){ function, ns };
}

void sightings_tally(const struct sightings *sightings, uint32_t track, int64_t start, int64_t end,
		     struct function_tally *tally)
{
	const struct sighting *all = sightings->items;
	tally->ns += (double)end - (double)start;
	if (!sightings->count)
		return;
	size_t first = COUNT_LEADING(i, sightings->count,
				     all[i].track < track ||
					     (all[i].track == track && all[i].end <= start));
	for (const struct sighting *at = all + first;
	     at < all + sightings->count && at->track == track; at++) {
		int64_t ns = !at->is_sample ? LESSER(at->end, end) - GREATER(at->start, start) :
			     at->end <= end ? at->end - at->start :
					      0;
		if (ns > 0 && !at->function) {
			tally->in_line_ns += (double)ns;
		} else if (ns > 0) {
			add_time(tally, at->function, (float)ns);
			tally->seen_ns += (double)ns;
		}
		if (at->end > end)
			break;
	}
}

static void scale(struct function_tally *tally, double factor)
{
	tally->seen_ns *= factor;
	tally->in_line_ns *= factor;
	for (size_t i = 0; i < TALLY_SIZE; i++)
		tally->functions[i].ns *= (float)factor;
}

void function_tally_settle(struct function_tally *tally, struct function_tally *usual)
{
	double ns = tally->ns;
	if (ns < LONG_NS) {
		double kept = 1 - ns / USUAL_NS;
		scale(usual, kept);
		usual->ns = usual->ns * kept + ns;
		usual->seen_ns += tally->seen_ns;
		usual->in_line_ns += tally->in_line_ns;
		for (size_t i = 0; i < TALLY_SIZE && tally->functions[i].function; i++)
			add_time(usual, tally->functions[i].function, tally->functions[i].ns);
		*tally = *usual;
		scale(tally, ns / usual->ns);
		tally->ns = ns;
	}
	double in_line_ns = tally->in_line_ns;
	if (tally->seen_ns > 0)
		scale(tally, LESSER((ns - in_line_ns) / tally->seen_ns, 1 / SEEN_SHARE_MIN));
	tally->in_line_ns = in_line_ns;
}
