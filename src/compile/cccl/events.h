/* CCCL's event reports: every slice at once, from one reading of each trace. */
#ifndef LEVER_COMPILE_CCCL_EVENTS_H
#define LEVER_COMPILE_CCCL_EVENTS_H

#include "cluster/cluster.h"
#include "compile/cccl/report.h"
#include "compile/namer.h"

#include <pthread.h>

struct build_events {
	const struct build_slices *slices;
	struct build_place places[2]; // The baseline's root is NULL if there is none.
	struct build_report *reports; // One for each slice.
	size_t pairs;
	bool only_gcc; // No trace had more than the time of the whole compile.

	pthread_mutex_t lock;
	struct spill spill;
	struct intern root_tus;
	VECTOR(struct events_visit) visits;
};

void build_events_init(struct build_events *events, const struct build_slices *slices,
		       const struct build_place places[2]);
void build_events_deinit(struct build_events *events);

/** From any thread, each with a `*state` of its own that starts as NULL. A trace may be NULL. */
void build_events_add(struct build_events *events, void **state, struct build_trace *traces[2]);
void build_events_free_state(void *state);

/** After the last trace: give the first rank what all have added. */
void build_events_gather(struct build_events *events, struct cluster *cluster);

/** After that. */
void build_events_finish(struct build_events *events);

#endif
