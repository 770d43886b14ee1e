#include "zones/as_pprof.h"

#include "trace/trace.h"

/** Returns its place among a sample's values. */
static size_t add_type(struct pprof_profile *profile, const char *name, const char *unit)
{
	profile->types[profile->type_count].name = name;
	profile->types[profile->type_count].unit = unit;
	return profile->type_count++;
}

static int64_t *add_sample(struct pprof_profile *profile, uint32_t stack, uint32_t track)
{
	VECTOR_PUSH(&profile->samples, (struct pprof_sample){ .stack = stack, .track = track });
	return VECTOR_LAST(&profile->samples).values;
}

/** `counted` is NULL if the counts are unknown. */
static size_t add_measure(struct pprof_profile *profile, const struct profile_totals *totals,
			  enum stack_measure measure, const char *counted, const char *name,
			  const char *unit)
{
	size_t count = counted ? add_type(profile, counted, "count") : SIZE_MAX;
	// Where a weight is only the count, one type is enough.
	size_t value =
		counted && strcmp(counted, name) == 0 ? count : add_type(profile, name, unit);
	FOR_EACH_STACK_SUM(sum, totals, measure)
	{
		int64_t *values =
			add_sample(profile, sum->stack,
				   totals->run.lacks & LACKS_THREADS ? NO_TRACK : sum->track);
		if (counted)
			values[count] = sum->count;
		values[value] = sum->value;
	}
	return value;
}

static size_t add_heap(struct pprof_profile *profile, const struct profile_totals *totals)
{
	int64_t lacks = totals->run.lacks;
	// One that is left out takes the last place, which is never written.
	size_t count = PPROF_TYPES_MAX - 1, bytes = count, in_use = count;
	if (!(lacks & LACKS_ALLOCATION_COUNTS))
		count = add_type(profile, lacks & LACKS_FREED ? "inuse_objects" : "alloc_objects",
				 "count");
	if (!(lacks & LACKS_FREED))
		bytes = add_type(profile, "alloc_space", "bytes");
	if (!(lacks & LACKS_IN_USE))
		in_use = add_type(profile, "inuse_space", "bytes");
	for (uint32_t i = 0; i < totals->heap.count; i++) {
		const struct heap_sum *sum = &MAP_ROWS(&totals->heap, struct heap_sum)[i];
		int64_t *values = add_sample(profile, (uint32_t)sum->stack, NO_TRACK);
		values[count] = sum->count;
		values[bytes] = sum->bytes;
		values[in_use] = sum->leaked_bytes;
	}
	return LESSER(bytes, in_use);
}

struct pprof_profile profile_as_pprof(const struct profile_totals *totals)
{
	static const char *const units[] = {
		[WEIGHT_COUNT] = "count", [WEIGHT_NS] = "nanoseconds", [WEIGHT_BYTES] = "bytes"
	};
	const struct catalog *catalog = totals->catalog;
	struct sample_weight weight = catalog->weight;
	struct pprof_profile profile = { .duration_ns = totals->run.lacks & LACKS_WALL_TIME ?
								0 :
								totals->run.wall_ns };
	// The last of these that is there is the one to show, and the last type, as older readers
	// expect.
	if (totals->stacks[MEASURE_WAITING].count && !(totals->run.lacks & LACKS_CAUSES))
		profile.shown_type = add_measure(&profile, totals, MEASURE_WAITING, "waits",
						 "blocked", "nanoseconds");
	if (totals->heap.count)
		profile.shown_type = add_heap(&profile, totals);
	if (totals->run.samples)
		profile.shown_type =
			add_measure(&profile, totals, MEASURE_CPU,
				    totals->run.lacks & LACKS_SAMPLE_COUNTS ? NULL : WEIGHT_SAMPLES,
				    weight.name ? weight_name(catalog, weight) : "cpu",
				    units[weight.name ? weight.unit : WEIGHT_NS]);
	return profile;
}

struct pprof_profile zones_as_pprof(const struct zone_totals *tree, struct catalog *catalog)
{
	struct pprof_profile profile = { .type_count = 0 };
	size_t calls = add_type(&profile, "calls", "count");
	profile.shown_type = add_type(&profile, "wall", "nanoseconds");
	// A node comes after its parent.
	for (size_t i = 0; i < tree->nodes.count; i++) {
		const struct zone_node *node = &tree->nodes.items[i];
		struct site site =
			node->sources ? *catalog_site(catalog, node->site) : (struct site){ 0 };
		struct stack_frame frame = {
			.caller = node->parent < profile.samples.count ?
					  profile.samples.items[node->parent].stack :
					  0,
			.function = lvr_catalog_add_site(
				catalog, (struct site){ node->name, site.file, site.line, 0 }),
			.file = site.file,
			.line = site.line
		};
		int64_t *values =
			add_sample(&profile, lvr_catalog_add_frame(catalog, frame), NO_TRACK);
		values[calls] = (int64_t)node->count;
		values[profile.shown_type] = node->self_ns;
	}
	must(!catalog->exhausted);
	return profile;
}
