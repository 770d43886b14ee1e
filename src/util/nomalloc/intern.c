#include "util/nomalloc/intern.h"

#include "util/nomalloc/hash.h"

void lvr_intern_deinit(struct intern *intern)
{
	lvr_buffer_deinit(&intern->bytes);
	lvr_map_deinit(&intern->spans);
}

static uint32_t hash_of(struct str key)
{
	return (uint32_t)lvr_hash(key.data, key.size, 0);
}

static bool is_key(const struct map *spans, uint32_t id, const void *key)
{
	const struct intern *intern = CONTAINER_OF(spans, struct intern, spans);
	return str_equal(intern_get(intern, id), *(const struct str *)key);
}

static ALWAYS_INLINE uint32_t find(const struct intern *intern, struct str key, uint32_t hash)
{
	return intern->spans.count ? map_slot_row(*map_probe(&intern->spans, hash, is_key, &key)) :
				     INTERN_NONE;
}

uint32_t lvr_intern_find(const struct intern *intern, struct str key)
{
	return find(intern, key, hash_of(key));
}

uint32_t lvr_intern_add(struct intern *intern, struct str key)
{
	uint32_t hash = hash_of(key), id = find(intern, key, hash);
	if (id != INTERN_NONE)
		return id;

	size_t offset = intern->bytes.size;
	if (!lvr_buffer_resize(&intern->bytes, ALIGN8(offset + key.size + 1)))
		return INTERN_NONE;
	struct intern_span *span = lvr_map_append(&intern->spans, sizeof(*span), hash);
	if (!span)
		return INTERN_NONE;
	*span = (struct intern_span){ offset, key.size };
	memcpy(intern->bytes.data + offset, key.data, key.size);
	return intern->spans.count - 1;
}
