#include "util/nomalloc/intern.h"

#include "util/nomalloc/hash.h"

void lvr_intern_deinit(struct intern *intern)
{
	lvr_buffer_deinit(&intern->bytes);
	lvr_buffer_deinit(&intern->spans);
	lvr_buffer_deinit(&intern->table);
}

static uint32_t hash_of(struct str key)
{
	return (uint32_t)lvr_hash(key.data, key.size, 0);
}

/** The entry that holds `key`, or the empty one where it belongs. */
static uint64_t *probe(const struct intern *intern, struct str key, uint32_t hash)
{
	uint64_t *table = BUFFER_ITEMS(&intern->table, uint64_t);
	size_t mask = BUFFER_COUNT(&intern->table, uint64_t) - 1;

	for (size_t i = hash & mask;; i = (i + 1) & mask) {
		if (!table[i] || (table[i] >> 32 == hash &&
				  str_equal(intern_get(intern, (uint32_t)table[i] - 1), key)))
			return &table[i];
	}
}

static bool grow_table(struct intern *intern)
{
	struct buffer grown = { 0 };
	if (!lvr_buffer_resize(&grown, GREATER(intern->table.size * 2, 4096)))
		return false;

	uint64_t *table = BUFFER_ITEMS(&grown, uint64_t);
	size_t mask = BUFFER_COUNT(&grown, uint64_t) - 1;
	for (size_t from = 0; from < BUFFER_COUNT(&intern->table, uint64_t); from++) {
		uint64_t entry = BUFFER_ITEMS(&intern->table, uint64_t)[from];
		size_t to = entry >> 32 & mask;
		while (entry && table[to])
			to = (to + 1) & mask;
		table[to] |= entry;
	}
	lvr_buffer_deinit(&intern->table);
	intern->table = grown;
	return true;
}

uint32_t lvr_intern_find(const struct intern *intern, struct str key)
{
	return intern->table.size ? (uint32_t)*probe(intern, key, hash_of(key)) - 1 : INTERN_NONE;
}

uint32_t lvr_intern_add(struct intern *intern, struct str key)
{
	uint32_t id = intern_count(intern), hash = hash_of(key);
	if (id >= BUFFER_COUNT(&intern->table, uint64_t) / 2 &&
	    (id >= 1u << 31 || !grow_table(intern)))
		return INTERN_NONE;

	uint64_t *entry = probe(intern, key, hash);
	if (*entry)
		return (uint32_t)*entry - 1;

	struct intern_span span = { intern->bytes.size, key.size };
	if (!lvr_buffer_resize(&intern->bytes, ALIGN8(span.offset + key.size + 1)) ||
	    !BUFFER_PUSH(&intern->spans, span))
		return INTERN_NONE;
	memcpy(intern->bytes.data + span.offset, key.data, key.size);
	*entry = (uint64_t)hash << 32 | (id + 1);
	return id;
}
