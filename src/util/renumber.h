/* A map from the numbers by which a file names things to those that we have for them. */
#ifndef LEVER_UTIL_RENUMBER_H
#define LEVER_UTIL_RENUMBER_H

#include "util/memory.h"
#include "util/nomalloc/map.h"

struct renumbering {
	uint64_t theirs;
	uint32_t ours;
};

static inline void renumber(struct map *map, uint64_t theirs, uint32_t ours)
{
	struct renumbering *row = MAP_ADD(map, struct renumbering, theirs);
	must(row);
	row->ours = ours;
}

/** 0 for a number that the file has not defined. */
static inline uint32_t renumbered(const struct map *map, uint64_t theirs)
{
	const struct renumbering *row = MAP_FIND(map, struct renumbering, theirs);
	return row ? row->ours : 0;
}

#endif
