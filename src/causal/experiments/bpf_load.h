/* The BPF object: loading it, mapping what it shares, and attaching its programs. */
#ifndef LEVER_CAUSAL_EXPERIMENTS_BPF_LOAD_H
#define LEVER_CAUSAL_EXPERIMENTS_BPF_LOAD_H

#include "causal/bpf/bpf_shm.h"
#include "util/error.h"
#include "util/memory.h"

#include <bpf/libbpf.h>

/** Starts zeroed. */
struct loaded {
	struct bpf_object *object;
	struct sampler_shm *shm;
	struct bpf_shm *kernel;
	int shm_fd;
	VECTOR(struct bpf_link *) links;
};

struct error *loaded_init(struct loaded *loaded);
void loaded_deinit(struct loaded *loaded);

/** The scheduler's hooks, and a clock on each core. */
struct error *loaded_attach(struct loaded *loaded, uint32_t period_ns);
void loaded_detach(struct loaded *loaded);

/** Count visits to an instruction, in any process in scope. Returns 0 or an errno value.
 */
int loaded_probe(struct loaded *loaded, const char *path, uint64_t offset, uint32_t point);

#endif
