#include "cluster/shuffle.h"

#include <string.h>

#define HEAPS_MIN 256
#define PAGE_RECORDS 128

struct shuffle_heap {
	VECTOR(uint64_t) pages; // Where the full ones are in the spill.
	char *page;
	size_t filled;
};

static uint64_t key_of(const void *record)
{
	return *(const uint64_t *)record;
}

static uint64_t mix(uint64_t key)
{
	key = (key ^ key >> 31) * 0x9e3779b97f4a7c15;
	return key ^ key >> 29;
}

void shuffle_init(struct shuffle *shuffle, struct cluster *cluster, size_t record_size)
{
	size_t ranks = (size_t)cluster_size(cluster);
	*shuffle = (struct shuffle){ .cluster = cluster,
				     .record_size = record_size,
				     .heap_count = (HEAPS_MIN + ranks - 1) / ranks * ranks };
	shuffle->heaps = allocate(shuffle->heap_count, sizeof(*shuffle->heaps));
}

void shuffle_deinit(struct shuffle *shuffle)
{
	for (size_t i = 0; i < shuffle->heap_count; i++) {
		free(shuffle->heaps[i].pages.items);
		free(shuffle->heaps[i].page);
	}
	free(shuffle->heaps);
	spill_deinit(&shuffle->spill);
	*shuffle = (struct shuffle){ 0 };
}

void shuffle_add(struct shuffle *shuffle, const void *record)
{
	size_t size = shuffle->record_size;
	struct shuffle_heap *heap =
		&shuffle->heaps[(mix(key_of(record)) >> 32) * shuffle->heap_count >> 32];
	if (!heap->page)
		heap->page = reallocate(NULL, PAGE_RECORDS, size);
	memcpy(heap->page + heap->filled++ * size, record, size);
	if (heap->filled == PAGE_RECORDS) {
		VECTOR_PUSH(&heap->pages,
			    spill_append(&shuffle->spill, heap->page, PAGE_RECORDS * size));
		heap->filled = 0;
	}
}

/** Returns how many bytes it adds to the parcel. */
static size_t load(struct shuffle *shuffle, const struct shuffle_heap *heap,
		   struct shuffle_reader *reader, struct parcel *parcel)
{
	size_t page = PAGE_RECORDS * shuffle->record_size, before = parcel->bytes.count;
	VECTOR_RESERVE(&parcel->bytes, before + (heap->pages.count + 1) * page);
	for (size_t i = 0; i < heap->pages.count; i++, parcel->bytes.count += page)
		spill_read(&shuffle->spill, heap->pages.items[i],
			   parcel->bytes.items + parcel->bytes.count, page);
	parcel_put(parcel, heap->page, heap->filled * shuffle->record_size);
	for (size_t at = before; at < parcel->bytes.count && reader->prepare;
	     at += shuffle->record_size)
		reader->prepare(reader, parcel->bytes.items + at);
	return parcel->bytes.count - before;
}

struct grouping {
	VECTOR(uint32_t) slots; // The last record with some key, plus 1.
	VECTOR(uint32_t) earlier; // For each record: the one before with its key, plus 1.
	VECTOR(void *) group;
};

static void read_heap(struct grouping *work, char *records, size_t count, size_t size,
		      struct shuffle_reader *reader)
{
	size_t slots = 2;
	must(count < UINT32_MAX);
	while (slots < count * 3 / 2 + 1)
		slots *= 2;
	VECTOR_RESERVE(&work->slots, slots);
	VECTOR_RESERVE(&work->earlier, count + 1);
	uint32_t *last = memset(work->slots.items, 0, slots * sizeof(uint32_t));
	for (size_t i = 0; i < count; i++) {
		uint64_t key = key_of(records + i * size);
		size_t slot = mix(key) & (slots - 1);
		while (last[slot] && key_of(records + (last[slot] - 1) * size) != key)
			slot = (slot + 1) & (slots - 1);
		work->earlier.items[i] = last[slot];
		last[slot] = (uint32_t)i + 1;
	}
	for (size_t slot = 0; slot < slots; slot++) {
		work->group.count = 0;
		for (uint32_t i = last[slot]; i; i = work->earlier.items[i - 1])
			VECTOR_PUSH(&work->group, records + (i - 1) * size);
		if (work->group.count)
			reader->take(reader, work->group.items, work->group.count);
	}
}

void shuffle_read(struct shuffle *shuffle, struct shuffle_reader *reader)
{
	size_t ranks = (size_t)cluster_size(shuffle->cluster);
	AUTO_FREE size_t *sizes = allocate(ranks, sizeof(*sizes));
	CLEANUP(parcel_deinit) struct parcel parcel = { 0 };
	struct grouping work = { 0 };
	for (size_t first = 0; first < shuffle->heap_count; first += ranks) {
		parcel.bytes.count = 0;
		for (size_t rank = 0; rank < ranks; rank++)
			sizes[rank] = load(shuffle, &shuffle->heaps[first + rank], reader, &parcel);
		cluster_swap(shuffle->cluster, &parcel, sizes);
		read_heap(&work, parcel.bytes.items, parcel.bytes.count / shuffle->record_size,
			  shuffle->record_size, reader);
	}
	free(work.slots.items);
	free(work.earlier.items);
	free(work.group.items);
}
