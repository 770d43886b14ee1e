/*
 * What this process's site ids mean. An id is given once and holds for every recording, so the
 * definitions are kept, ready to be written to each. All of this needs the lock.
 */
#ifndef LEVER_RUNTIME_SITES_H
#define LEVER_RUNTIME_SITES_H

#include "format/file.h"
#include "util/nomalloc/intern.h"

#define SITE_TEXT_MAX (32u << 10)

/** How many of the definitions a file has. Starts zeroed. */
struct sites_cursor {
	struct sites_segment *segment;
	size_t offset;
};

/** Add a block with a site's layout. Returns its site code, or 0 when out of memory. */
uint32_t lvr_sites_add(enum block_type type, struct str name, struct str file, uint64_t position);

/** Add the BLOCK_FUNCTION for an address in this process, which may have a holder. */
uint32_t lvr_sites_add_address(uintptr_t address);

uint32_t lvr_sites_count(void);

/** Write those after `cursor`. Returns the offset of the last, or 0 if there is none or no room. */
uint64_t lvr_sites_write(struct sites_cursor *cursor, struct live_file *file, uint32_t process);

#endif
