/* The folder that `lever compare` leaves: runs.csv, and the traces baseline/N.lever and
 * current/N.lever. */
#ifndef LEVER_ZONES_DIFF_FOLDER_H
#define LEVER_ZONES_DIFF_FOLDER_H

#include "util/error.h"
#include "zones/diff/timings.h"

/** Make it if need be. An error unless it is empty or holds an earlier comparison. */
struct error *comparison_prepare(const char *folder);

/** Write the timings, and remove the traces of the earlier comparison. */
struct error *comparison_save(const char *folder, const struct timings *timings);

/** Where a side's trace goes. `number` counts from 1. To be freed. */
char *comparison_trace_path(const char *folder, enum side side, size_t number);

/** Leaves `ret` empty unless the paths are the two sides of one comparison, in either order. */
struct error *comparison_read(char *const paths[SIDES], struct timings *ret);

#endif
