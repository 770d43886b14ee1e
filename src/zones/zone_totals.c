#include "zones/zone_totals.h"

#include "util/number.h"

struct profile_frame {
	struct self_time time;
	uint32_t node;
};

static bool comes_first(const struct catalog *catalog, const struct site *a, const struct site *b)
{
	int order = strcmp(catalog_string(catalog, a->file).data,
			   catalog_string(catalog, b->file).data);
	return order ? order < 0 : a->line < b->line;
}

static uint32_t add_site(struct profile *profile, struct profile_key key)
{
	const struct site *site = catalog_site(profile->catalog, key.id);
	struct profile_key named = { key.track, key.parent, site->name };
	uint32_t id = intern_number(&profile->by_name, STR_OF(named));
	if (id == profile->nodes.count) {
		struct profile_node node = {
			.shortest_partial_ns = INT64_MAX,
			.name = site->name,
			.parent = key.parent,
			.track = key.track,
			.depth = key.parent == PROFILE_NONE ?
					 0 :
					 profile->nodes.items[key.parent].depth + 1,
		};
		VECTOR_PUSH(&profile->nodes, node);
	}

	struct profile_node *node = &profile->nodes.items[id];
	if (site->file &&
	    (!node->sources++ ||
	     comes_first(profile->catalog, site, catalog_site(profile->catalog, node->site))))
		node->site = key.id;
	return id;
}

uint32_t profile_find_node(struct profile *profile, struct profile_key key)
{
	uint32_t id = intern_number(&profile->by_site, STR_OF(key));
	if (id == profile->site_nodes.count)
		VECTOR_PUSH(&profile->site_nodes, add_site(profile, key));
	return profile->site_nodes.items[id];
}

static inline void begin_zone(struct profile *profile, uint32_t track, const struct event *event)
{
	struct profile_key key = { track, PROFILE_NONE, event->site };
	if (profile->grouping & PROFILE_BY_PATH && profile->stack.count)
		key.parent = VECTOR_LAST(&profile->stack).node;

	size_t i = (key.id + key.parent * 61) % PROFILE_CACHE;
	const struct profile_key *cached = &profile->cache[i].key;
	if (UNLIKELY(cached->id != key.id || cached->parent != key.parent ||
		     cached->track != track)) {
		profile->cache[i].key = key;
		profile->cache[i].node = profile_find_node(profile, key);
	}
	uint32_t node = profile->cache[i].node;
	profile->nodes.items[node].active++;
	VECTOR_RESERVE(&profile->stack, profile->stack.count + 1);
	struct profile_frame *frame = &profile->stack.items[profile->stack.count++];
	self_time_begin(&frame->time, event->time);
	frame->node = node;
}

struct duration {
	uint32_t node;
	int64_t ns;
};

/** Returns whether the zone is whole, and then its duration. */
static inline bool end_zone(struct profile *profile, const struct event *event,
			    struct duration *ret)
{
	const struct profile_frame *frame = &profile->stack.items[--profile->stack.count];
	struct profile_node *node = &profile->nodes.items[frame->node];
	int64_t ns = event->time - frame->time.start;
	int64_t self_ns = self_time_end(&frame->time, event->time);

	node->count++;
	node->self_ns = add_ns(node->self_ns, self_ns);
	profile->self_ns = add_ns(profile->self_ns, self_ns);
	if (--node->active == 0)
		node->total_ns = add_ns(node->total_ns, ns);
	if (profile->stack.count)
		self_time_add_child(&VECTOR_LAST(&profile->stack).time, frame->time.start,
				    event->time);

	ret->node = frame->node;
	ret->ns = ns;
	histogram_prefetch(&node->durations, ns);
	if (LIKELY(!event->unfinished && !event->clipped))
		return true;
	node->unfinished += event->unfinished;
	node->longest_partial_ns = GREATER(node->longest_partial_ns, ns);
	node->shortest_partial_ns = LESSER(node->shortest_partial_ns, ns);
	return false;
}

static void take(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct profile *profile = CONTAINER_OF(sink, struct profile, sink);
	if (!(profile->grouping & PROFILE_BY_THREAD))
		track = PROFILE_NONE;
	struct duration durations[EVENT_BATCH];
	size_t whole = 0;
	for (const struct event *event = events; event < events + count; event++) {
		if (event->kind == EVENT_BEGIN)
			begin_zone(profile, track, event);
		else if (event->kind == EVENT_END)
			whole += end_zone(profile, event, &durations[whole]);
	}
	for (size_t i = 0; i < whole; i++)
		histogram_add(&profile->nodes.items[durations[i].node].durations, durations[i].ns);
}

struct profile *profile_create(const struct catalog *catalog, unsigned grouping)
{
	struct profile *profile = allocate(1, sizeof(*profile));
	profile->sink.take = take;
	profile->catalog = catalog;
	profile->grouping = grouping;
	for (size_t i = 0; i < PROFILE_CACHE; i++)
		profile->cache[i].key.id = PROFILE_NONE;
	return profile;
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	for (size_t i = 0; i < profile->nodes.count; i++)
		histogram_deinit(&profile->nodes.items[i].durations);
	free(profile->nodes.items);
	free(profile->site_nodes.items);
	free(profile->stack.items);
	lvr_intern_deinit(&profile->by_name);
	lvr_intern_deinit(&profile->by_site);
	free(profile);
}
