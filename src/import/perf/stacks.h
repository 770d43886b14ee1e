/* Turns the addresses in perf's samples into stacks, by the code that each process had mapped. */
#ifndef LEVER_IMPORT_PERF_STACKS_H
#define LEVER_IMPORT_PERF_STACKS_H

#include "import/perf/kernel_names.h"
#include "import/perf/sample.h"
#include "symbols/address_space.h"
#include "symbols/perf_map.h"

/** A row of a map. A range's `file` is a struct profiled_file, whose start is at its `origin`. */
struct perf_process {
	uint64_t pid;
	struct address_space code;
	struct map jit_frames;
};

struct perf_stacks {
	struct store *store;
	struct code_files files;
	struct kernel_names kernel;
	struct perf_maps jit;
	struct map processes;
	bool can_unwind; // It was recorded on this kind of processor.
	uint64_t not_unwound;
	struct stack_frame unknown, in_kernel, cut;
	struct frames frames;
};

void perf_stacks_init(struct perf_stacks *stacks, struct store *store, const struct perf_file *file,
		      int64_t recorded_at);
void perf_stacks_deinit(struct perf_stacks *stacks);

/** It adds one if the pid is new. The result holds until the next is added. */
struct perf_process *perf_stacks_process(struct perf_stacks *stacks, uint32_t pid);

/** `mode` is the record's PERF_RECORD_MISC_KERNEL or the like. */
uint32_t perf_stacks_find(struct perf_stacks *stacks, const struct perf_event_attr *attr,
			  const struct perf_sample_fields *sample, unsigned mode);

#endif
