/*
 * Rows of figures, one for each name and key. Keys run to kilobytes and only the top few are ever
 * shown, so a row holds their hash, and the text goes to a spill.
 */
#ifndef LEVER_COMPILE_TOTALS_H
#define LEVER_COMPILE_TOTALS_H

#include "cluster/cluster.h"
#include "import/hashed_strings.h"
#include "util/spill.h"

/** Each row begins with this. */
struct totals_head {
	uint64_t hash, text;
};

/** Starts zeroed but for the first two. */
struct totals {
	struct spill *spill;
	size_t row_size;
	struct map map; // The rows, by their hash.
};

void totals_deinit(struct totals *totals);

/** The two strings, and the hash that stands for them. */
struct totals_key {
	struct str name, key;
	uint64_t hash;
};

/** A new row is zeroed. Rows may move. */
uint32_t totals_add(struct totals *totals, struct totals_key key);

#define TOTALS_AHEAD 8

/** Worth calling TOTALS_AHEAD keys before totals_add(): another core may have touched the row. */
static inline void totals_prefetch(const struct totals *totals, uint64_t hash)
{
	map_prefetch(&totals->map, totals->row_size, hash);
}

/** Worth calling as many keys before that, since it has to read the key's slot to find the row. */
static inline void totals_prefetch_slot(const struct totals *totals, uint64_t hash)
{
	size_t slots = BUFFER_COUNT(&totals->map.slots, uint64_t);
	if (slots)
		__builtin_prefetch(
			&BUFFER_ITEMS(&totals->map.slots, uint64_t)[map_hash(hash) & (slots - 1)]);
}

static inline void *totals_row(const struct totals *totals, uint32_t row)
{
	return totals->map.rows.data + row * totals->row_size;
}

/** For another analysis rank's totals_merge(). */
void totals_pack(const struct totals *totals, struct parcel *parcel);

/** Calls `add` for each row of the other. Returns what their numbers are here; to be freed. */
uint32_t *totals_merge(struct totals *totals, struct parcel *parcel,
		       void (*add)(void *row, const void *other));

/** A row with its text, each part of which has a NUL after it. */
struct totals_entry {
	double metric;
	uint32_t row;
	struct str name, key;
};

/** Starts zeroed. */
struct totals_ranking {
	struct totals_entry *items;
	size_t count;
	size_t candidates; // How many there would be without a limit.
};

void totals_ranking_deinit(struct totals_ranking *ranking);

/** Free `name.data` when done. */
struct totals_entry totals_entry(const struct totals *totals, uint32_t row);

/** The `top` rows (0: all) by falling metric, then name, then key. NaN leaves a row out. */
struct totals_ranking totals_rank(const struct totals *totals, size_t top,
				  double (*metric)(uint32_t row, const void *context),
				  const void *context);

#endif
