#include "gpu/agents/vulkan/handles.h"

struct row {
	uint64_t key;
	struct entry *newest;
};

void handles_add(struct handles *handles, struct entry *entry, uint64_t key)
{
	pthread_mutex_lock(&handles->lock);
	struct row *row = MAP_ADD(&handles->map, struct row, key);
	struct entry **list = row ? &row->newest : &handles->unmapped;
	*entry = (struct entry){ *list, key };
	*list = entry;
	pthread_mutex_unlock(&handles->lock);
}

static void *look_up(struct handles *handles, uint64_t key, bool take)
{
	pthread_mutex_lock(&handles->lock);
	struct row *row = MAP_FIND(&handles->map, struct row, key);
	struct entry **link = row ? &row->newest : &handles->unmapped;
	while (*link && (*link)->key != key)
		link = &(*link)->next;
	struct entry *entry = *link;
	if (entry && take)
		*link = entry->next;
	if (row && !row->newest)
		MAP_REMOVE(&handles->map, struct row, key);
	pthread_mutex_unlock(&handles->lock);
	return entry;
}

void *handles_find(struct handles *handles, uint64_t key)
{
	return look_up(handles, key, false);
}

void *handles_take(struct handles *handles, uint64_t key)
{
	return look_up(handles, key, true);
}

static void visit_all(struct handles *handles, void (*visit)(struct entry *, void *), void *context)
{
	for (uint32_t i = 0; i <= handles->map.count; i++) {
		struct entry *entry = i < handles->map.count ?
					      MAP_ROWS(&handles->map, struct row)[i].newest :
					      handles->unmapped;
		for (struct entry *next; entry; entry = next) {
			next = entry->next;
			visit(entry, context);
		}
	}
}

void handles_visit(struct handles *handles, void (*visit)(struct entry *entry, void *context),
		   void *context)
{
	pthread_mutex_lock(&handles->lock);
	visit_all(handles, visit, context);
	pthread_mutex_unlock(&handles->lock);
}

void handles_deinit(struct handles *handles, void (*destroy)(struct entry *entry, void *context),
		    void *context)
{
	visit_all(handles, destroy, context);
	lvr_map_deinit(&handles->map);
	handles->unmapped = NULL;
}
