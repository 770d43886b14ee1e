/*
 * Work that goes on beside the caller's, in a process of its own. A replay adds to its trace and to
 * the catalog, so two threads could not replay one trace at once.
 */
#ifndef LEVER_REPORT_SIDELINE_H
#define LEVER_REPORT_SIDELINE_H

#include "cluster/cluster.h"
#include "util/error.h"

#include <sys/types.h>

struct sideline {
	const char *what; // For errors: "the timeline".
	pid_t pid;
	int fd;
};

/** `work` sees memory as it is now. Only what it puts in the parcel, or its error, comes back. */
struct error *sideline_start(struct sideline *sideline,
			     struct error *(*work)(void *context, struct parcel *ret),
			     void *context);

/** Wait for it, and fill an empty parcel. Call it once after each start that succeeded. */
struct error *sideline_finish(struct sideline *sideline, struct parcel *ret);

#endif
