/* Puts a store's tracks in order: by time, and at one time the longer slice first. */
#include "import/store.h"
#include "util/machine.h"
#include "util/nomalloc/sort.h"

#define ENTRIES_PER_THREAD 100000

static inline int64_t span_of(const struct entry *entry)
{
	return entry->kind == ENTRY_COUNTER ? SPAN_POINT : entry->span;
}

static inline int by_time(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	return a->time < b->time ? -1 : a->time > b->time;
}

/** Negative if `left` must come first, and 0 if the file's order decides. */
static inline int compare(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	if (a->time != b->time)
		return by_time(a, b);
	if (span_of(a) != span_of(b))
		return COMPARE(span_of(b), span_of(a));
	return COMPARE(a->kind > ENTRY_UNFINISHED, b->kind > ENTRY_UNFINISHED);
}

static ALWAYS_INLINE void sort_fully(struct entries *entries,
				     int (*order)(const void *, const void *))
{
	AUTO_FREE struct entry *spare = reallocate(NULL, entries->count / 2, sizeof(*spare));
	sort_items(entries->items, entries->count, sizeof(*spare), order, spare);
}

/**
 * Whether the writer put children before their parents, as clang does. That decides which of two
 * slices with the same start and duration is the parent.
 */
static bool has_children_first(const struct entries *entries)
{
	int64_t votes = 0;
	for (size_t i = 1; i < entries->count && votes > -1000 && votes < 1000; i++) {
		const struct entry *a = &entries->items[i - 1], *b = a + 1;
		if (a->kind != ENTRY_SLICE || b->kind != ENTRY_SLICE || !a->span || !b->span)
			continue;
		votes += b->time <= a->time && b->time + b->span >= a->time + a->span;
		votes -= a->time <= b->time && a->time + a->span >= b->time + b->span;
	}
	return votes > 0;
}

/**
 * One pass backwards, holding each parent back until its children are through, sorts a track that
 * has parents first or children first. Returns whether it did.
 */
static bool sort_by_stack(struct entries *entries, bool children_first)
{
	VECTOR(struct entry) held = { 0 };
	struct entry *items = entries->items;
	size_t to = entries->count;
	bool sorted = true;

	for (size_t from = entries->count; to > 0;) {
		int order = !held.count ? -1 :
			    !from	? 1 :
					  compare(&VECTOR_LAST(&held), &items[from - 1]);
		if (order < 0 ||
		    (order == 0 && children_first && items[from - 1].kind == ENTRY_SLICE)) {
			from--;
			VECTOR_PUSH(&held, items[from]);
			continue;
		}
		items[--to] = held.items[--held.count];
		sorted &= to + 1 == entries->count || compare(&items[to], &items[to + 1]) <= 0;
	}
	free(held.items);
	return sorted;
}

#define NO_ENTRY SIZE_MAX

struct pairing {
	struct store *store;
	struct entry *items;
	VECTOR(struct opened) open; // One that was closed from under others stays until they are.
	size_t *innermost; // By name: its place in `open`, plus 1.
};

struct opened {
	size_t entry; // NO_ENTRY once it is closed.
	size_t outer; // The next one out with the same name, plus 1.
};

static uint32_t name_of(const struct pairing *pairing, const struct entry *entry)
{
	return catalog_site(&pairing->store->catalog, entry->site)->name;
}

static void close_at(struct pairing *pairing, size_t place, int64_t time, bool unfinished)
{
	struct opened *opened = &pairing->open.items[place];
	struct entry *begin = &pairing->items[opened->entry];
	begin->kind = unfinished || begin->span == SPAN_UNFINISHED ? ENTRY_UNFINISHED : ENTRY_SLICE;
	begin->span = time - begin->time;
	pairing->innermost[name_of(pairing, begin)] = opened->outer;
	opened->entry = NO_ENTRY;
	while (pairing->open.count && VECTOR_LAST(&pairing->open).entry == NO_ENTRY)
		pairing->open.count--;
}

/** An end closes the nearest open slice of its name, or without a name the innermost. */
static void take_end(struct pairing *pairing, struct entry end)
{
	struct store *store = pairing->store;
	uint32_t name = name_of(pairing, &end);
	size_t place = name ? pairing->innermost[name] : pairing->open.count;
	if (!place || !pairing->open.count) {
		store->losses.count[LOSS_STRAY_END]++;
		return;
	}
	struct entry *begin = &pairing->items[pairing->open.items[place - 1].entry];
	if (end.args && end.args != begin->args)
		begin->args = begin->args ?
				      store_add_args(store, begin->args,
						     intern_get(&store->args, end.args - 1u)) :
				      end.args;
	close_at(pairing, place - 1, end.time, end.kind == ENTRY_END_UNFINISHED);
}

static bool is_end(const struct entry *entry)
{
	return entry->kind == ENTRY_END || entry->kind == ENTRY_END_UNFINISHED;
}

/** Whether slices, which are in order, nest without overlapping. Uses them up. */
static bool nest(struct entries *slices)
{
	size_t depth = 0;
	for (size_t i = 0; i < slices->count; i++) {
		struct entry slice = slices->items[i];
		while (depth &&
		       slices->items[depth - 1].time + slices->items[depth - 1].span <= slice.time)
			depth--;
		if (depth && slices->items[depth - 1].time + slices->items[depth - 1].span <
				     slice.time + slice.span)
			return false;
		slices->items[depth++] = slice;
	}
	return true;
}

/**
 * Whether pairing in the file's order gives slices that nest. Time order then gives the same,
 * except at ties, where it can only guess; as when each pair was written whole, as it ended.
 */
static bool pairs_as_written(const struct pairing *pairing, const struct entries *entries)
{
	struct entries slices = { 0 };
	VECTOR(size_t) open = { 0 };
	bool clean = true;
	for (size_t i = 0; i < entries->count && clean; i++) {
		const struct entry *entry = &entries->items[i];
		if (entry->kind == ENTRY_BEGIN) {
			VECTOR_PUSH(&open, slices.count);
			VECTOR_PUSH(&slices,
				    (struct entry){ .time = entry->time,
						    .span = pairing->store->end - entry->time,
						    .site = entry->site });
		} else if (is_end(entry)) {
			struct entry *slice =
				open.count ? &slices.items[open.items[--open.count]] : NULL;
			uint32_t name = name_of(pairing, entry);
			clean = slice && entry->time >= slice->time &&
				(!name || name == name_of(pairing, slice));
			if (clean)
				slice->span = entry->time - slice->time;
		}
	}
	if (clean)
		sort_fully(&slices, compare);
	clean = clean && nest(&slices);
	free(open.items);
	free(slices.items);
	return clean;
}

static bool is_in_time_order(const struct entries *entries)
{
	for (size_t i = 1; i < entries->count; i++) {
		if (entries->items[i].time < entries->items[i - 1].time)
			return false;
	}
	return true;
}

static void pair(struct pairing *pairing, struct entries *entries)
{
	if (!is_in_time_order(entries) && !pairs_as_written(pairing, entries))
		sort_fully(entries, by_time);
	pairing->items = entries->items;
	size_t kept = 0;
	for (size_t i = 0; i < entries->count; i++) {
		struct entry entry = entries->items[i];
		if (is_end(&entry)) {
			take_end(pairing, entry);
			continue;
		}
		if (entry.kind == ENTRY_UNFINISHED)
			entry.span = pairing->store->end - entry.time;
		if (entry.kind == ENTRY_BEGIN) {
			size_t *innermost = &pairing->innermost[name_of(pairing, &entry)];
			VECTOR_PUSH(&pairing->open, (struct opened){ kept, *innermost });
			*innermost = pairing->open.count;
		}
		entries->items[kept++] = entry;
	}
	entries->count = kept;
	while (pairing->open.count)
		close_at(pairing, pairing->open.count - 1, pairing->store->end, true);
}

struct sorting {
	struct store *store;
	size_t next_track;
};

static void *sort_tracks(void *argument)
{
	struct sorting *sorting = argument;
	for (size_t i; (i = FETCH_ADD(&sorting->next_track, 1)) < sorting->store->tracks.count;) {
		struct entries *entries = &sorting->store->tracks.items[i];
		if (!sort_by_stack(entries, entries->children_first))
			sort_fully(entries, compare);
	}
	return NULL;
}

void store_finish(struct store *store, unsigned threads)
{
	struct pairing pairing = {
		.store = store,
		.innermost = allocate(intern_count(&store->catalog.strings), sizeof(size_t)),
	};
	for (size_t i = 0; i < store->tracks.count; i++) {
		struct entries *entries = &store->tracks.items[i];
		entries->children_first = has_children_first(entries);
		if (entries->needs_pairing)
			pair(&pairing, entries);
	}
	free(pairing.open.items);
	free(pairing.innermost);

	struct sorting sorting = { .store = store };
	struct crew crew = { 0 };
	crew_start(&crew, (unsigned)LESSER(threads - 1, store->entries / ENTRIES_PER_THREAD),
		   sort_tracks, &sorting);
	sort_tracks(&sorting);
	crew_join(&crew);

	if (!store->entries)
		store->start = store->end = 0;
	lvr_intern_deinit(&store->process_keys);
	lvr_intern_deinit(&store->track_keys);
	lvr_intern_deinit(&store->flow_keys);
}
