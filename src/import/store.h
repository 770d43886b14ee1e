/*
 * A trace from another tool, in memory: zones at 24 bytes an event, by track, and a list of
 * activity. Each format's reader fills one.
 */
#ifndef LEVER_IMPORT_STORE_H
#define LEVER_IMPORT_STORE_H

#include "trace/activity/sources.h"
#include "trace/trace.h"
#include "util/input.h"
#include "util/nomalloc/file_kind.h"

#define STORE_NAMES_MAX 10000000u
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
#define SPAN_UNFINISHED 1 // Of an ENTRY_BEGIN whose end is not the real one. Any other has 0.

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

struct load_options {
	bool keep_args;
	bool reports_progress;
	unsigned threads;
	size_t segment; // Bytes of JSON for a thread at a time: CHROME_SEGMENT, except in tests.
	uint64_t memory; // That the store may take.
};

struct store {
	struct catalog catalog; // Its own, so that files can be read side by side.
	VECTOR(struct entries) tracks; // As in the catalog.
	struct intern args;
	struct activity_list activity; // The trace has it if its facts say that any was `recorded`.
	struct chrome_profiles *profiles; // While Chrome's events are read; see chrome_profiles.h.
	struct losses losses;
	struct strings warnings;
	bool keep_args;
	bool rounded; // Some time had digits below the nanosecond.
	bool fractional; // Some time is no whole microsecond.
	bool incomplete;
	bool unlikely; // As in struct trace.
	const char *why_empty;
	int64_t clock_base;
	int64_t start, end;
	uint64_t entries;
	uint64_t held_bytes; // What its reader holds besides, which counts toward the limit.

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

/** Fills an empty store. The error is an ERROR_NOT_A_TRACE if the input is something else. */
typedef struct error *store_reader(struct input *input, const struct load_options *options,
				   struct store *store);

/** The two steps of an importer; see importers.h. The second never fails. */
struct error *store_load(struct input *input, const struct load_options *options,
			 store_reader *read, struct trace **ret);
struct error *store_adopt(struct trace *trace, struct catalog *catalog);

void store_init(struct store *store, bool keep_args);
void store_deinit(struct store *store);

/** Which limit it has passed, to be freed; or NULL. */
char *store_excess(const struct store *store, const struct load_options *options);
/** The same as an error. It also reports progress. */
struct error *store_check(const struct store *store, const struct input *input,
			  const struct load_options *options);

/** Pair beginnings with ends, and put each track in order. */
void store_finish(struct store *store, unsigned threads);

static inline uint32_t store_string(struct store *store, struct str text)
{
	return lvr_catalog_add_string(&store->catalog, text);
}

/** These add one if it is new. With `is_text`, the pid is the number of a string. */
uint32_t store_process(struct store *store, int64_t pid, bool is_text);
uint32_t store_thread(struct store *store, int64_t pid, int64_t tid);

/** Add the track whose key has just been added to `track_keys`. */
void store_add_track(struct store *store, struct track track);
/** A track that no ids lead to. */
uint32_t store_add_unkeyed_track(struct store *store, struct track track);

/** Built in place: copying an entry that was just put together would stall the CPU. */
static ALWAYS_INLINE struct entry *store_add_entry(struct store *store, uint32_t track,
						   enum entry_kind kind, int64_t time, int64_t span,
						   uint32_t site, uint32_t args)
{
	struct entries *entries = &store->tracks.items[track];
	VECTOR_RESERVE(entries, entries->count + 1);
	struct entry *entry = &entries->items[entries->count++];
	entry->time = time;
	entry->span = span;
	entry->site = site;
	// Both bit-fields are one store. Reading a fresh page would fault it twice.
	entry->kind = kind;
	entry->args = args;
	entries->needs_pairing |= kind >= ENTRY_UNFINISHED && kind <= ENTRY_END_UNFINISHED;
	store->entries++;
	store->start = LESSER(store->start, time);
	store->end = GREATER(store->end, kind == ENTRY_SLICE ? time + span : time);
	return entry;
}

/** Add args, or with `first` not 0, those with these on top. Returns their number plus 1. */
uint32_t store_add_args(struct store *store, uint32_t first, struct str args);

#endif
