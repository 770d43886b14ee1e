/*
 * The slots of a file that is being recorded. A thread holds one, fills it with chunks and gives it
 * back. A full one is copied to the end of the file and used again, which is cheaper than touching
 * fresh pages: by the recorder if there is one, else by the thread. With keep_last, the oldest is
 * overwritten instead.
 */
#ifndef LEVER_FORMAT_POOL_H
#define LEVER_FORMAT_POOL_H

#include "format/file.h"

/**
 * A slot with `need` bytes free from its `fill` on, or NULL if the disk has no room. A `busy`
 * thread has filled one before and gets a larger one. May wait for the recorder, but never for
 * long.
 */
struct slot_block *lvr_pool_acquire(struct live_file *file, uint32_t need, bool busy);

/** Give a slot back. It is emptied if `full`; else another thread may go on with it. */
void lvr_pool_release(struct live_file *file, struct slot_block *slot, bool full);

/**
 * Take back the slots of processes that are gone; true if there were any. The recorder passes the
 * time, to note that the others were still alive then; anyone else passes 0.
 */
bool lvr_pool_reclaim(struct live_file *file, int64_t now_ns);

/** The recorder's work: empty every full slot. Returns 0 or an errno value. */
int lvr_pool_drain(struct live_file *file);

/**
 * Wait until the recorder's progress has moved on from `seen`. If it does not within `ns`, everyone
 * does without it until it shows up again, and this returns false.
 */
bool lvr_pool_await_recorder(struct live_file *file, uint32_t seen, int64_t ns);

/**
 * For the last process to leave: checksum what the slots hold and retire them. False, with nothing
 * changed, if another process turns out to hold one. `ret_bytes` is their total size.
 */
bool lvr_pool_seal(struct live_file *file, uint64_t *ret_bytes);

void lvr_pool_deinit(struct live_file *file);

/** Leave plain memory where the slots are mapped, for a writer that must not reach them. */
void lvr_pool_detach(struct live_file *file);

static inline char *slot_data(struct slot_block *slot)
{
	return (char *)(slot + 1);
}

static inline uint32_t slot_capacity(const struct slot_block *slot)
{
	return slot->block.size - (uint32_t)sizeof(*slot);
}

#endif
