#include "import/hashed_strings.h"
#include "util/nomalloc/hash.h"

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

void build_strings_clear(struct build_strings *strings)
{
	strings->bytes.count = 0;
	lvr_map_clear(&strings->list);
	build_strings_add(strings, STR(""));
}

void build_strings_deinit(struct build_strings *strings)
{
	free(strings->bytes.items);
	lvr_map_deinit(&strings->list);
}

uint32_t build_strings_find(const struct build_strings *strings, uint64_t hash)
{
	return map_find_number(&strings->list, sizeof(struct build_string), hash);
}

uint32_t build_strings_add(struct build_strings *strings, struct str text)
{
	uint64_t hash = build_hash(text);
	uint32_t id = build_strings_find(strings, hash);
	if (id != BUILD_NONE)
		return id;

	struct build_string *string = map_add_new(&strings->list, sizeof(*string), hash);
	must(string);
	*string = (struct build_string){ hash, strings->bytes.count, text.size };
	strings->bytes.count += text.size + 1;
	VECTOR_RESERVE(&strings->bytes, strings->bytes.count);
	*(char *)mempcpy(strings->bytes.items + string->offset, text.data, text.size) = '\0';
	return strings->list.count - 1;
}
