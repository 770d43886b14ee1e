#include "report/timeline.h"

#include <math.h>

void timeline_init(struct timeline *timeline, const struct catalog *catalog)
{
	*timeline = (struct timeline){ .catalog = catalog,
				       .level = TIMELINE_EXACT,
				       .sample_level = TIMELINE_EXACT,
				       .flow_stride = 1 };
}

static void each_row(struct timeline *timeline,
		     void (*visit)(struct timeline *timeline, struct timeline_row *row))
{
	for (size_t i = 0; i < timeline->tracks.count; i++) {
		struct timeline_track *track = &timeline->tracks.items[i];
		for (size_t depth = 0; depth < track->rows.count; depth++)
			visit(timeline, &track->rows.items[depth]);
		visit(timeline, &track->marks);
	}
}

static void free_row(struct timeline *timeline, struct timeline_row *row)
{
	(void)timeline;
	for (size_t i = 0; i < row->count; i++)
		free(row->items[i].args);
	free(row->items);
}

void timeline_deinit(struct timeline *timeline)
{
	each_row(timeline, free_row);
	for (size_t i = 0; i < timeline->tracks.count; i++)
		free(timeline->tracks.items[i].rows.items);
	for (size_t i = 0; i < timeline->counters.count; i++)
		free(timeline->counters.items[i].samples.items);
	for (size_t i = 0; i < timeline->longest.count; i++)
		free(timeline->longest.items[i].slice.args);
	free(timeline->longest.items);
	free(timeline->tracks.items);
	free(timeline->counters.items);
	free(timeline->flows.items);
}

static bool absorb(struct timeline_slice *block, const struct timeline_slice *next, int level)
{
	if (level == TIMELINE_EXACT ||
	    (block->longest | next->longest | (block->start ^ next->start)) >> level)
		return false;
	block->start = LESSER(block->start, next->start);
	block->end = GREATER(block->end, next->end);
	block->count += next->count;
	free(block->args);
	free(next->args);
	block->args = NULL;
	block->unfinished |= next->unfinished;
	block->mixed |= next->mixed || next->site != block->site;
	if (next->longest > block->longest) {
		block->longest = next->longest;
		block->site = next->site;
	}
	return true;
}

void timeline_add_slice(struct timeline *timeline, uint32_t track, uint32_t depth,
			const struct timeline_slice *slice)
{
	const struct timeline_slice *longest = slice->site < timeline->longest.count ?
						       &timeline->longest.items[slice->site].slice :
						       NULL;
	if (!longest || !longest->count || slice->longest > longest->longest)
		timeline_note_longest(timeline, track, depth, slice);
	struct timeline_row *row = timeline_row_at(timeline, track, depth);
	if (row->count && absorb(&VECTOR_LAST(row), slice, timeline->level))
		return;
	VECTOR_PUSH(row, *slice);
	timeline->slices++;
}

struct timeline_row *timeline_row_at(struct timeline *timeline, uint32_t number, uint32_t depth)
{
	struct timeline_track *track = &timeline->tracks.items[number];
	if (depth == TIMELINE_MARKS)
		return &track->marks;
	while (track->rows.count <= depth)
		VECTOR_PUSH(&track->rows, (struct timeline_row){ 0 });
	return &track->rows.items[depth];
}

static void thin_flows(struct timeline *timeline)
{
	timeline->flow_stride *= 2;
	timeline->flows.count = (timeline->flows.count + 1) / 2;
	for (size_t i = 0; i < timeline->flows.count; i++)
		timeline->flows.items[i] = timeline->flows.items[2 * i];
}

void timeline_add_flow_end(struct timeline *timeline, uint64_t number, bool arrives,
			   struct timeline_point point)
{
	timeline->all_flows += !arrives;
	while (number / timeline->flow_stride >= TIMELINE_FLOWS_MAX)
		thin_flows(timeline);
	if (number % timeline->flow_stride || !point.known)
		return;
	number /= timeline->flow_stride;
	while (timeline->flows.count <= number)
		VECTOR_PUSH(&timeline->flows, (struct timeline_flow){ 0 });
	timeline->flows.items[number].ends[arrives] = point;
}

static void merge_row(struct timeline *timeline, struct timeline_row *row)
{
	size_t kept = 0;
	for (size_t i = 0; i < row->count; i++) {
		if (kept && absorb(&row->items[kept - 1], &row->items[i], timeline->level))
			timeline->slices--;
		else
			row->items[kept++] = row->items[i];
	}
	row->count = kept;
	// Else memory would follow the number of rows that were once long.
	if (kept && kept < row->capacity / 4)
		row->items = reallocate(row->items, row->capacity = kept, sizeof(*row->items));
}

static void remove_copies(struct timeline *timeline, struct timeline_row *row)
{
	(void)timeline;
	size_t kept = 0;
	for (size_t i = 0; i < row->count; i++) {
		if (!row->items[i].is_copy)
			row->items[kept++] = row->items[i];
	}
	row->count = kept;
}

void timeline_remove_copies(struct timeline *timeline)
{
	each_row(timeline, remove_copies);
}

/** Past the trace's own length, a higher level merges nothing more. */
static bool is_top(const struct timeline *timeline, int level)
{
	return level == TIMELINE_LEVEL_MAX || (level >= 0 && !(timeline->span_ns >> level));
}

void timeline_reduce(struct timeline *timeline, size_t budget)
{
	while (timeline->slices > budget && !is_top(timeline, timeline->level)) {
		timeline->level++;
		each_row(timeline, merge_row);
	}
}

/** qsort() need not be stable, but glibc's is, unless memory is short. Then only ties may swap. */
static int by_time(const void *left, const void *right)
{
	return COMPARE(((const struct timeline_sample *)left)->time,
		       ((const struct timeline_sample *)right)->time);
}

static void merge_samples(struct timeline *timeline, struct timeline_counter *counter)
{
	struct timeline_sample *samples = counter->samples.items;
	size_t kept = 1;
	for (size_t i = 1; i < counter->samples.count; i++) {
		struct timeline_sample next = samples[i], last = samples[kept - 1];
		if (!((last.time ^ next.time) >> timeline->sample_level)) {
			next.min = fmin(next.min, last.min);
			next.max = fmax(next.max, last.max);
			kept--;
		}
		samples[kept++] = next;
	}
	timeline->samples -= counter->samples.count - kept;
	counter->samples.count = kept;
}

void timeline_reduce_samples(struct timeline *timeline, size_t budget)
{
	struct timeline_counter *counters = timeline->counters.items;
	for (size_t i = 0; i < timeline->counters.count; i++)
		VECTOR_SORT(&counters[i].samples, by_time);
	for (;; timeline->sample_level++) {
		for (size_t i = 0; timeline->sample_level >= 0 && i < timeline->counters.count; i++)
			merge_samples(timeline, &counters[i]);
		if (timeline->samples <= budget || is_top(timeline, timeline->sample_level))
			return;
	}
}

static int by_start(const void *left, const void *right)
{
	const struct timeline_slice *a = left, *b = right;
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->end, b->end);
}

static void sort_row(struct timeline *timeline, struct timeline_row *row)
{
	(void)timeline;
	for (size_t i = 1; i < row->count; i++) {
		if (row->items[i].start < row->items[i - 1].start) {
			VECTOR_SORT(row, by_start);
			return;
		}
	}
}

void timeline_sort(struct timeline *timeline)
{
	each_row(timeline, sort_row);
}
