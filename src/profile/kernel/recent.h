/* A map that forgets the rows that have not been used for a long while, so that memory stays flat.
 */
#ifndef LEVER_PROFILE_KERNEL_RECENT_H
#define LEVER_PROFILE_KERNEL_RECENT_H

#include "util/memory.h"
#include "util/nomalloc/map.h"

#define RECENT_ROWS (1u << 17) // A row lasts while fewer others than this have been used since.

/** Starts zeroed. Any use may move its rows. */
struct recent {
	struct map young, old;
	uint32_t generation;
};

#define RECENT_FIND(recent, type, key) ((type *)recent_find(recent, sizeof(type), key, false))
#define RECENT_ADD(recent, type, key) ((type *)recent_find(recent, sizeof(type), key, true))

static inline void *recent_find(struct recent *recent, size_t row_size, uint64_t key, bool adds)
{
	void *row = map_find(&recent->young, row_size, key);
	if (row || (!adds && !map_find(&recent->old, row_size, key)))
		return row;
	row = map_add_new(&recent->young, row_size, key);
	must(row);
	const void *earlier = map_find(&recent->old, row_size, key);
	if (earlier)
		memcpy(row, earlier, row_size);
	return row;
}

/** Call this now and then. */
static inline void recent_age(struct recent *recent)
{
	if (recent->young.count < RECENT_ROWS)
		return;
	lvr_map_deinit(&recent->old);
	*recent = (struct recent){ .old = recent->young, .generation = recent->generation + 1 };
}

static inline void recent_deinit(struct recent *recent)
{
	lvr_map_deinit(&recent->young);
	lvr_map_deinit(&recent->old);
}

#endif
