#include "import/hashed_strings.h"

#include "util/nomalloc/identity.h"

uint64_t build_hash_pair(uint64_t first, uint64_t second)
{
	uint64_t words[] = { first, second };
	return hash_identity(words, sizeof(words), 0);
}

uint64_t build_hash(struct str text)
{
	return hash_identity(text.data, text.size, 0);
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
