/* Progress points in programs that have none: a uprobe on a line or on a function. */
#ifndef LEVER_CAUSAL_EXPERIMENTS_BPF_PROBES_H
#define LEVER_CAUSAL_EXPERIMENTS_BPF_PROBES_H

#include "causal/experiments/bpf_trap.h"
#include "profile/code_index.h"

struct probe {
	const char *text;
	char *file; // NULL for a function.
	uint32_t line;
	struct line_search nearby;
	int error; // From attaching it.
	uint32_t point, copies; // In the shared memory; and at how many addresses it is attached.
	uint32_t copies_by_kind[TRAP_KINDS];
	bool searched[MODULES_MAX];
};

/** Starts zeroed. */
struct probes {
	VECTOR(struct probe) list;
	struct trap traps[TRAP_KINDS]; // Each is set when it is first needed.
	int64_t timed_at;
	double *point_ns; // For each point in the shared memory, it is told what a visit costs.
};

void probes_init(struct probes *probes, const struct strings *texts, double *point_ns);
void probes_deinit(struct probes *probes);

/** Attach each in the files that have turned up since last time. */
void probes_attach(struct probes *probes, struct loaded *loaded, struct code_index *code);

/** Bring `point_ns` up to date, if it has been a while. */
void probes_time(struct probes *probes);

/** For the first that is not attached. Unless `final`, only if no later file could change that. */
struct error *probes_check(const struct probes *probes, bool final);

#endif
