#ifndef LEVER_EXPORT_PERFETTO_H
#define LEVER_EXPORT_PERFETTO_H

#include "trace/activity/activity.h"
#include "trace/nomalloc/event.h"
#include "trace/nomalloc/loss.h"
#include "util/nomalloc/out.h"

/**
 * Write Perfetto's TrackEvent protobuf, with times counted from the source's start. Returns 0 or an
 * errno value from reading; those from writing are in `out`.
 */
int perfetto_write(struct out *out, struct catalog *catalog, struct source *source,
		   struct activity_source *activity, struct losses *losses);

file_kind perfetto_recognize;

#endif
