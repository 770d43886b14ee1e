/* Hashing bytes. */
#ifndef LEVER_UTIL_NOMALLOC_HASH_H
#define LEVER_UTIL_NOMALLOC_HASH_H

#include <stddef.h>
#include <stdint.h>

/**
 * A fast hash that any change to one 8-byte word alters. The checksums of the .lever format are
 * made with it, so it must never change.
 */
uint64_t lvr_hash(const void *data, size_t size, uint64_t seed);

#endif
