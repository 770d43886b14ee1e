#include "wire/pool.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define SLOTS_MAX 32768
// Most threads record little, so each starts with a small slot.
#define SMALL_SLOT (16u << 10)
#define LARGE_SLOT (256u << 10)
#define LARGE_SLOTS_MAX 64
#define BACKLOG_MAX 64
#define SCRAP_ROOM 1024
#define RECORDER_PATIENCE_NS (250 * NS_PER_MS)

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static size_t page_lead(uint64_t position)
{
	return position & (uint64_t)(sysconf(_SC_PAGESIZE) - 1);
}

static void unmap_slot(struct slot_block *slot)
{
	size_t lead = page_lead((uintptr_t)slot);
	munmap((char *)slot - lead, lead + slot->block.size);
}

static struct slot_block *map_slot(struct live_file *file, uint64_t offset)
{
	struct block block;
	int fd = lvr_file_fd(file);
	if (lvr_read(fd, &block, sizeof(block), offset) != sizeof(block) ||
	    block.type != BLOCK_SLOT || block.checksum != lvr_block_checksum(&block))
		return NULL;

	size_t lead = page_lead(offset);
	char *pages = mmap(NULL, lead + block.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			   (off_t)(offset - lead));
	if (pages == MAP_FAILED) {
		STORE(&file->header->write_errno, (uint32_t)errno);
		return NULL;
	}
	return (struct slot_block *)(pages + lead);
}

static struct slot_block **slot_table(struct live_file *file)
{
	if (!LOAD(&file->slots)) {
		struct slot_block **table = lvr_pages(SLOTS_MAX * sizeof(void *));
		if (table && !SWAP_IF(&file->slots, NULL, table))
			munmap(table, SLOTS_MAX * sizeof(void *));
	}
	return LOAD(&file->slots);
}

/** Where the offset of slot `i` is kept. The slots before it must have been visited. */
static uint64_t *link_to(struct live_file *file, size_t i)
{
	return i ? &LOAD(&LOAD(&file->slots)[i - 1])->next : &file->header->first_slot;
}

/** Slot `i`, or NULL past the last. The slots before it must have been visited. */
static struct slot_block *slot_at(struct live_file *file, size_t i)
{
	struct slot_block **table = slot_table(file);
	if (!table || i >= SLOTS_MAX)
		return NULL;
	if (!LOAD(&table[i]) && LOAD(link_to(file, i))) {
		struct slot_block *slot = map_slot(file, LOAD(link_to(file, i)));
		if (slot && !SWAP_IF(&table[i], NULL, slot))
			unmap_slot(slot);
	}
	return LOAD(&table[i]);
}

void lvr_pool_deinit(struct live_file *file)
{
	if (!file->slots)
		return;
	for (size_t i = 0; i < SLOTS_MAX && file->slots[i]; i++)
		unmap_slot(file->slots[i]);
	munmap(file->slots, SLOTS_MAX * sizeof(void *));
	file->slots = NULL;
}

static struct slot_block *add_slot(struct live_file *file, uint32_t size, size_t count)
{
	uint64_t offset;
	if (!slot_table(file) || count >= SLOTS_MAX || lvr_file_append_slot(file, size, &offset))
		return NULL;

	size_t i = count;
	while (!SWAP_IF(link_to(file, i), 0, offset)) {
		if (!slot_at(file, i++))
			return NULL;
	}
	struct slot_block *slot = slot_at(file, i);
	if (slot) {
		// One call instead of a page fault in the middle of some zone every 4 KiB.
		size_t lead = page_lead((uintptr_t)slot);
		madvise((char *)slot - lead, lead + size, MADV_POPULATE_WRITE);
	}
	return slot;
}

/** What a walk over a slot's chunks found. */
struct contents {
	uint32_t bytes;
	uint64_t events;
};

/**
 * Walk the chunks, fixing the size of the last, which its thread never closed if it died. They come
 * from a shared file, so their sizes are checked.
 */
static struct contents close_chunks(struct slot_block *slot, bool seal)
{
	struct contents found = { 0 };
	for (uint32_t left = LOAD(&slot->chunks); left > 0; left--) {
		struct chunk_block *chunk = (struct chunk_block *)(slot_data(slot) + found.bytes);
		uint32_t room = slot_capacity(slot) - found.bytes;
		if (room < sizeof(*chunk) || chunk->block.size > room || chunk->block.size % 8)
			break;
		uint64_t commit = LOAD(&chunk->live), used = ALIGN8(chunk_used(chunk, commit));
		if (left == 1 && !chunk->block.checksum)
			chunk->block.size = (uint32_t)LESSER(used + EVENT_ROOM, chunk->block.size);
		if (seal)
			lvr_chunk_seal(chunk);
		found.bytes += chunk->block.size;
		found.events += COMMIT_EVENTS(commit);
	}
	return found;
}

static void empty(struct slot_block *slot)
{
	STORE(&slot->chunks, 0);
	STORE(&slot->fill, 0);
	FETCH_ADD(&slot->generation, 1);
}

/** Copy a full slot to the end of the file. Dying halfway leaves a duplicate, which readers skip.
 */
static int drain(struct live_file *file, struct slot_block *slot)
{
	if (!SWAP_IF(&slot->owner, SLOT_FULL, file->self))
		return 0;
	int error = lvr_file_append(file, slot_data(slot), close_chunks(slot, true).bytes, 0, NULL);
	if (!error)
		empty(slot);
	STORE(&slot->owner, error ? SLOT_FULL : SLOT_FREE);
	return error;
}

static bool overwrite(struct live_file *file, struct slot_block *slot)
{
	if (!SWAP_IF(&slot->owner, SLOT_FULL, file->self))
		return false;
	file_tally(file, TALLY_OVERWRITTEN, close_chunks(slot, false).events);
	FETCH_SUB(&file->header->blocks, slot->chunks);
	if (slot->filled_ns > LOAD(&file->header->overwritten_until_ns))
		STORE(&file->header->overwritten_until_ns, slot->filled_ns);
	empty(slot);
	return true;
}

int lvr_pool_drain(struct live_file *file)
{
	struct slot_block *slot;
	for (size_t i = 0; !file->header->keep_last && (slot = slot_at(file, i)); i++) {
		if (LOAD(&slot->owner) != SLOT_FULL)
			continue;
		int error = drain(file, slot);
		lvr_futex_bump(&file->header->progress);
		if (error)
			return error;
	}
	return 0;
}

void lvr_pool_release(struct live_file *file, struct slot_block *slot, bool full)
{
	STORE(&slot->fill, close_chunks(slot, false).bytes);
	if (!full && slot_capacity(slot) - slot->fill >= SCRAP_ROOM) {
		STORE(&slot->owner, SLOT_FREE);
		return;
	}
	STORE(&slot->filled_ns, lvr_monotonic_ns());
	STORE(&slot->owner, SLOT_FULL);
	if (file->header->keep_last)
		return;
	if (LOAD(&file->header->recorder))
		lvr_futex_bump(&file->header->doorbell);
	else
		drain(file, slot);
}

static bool held_elsewhere(const struct live_file *file, uint64_t owner)
{
	return (owner & 1) && owner != file->self;
}

static bool is_dead(const struct live_file *file, uint64_t owner)
{
	// A pid means nothing outside its namespace.
	return owner >> 32 == file->self >> 32 && kill((pid_t)((uint32_t)owner >> 1), 0) != 0 &&
	       errno == ESRCH;
}

/** Take back the slots of processes that are gone. */
static bool reclaim(struct live_file *file)
{
	bool any = false;
	uint64_t alive = 0;
	struct slot_block *slot;
	for (size_t i = 0; (slot = slot_at(file, i)); i++) {
		uint64_t owner = LOAD(&slot->owner);
		if (!held_elsewhere(file, owner) || owner == alive)
			continue;
		if (!is_dead(file, owner)) {
			alive = owner;
		} else if (SWAP_IF(&slot->owner, owner, file->self)) {
			lvr_pool_release(file, slot, false);
			any = true;
		}
	}
	return any;
}

bool lvr_pool_seal(struct live_file *file, uint64_t *ret_bytes)
{
	struct slot_block *slot;
	*ret_bytes = 0;
	for (size_t i = 0; (slot = slot_at(file, i)); i++) {
		// On overlayfs, a process that closes all descriptors loses its lock on the file.
		uint64_t owner = LOAD(&slot->owner);
		if (held_elsewhere(file, owner) && !is_dead(file, owner))
			return false;
		*ret_bytes += slot->block.size;
	}
	for (size_t i = 0; (slot = slot_at(file, i)); i++)
		close_chunks(slot, true);
	STORE(&file->header->first_slot, 0);
	return true;
}

bool lvr_pool_await_recorder(struct live_file *file, uint32_t seen, int64_t ns)
{
	struct file_header *header = file->header;
	lvr_futex_bump(&header->doorbell);
	// In steps, so that being stopped and continued does not use up the patience.
	for (int step = 0; step < 10; step++) {
		if (LOAD(&header->progress) != seen)
			return true;
		lvr_futex_wait(&header->progress, seen, ns / 10);
	}
	STORE(&header->recorder, 0);
	return false;
}

struct survey {
	struct slot_block *fitting; // Free, with room, and of the size wanted.
	struct slot_block *other; // Free, with room.
	struct slot_block *oldest_full;
	size_t count, large, full;
	uint64_t bytes;
};

static bool has_room(const struct slot_block *slot, uint32_t need)
{
	return (uint64_t)LOAD(&slot->fill) + need <= slot_capacity(slot);
}

static struct survey survey(struct live_file *file, uint32_t need, uint32_t size)
{
	struct survey found = { 0 };
	struct slot_block *slot;
	for (; !found.fitting && (slot = slot_at(file, found.count)); found.count++) {
		uint64_t owner = LOAD(&slot->owner);
		found.bytes += slot->block.size;
		found.large += slot->block.size == LARGE_SLOT;
		if (owner == SLOT_FREE && has_room(slot, need)) {
			*(slot->block.size == size ? &found.fitting : &found.other) = slot;
		} else if (owner == SLOT_FULL) {
			if (!found.oldest_full ||
			    LOAD(&slot->filled_ns) < LOAD(&found.oldest_full->filled_ns))
				found.oldest_full = slot;
			found.full++;
		}
	}
	return found;
}

static bool claim(struct live_file *file, struct slot_block *slot, uint32_t need)
{
	if (!SWAP_IF(&slot->owner, SLOT_FREE, file->self))
		return false;
	if (has_room(slot, need))
		return true;
	STORE(&slot->owner, SLOT_FREE);
	return false;
}

static struct slot_block *acquire_in_ring(struct live_file *file, uint32_t need)
{
	const uint64_t budget = file->header->keep_last;
	const uint32_t size = (uint32_t)LESSER(GREATER(budget / 128, 8192), BLOCK_SIZE_MAX) & ~7u;

	for (;;) {
		struct survey found = survey(file, need, size);
		if (found.fitting) {
			if (claim(file, found.fitting, need))
				return found.fitting;
			continue;
		}
		if (reclaim(file))
			continue;
		// With more threads than the budget has slots, each still needs one.
		if (found.bytes + size <= budget || !found.oldest_full) {
			struct slot_block *slot = add_slot(file, size, found.count);
			if (slot || !found.oldest_full)
				return slot;
		}
		if (overwrite(file, found.oldest_full))
			return found.oldest_full;
	}
}

struct slot_block *lvr_pool_acquire(struct live_file *file, uint32_t need, bool busy)
{
	if (file->header->keep_last)
		return acquire_in_ring(file, need);

	for (;;) {
		uint32_t seen = LOAD(&file->header->progress);
		struct survey found = survey(file, need, busy ? LARGE_SLOT : SMALL_SLOT);
		if (found.fitting) {
			if (claim(file, found.fitting, need))
				return found.fitting;
			continue;
		}
		bool recorder = LOAD(&file->header->recorder);
		if (found.full && !recorder && drain(file, found.oldest_full) == 0)
			continue;
		if (reclaim(file))
			continue;

		bool may_grow = busy ? found.large < LARGE_SLOTS_MAX : found.full < BACKLOG_MAX;
		struct slot_block *slot = NULL;
		if (may_grow)
			slot = add_slot(file, busy ? LARGE_SLOT : SMALL_SLOT, found.count);
		if (slot)
			return slot;

		if (found.other) {
			if (claim(file, found.other, need))
				return found.other;
		} else if (found.full && recorder) {
			lvr_pool_await_recorder(file, seen, RECORDER_PATIENCE_NS);
		} else {
			return add_slot(file, SMALL_SLOT, found.count);
		}
	}
}
