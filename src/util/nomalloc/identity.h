/*
 * A hash that stands for its data: equal hashes are taken for equal data. It is xxHash's XXH3, all
 * inline, so nothing more is linked. liblever and the sampling agents, which build without any
 * package, do not include this.
 */
#ifndef LEVER_UTIL_NOMALLOC_IDENTITY_H
#define LEVER_UTIL_NOMALLOC_IDENTITY_H

#include <stdint.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static inline uint64_t hash_identity(const void *data, size_t size, uint64_t seed)
{
	return XXH3_64bits_withSeed(data, size, seed);
}

#endif
