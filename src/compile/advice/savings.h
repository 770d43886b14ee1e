/* The tables of `lever build whatif`: which edits to show, and what they save in wall time. */
#ifndef LEVER_COMPILE_ADVICE_SAVINGS_H
#define LEVER_COMPILE_ADVICE_SAVINGS_H

#include "compile/advice/edits.h"
#include "trace/table.h"

/** How many edits of each action people are shown, unless they ask for a number of rows. */
#define WHATIF_TOP_OF_EACH_ACTION 6

struct build_whatif_options {
	size_t jobs, top;
	bool top_of_each_action;
	bool with_useless; // Also the edits that save nothing, that fail, or that were not tried.
};

/** Those that compile, the untried, splits, and those that fail; each with the largest saving
 * first. */
void whatif_edits_sort(whatif_edit_list *edits);

/** Add the tables "savings" and "edits". */
void build_whatif_tabulate(const struct build_whatif *whatif, const struct build_plan *plan,
			   whatif_edit_list *edits, const struct build_whatif_options *options,
			   struct result *result);

#endif
