/*
 * Keeps every message from arriving before it was sent, however well the clocks were measured. A
 * receive that is too early is shifted to the time of its send. Later events on its rank are
 * shifted too, by an amount that shrinks by 1% of the time that passes. That may shift sends, and
 * so other ranks in turn. This is the "controlled logical clock" of the literature.
 */
#ifndef LEVER_IMPORT_MPI_ORDER_H
#define LEVER_IMPORT_MPI_ORDER_H

#include "trace/nomalloc/catalog.h"
#include "trace/nomalloc/event.h"
#include "util/memory.h"

/** One rank's shifts, in order of time. Free `items` when done. */
struct time_shifts {
	struct time_shift {
		int64_t at, ns; // From the time `at`, events are this much later.
	} * items;
	size_t count, capacity;
};

/** The shifted time. It keeps the order of events. */
int64_t time_shifts_apply(const struct time_shifts *shifts, int64_t time);

struct order *order_create(const struct catalog *catalog, size_t ranks);
void order_destroy(struct order *order);

/** Takes the events of one rank. Ask for each in turn. */
struct sink *order_sink(struct order *order, size_t rank);

/** The messages that had to be shifted. */
struct disorder {
	uint64_t messages;
	int64_t longest_ns;
};

/** After the last rank: find the shifts. */
struct disorder order_solve(struct order *order);

/** After order_solve(). The caller then owns them. */
struct time_shifts order_take(struct order *order, size_t rank);

#endif
