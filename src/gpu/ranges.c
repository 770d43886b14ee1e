#include "gpu/ranges.h"

#include "util/memory.h"
#include "util/nomalloc/sys.h"

#include <search.h>

static int by_place(const void *left, const void *right)
{
	const struct range *a = left, *b = right;
	return a->end <= b->start ? -1 : b->end <= a->start;
}

struct range range_of(uint64_t start, int64_t size, uint32_t value)
{
	start = LESSER(start, UINT64_MAX - 1);
	return (struct range){ start,
			       start + LESSER((uint64_t)GREATER(size, 1), UINT64_MAX - start),
			       value };
}

const struct range *ranges_find(const struct ranges *ranges, struct range range)
{
	struct range **found = tfind(&range, &ranges->tree, by_place);
	return found ? *found : NULL;
}

void ranges_remove(struct ranges *ranges, const struct range *found)
{
	tdelete(found, &ranges->tree, by_place);
	free((void *)found);
}

void ranges_add(struct ranges *ranges, struct range range)
{
	for (struct range *old; (old = (struct range *)ranges_find(ranges, range));) {
		if (old->start == range.start && old->end == range.end) {
			old->value = range.value;
			return;
		}
		ranges_remove(ranges, old);
	}
	struct range *kept = allocate(1, sizeof(*kept));
	*kept = range;
	must(tsearch(kept, &ranges->tree, by_place));
}

void ranges_clear(struct ranges *ranges)
{
	tdestroy(ranges->tree, free);
	ranges->tree = NULL;
}
