/* Which of the program's own functions a stretch of a thread's time was in, by its samples and
 * waits. */
#ifndef LEVER_MPI_FUNCTIONS_H
#define LEVER_MPI_FUNCTIONS_H

#include "import/mpi/trace.h"

#define TALLY_SIZE 8

/** What was seen of some time: the functions that had most of it, in no order. */
struct function_tally {
	double ns, seen_ns; // All the time; and what samples and waits there were in it.
	double in_line_ns; // For a core. It is no function's fault.
	struct function_time {
		uint32_t function; // A site of the trace's catalog, or 0.
		float ns;
	} functions[TALLY_SIZE];
};

/** One member's samples and waits. Starts zeroed. */
struct sightings {
	VECTOR(struct sighting);
};

/** Replaces what it had. */
void sightings_load(struct sightings *sightings, const struct job_part *part);

/** Add the time from `start` to `end` of a track to `tally`. */
void sightings_tally(const struct sightings *sightings, uint32_t track, int64_t start, int64_t end,
		     struct function_tally *tally);

/**
 * Scale a tally, so that its functions' times add up to all of it that was not in line, as far as
 * the luck of sampling explains what is missing. A stretch too short for samples of its own is
 * split as `usual` is, which remembers the earlier ones of its kind.
 */
void function_tally_settle(struct function_tally *tally, struct function_tally *usual);

#endif
