#include "format/layout.h"
#include "format/checksum.h"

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
	return fold(lvr_checksum((const char *)&copy + from, sizeof(copy) - from, 0));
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
	return fold(lvr_checksum((const char *)block + from, to - from, seed));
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
