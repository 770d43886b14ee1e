#include "util/nomalloc/hash.h"

#include <string.h>

// Neither is UTF-8, so no real text turns a factor into 0.
#define LEFT 0xc0f9e3779b97f4a7ull
#define RIGHT 0xfebf58476d1ce4e5ull

/** Both halves of the full product, so that every bit of either word reaches every bit. */
static inline uint64_t mix(uint64_t first, uint64_t second)
{
	unsigned __int128 product = (unsigned __int128)(first ^ LEFT) * (second ^ RIGHT);
	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t load(const char *p)
{
	uint64_t word;
	memcpy(&word, p, sizeof(word));
	return word;
}

uint64_t lvr_hash(const void *data, size_t size, uint64_t seed)
{
	const char *p = data;
	uint64_t a = mix(size, seed), b = mix(seed, size);
	if (size < 16) {
		uint64_t words[2] = { size >= 8 ? load(p) : 0, 0 }, rest = 0;
		for (size_t i = size & 8; i < size; i++)
			rest |= (uint64_t)(uint8_t)p[i] << 8 * (i % 8);
		words[size / 8] = rest;
		return mix(mix(words[0], words[1] ^ a), b);
	}
	const char *end = p + size;
	for (; end - p > 32; p += 32) {
		a = mix(load(p), load(p + 8) ^ a);
		b = mix(load(p + 16), load(p + 24) ^ b);
	}
	// The last two blocks may overlap each other, or those before.
	p = end - p < 16 ? end - 16 : p;
	return mix(mix(load(p), load(p + 8) ^ a), mix(load(end - 16), load(end - 8) ^ b));
}
