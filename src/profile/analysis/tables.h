/* The tables about a profile, and their findings. */
#ifndef LEVER_PROFILE_ANALYSIS_TABLES_H
#define LEVER_PROFILE_ANALYSIS_TABLES_H

#include "profile/analysis/totals.h"
#include "trace/finding.h"
#include "util/pattern.h"

enum function_order { FUNCTIONS_BY_SELF, FUNCTIONS_BY_TOTAL, FUNCTIONS_BY_NAME };

struct profile_table_options {
	const struct name_filter *names; // Of functions.
	enum function_order order;
	size_t top; // Rows of "functions"; 0 is all.
	size_t top_of_others;
	const char *waits_name; // Of that table, since an MPI job has a "waits" of its own.
};

/** Wall time, CPU time, and how the threads' time divides. To be freed. */
char *profile_headline(const struct profile_totals *totals);

/** The time that findings' weights are shares of: the threads' work, and their waits for locks,
 * cores and the world outside. */
int64_t profile_effort_ns(const struct profile_totals *totals);

/** Add "program" and "states". */
void profile_tabulate_states(const struct profile_totals *totals,
			     const struct profile_table_options *options, struct result *result);

/** Add "functions", "lines" and "libraries". */
void profile_tabulate_code(const struct profile_totals *totals,
			   const struct profile_table_options *options, struct result *result);

/** Add "waits" and "locks". */
void profile_tabulate_waits(const struct profile_totals *totals,
			    const struct profile_table_options *options, struct result *result);

/** Add "allocations". */
void profile_tabulate_allocations(const struct profile_totals *totals,
				  const struct profile_table_options *options,
				  struct result *result);

/** A sentence about all allocations. To be freed. */
char *profile_heap_headline(const struct profile_totals *totals);

enum unit profile_weight_unit(const struct catalog *catalog);

/** "1.20 s" or "3,400 cycles": an amount of what the catalog's samples are weighed by. To be freed.
 */
char *profile_tell_weight(const struct catalog *catalog, int64_t weight);

/**
 * For each table of samples, once it is full. Where they are not weighed by CPU time, the figures
 * go from each column X_ns to a new one, X_weight. Counts of samples that are unknown become null.
 */
void profile_reweigh(const struct profile_totals *totals, struct table *table);

/** Whether a user who asks for `wanted` means this function. */
bool function_is_meant(const struct catalog *catalog, uint32_t function, const char *wanted);

struct source_options {
	const char *function; // With NULL, the `top` functions that have the most CPU time.
	size_t top;
	// Where else to look for the files, as for source_file_open().
	const struct strings *folders;
	const char *root;
};

/** Add "source": each line of some functions, with its CPU time and its text. */
void profile_tabulate_source(const struct profile_totals *totals,
			     const struct source_options *options, struct result *result);

/** The columns "file" and "line", of a frame. */
void table_put_frame_source(struct table *table, const struct catalog *catalog,
			    const struct stack_frame *frame);

static inline double share_of(int64_t part, int64_t whole)
{
	return whole > 0 ? (double)part / (double)whole : 0;
}

#endif
