/* What changed between a baseline's runs and the current ones? */
#ifndef LEVER_ZONES_DIFF_H
#define LEVER_ZONES_DIFF_H

#include "trace/nomalloc/catalog.h"
#include "trace/nomalloc/event.h"
#include "trace/table.h"
#include "util/pattern.h"

enum side { SIDE_BASELINE, SIDE_CURRENT };

/** Starts zeroed but for the catalog. */
struct diff {
	const struct catalog *catalog;
	size_t runs[2];
	bool sampled; // The run under way is of samples.
	size_t compared; // How many names diff_tabulate() compared.
	struct zone_totals *run;
	struct intern names; // Their numbers in the catalog, in the order of `zones`.
	VECTOR(struct compared) zones;
};

struct diff_options {
	struct name_filter names;
	double threshold; // A fraction; a smaller change is noise. NaN for the default.
	double gate; // A fraction, or infinite.
	bool with_noise; // Rows for the zones that did not change.
	size_t top;
};

void diff_deinit(struct diff *diff);

/** Add a source to the run under way. Returns 0 or an errno value. */
int diff_add(struct diff *diff, struct source *source);

/** False, with the run left out, if it has no zones: it would pass for a great improvement. */
bool diff_end_run(struct diff *diff, enum side side);

/** Add the table "changes". Returns which zones are worse by more than the gate, or NULL; free it.
 */
char *diff_tabulate(struct diff *diff, const struct diff_options *options, struct result *result);

#endif
