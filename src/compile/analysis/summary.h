/* Where did a build's compile time go? */
#ifndef LEVER_COMPILE_ANALYSIS_SUMMARY_H
#define LEVER_COMPILE_ANALYSIS_SUMMARY_H

#include "cluster/cluster.h"
#include "compile/analysis/digest.h"
#include "trace/table.h"

#include <pthread.h>

struct build_summary {
	pthread_mutex_t lock;
	struct spill spill;
	struct totals totals;
	VECTOR(struct summary_unit) units;
	int64_t phases[PHASES];
};

struct build_summary_options {
	size_t top;
	bool by_self;
};

void build_summary_init(struct build_summary *summary);
void build_summary_deinit(struct build_summary *summary);

/** From any thread. The digest is one `with_families`. */
void build_summary_add(struct build_summary *summary, const struct build_digest *digest);

/** After the last trace: give the first rank what all have added. */
void build_summary_gather(struct build_summary *summary, struct cluster *cluster);

/** Add the headline, and "tus", "phases", "headers", "templates", "families" and "functions". */
void build_summary_tabulate(struct build_summary *summary,
			    const struct build_summary_options *options, struct result *result);

#endif
