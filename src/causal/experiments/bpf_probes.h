/* Progress points in programs that have none: a uprobe on a line or on a function. */
#ifndef LEVER_CAUSAL_EXPERIMENTS_BPF_PROBES_H
#define LEVER_CAUSAL_EXPERIMENTS_BPF_PROBES_H

#include "causal/experiments/bpf_load.h"
#include "profile/code_index.h"

struct probe {
	const char *text;
	char *file; // NULL for a function.
	uint32_t line;
	struct line_search nearby;
	int error; // From attaching it.
	bool attached;
	bool searched[MODULES_MAX];
};

/** Starts zeroed. */
struct probes {
	VECTOR(struct probe) list;
};

void probes_init(struct probes *probes, const struct strings *texts);
void probes_deinit(struct probes *probes);

/** Attach each in the files that have turned up since last time. */
void probes_attach(struct probes *probes, struct loaded *loaded, struct code_index *code);

/** For the first that is not attached. Unless `final`, only if no later file could change that. */
struct error *probes_check(const struct probes *probes, bool final);

#endif
