/* What goes into an export to pprof. */
#ifndef LEVER_ZONES_AS_PPROF_H
#define LEVER_ZONES_AS_PPROF_H

#include "export/pprof.h"
#include "profile/analysis/totals.h"
#include "zones/zone_totals.h"

/** The samples, waits and allocations that have stacks. It has no types if there are none. */
struct pprof_profile profile_as_pprof(const struct profile_totals *totals);

/** Each path of zones as a stack, which is added to the catalog, with its calls and its self time.
 */
struct pprof_profile zones_as_pprof(const struct zone_totals *tree, struct catalog *catalog);

#endif
