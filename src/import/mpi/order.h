/*
 * Keeps every message from arriving before it was sent, however well the clocks were measured. A
 * receive that is too early is put off, and with it what follows on its rank, which then catches up
 * by 1% of the time that passes. That may put sends off, and so other ranks in turn.
 */
#ifndef LEVER_IMPORT_MPI_ORDER_H
#define LEVER_IMPORT_MPI_ORDER_H

#include "trace/nomalloc/catalog.h"
#include "trace/nomalloc/event.h"
#include "util/memory.h"

/** Where one rank is put off, in order of time. Free `items` when done. */
struct detours {
	struct detour {
		int64_t at, ns;
	} * items;
	size_t count, capacity;
};

/** It never runs backwards. */
int64_t detours_apply(const struct detours *detours, int64_t time);

struct order *order_create(const struct catalog *catalog, size_t ranks);
void order_destroy(struct order *order);

/** Takes the events of one rank. Ask for each in turn. */
struct sink *order_sink(struct order *order, size_t rank);

struct disorder {
	uint64_t messages;
	int64_t longest_ns;
};

struct disorder order_solve(struct order *order);

/** After that. */
struct detours order_take(struct order *order, size_t rank);

#endif
