#include "format/checksum.h"

#include <string.h>

static inline uint64_t mix(uint64_t state, uint64_t word)
{
	state = (state ^ word) * 0x9e3779b97f4a7c15ull;
	return state << 29 | state >> 35;
}

static inline uint64_t load(const char *p)
{
	uint64_t word;
	memcpy(&word, p, sizeof(word));
	return word;
}

uint64_t lvr_checksum(const void *data, size_t size, uint64_t seed)
{
	const char *p = data;
	uint64_t a = mix(seed, size);

	if (size >= 32) {
		// Four lanes hide the multiplier's latency.
		uint64_t b = 1, c = 2, d = 3;
		for (; size >= 32; p += 32, size -= 32) {
			a = mix(a, load(p));
			b = mix(b, load(p + 8));
			c = mix(c, load(p + 16));
			d = mix(d, load(p + 24));
		}
		a = mix(mix(mix(mix(a, 0), b), c), d);
	}
	for (; size >= 8; p += 8, size -= 8)
		a = mix(a, load(p));

	uint64_t tail = 0;
	for (size_t i = 0; i < size; i++)
		tail |= (uint64_t)(uint8_t)p[i] << 8 * i;
	return mix(mix(a, tail), 0);
}
