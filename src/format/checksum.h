/* The checksum of version 1 of the .lever format, which must never change. */
#ifndef LEVER_FORMAT_CHECKSUM_H
#define LEVER_FORMAT_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

/**
 * Any change to one 8-byte word alters it, so for one seed it maps single words one to one. Changes
 * to two words can cancel out, even in ordinary data: it does not tell different data apart.
 */
uint64_t lvr_checksum(const void *data, size_t size, uint64_t seed);

#endif
