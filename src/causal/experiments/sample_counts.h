/* Where the samples have been, and so which targets are worth an experiment. */
#ifndef LEVER_CAUSAL_EXPERIMENTS_SAMPLE_COUNTS_H
#define LEVER_CAUSAL_EXPERIMENTS_SAMPLE_COUNTS_H

#include "causal/profile.h"
#include "profile/code_index.h"

#define CANDIDATES_MAX 40
/** What the kernel's functions that handle a uprobe count as. They are lever's cost, and no target.
 */
#define TARGET_UPROBE (TARGET_KERNEL_BIT | (TARGET_WAIT_BIT - 1))

struct target_count {
	struct causal_totals totals, written;
	double root_ns; // As the outermost target of a stack that has lines.
	double inner_ns; // With another target within it.
	int64_t seen_at;
	uint64_t last_sample;
	uint32_t callee; // The target that is most often next within it, by a running vote.
	double lead_ns; // How far ahead it is in that vote.
	uint32_t shm_target; // Its number in the shared memory, if not the code index's.
	char process[16]; // Where it ran, if the engine says; "several" if that differs.
	uint32_t in_profile; // Its number in the profile plus 1, or 0.
};

/** Starts zeroed but for `code`. */
struct sample_counts {
	struct code_index *code;
	VECTOR(struct target_count) targets; // As the code index numbers them.
	struct causal_totals totals, written;
	double lines_ns; // With any line on the stack.
	const struct intern *kernel_names; // With the kernel engine.
	struct intern shm_keys; // Targets as the shared memory has them,
	VECTOR(uint32_t) shm_targets; // and as the code index does.
	int64_t began_at, latest;
	struct intern probed_threads; // The tids that have had a sample in a uprobe.
	double program_ns[MODULES_MAX]; // In the processes of each program.
	VECTOR(uint32_t) chain; // The last sample's targets, outermost first and each once.
};

void sample_counts_deinit(struct sample_counts *counts);

void sample_counts_add(struct sample_counts *counts, const struct shm_sample *sample);

struct target_count *sample_counts_target(struct sample_counts *counts, uint32_t target);

/**
 * The code index's number for a zone, kernel function, process or wait, from its number in the
 * shared memory; or 0. `name` is for a process or a wait.
 */
uint32_t sample_counts_import(struct sample_counts *counts, uint32_t target, const char *name);

/** The busiest targets, without those that are only another name for one of the others. */
size_t sample_counts_candidates(const struct sample_counts *counts, uint32_t ret[CANDIDATES_MAX]);

#endif
