#include "import/hashed_strings.h"
#include "util/nomalloc/hash.h"

#define SLOTS_LEAST 1024
// Neither is UTF-8, so no real text turns a factor into 0.
#define LEFT 0xc0f9e3779b97f4a7ull
#define RIGHT 0xfebf58476d1ce4e5ull

static inline uint64_t fold(uint64_t a, uint64_t b)
{
	unsigned __int128 product = (unsigned __int128)a * b;
	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t build_hash_pair(uint64_t first, uint64_t second)
{
	return fold(first ^ LEFT, second ^ RIGHT);
}

static inline uint64_t load(const char *p)
{
	uint64_t word;
	memcpy(&word, p, sizeof(word));
	return word;
}

/** lvr_hash() will not do: it is for tables that compare their keys, and similar texts collide. */
uint64_t build_hash(struct str text)
{
	const char *p = text.data, *end = p + text.size;
	uint64_t a = build_hash_pair(text.size, 0), b = build_hash_pair(0, text.size);
	if (text.size < 16) {
		uint64_t words[2] = { 0 };
		memcpy(words, p, text.size);
		return build_hash_pair(build_hash_pair(words[0], words[1] ^ a), b);
	}
	for (; end - p > 32; p += 32) {
		a = build_hash_pair(load(p), load(p + 8) ^ a);
		b = build_hash_pair(load(p + 16), load(p + 24) ^ b);
	}
	// The last two blocks may overlap each other, or those before.
	p = end - p < 16 ? end - 16 : p;
	return build_hash_pair(build_hash_pair(load(p), load(p + 8) ^ a),
			       build_hash_pair(load(end - 16), load(end - 8) ^ b));
}

static uint64_t *probe(const struct build_strings *strings, uint64_t hash)
{
	size_t mask = strings->slots.count - 1;
	for (size_t i = hash & mask;; i = (i + 1) & mask) {
		uint64_t *slot = &strings->slots.items[i];
		if (!*slot || (*slot >> 32 == hash >> 32 &&
			       strings->list.items[(uint32_t)*slot - 1].hash == hash))
			return slot;
	}
}

static void resize(struct build_strings *strings, size_t slots)
{
	VECTOR_RESERVE(&strings->slots, slots);
	strings->slots.count = slots;
	memset(strings->slots.items, 0, slots * sizeof(uint64_t));
	for (size_t id = 0; id < strings->list.count; id++) {
		uint64_t hash = strings->list.items[id].hash;
		*probe(strings, hash) = hash >> 32 << 32 | (id + 1);
	}
}

void build_strings_clear(struct build_strings *strings)
{
	// The next trace is likely to be of about the same size.
	size_t slots = GREATER(strings->slots.count, SLOTS_LEAST);
	if (slots > SLOTS_LEAST && strings->list.count < slots / 16)
		slots /= 2;
	strings->bytes.count = strings->list.count = 0;
	resize(strings, slots);
	build_strings_add(strings, STR(""));
}

void build_strings_deinit(struct build_strings *strings)
{
	free(strings->bytes.items);
	free(strings->list.items);
	free(strings->slots.items);
}

uint32_t build_strings_find(const struct build_strings *strings, uint64_t hash)
{
	return (uint32_t)*probe(strings, hash) - 1;
}

uint32_t build_strings_add(struct build_strings *strings, struct str text)
{
	uint64_t hash = build_hash(text), *slot = probe(strings, hash);
	if (*slot)
		return (uint32_t)*slot - 1;

	size_t id = strings->list.count, offset = strings->bytes.count;
	must(id < INT32_MAX);
	*slot = hash >> 32 << 32 | (id + 1);
	VECTOR_PUSH(&strings->list, (struct build_string){ hash, offset, text.size });
	strings->bytes.count += text.size + 1;
	VECTOR_RESERVE(&strings->bytes, strings->bytes.count);
	*(char *)mempcpy(strings->bytes.items + offset, text.data, text.size) = '\0';
	if (id >= strings->slots.count / 2)
		resize(strings, strings->slots.count * 2);
	return (uint32_t)id;
}
