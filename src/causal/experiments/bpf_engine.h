/* The tool's side of the kernel engine. Everything that it attaches ends when its process does. */
#ifndef LEVER_CAUSAL_EXPERIMENTS_BPF_ENGINE_H
#define LEVER_CAUSAL_EXPERIMENTS_BPF_ENGINE_H

#include "causal/experiments/study.h"
#include "util/pattern.h"

/** It is all borrowed. */
struct kernel_options {
	const pid_t *pids;
	size_t pid_count;
	const char *cgroup;
	const char *command; // Or NULL.
	const struct strings *probes; // Each is FILE:LINE or a function.
	const char *fixed_kernel; // As the user wrote it, and compiled.
	const struct patterns *fixed_symbols;
	const char *fixed_process;
};

struct kernel_engine;

/** Load it, and attach nothing yet. The error says what is missing. */
struct error *kernel_engine_create(struct kernel_engine **ret);

/** After the study's end. NULL is fine. */
void kernel_engine_destroy(struct kernel_engine *engine);

struct board *kernel_engine_board(struct kernel_engine *engine);

/** Attach it, for a study on its board. With a command, `environment` is made ready for that. */
struct error *kernel_engine_start(struct kernel_engine *engine, struct study *study,
				  const struct kernel_options *options,
				  struct strings *environment);

/** Detach it. */
void kernel_engine_stop(struct kernel_engine *engine);

/** Why nothing was measured, if it is for a reason of this engine's; else NULL. */
struct error *kernel_engine_excuse(struct kernel_engine *engine);

void kernel_engine_report(struct kernel_engine *engine, struct result *result);

#endif
