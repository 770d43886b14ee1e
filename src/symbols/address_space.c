#include "symbols/address_space.h"

#include "util/nomalloc/sort.h"

/** The number of the first range that ends after `address`. */
static size_t first_after(const struct address_space *space, uint64_t address)
{
	return COUNT_LEADING(i, space->count, space->items[i].end <= address);
}

void address_space_map(struct address_space *space, struct code_range range)
{
	if (range.end <= range.start)
		return;
	size_t first = first_after(space, range.start), end = first, count = 0;
	while (end < space->count && space->items[end].start < range.end)
		end++;
	struct code_range pieces[3];
	if (first < end && space->items[first].start < range.start) {
		pieces[count] = space->items[first];
		pieces[count++].end = range.start;
	}
	if (range.file)
		pieces[count++] = range;
	if (first < end && space->items[end - 1].end > range.end) {
		pieces[count] = space->items[end - 1];
		pieces[count++].start = range.end;
	}
	VECTOR_RESERVE(space, space->count + ARRAY_SIZE(pieces));
	memmove(space->items + first + count, space->items + end,
		(space->count - end) * sizeof(range));
	memcpy(space->items + first, pieces, count * sizeof(range));
	space->count = space->count + count - (end - first);
}

const struct code_range *address_space_find(const struct address_space *space, uint64_t address)
{
	size_t number = first_after(space, address);
	return number < space->count && address >= space->items[number].start ?
		       &space->items[number] :
		       NULL;
}

void address_space_copy(struct address_space *to, const struct address_space *from)
{
	to->count = 0;
	for (size_t i = 0; i < from->count; i++)
		VECTOR_PUSH(to, from->items[i]);
}
