#include "zones/zone_totals.h"

#include "util/number.h"

struct zone_frame {
	struct self_time time;
	uint32_t node;
};

struct zone_path {
	uint64_t hash;
	uint32_t node;
};

static bool comes_first(const struct catalog *catalog, const struct site *a, const struct site *b)
{
	int order = strcmp(catalog_string(catalog, a->file).data,
			   catalog_string(catalog, b->file).data);
	return order ? order < 0 : a->line < b->line;
}

static uint32_t add_site(struct zone_totals *totals, struct zone_key key)
{
	const struct site *site = catalog_site(totals->catalog, key.id);
	struct zone_key named = { key.track, key.parent, site->name };
	uint32_t id = intern_number(&totals->by_name, STR_OF(named));
	if (id == totals->nodes.count) {
		struct zone_node node = {
			.shortest_partial_ns = INT64_MAX,
			.name = site->name,
			.parent = key.parent,
			.track = key.track,
			.depth = key.parent == PROFILE_NONE ?
					 0 :
					 totals->nodes.items[key.parent].depth + 1,
		};
		bool grows = totals->nodes.count == totals->nodes.capacity;
		VECTOR_PUSH(&totals->nodes, node);
		if (grows)
			prefer_huge_pages(totals->nodes.items,
					  totals->nodes.capacity * sizeof(node));
	}

	struct zone_node *node = &totals->nodes.items[id];
	if (site->file &&
	    (!node->sources++ ||
	     comes_first(totals->catalog, site, catalog_site(totals->catalog, node->site))))
		node->site = key.id;
	return id;
}

uint32_t zone_totals_find_node(struct zone_totals *totals, struct zone_key key)
{
	uint32_t id = intern_number(&totals->by_site, STR_OF(key));
	if (id == totals->site_nodes.count)
		VECTOR_PUSH(&totals->site_nodes, add_site(totals, key));
	return totals->site_nodes.items[id];
}

static inline uint32_t find_flat(struct zone_totals *totals, uint32_t track, uint32_t site)
{
	size_t i = site % PROFILE_CACHE;
	if (UNLIKELY(totals->cache[i].key.id != site || totals->cache[i].key.track != track)) {
		totals->cache[i].key = (struct zone_key){ track, PROFILE_NONE, site };
		totals->cache[i].node = zone_totals_find_node(totals, totals->cache[i].key);
	}
	return totals->cache[i].node;
}

/**
 * The node of each zone that begins among these events. One pass starts to load their entries in
 * the cache of paths; and the next, which reads those, starts to load the nodes.
 */
static void find_paths(struct zone_totals *totals, uint32_t track, const struct event *events,
		       size_t count, uint32_t *ret)
{
	// A caller's entry is the one before, so the first stands for the track.
	size_t first_depth = totals->stack.count, begun = 0;
	VECTOR_RESERVE(&totals->path, first_depth + count + 1);
	struct zone_path *path = totals->path.items;
	path[0] = (struct zone_path){ path_hash(0, track), PROFILE_NONE };
	path_cache_fit(&totals->paths, totals->site_nodes.count);

	struct begun {
		struct path_set *set;
		uint32_t site, depth;
	} zones[EVENT_BATCH];
	for (size_t i = 0, depth = first_depth; i < count; i++) {
		depth -= events[i].kind == EVENT_END;
		if (events[i].kind != EVENT_BEGIN)
			continue;
		depth++;
		path[depth].hash = path_hash(path[depth - 1].hash, events[i].site);
		zones[begun] = (struct begun){ path_cache_set(&totals->paths, path[depth].hash),
					       events[i].site, (uint32_t)depth };
		__builtin_prefetch(zones[begun++].set);
	}
	for (size_t i = 0; i < begun; i++) {
		struct zone_key key = { track, path[zones[i].depth - 1].node, zones[i].site };
		struct path_entry *entry = path_set_find(zones[i].set, key);
		if (UNLIKELY(!entry->node))
			*entry = (struct path_entry){ key, zone_totals_find_node(totals, key) + 1 };
		ret[i] = path[zones[i].depth].node = entry->node - 1;
		__builtin_prefetch(&totals->nodes.items[ret[i]].count, 1);
		__builtin_prefetch(&totals->nodes.items[ret[i]].active, 1);
	}
}

static inline void begin_zone(struct zone_totals *totals, uint32_t node, int64_t time)
{
	totals->nodes.items[node].active++;
	VECTOR_RESERVE(&totals->stack, totals->stack.count + 1);
	struct zone_frame *frame = &totals->stack.items[totals->stack.count++];
	self_time_begin(&frame->time, time);
	frame->node = node;
}

struct duration {
	uint32_t node;
	int64_t ns;
};

/** Returns whether the zone is whole, and then its duration. */
static inline bool end_zone(struct zone_totals *totals, const struct event *event, bool is_async,
			    struct duration *ret)
{
	const struct zone_frame *frame = &totals->stack.items[--totals->stack.count];
	struct zone_node *node = &totals->nodes.items[frame->node];
	int64_t ns = event->time - frame->time.start;
	int64_t self_ns = self_time_end(&frame->time, event->time);

	node->count++;
	node->self_ns = add_ns(node->self_ns, self_ns);
	if (UNLIKELY(is_async)) {
		node->async++;
		node->async_self_ns = add_ns(node->async_self_ns, self_ns);
		totals->has_async = true;
	} else {
		totals->self_ns = add_ns(totals->self_ns, self_ns);
	}
	if (--node->active == 0)
		node->total_ns = add_ns(node->total_ns, ns);
	if (totals->stack.count)
		self_time_add_child(&VECTOR_LAST(&totals->stack).time, frame->time.start,
				    event->time);

	ret->node = frame->node;
	ret->ns = ns;
	histogram_prefetch(&node->durations, ns);
	if (LIKELY(!event->unfinished && !event->clipped))
		return true;
	node->unfinished += event->unfinished;
	if (event->unfinished && !is_async)
		node->unfinished_self_ns = add_ns(node->unfinished_self_ns, self_ns);
	node->longest_partial_ns = GREATER(node->longest_partial_ns, ns);
	node->shortest_partial_ns = LESSER(node->shortest_partial_ns, ns);
	return false;
}

static void take(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct zone_totals *totals = CONTAINER_OF(sink, struct zone_totals, sink);
	bool is_async = catalog_track(totals->catalog, track)->async;
	bool by_path = totals->grouping & ZONES_BY_PATH;
	if (!(totals->grouping & ZONES_BY_THREAD))
		track = PROFILE_NONE;
	uint32_t nodes[EVENT_BATCH] = { 0 }, *next = nodes;
	if (by_path)
		find_paths(totals, track, events, count, nodes);
	struct duration durations[EVENT_BATCH];
	size_t whole = 0;
	for (const struct event *event = events; event < events + count; event++) {
		if (event->kind == EVENT_BEGIN)
			begin_zone(totals,
				   by_path ? *next++ : find_flat(totals, track, event->site),
				   event->time);
		else if (event->kind == EVENT_END)
			whole += end_zone(totals, event, is_async, &durations[whole]);
	}
	for (size_t i = 0; i < whole; i++)
		histogram_add(&totals->nodes.items[durations[i].node].durations, durations[i].ns);
}

struct zone_totals *zone_totals_create(const struct catalog *catalog, unsigned grouping)
{
	struct zone_totals *totals = allocate(1, sizeof(*totals));
	totals->sink.take = take;
	totals->catalog = catalog;
	totals->grouping = grouping;
	for (size_t i = 0; i < PROFILE_CACHE; i++)
		totals->cache[i].key.id = PROFILE_NONE;
	return totals;
}

void zone_totals_destroy(struct zone_totals *totals)
{
	if (!totals)
		return;
	for (size_t i = 0; i < totals->nodes.count; i++)
		histogram_deinit(&totals->nodes.items[i].durations);
	free(totals->nodes.items);
	free(totals->site_nodes.items);
	free(totals->stack.items);
	free(totals->path.items);
	free(totals->paths.sets);
	lvr_intern_deinit(&totals->by_name);
	lvr_intern_deinit(&totals->by_site);
	free(totals);
}
