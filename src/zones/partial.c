/* The way of zone totals from one analysis rank to another. */
#include "zones/zone_totals.h"

static size_t value_count(const struct histogram *histogram)
{
	return !histogram->values ? 0 : histogram->buckets ? histogram->buckets : histogram->count;
}

void zone_totals_pack(const struct zone_totals *totals, struct parcel *parcel)
{
	parcel_put_number(parcel, totals->nodes.count);
	parcel_put_number(parcel, totals->site_nodes.count);
	for (uint32_t i = 0; i < totals->site_nodes.count; i++) {
		parcel_put(parcel, intern_get(&totals->by_site, i).data, sizeof(struct zone_key));
		PARCEL_PUT(parcel, totals->site_nodes.items[i]);
	}
	for (size_t i = 0; i < totals->nodes.count; i++) {
		const struct histogram *durations = &totals->nodes.items[i].durations;
		PARCEL_PUT(parcel, totals->nodes.items[i]);
		parcel_put(parcel, durations->cells, durations->buckets * sizeof(uint16_t));
		parcel_put(parcel, durations->values, value_count(durations) * sizeof(uint64_t));
	}
}

static void add_node(struct zone_totals *totals, struct zone_node *into, struct parcel *parcel)
{
	struct zone_node from;
	PARCEL_GET(parcel, from);
	size_t values = value_count(&from.durations);
	from.durations.cells = allocate(from.durations.buckets, sizeof(uint16_t));
	from.durations.values = values ? allocate(values, sizeof(uint64_t)) : NULL;
	parcel_get(parcel, from.durations.cells, from.durations.buckets * sizeof(uint16_t));
	parcel_get(parcel, from.durations.values, values * sizeof(uint64_t));
	histogram_merge(&into->durations, &from.durations);
	histogram_deinit(&from.durations);

	into->count += from.count;
	into->unfinished += from.unfinished;
	into->total_ns = add_ns(into->total_ns, from.total_ns);
	into->self_ns = add_ns(into->self_ns, from.self_ns);
	into->longest_partial_ns = GREATER(into->longest_partial_ns, from.longest_partial_ns);
	into->shortest_partial_ns = LESSER(into->shortest_partial_ns, from.shortest_partial_ns);
	into->async += from.async;
	into->async_self_ns = add_ns(into->async_self_ns, from.async_self_ns);
	into->unfinished_self_ns = add_ns(into->unfinished_self_ns, from.unfinished_self_ns);
	totals->has_async |= from.async > 0;
	totals->self_ns = add_ns(totals->self_ns, from.self_ns - from.async_self_ns);
}

void zone_totals_merge(struct zone_totals *totals, const struct catalog_map *map,
		       struct parcel *parcel)
{
	size_t count = parcel_get_number(parcel);
	AUTO_FREE uint32_t *nodes = allocate(count, sizeof(*nodes));
	// In the order that it met them, which puts a parent before its children.
	for (uint64_t sites = parcel_get_number(parcel); sites; sites--) {
		struct zone_key key;
		uint32_t node;
		PARCEL_GET(parcel, key);
		PARCEL_GET(parcel, node);
		key.track = key.track == PROFILE_NONE ? PROFILE_NONE : key.track + map->first_track;
		key.parent = key.parent == PROFILE_NONE ? PROFILE_NONE : nodes[key.parent];
		key.id = map->sites[key.id];
		nodes[node] = zone_totals_find_node(totals, key);
	}
	for (size_t i = 0; i < count; i++)
		add_node(totals, &totals->nodes.items[nodes[i]], parcel);
}
