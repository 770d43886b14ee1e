/* Hashing bytes. */
#ifndef LEVER_UTIL_NOMALLOC_HASH_H
#define LEVER_UTIL_NOMALLOC_HASH_H

#include <stddef.h>
#include <stdint.h>

/**
 * For hash tables, and for code that must build with libc alone. Elsewhere, a hash that stands for
 * its data comes from identity.h. The names of some stored compiler traces hold values of this one.
 */
uint64_t lvr_hash(const void *data, size_t size, uint64_t seed);

#endif
