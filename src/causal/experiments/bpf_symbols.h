/* The kernel's functions, as targets. */
#ifndef LEVER_CAUSAL_EXPERIMENTS_BPF_SYMBOLS_H
#define LEVER_CAUSAL_EXPERIMENTS_BPF_SYMBOLS_H

#include "causal/bpf/bpf_shm.h"
#include "util/nomalloc/intern.h"
#include "util/pattern.h"

/**
 * Fill in the engine's table, and number the names in `ret_names`. Those that match `fixed`, which
 * may be NULL, are TARGET_FIXED; it returns how many. The table stays empty if addresses are
 * hidden.
 */
size_t kernel_symbols_read(struct bpf_shm *kernel, const struct patterns *fixed,
			   struct intern *ret_names);

#endif
