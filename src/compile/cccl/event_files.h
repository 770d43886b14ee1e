/* The files of an event report, named and laid out as CCCL's are. */
#ifndef LEVER_COMPILE_CCCL_EVENT_FILES_H
#define LEVER_COMPILE_CCCL_EVENT_FILES_H

#include "compile/cccl/events.h"
#include "util/nomalloc/out.h"

/** Paths are absolute. Each pair is the baseline's, then the current one's. */
struct build_events_output {
	const build_slice_list *slices;
	const struct build_report *reports;
	const char *trace_dirs[2]; // The first is NULL without a baseline.
	const char *roots[2];
	size_t pairs;
	const char *folder;
	bool folder_a_slice;
	const char *csv, *tag; // Either may be NULL.
};

/** Write the CSVs and then summary.json, and add their paths to `ret`. */
struct error *build_events_write(const struct build_events_output *output, struct strings *ret);

/** A CSV field, as Python writes one. */
void build_put_csv_field(struct out *out, struct str text);

#endif
