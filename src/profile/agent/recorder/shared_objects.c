/* Memory that processes share may be at another address in each, so it is known by its file. */
#include "profile/agent/recorder/recorder.h"
#include "util/nomalloc/proc.h"

#define MAPPING_HOLDS_NS (200 * NS_PER_MS)

static bool find_mapping(void *context, const struct mapping *mapping)
{
	struct shared_mapping *wanted = context;
	if (wanted->start >= mapping->end)
		return true;
	if (wanted->start >= mapping->start) {
		wanted->start = mapping->start;
		wanted->end = mapping->end;
		wanted->origin =
			mapping->shared ? hash_mix(mapping->inode, 1) + mapping->offset : 0;
	}
	return false;
}

static const struct shared_mapping *mapping_of(struct recorder *self, uintptr_t address)
{
	int64_t now = recorder_now(self);
	struct shared_mapping *known = self->shared;
	while (known < self->shared + SHARED_MAPPINGS &&
	       (address < known->start || address >= known->end))
		known++;
	if (known == self->shared + SHARED_MAPPINGS)
		known = &self->shared[self->next_shared++ % SHARED_MAPPINGS];
	else if (now < known->expires)
		return known;

	SLOW_WORK;
	*known = (struct shared_mapping){ address, address + 1, 0, now + MAPPING_HOLDS_NS };
	if (lvr_calls_begin()) {
		lvr_proc_each_mapping(self->text, sizeof(self->text), find_mapping, known);
		lvr_calls_end();
	}
	return known;
}

uint64_t lvr_shared_object(const void *address)
{
	struct recorder *self = lvr_call_recorder;
	uint64_t object = (uintptr_t)address;
	if (!recorder_enter(self))
		return object;
	const struct shared_mapping *mapping = mapping_of(self, object);
	if (mapping->origin)
		object = (mapping->origin + object - mapping->start) | OBJECT_SHARED;
	recorder_leave(self);
	return object;
}
