/* The tool's side of the kernel engine. Everything that it attaches ends when its process does. */
#ifndef LEVER_CAUSAL_EXPERIMENTS_BPF_ENGINE_H
#define LEVER_CAUSAL_EXPERIMENTS_BPF_ENGINE_H

#include "causal/experiments/study.h"
#include "util/pattern.h"

/** It is all borrowed. */
struct bpf_engine_options {
	const pid_t *pids;
	size_t pid_count;
	const char *cgroup;
	const char *command; // Or NULL.
	const struct strings *probes; // Each is FILE:LINE or a function.
	const char *fixed_kernel; // As the user wrote it, and compiled.
	const struct patterns *fixed_symbols;
	const char *fixed_process;
};

struct bpf_engine;

/** Load it, and attach nothing yet. The error says what is missing. */
struct error *bpf_engine_create(struct bpf_engine **ret);

/** After the study's end. NULL is fine. */
void bpf_engine_destroy(struct bpf_engine *engine);

struct sampler_shm *bpf_engine_shm(struct bpf_engine *engine);

/** Attach it, for a study that uses its shared memory. It prepares a command's `environment`. */
struct error *bpf_engine_start(struct bpf_engine *engine, struct study *study,
			       const struct bpf_engine_options *options,
			       struct strings *environment);

/** Detach it. */
void bpf_engine_stop(struct bpf_engine *engine);

/** How many samples came before the tables for their code were made. */
uint64_t bpf_engine_dropped(const struct bpf_engine *engine);

/** Why nothing was measured, if it is for a reason of this engine's; else NULL. */
struct error *bpf_engine_diagnose(struct bpf_engine *engine);

void bpf_engine_report(struct bpf_engine *engine, struct result *result);

#endif
