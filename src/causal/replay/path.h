/* The critical path of a replay: the chain of work and waits that the end of the run waited for. */
#ifndef LEVER_CAUSAL_REPLAY_PATH_H
#define LEVER_CAUSAL_REPLAY_PATH_H

#include "causal/replay/replayer.h"
#include "trace/table.h"

struct path_span {
	uint32_t thread;
	int64_t start, end; // In the recording.
};

struct critical_path {
	double ns;
	double *context_ns; // By context.
	double waking_ns, blind_ns, driver_ns, unknown_ns; // The rest.
	VECTOR(struct path_span) spans; // The last first.
};

void path_find(const struct replayer *replayer, const struct trial *trial,
	       struct critical_path *ret);
void path_deinit(struct critical_path *path);

/** The table "path": its time by function, and the same after a fix. `after` may be NULL. */
void path_tabulate(const struct model *model, const struct critical_path *path,
		   const struct critical_path *after, size_t top, struct result *result);

/** The table "path_spans", for a timeline. */
void path_tabulate_spans(const struct model *model, const struct critical_path *path,
			 bool every_span, struct result *result);

#endif
