/* What code needs to compile both for a process and as BPF, which has no libc. */
#ifndef LEVER_RUNTIME_SHM_PORTABLE_H
#define LEVER_RUNTIME_SHM_PORTABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __bpf__
// As in util/nomalloc/sys.h. BPF has no atomic loads or stores, but aligned ones are never torn.
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define LOAD(p) (*(volatile typeof(*(p)) *)(p))
#define STORE(p, value) (LOAD(p) = (value))
#define FETCH_ADD(p, value) __sync_fetch_and_add(p, value)
#define SWAP_IF(p, from, to) __sync_bool_compare_and_swap(p, from, to)
#define NS_PER_MS 1000000LL
#else
#include "util/nomalloc/sys.h"
#endif

/**
 * `value` modulo `count`, a power of two. The compiler is kept from dropping the mask where it
 * knows that the value is in range, because the BPF verifier may not know that.
 */
#define WITHIN(value, count)                          \
	({                                            \
		uint64_t within_ = (value);           \
		__asm__ volatile("" : "+r"(within_)); \
		within_ &((count)-1);                 \
	})

static ALWAYS_INLINE uint64_t hash_mix(uint64_t a, uint64_t b)
{
	uint64_t mixed = (a ^ b) * 0x9e3779b97f4a7c15ull + b;
	return mixed ^ mixed >> 29;
}

#endif
