/* What a gain is a gain in: the run's time, the time per visit to a point, or a latency. */
#ifndef LEVER_CAUSAL_REPLAY_METRICS_H
#define LEVER_CAUSAL_REPLAY_METRICS_H

#include "causal/replay/model.h"

#define METRICS_MAX 8

enum metric_kind { METRIC_WALL, METRIC_THROUGHPUT, METRIC_LATENCY };

extern const char *const metric_kind_names[];

struct metric {
	enum metric_kind kind;
	char *name;
	VECTOR(uint32_t) marks; // For a latency: each beginning, followed by its end.
};

struct metrics {
	struct metric items[METRICS_MAX];
	size_t count;
};

/** `point` names the only progress point or zone that is wanted, or is NULL. */
void metrics_find(const struct model *model, const char *point, struct metrics *ret);
void metrics_deinit(struct metrics *metrics);

/** What a run is compared with. */
struct reference {
	double ns;
	double *marks;
	struct running_total {
		double time, visits; // In all, by then.
	} * totals[METRICS_MAX]; // Of a throughput, in order of time.
	size_t total_counts[METRICS_MAX];
};

void reference_init(struct reference *reference, const struct model *model,
		    const struct metrics *metrics, const struct script_run *run);
void reference_deinit(struct reference *reference);

/** The fraction that the run saves, by metric. NAN where it passed the point too seldom. */
void metrics_compare(const struct model *model, const struct metrics *metrics,
		     const struct reference *reference, const struct script_run *run,
		     double ret[METRICS_MAX]);

#endif
