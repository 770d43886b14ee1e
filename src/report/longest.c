/* Keeps each site's longest slice in sight, where a timeline has merged it into a block. */
#include "report/timeline.h"

void timeline_note_longest(struct timeline *timeline, uint32_t track, uint32_t depth,
			   const struct timeline_slice *slice)
{
	while (timeline->longest.count <= slice->site)
		VECTOR_PUSH(&timeline->longest, (struct timeline_longest){ 0 });
	struct timeline_longest *longest = &timeline->longest.items[slice->site];
	free(longest->slice.args);
	*longest = (struct timeline_longest){ *slice, track, depth };
	longest->slice.is_copy = true;
	if (slice->args)
		must((longest->slice.args = strdup(slice->args)));
}

static bool is_merged(struct timeline *timeline, const struct timeline_longest *longest)
{
	const struct timeline_row *row = timeline_row_at(timeline, longest->track, longest->depth);
	const struct timeline_slice *wanted = &longest->slice;
	size_t low = 0;
	for (size_t high = row->count; low < high;) {
		size_t middle = (low + high) / 2;
		if (row->items[middle].start < wanted->start)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < row->count && row->items[low].start == wanted->start; low++) {
		const struct timeline_slice *slice = &row->items[low];
		if (slice->count == 1 && slice->site == wanted->site && slice->end == wanted->end)
			return false;
	}
	return true;
}

static int longest_first(const void *left, const void *right)
{
	const struct timeline_longest *a = left, *b = right;
	int order = COMPARE(b->slice.longest, a->slice.longest);
	return order ? order : COMPARE(a->slice.site, b->slice.site);
}

static int by_place(const void *left, const void *right)
{
	const struct timeline_longest *a = left, *b = right;
	if (a->track != b->track)
		return COMPARE(a->track, b->track);
	return a->depth != b->depth ? COMPARE(a->depth, b->depth) :
				      COMPARE(a->slice.start, b->slice.start);
}

/** Each goes after its block, and so is drawn over it. They are in order. */
static void insert(struct timeline_row *row, const struct timeline_longest *copies, size_t count)
{
	size_t from = row->count, to = row->count + count;
	VECTOR_RESERVE(row, to);
	row->count = to;
	while (count) {
		bool moves = from && row->items[from - 1].start > copies[count - 1].slice.start;
		row->items[--to] = moves ? row->items[--from] : copies[--count].slice;
	}
}

int64_t timeline_add_copies(struct timeline *timeline, size_t most)
{
	VECTOR(struct timeline_longest) merged = { 0 };
	for (size_t i = 0; i < timeline->longest.count && timeline->level != TIMELINE_EXACT; i++) {
		const struct timeline_longest *longest = &timeline->longest.items[i];
		if (longest->slice.count && is_merged(timeline, longest))
			VECTOR_PUSH(&merged, *longest);
	}
	int64_t whole_from = 0;
	if (merged.count > most) {
		VECTOR_SORT(&merged, longest_first);
		whole_from = merged.items[most].slice.longest + 1;
		merged.count = most;
	}
	VECTOR_SORT(&merged, by_place);
	for (size_t i = 0, end; i < merged.count; i = end) {
		const struct timeline_longest *first = &merged.items[i];
		for (end = i + 1; end < merged.count && merged.items[end].track == first->track &&
				  merged.items[end].depth == first->depth;)
			end++;
		insert(timeline_row_at(timeline, first->track, first->depth), first, end - i);
	}
	free(merged.items);
	return whole_from;
}
