/* Where the samples have been, and so which targets are worth an experiment. */
#ifndef LEVER_CAUSAL_EXPERIMENTS_SAMPLE_COUNTS_H
#define LEVER_CAUSAL_EXPERIMENTS_SAMPLE_COUNTS_H

#include "causal/profile.h"
#include "profile/code_index.h"

#define CANDIDATES_MAX 40

struct tally_of_target {
	struct causal_totals totals, written;
	double root_ns; // As the outermost target of a stack that has lines.
	double inner_ns; // With another target within it.
	int64_t seen_at;
	uint64_t last_sample;
	uint32_t heir; // The target that is most often next within it, by a running vote.
	double lead_ns; // How far ahead it is in that vote.
	uint32_t on_board; // Its number there, if that is not the atlas's.
	char process[16]; // Where it ran, if the engine says; "several" if that differs.
	uint32_t in_profile; // Its number there plus 1, or 0.
};

/** Starts zeroed but for `atlas`. */
struct census {
	struct atlas *atlas;
	VECTOR(struct tally_of_target) targets; // As the atlas numbers them.
	struct causal_totals totals, written;
	double lines_ns; // With any line on the stack.
	const struct intern *kernel_names; // With the kernel engine.
	struct intern board_keys; // Targets as the board has them,
	VECTOR(uint32_t) board_targets; // and as the atlas does.
	int64_t began_at, latest;
	bool lasting_only; // A process is no target, as the next run has others.
	VECTOR(uint32_t) chain; // The last sample's targets, outermost first and each once.
};

void census_deinit(struct census *census);

void census_add(struct census *census, const struct board_sample *sample);

struct tally_of_target *census_target(struct census *census, uint32_t target);

/** The atlas's number for a target that has a bit set on the board, or 0. `name` is for a process
 * or a wait. */
uint32_t census_import(struct census *census, uint32_t target, const char *name);

/** The busiest targets, without those that are only another name for one of the others. */
size_t census_candidates(const struct census *census, uint32_t ret[CANDIDATES_MAX]);

#endif
