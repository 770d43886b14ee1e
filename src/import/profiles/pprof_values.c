#include "import/profiles/pprof_values.h"

#include "util/units.h"

#define TYPES_NAMED_MAX 8

/** `names` has a space before and after each. */
static bool is_among(struct str name, const char *names)
{
	AUTO_FREE char *word = format(" %.*s ", (int)LESSER(name.size, strlen(names)), name.data);
	return strstr(names, word);
}

/** 0 unless it is a unit of time. */
static int64_t ns_in(struct str unit)
{
	return is_among(unit, " nanoseconds nanosecond ns ")   ? 1 :
	       is_among(unit, " microseconds microsecond us ") ? 1000 :
	       is_among(unit, " milliseconds millisecond ms ") ? NS_PER_MS :
	       is_among(unit, " seconds second s ")	       ? NS_PER_S :
								 0;
}

static bool is_cpu_time(struct pprof_type type)
{
	return is_among(type.name, " cpu cpu-time cpu_time cpu-clock task-clock ") &&
	       ns_in(type.unit);
}

static bool is_bytes(struct pprof_type type)
{
	return is_among(type.unit, " bytes byte ");
}

/** ROLES if it is not about the heap. */
static enum pprof_role heap_role(struct pprof_type type)
{
	if (is_bytes(type))
		return is_among(type.name, " alloc_space alloc-space alloc_size ") ?
			       ROLE_ALLOCATED :
		       is_among(type.name, " inuse_space space size heap-space ") ? ROLE_IN_USE :
										    ROLES;
	return is_among(type.name, " alloc_objects alloc-samples alloc_samples ") ?
		       ROLE_ALLOCATIONS :
	       is_among(type.name, " inuse_objects objects allocations heap-live-samples ") ?
		       ROLE_BLOCKS_IN_USE :
		       ROLES;
}

static bool has(const struct pprof_values *values, enum pprof_role role)
{
	return values->places[role] != NO_VALUE;
}

static bool is_used(const struct pprof_values *values, size_t place)
{
	for (enum pprof_role role = 0; role < ROLES; role++) {
		if (values->places[role] == place)
			return true;
	}
	return false;
}

static void choose_heap(struct pprof_values *values, const struct pprof_types *types)
{
	for (size_t i = 0; i < types->count; i++) {
		if (heap_role(types->items[i]) != ROLES)
			values->places[heap_role(types->items[i])] = i;
	}
	if (!has(values, ROLE_ALLOCATED) && !has(values, ROLE_IN_USE)) {
		values->places[ROLE_ALLOCATIONS] = values->places[ROLE_BLOCKS_IN_USE] = NO_VALUE;
		return;
	}
	struct run_facts *facts = &values->store->activity.source.facts;
	bool has_counts =
		has(values, has(values, ROLE_ALLOCATED) ? ROLE_ALLOCATIONS : ROLE_BLOCKS_IN_USE);
	facts->recorded |= ACTIVITY_BIT(ACTIVITY_ALLOCATION);
	facts->lacks |= LACKS_PEAK | LACKS_WALL_TIME |
			(has(values, ROLE_ALLOCATED) ? 0 : LACKS_FREED) |
			(has(values, ROLE_IN_USE) ? 0 : LACKS_IN_USE) |
			(has_counts ? 0 : LACKS_ALLOCATION_COUNTS);
	values->heap_is_sampled = is_bytes(types->period_type) && types->period > 1;
}

/** CPU time if it is there. Otherwise, as pprof has it: the type that the profile prefers, or its
 * last. */
static size_t weight_among(const struct pprof_values *values, const struct pprof_types *types)
{
	size_t last = NO_VALUE, preferred = NO_VALUE;
	for (size_t i = 0; i < types->count; i++) {
		if (is_cpu_time(types->items[i]))
			return i;
		last = is_used(values, i) ? last : i;
		preferred = last == i && str_equal(types->items[i].name, types->preferred) ?
				    i :
				    preferred;
	}
	return preferred != NO_VALUE ? preferred : last;
}

static void choose_weight(struct pprof_values *values, const struct pprof_types *types)
{
	size_t place = values->places[ROLE_WEIGHT] = weight_among(values, types);
	if (place == NO_VALUE)
		return;
	struct pprof_type type = types->items[place];
	// A count of the samples usually comes just before what they add up to.
	bool is_count = is_among(type.unit, " count ");
	for (size_t i = place + 1; i-- > 0 && !has(values, ROLE_COUNT);) {
		if (is_among(types->items[i].name, " samples sample contentions calls events "))
			values->places[ROLE_COUNT] = i;
	}
	bool is_periods = is_count && values->places[ROLE_COUNT] == place &&
			  is_cpu_time(types->period_type) && types->period > 0;
	type = is_periods ? types->period_type : type;
	values->weight_scale = GREATER(ns_in(type.unit), 1);
	if (is_periods &&
	    __builtin_mul_overflow(values->weight_scale, types->period, &values->weight_scale))
		values->weight_scale = INT64_MAX;
	if (!has(values, ROLE_COUNT) && types->period > 0 &&
	    str_equal(type.name, types->period_type.name) &&
	    str_equal(type.unit, types->period_type.unit))
		values->period = types->period;

	struct str name = is_cpu_time(type) ? STR("") : type.name.size ? type.name : STR("events");
	samples_weigh_by(values->store, name,
			 ns_in(type.unit) ? WEIGHT_NS :
			 is_bytes(type)	  ? WEIGHT_BYTES :
					    WEIGHT_COUNT);
	if (!has(values, ROLE_COUNT) && !values->period)
		values->store->activity.source.facts.lacks |= LACKS_SAMPLE_COUNTS;
}

struct pprof_values pprof_values_choose(struct store *store, const struct pprof_types *types)
{
	struct pprof_values values = { .store = store };
	for (enum pprof_role role = 0; role < ROLES; role++)
		values.places[role] = NO_VALUE;
	store->activity.source.facts.lacks |= LACKS_TIMES;
	choose_heap(&values, types);
	choose_weight(&values, types);

	AUTO_FREE char *names = NULL;
	size_t unused = 0;
	for (size_t i = 0; i < types->count && unused < TYPES_NAMED_MAX; i++) {
		if (!is_used(&values, i))
			format_append(&names, "%s%.*s", unused++ ? ", " : "",
				      (int)types->items[i].name.size, types->items[i].name.data);
	}
	if (unused)
		strings_add(&store->warnings, "left out the sample type%s %s", plural(unused),
			    names);
	return values;
}

bool pprof_values_add(const struct pprof_values *values, const int64_t *numbers, uint32_t track,
		      uint32_t stack)
{
	int64_t by_role[ROLES], weight;
	for (enum pprof_role role = 0; role < ROLES; role++) {
		by_role[role] = has(values, role) ? numbers[values->places[role]] : 0;
		if (by_role[role] < 0)
			return false;
	}
	if (__builtin_mul_overflow(by_role[ROLE_WEIGHT], values->weight_scale, &weight))
		weight = INT64_MAX;
	int64_t count =
		values->period ? by_role[ROLE_WEIGHT] / values->period : by_role[ROLE_COUNT];
	if (weight || count)
		samples_add(values->store, (struct weighed_sample){ .weight = weight,
								    .count = count,
								    .track = track,
								    .stack = stack });
	if (has(values, ROLE_ALLOCATED) || has(values, ROLE_IN_USE))
		samples_add_heap(
			values->store,
			(struct heap_sample){
				.count = by_role[has(values, ROLE_ALLOCATED) ? ROLE_ALLOCATIONS :
									       ROLE_BLOCKS_IN_USE],
				.bytes = by_role[ROLE_ALLOCATED],
				.in_use_bytes = by_role[ROLE_IN_USE],
				.track = track,
				.stack = stack,
				.estimated = values->heap_is_sampled });
	return true;
}
