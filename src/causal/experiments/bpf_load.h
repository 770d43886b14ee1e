/* The causal engine's BPF object, once it is loaded. */
#ifndef LEVER_CAUSAL_EXPERIMENTS_BPF_LOAD_H
#define LEVER_CAUSAL_EXPERIMENTS_BPF_LOAD_H

#include "causal/bpf/bpf_shm.h"
#include "profile/kernel/loader.h"

/** Starts zeroed. */
struct loaded {
	struct loader loader;
	struct sampler_shm *shm;
	struct bpf_shm *kernel;
};

/** Whether or not it fails, deinit its `loader`. */
struct error *loaded_init(struct loaded *loaded);

/** Count visits to an instruction, in any process in scope. Returns 0 or an errno value. */
int loaded_probe(struct loaded *loaded, const char *path, uint64_t offset, uint32_t point);

#endif
