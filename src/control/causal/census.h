/* Where the samples have been, and so which targets are worth an experiment. */
#ifndef LEVER_CONTROL_CAUSAL_CENSUS_H
#define LEVER_CONTROL_CAUSAL_CENSUS_H

#include "control/atlas.h"

#define CANDIDATES_MAX 40

struct tally_of_target {
	struct causal_totals totals, written;
	double root_ns; // As the outermost target of a stack that has lines.
	double inner_ns; // With another target within it.
	int64_t seen_at;
	uint64_t last_sample;
	uint32_t heir; // The target that is most often next within it, by a running vote.
	double lead_ns; // How far ahead it is in that vote.
	uint32_t zone; // Its target on the board, if it is a zone.
	uint32_t in_profile; // Its number there plus 1, or 0.
};

/** Starts zeroed but for `atlas`. */
struct census {
	struct atlas *atlas;
	VECTOR(struct tally_of_target) targets; // As the atlas numbers them.
	struct causal_totals totals, written;
	double lines_ns; // With any line on the stack.
	uint32_t zones[ZONES_MAX]; // Their numbers in the atlas.
	VECTOR(uint32_t) chain; // The last sample's targets, outermost first and each once.
};

void census_deinit(struct census *census);

void census_add(struct census *census, const struct board_sample *sample);

struct tally_of_target *census_target(struct census *census, uint32_t target);

/** The atlas's number for a zone on the board. */
uint32_t census_zone(struct census *census, uint32_t zone);

/** The busiest targets, without those that are only another name for one of the others. */
size_t census_candidates(const struct census *census, uint32_t ret[CANDIDATES_MAX]);

#endif
