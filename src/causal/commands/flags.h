/* The options of `lever causal run`. */
#ifndef LEVER_CAUSAL_COMMANDS_FLAGS_H
#define LEVER_CAUSAL_COMMANDS_FLAGS_H

#include "causal/experiments/bpf_engine.h"
#include "cli/shared/flags.h"
#include "profile/engine.h"

#define DEFAULT_PROFILE "profile.coz"

/** Starts zeroed, and is not to be moved. */
struct causal_options {
	struct study_options study;
	struct bpf_engine_options kernel;
	enum engine_choice engine;
	const char *needs_kernel; // An option that only the kernel engine has, or NULL.
	int64_t duration_ns;

	struct strings binaries, sources, zones, probes;
	struct patterns fixed_symbols;
	struct pid_list pids;
	char *fixed_file;
};

extern const struct flag causal_flags[];

struct error *causal_flags_read(const struct arguments *arguments, struct causal_options *ret);
void causal_options_deinit(struct causal_options *options);

#endif
