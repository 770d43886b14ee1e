/* Adds up samples, waits and locks by stack as they stream past, for the tables of a summary. */
#ifndef LEVER_PROFILE_ANALYSIS_TOTALS_H
#define LEVER_PROFILE_ANALYSIS_TOTALS_H

#include "cluster/catalog.h"
#include "profile/analysis/heap_totals.h"
#include "util/nomalloc/map.h"

/** What a stack can be weighed by. */
enum stack_measure { MEASURE_CPU, MEASURE_WAITING, MEASURE_ALLOCATED, MEASURES };

/** A row of a map. */
struct stack_sum {
	uint32_t stack;
	uint32_t track; // NO_TRACK unless the totals are by thread.
	int64_t value, count; // Nanoseconds or bytes; and samples, waits or allocations.
};

/** A row of a map. */
struct thread_sum {
	uint64_t track;
	int64_t start, end;
	int64_t sampled_ns, in_line_ns, blocked_ns;
	bool seen;
};

struct wait_key {
	uint32_t kind, stack, waker_stack, name, held_name;
	uint32_t has_waker;
};

struct wait_sum {
	struct wait_key key;
	int64_t count, total_ns, max_ns;
	int64_t others_lost_ns; // By threads that waited meanwhile for the lock that it held.
};

/** Locks that go by one name are added up. One with no name goes by the function that took it. */
struct lock_key {
	uint32_t name, function;
};

/** A row of a map. */
struct lock_totals {
	struct lock_key key;
	int64_t count, contended, wait_ns, held_ns; // From the sums, if the trace has them.
	int64_t waits, blocked_ns, in_line_ns; // From the waits.
};

/** The figures for all of the runs that were added. */
struct run_sum {
	int64_t recorded, lacks; // As in struct run_facts.
	int64_t wall_ns; // Of the longest.
	int64_t cpu_ns; // By the kernel's count where there is one, and else by the samples.
	int64_t sampled_ns,
		samples; // Here and in threads and tallies, "ns" is the catalog's weight.
	int64_t cores;
	int64_t blocked_ns[WAIT_KINDS];
};

/** Starts zeroed but for the first two. */
struct profile_totals {
	const struct catalog *catalog;
	bool by_thread;

	struct run_sum run;
	struct map stacks[MEASURES], threads, locks;
	struct map heap; // Of struct heap_sum.
	struct intern wait_keys;
	VECTOR(struct wait_sum) waits;
};

void profile_totals_deinit(struct profile_totals *totals);

/** Add one run, which may be NULL. */
void profile_totals_add(struct profile_totals *totals, struct activity_source *activity);

static inline bool profile_has(const struct profile_totals *totals, enum activity_kind kind)
{
	return totals->run.recorded & ACTIVITY_BIT(kind);
}

struct lock_key lock_key_of(const struct catalog *catalog, uint32_t name, uint32_t stack);

/** Go through the sums of one measure. */
// NOLINTBEGIN(bugprone-macro-parentheses): `sum` is a name.
#define FOR_EACH_STACK_SUM(sum, totals, measure)                                                   \
	for (const struct stack_sum *sum = MAP_ROWS(&(totals)->stacks[measure], struct stack_sum), \
				    *end_ = sum ? sum + (totals)->stacks[measure].count : NULL;    \
	     sum != end_; sum++)
// NOLINTEND(bugprone-macro-parentheses)

// These two take totals from one analysis rank to another.
void profile_totals_pack(const struct profile_totals *totals, struct parcel *parcel);
void profile_totals_merge(struct profile_totals *totals, const struct catalog_map *map,
			  struct parcel *parcel);

#endif
