/* Numbers in as few bytes as they need: seven bits to a byte, the lowest first, as in protobuf. */
#ifndef LEVER_UTIL_VARINT_H
#define LEVER_UTIL_VARINT_H

#include <stdbool.h>
#include <stdint.h>

#define VARINT_MAX 10 // Bytes.

/** Returns where it ends. */
static inline char *varint_put(char *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	return at;
}

/** Move `*at` past one. False if it is too long, or if `end` comes first. */
static inline bool varint_get(const char **at, const char *end, uint64_t *ret)
{
	*ret = 0;
	for (unsigned shift = 0; *at < end && shift < 64; shift += 7) {
		uint8_t byte = (uint8_t) * (*at)++;
		*ret |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

#endif
