/* Each of a pprof profile's samples has a value of each of several types. This chooses among them.
 */
#ifndef LEVER_IMPORT_PROFILES_PPROF_VALUES_H
#define LEVER_IMPORT_PROFILES_PPROF_VALUES_H

#include "import/profiles/samples.h"

struct pprof_type {
	struct str name, unit; // Such as "cpu" and "nanoseconds".
};

struct pprof_types {
	const struct pprof_type *items;
	size_t count;
	struct str preferred; // A name, or empty.
	struct pprof_type period_type;
	int64_t period; // Between two samples; or 0.
};

enum pprof_role {
	ROLE_WEIGHT,
	ROLE_COUNT,
	ROLE_ALLOCATED,
	ROLE_ALLOCATIONS,
	ROLE_IN_USE,
	ROLE_BLOCKS_IN_USE,
	ROLES
};

#define NO_VALUE SIZE_MAX

struct pprof_values {
	struct store *store;
	size_t places[ROLES]; // Among a sample's values; or NO_VALUE.
	int64_t weight_scale; // To nanoseconds, for a time.
	int64_t period; // If that is how the count follows from the weight; or 0.
	bool heap_is_sampled;
};

/** It tells the store what the samples are weighed by and lack, and warns of what is left out. */
struct pprof_values pprof_values_choose(struct store *store, const struct pprof_types *types);

/** `numbers` has one for each type. False if one that is used is negative. */
bool pprof_values_add(const struct pprof_values *values, const int64_t *numbers, uint32_t track,
		      uint32_t stack);

#endif
