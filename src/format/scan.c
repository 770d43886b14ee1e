#include "format/scan.h"

#include <errno.h>
#include <string.h>

#define READ_AHEAD (16u << 10)

/** Load up to `size` bytes at `offset`, aligned. Returns how many the file has. */
static size_t load(struct scan *scan, uint64_t offset, size_t size, char **ret)
{
	uint64_t within = offset - scan->window_offset;
	if (offset >= scan->window_offset && within + size <= scan->window.size &&
	    within % 8 == 0) {
		*ret = scan->window.data + within;
		return size;
	}

	ssize_t got = -ENOMEM;
	if (lvr_buffer_reserve(&scan->window, size + READ_AHEAD))
		got = lvr_read(scan->fd, scan->window.data, size + READ_AHEAD, offset);
	if (got < 0)
		scan->error = (int)-got;
	scan->window_offset = offset;
	scan->window.size = (size_t)GREATER(got, 0);
	*ret = scan->window.data;
	return LESSER(size, scan->window.size);
}

static bool is_plausible(const struct block *block)
{
	return block->magic == BLOCK_MAGIC && block->size >= sizeof(*block) &&
	       block->size <= BLOCK_SIZE_MAX && block->size % 8 == 0;
}

/** Whether a block other than a chunk is as long as its own fields say. */
static bool fits(const struct block *block)
{
	const struct process_block *process = (const void *)block;
	const struct site_block *site = (const void *)block;

	switch (block->type) {
	case BLOCK_PROCESS:
		return block->size >= sizeof(*process) &&
		       block->size >= sizeof(*process) + process->name_size + process->session_size;
	case BLOCK_SITE:
	case BLOCK_FUNCTION:
	case BLOCK_LABEL:
	case BLOCK_LANE:
	case BLOCK_NOTE:
	case BLOCK_ATTACHMENT:
		return block->size >= sizeof(*site) &&
		       block->size >= sizeof(*site) + site->name_size + site->file_size;
	case BLOCK_EXIT:
		return block->size >= sizeof(struct exit_block);
	case BLOCK_SLOT:
		return block->size >= sizeof(struct slot_block);
	default:
		return true;
	}
}

/** Check and visit a chunk of which `have` bytes are loaded. */
static bool take_chunk(struct scan *scan, struct found_block found, size_t have, bool trusted)
{
	const struct chunk_block *chunk = (const void *)found.block;
	if (have < sizeof(*chunk) || chunk->name_size > THREAD_NAME_MAX ||
	    have < chunk_used(chunk, 0))
		return false;
	uint64_t used = chunk_used(chunk, chunk_commit(chunk));
	bool sealed = chunk->block.checksum != 0;
	if (used > chunk->block.size || (!sealed && !found.in_slot))
		return false;

	found.cut = !trusted && have < used;
	if (found.cut && !scan->salvage)
		return false;
	if (sealed && !trusted && !found.cut &&
	    chunk->block.checksum != lvr_block_checksum(found.block))
		return false;
	found.size = (uint32_t)(found.cut ? have : used);
	scan->visit(scan, &found);
	return true;
}

static void take_slot(struct scan *scan, const struct slot_block *slot, uint64_t offset,
		      size_t have)
{
	if (scan->live) {
		// Emptied while we read it: its chunks are further on in the file by now.
		struct slot_block now;
		if (lvr_read(scan->fd, &now, sizeof(now), offset) != sizeof(now) ||
		    now.generation != slot->generation)
			return;
	}

	size_t at = sizeof(*slot);
	for (uint32_t left = slot->chunks; left > 0 && at + sizeof(struct block) <= have; left--) {
		struct block *block = (struct block *)((char *)slot + at);
		if (!is_plausible(block) || block->type != BLOCK_CHUNK)
			break;
		struct found_block found = { .block = block,
					     .offset = offset + at,
					     .in_slot = true };
		size_t size = block->size;
		if (!take_chunk(scan, found, have - at, false))
			scan->skipped_bytes += LESSER(size, have - at);
		at += size;
	}
}

/** Returns the size of the block at `offset`, or 0 if there is no sound one. */
static size_t take_block(struct scan *scan, uint64_t offset, struct block header)
{
	if (!is_plausible(&header))
		return 0;
	bool trusted = scan->skim && header.type == BLOCK_CHUNK;
	size_t want = header.size;
	if (trusted)
		want = LESSER(want, sizeof(struct chunk_block) + THREAD_NAME_MAX);

	char *bytes;
	size_t have = load(scan, offset, want, &bytes);
	struct block *block = (struct block *)bytes;
	if (have < sizeof(header) || memcmp(block, &header, sizeof(header)) != 0)
		return 0;

	struct found_block found = { .block = block, .offset = offset, .size = header.size };
	if (header.type == BLOCK_CHUNK)
		return take_chunk(scan, found, have, trusted) ? header.size : 0;
	if (have < (header.type == BLOCK_SLOT ? sizeof(struct slot_block) : header.size) ||
	    header.checksum != lvr_block_checksum(block) || !fits(block))
		return 0;

	if (header.type == BLOCK_SLOT)
		take_slot(scan, (const struct slot_block *)block, offset, have);
	else
		scan->visit(scan, &found);
	return header.size;
}

/** The distance to the next place where a block may start, which may be off the 8-byte grid. */
static size_t skip_damage(const struct scan *scan, uint64_t offset)
{
	const uint32_t magic = BLOCK_MAGIC;
	size_t within = offset - scan->window_offset;
	if (within + sizeof(magic) >= scan->window.size)
		return 1;
	const char *from = scan->window.data + within;
	size_t size = scan->window.size - within;
	const char *next = memmem(from + 1, size - 1, &magic, sizeof(magic));
	return next ? (size_t)(next - from) : size - sizeof(magic) + 1;
}

int lvr_scan(struct scan *scan)
{
	scan->skipped_bytes = 0;
	scan->error = 0;
	for (uint64_t offset = GREATER(scan->from, sizeof(struct file_header)); !scan->error;) {
		char *bytes;
		size_t have = load(scan, offset, sizeof(struct block), &bytes);
		if (have < sizeof(struct block)) {
			scan->skipped_bytes += have;
			break;
		}
		size_t size = take_block(scan, offset, *(struct block *)bytes);
		if (!size) {
			size = skip_damage(scan, offset);
			scan->skipped_bytes += size;
		}
		offset += size;
	}
	lvr_buffer_deinit(&scan->window);
	return scan->error;
}
