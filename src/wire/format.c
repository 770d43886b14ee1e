#include "wire/format.h"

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

uint64_t lvr_hash(const void *data, size_t size, uint64_t seed)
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

static uint32_t fold(uint64_t hash)
{
	uint32_t sum = (uint32_t)(hash ^ hash >> 32);
	return sum ? sum : 1;
}

uint32_t lvr_header_checksum(const struct file_header *header)
{
	const size_t from = offsetof(struct file_header, id);
	struct file_header copy = *header;
	copy.exported = 0; // Set after the file is closed.
	return fold(lvr_hash((const char *)&copy + from, sizeof(copy) - from, 0));
}

uint32_t lvr_block_checksum(const struct block *block)
{
	size_t from = sizeof(*block), to = block->size;

	if (block->type == BLOCK_SLOT) {
		to = from;
	} else if (block->type == BLOCK_CHUNK) {
		const struct chunk_block *chunk = (const struct chunk_block *)block;
		from = offsetof(struct chunk_block, sealed);
		to = chunk_used(chunk, chunk->sealed);
	}
	uint64_t seed = (uint64_t)block->type << 32 | block->size;
	return fold(lvr_hash((const char *)block + from, to - from, seed));
}

void lvr_block_seal(struct block *block, enum block_type type, size_t size)
{
	block->magic = BLOCK_MAGIC;
	block->type = type;
	block->size = (uint32_t)size;
	block->checksum = lvr_block_checksum(block);
}

void lvr_chunk_seal(struct chunk_block *chunk)
{
	if (chunk->block.checksum)
		return;
	uint64_t commit = __atomic_load_n(&chunk->live, __ATOMIC_ACQUIRE);
	if (chunk_used(chunk, commit) > chunk->block.size)
		return;
	chunk->sealed = commit;
	__atomic_store_n(&chunk->block.checksum, lvr_block_checksum(&chunk->block),
			 __ATOMIC_RELEASE);
}
