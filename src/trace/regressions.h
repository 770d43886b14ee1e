/* The findings of a comparison, of traces or of builds: the few changes that explain the most. */
#ifndef LEVER_TRACE_REGRESSIONS_H
#define LEVER_TRACE_REGRESSIONS_H

#include "trace/table.h"
#include "util/change.h"

/** What one row of a table of changes says. Pairs are the baseline's, then the current one's. */
struct changed {
	const char *name;
	const char *lead; // Words to put before the name, or NULL. Rows that share them get one
			  // finding.
	enum verdict verdict;
	int64_t ns[2], counts[2], change_ns;
	double change; // As a fraction; not finite if the baseline has no time.
	int64_t own_change_ns; // The part that is not the change of something within it.
	bool is_per_run; // The figures are means over several runs.
};

/** `rows` has one item for each row of the table. `headline` stands in if nothing has changed. */
void table_add_regressions(struct table *table, const struct changed *rows, const char *headline);

#endif
