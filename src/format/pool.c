#include "format/pool.h"

#include "format/sigbus.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

// Most threads record little, so each starts with a small slot.
#define SMALL_SLOT (16u << 10)
#define LARGE_SLOT (256u << 10)
#define RING_SLOT_MIN (8u << 10)
#define LARGE_SLOTS_MAX 64
#define BACKLOG_MAX 64
#define SCRAP_ROOM 1024
#define RECORDER_PATIENCE_NS (250 * NS_PER_MS)

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define TABLE_BYTES (SLOTS_MAX * sizeof(struct mapped_slot))

static void unmap_slot(struct mapped_slot mapped)
{
	size_t lead = lvr_page_lead((uintptr_t)mapped.slot);
	munmap((char *)mapped.slot - lead, lead + mapped.size);
}

static void map_slot(struct live_file *file, uint64_t offset, struct mapped_slot *entry)
{
	struct block block;
	int fd = lvr_file_fd(file);
	if (lvr_read(fd, &block, sizeof(block), offset) != sizeof(block) ||
	    block.type != BLOCK_SLOT || block.checksum != lvr_block_checksum(&block))
		return;

	size_t lead = lvr_page_lead(offset);
	char *pages = mmap(NULL, lead + block.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			   (off_t)(offset - lead));
	if (pages == MAP_FAILED) {
		STORE(&file->header->write_errno, (uint32_t)errno);
		return;
	}
	struct mapped_slot mapped = { (struct slot_block *)(pages + lead), block.size };
	STORE(&entry->size, mapped.size);
	if (!SWAP_IF(&entry->slot, NULL, mapped.slot))
		unmap_slot(mapped);
}

static struct mapped_slot *slot_table(struct live_file *file)
{
	if (!LOAD(&file->slots)) {
		struct mapped_slot *table = lvr_pages(TABLE_BYTES);
		if (table && !SWAP_IF(&file->slots, NULL, table))
			munmap(table, TABLE_BYTES);
	}
	return LOAD(&file->slots);
}

/** Where the offset of slot `i` is kept. The slots before it must have been visited. */
static uint64_t *link_to(struct live_file *file, size_t i)
{
	return i ? &LOAD(&LOAD(&file->slots)[i - 1].slot)->next : &file->header->first_slot;
}

/** Slot `i`, or NULL past the last. The slots before it must have been visited. */
static struct slot_block *slot_at(struct live_file *file, size_t i)
{
	struct mapped_slot *table = slot_table(file);
	if (!table || i >= SLOTS_MAX || LOAD(&file->broken))
		return NULL;
	if (!LOAD(&table[i].slot) && LOAD(link_to(file, i)))
		map_slot(file, LOAD(link_to(file, i)), &table[i]);
	return LOAD(&table[i].slot);
}

void lvr_pool_deinit(struct live_file *file)
{
	struct mapped_slot *table = __atomic_exchange_n(&file->slots, NULL, __ATOMIC_SEQ_CST);
	for (size_t i = 0; table && i < SLOTS_MAX && table[i].slot; i++)
		unmap_slot(table[i]);
	if (table)
		munmap(table, TABLE_BYTES);
}

void lvr_pool_detach(struct live_file *file)
{
	for (size_t i = 0; file->slots && i < SLOTS_MAX && file->slots[i].slot; i++) {
		lvr_sigbus_detach(file->slots[i].slot, file->slots[i].size);
		file->slots[i].slot = NULL;
	}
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
		size_t lead = lvr_page_lead((uintptr_t)slot);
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
	STORE(&slot->filled_ns, 0);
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
		STORE(&slot->filled_ns, 0);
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

static bool is_dead(const struct live_file *file, uint64_t owner, bool strict)
{
	// A pid means nothing outside its namespace. Our own, in another owner, is from before an
	// exec.
	return OWNER_SPACE(owner) == OWNER_SPACE(file->self) &&
	       (OWNER_PID(owner) == OWNER_PID(file->self) ||
		lvr_proc_is_gone((pid_t)OWNER_PID(owner), strict));
}

bool lvr_pool_reclaim(struct live_file *file, int64_t now_ns)
{
	bool any = false;
	uint64_t alive = 0;
	struct slot_block *slot;
	for (size_t i = 0; (slot = slot_at(file, i)); i++) {
		uint64_t owner = LOAD(&slot->owner);
		if (!held_elsewhere(file, owner))
			continue;
		if (owner == alive || !is_dead(file, owner, false)) {
			alive = owner;
			if (now_ns && OWNER_SPACE(owner) == OWNER_SPACE(file->self))
				STORE(&slot->filled_ns, now_ns);
		} else if (SWAP_IF(&slot->owner, owner, file->self)) {
			// As near as anyone knows to when its unfinished zones ended.
			struct clock_sync seen = { .ns = LOAD(&slot->filled_ns) };
			if (seen.ns)
				lvr_file_append_exit(file, 0, OWNER_PID(owner), seen);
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
		if (held_elsewhere(file, owner) && !is_dead(file, owner, true))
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
	uint64_t bytes, full_bytes;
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
			found.full_bytes += slot->block.size;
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

static struct slot_block *acquire_in_ring(struct live_file *file, uint32_t need, bool busy)
{
	const uint64_t budget = file->header->keep_last;
	const uint32_t size =
		(uint32_t)LESSER(GREATER(busy ? budget / 128 : 0, RING_SLOT_MIN), BLOCK_SIZE_MAX) &
		~7u;

	for (;;) {
		struct survey found = survey(file, need, size);
		struct slot_block *unused = found.fitting ? found.fitting : found.other;
		if (unused) {
			if (claim(file, unused, need))
				return unused;
			continue;
		}
		if (lvr_pool_reclaim(file, 0))
			continue;
		// Each live thread needs a slot, but together they may not squeeze the history out.
		if (!found.oldest_full || found.bytes + size <= budget ||
		    found.full_bytes < budget / 2) {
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
		return acquire_in_ring(file, need, busy);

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
		if (lvr_pool_reclaim(file, 0))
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
