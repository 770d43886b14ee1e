/* What an event report found for one slice. */
#ifndef LEVER_COMPILE_CCCL_REPORT_H
#define LEVER_COMPILE_CCCL_REPORT_H

#include "compile/cccl/slice.h"
#include "compile/totals.h"

/** Times are microseconds: inclusive, then exclusive. */
struct build_row {
	struct totals_head head;
	int64_t total[2], max[2];
	uint64_t count;
	uint32_t traces, root_tus;
};

/** Each pair is the baseline's, then the current one's. */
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

#endif
