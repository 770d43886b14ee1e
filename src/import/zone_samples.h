/* Reads the .lever files in which each sample is stored as a stack of zones. */
#ifndef LEVER_IMPORT_ZONE_SAMPLES_H
#define LEVER_IMPORT_ZONE_SAMPLES_H

#include "trace/activity/sources.h"
#include "trace/trace.h"

/** Starts zeroed. Deinit its list afterwards. */
struct zone_samples {
	struct activity_list list;
	struct source no_zones;
};

/** Turn all of a trace's zones into samples, which `samples` holds. */
struct error *zone_samples_convert(struct zone_samples *samples, struct trace *trace,
				   struct catalog *catalog);

#endif
