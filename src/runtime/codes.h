/*
 * Keys to site codes. Threads and signal handlers read it without the lock while another thread
 * adds to it, so an outgrown table is never freed. A struct map, which moves as it grows, will not
 * do.
 */
#ifndef LEVER_RUNTIME_CODES_H
#define LEVER_RUNTIME_CODES_H

#include "util/nomalloc/sys.h"

/** NULL is an empty one. No key is 0. */
struct codes {
	size_t mask, count;
	struct code_entry {
		uint64_t key;
		uint32_t code; // 0: not known, or no longer.
	} entries[];
};

static inline struct code_entry *codes_probe(struct codes *in, uint64_t key)
{
	for (size_t i = key * 0x9e3779b97f4a7c15ull >> 32;; i++) {
		struct code_entry *entry = &in->entries[i & in->mask];
		uint64_t found = LOAD(&entry->key);
		if (found == key || !found)
			return entry;
	}
}

static inline uint32_t codes_find(struct codes **codes, uint64_t key)
{
	struct codes *in = LOAD(codes);
	struct code_entry *entry = in ? codes_probe(in, key) : NULL;
	return entry && LOAD(&entry->key) == key ? LOAD(&entry->code) : 0;
}

// These need the lock.

/** Make room for one more. False when out of memory. */
bool lvr_codes_reserve(struct codes **codes);
void lvr_codes_set(struct codes *codes, uint64_t key, uint32_t code);

#endif
