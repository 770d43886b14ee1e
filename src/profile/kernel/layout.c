#include "profile/kernel/layout.h"

#include <string.h>

#define SETTLE_NS NS_PER_S

/** Past the last that has ever been taken. */
static struct space *end_of_spaces(struct scope_shm *scope)
{
	return scope->spaces + LESSER(LOAD(&scope->spaces_taken), SPACES_MAX - 1) + 1;
}

/** Returns a space's `table`. A space whose ranges had to make room asks for them again. */
static uint64_t post_ranges(struct scope_shm *scope, const struct layout *layout)
{
	uint64_t count = layout->ranges.count;
	uint64_t first = scope->next_range + count <= RANGES_MAX ? scope->next_range : 0;
	for (struct space *space = scope->spaces; space < end_of_spaces(scope); space++) {
		uint64_t table = LOAD(&space->table), start = table >> 32;
		if (start < first + count && first < start + (uint32_t)table) {
			STORE(&space->settled_until, 0);
			STORE(&space->table, 0);
		}
	}
	memcpy(&scope->ranges[first], layout->ranges.items, count * sizeof(*scope->ranges));
	scope->next_range = (uint32_t)(first + count);
	return first << 32 | count;
}

void layout_post(const struct layout *layout, struct scope_shm *scope, struct space *space,
		 uint32_t key)
{
	bool found = false;
	for (size_t i = 0; i < layout->ranges.count; i++)
		found |= space->missing >= layout->ranges.items[i].start &&
			 space->missing < layout->ranges.items[i].end;
	uint64_t table = layout->ranges.count ? post_ranges(scope, layout) : 0;
	if (LOAD(&space->key) != key)
		return;
	if (table) {
		space->program = layout->program;
		STORE(&space->table, table);
	}
	if (!found)
		space->settled_until = lvr_monotonic_ns() + SETTLE_NS;
}
