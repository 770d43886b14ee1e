/* A ledger's way from one analysis rank to another. */
#ifndef LEVER_MODEL_MPI_LEDGER_H
#define LEVER_MODEL_MPI_LEDGER_H

#include "base/mpi/cluster.h"
#include "model/build/ledger.h"

void ledger_pack(const struct ledger *ledger, struct parcel *parcel);

/** Calls `add` for each row of the other. Returns what their numbers are here; to be freed. */
uint32_t *ledger_merge(struct ledger *ledger, struct parcel *parcel,
		       void (*add)(void *row, const void *other));

#endif
