/* CCCL's event reports: every slice at once, from one reading of each trace. */
#ifndef LEVER_COMPILE_CCCL_EVENTS_H
#define LEVER_COMPILE_CCCL_EVENTS_H

#include "cluster/cluster.h"
#include "compile/cccl/slice.h"
#include "compile/namer.h"
#include "compile/totals.h"

#include <pthread.h>

/** Times are microseconds: inclusive, then exclusive. */
struct build_row {
	struct totals_head head;
	int64_t total[2], max[2];
	uint64_t count;
	uint32_t traces, root_tus;
};

/** What was found for one slice. Each pair is the baseline's, then the current one's. */
struct build_report {
	struct totals sides[2];
	struct totals compared[2]; // These two have the same rows.
	size_t hidden[2]; // Events that only the scope filter kept out.
	struct strings warnings;
};

/** What `sort` ranks by. */
static inline double build_row_metric(const struct build_row *row, bool exclusive,
				      enum slice_sort sort)
{
	double total = (double)row->total[exclusive];
	return sort == SORT_MAX		? (double)row->max[exclusive] :
	       sort == SORT_AVG		? total / (double)row->count :
	       sort == SORT_AVG_ROOT_TU ? total / row->root_tus :
					  total;
}

struct build_events {
	const build_slice_list *slices;
	struct build_place places[2]; // The baseline's root is NULL if there is none.
	struct build_report *reports; // One for each slice.
	size_t pairs;
	bool only_gcc; // No trace had more than the time of the whole compile.

	pthread_mutex_t lock;
	struct spill spill;
	struct intern root_tus;
	VECTOR(struct events_visit) visits;
};

void build_events_init(struct build_events *events, const build_slice_list *slices,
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
