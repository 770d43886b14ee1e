/* Finds the sound blocks of a .lever file, however damaged the rest is. */
#ifndef LEVER_FORMAT_SCAN_H
#define LEVER_FORMAT_SCAN_H

#include "format/layout.h"
#include "util/nomalloc/buffer.h"

/** A block whose checksum and inner sizes are right. Valid during the visit. */
struct found_block {
	struct block *block;
	uint64_t offset;
	uint32_t size; // Of a chunk: up to the end of its events, or of the file if that is sooner.
	bool in_slot;
	bool cut; // A chunk that the file ends in.
};

struct scan {
	int fd;
	uint64_t from; // Where a block starts, to leave out those before it; or 0.
	bool live; // Slots may change while they are read.
	bool skim; // Take finished chunks on trust; only their headers and names are loaded.
	bool salvage; // The file is known to be cut off, so a last, partial chunk is genuine.
	void (*visit)(struct scan *scan, const struct found_block *found);

	uint64_t skipped_bytes;
	struct buffer window;
	uint64_t window_offset;
	int error;
};

/** A write that failed may have left a chunk's header with no whole chunk behind it. */
static inline bool scan_may_skim(const struct file_header *header)
{
	return !header->write_errno;
}

/** Visit every block, those in slots included but not the slots. Returns 0 or an errno value. */
int lvr_scan(struct scan *scan);

#endif
