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
struct ledger_head {
	uint64_t hash, text;
};

/** Starts zeroed but for the first two. */
struct ledger {
	struct spill *spill;
	size_t row_size;
	struct buffer rows;
	struct buffer slots; // uint32_t: a row plus 1.
	uint32_t count;
};

void ledger_deinit(struct ledger *ledger);

/** The two strings, and the hash that stands for them. */
struct ledger_key {
	struct str name, key;
	uint64_t hash;
};

/** A new row is zeroed. Rows may move. */
uint32_t ledger_add(struct ledger *ledger, struct ledger_key key);

#define LEDGER_AHEAD 8

/** Worth calling LEDGER_AHEAD keys before ledger_add(): another core may have touched the row. */
void ledger_prefetch(const struct ledger *ledger, uint64_t hash);

static inline void *ledger_row(const struct ledger *ledger, uint32_t row)
{
	return ledger->rows.data + row * ledger->row_size;
}

/** For another analysis rank's ledger_merge(). */
void ledger_pack(const struct ledger *ledger, struct parcel *parcel);

/** Calls `add` for each row of the other. Returns what their numbers are here; to be freed. */
uint32_t *ledger_merge(struct ledger *ledger, struct parcel *parcel,
		       void (*add)(void *row, const void *other));

/** A row with its text, each part of which has a NUL after it. */
struct ledger_entry {
	double metric;
	uint32_t row;
	struct str name, key;
};

/** Starts zeroed. */
struct ledger_ranking {
	struct ledger_entry *items;
	size_t count;
	size_t candidates; // How many there would be without a limit.
};

void ledger_ranking_deinit(struct ledger_ranking *ranking);

/** Free `name.data` when done. */
struct ledger_entry ledger_entry(const struct ledger *ledger, uint32_t row);

/** The `top` rows (0: all) by falling metric, then name, then key. NaN leaves a row out. */
struct ledger_ranking ledger_rank(const struct ledger *ledger, size_t top,
				  double (*metric)(uint32_t row, const void *context),
				  const void *context);

#endif
