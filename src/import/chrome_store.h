/* A Chrome trace in memory: 24 bytes an event, by track. */
#ifndef LEVER_IMPORT_CHROME_STORE_H
#define LEVER_IMPORT_CHROME_STORE_H

#include "import/chrome_parse.h"
#include "import/chrome_profile.h"
#include "trace/nomalloc/catalog.h"
#include "trace/nomalloc/loss.h"

#define CHROME_NAMES_MAX 10000000u
#define STORE_CACHE 256

/** At one time on one track, entries are in the order of their `span`, longest first. */
enum entry_kind {
	ENTRY_SLICE,
	ENTRY_UNFINISHED,
	ENTRY_BEGIN, // These three last only until they are paired.
	ENTRY_END,
	ENTRY_END_UNFINISHED,
	ENTRY_FLOW_NEXT, // Arrives at the next slice to begin.
	ENTRY_FLOW_IN,
	ENTRY_FLOW_OUT,
	ENTRY_MARK,
	ENTRY_COUNTER,
};

#define SPAN_POINT (-1)

struct entry {
	int64_t time;
	union {
		int64_t span; // A slice's duration; for a flow that is bound to a slice, the same.
		double value;
	};
	uint32_t site; // For a flow, its number.
	uint32_t kind : 4;
	uint32_t args : 28; // In the store's `args`, plus 1.
};

struct entries {
	VECTOR(struct entry);
	bool needs_pairing, children_first;
};

struct track_key {
	int64_t pid, tid;
	uint32_t text_flags;
	uint32_t category, id, scope; // An async track has an id.
};

struct store {
	struct catalog catalog; // Its own, so that files can be read side by side.
	VECTOR(struct entries) tracks; // As in the catalog.
	struct intern args;
	struct chrome_profile profile;
	struct losses losses;
	struct strings warnings;
	bool keep_args;
	bool rounded; // Some time had digits below the nanosecond.
	bool fractional; // Some time is no whole microsecond.
	bool incomplete;
	int64_t clock_base;
	int64_t start, end;
	uint64_t entries;

	// While it is being filled.
	struct intern process_keys, track_keys, flow_keys;
	struct buffer names; // struct store_name, by string.
	struct {
		struct track_key key;
		uint32_t track; // Plus 1.
	} track_cache[STORE_CACHE];
};

/** What is known of a string as an event's name. */
struct store_name {
	uint32_t category, site; // Of the last event that had it; the site is plus 1.
	uint32_t file, line; // From an export of lever's.
};

void store_init(struct store *store, bool keep_args);
void store_deinit(struct store *store);

/** Take in a parser's events, which are the next in the file. */
void store_add(struct store *store, struct parser *parser);

/** About how much memory it takes. */
uint64_t store_bytes(const struct store *store);

/** Pair beginnings with ends, and put each track in order. */
void store_finish(struct store *store, unsigned threads);

/** Add args, or with `first` not 0, those with these on top. Returns their number plus 1. */
uint32_t store_add_args(struct store *store, uint32_t first, struct str args);

#endif
