/* Where did the time go? Add each opened trace to a summary, and then tabulate it. */
#ifndef LEVER_ZONES_SUMMARY_H
#define LEVER_ZONES_SUMMARY_H

#include "mpi/ranks.h"
#include "trace/trace.h"
#include "trace/view.h"
#include "zones/points.h"
#include "zones/slowest.h"
#include "zones/zones.h"

struct summary {
	struct sink sink;
	struct catalog *catalog;
	struct zone_totals *flat;
	struct zone_totals *grouped; // NULL unless asked for.
	struct points points;
	struct profile_totals profile;
	struct slowest *slowest; // If it is set, each trace is added to that too.
	uint32_t track, tracks;
	int64_t first, last; // Of the current source's events.
	int64_t span_ns; // The longest of any source or job.
	char *why_empty; // What the last trace advises, or NULL.
	bool narrowed; // A view left something out.
	bool some_threads; // It chose among threads, without all of which waits mean nothing.
	uint64_t traces; // Apart from jobs.
	uint64_t loose_ranks; // Files of a job that were given one by one.
	VECTOR(struct ranks *) jobs;
	struct sink *calls; // Of the job whose rank is being read, or NULL.
	struct cluster *cluster; // That shares the traces out, or NULL. Set it before the first.
};

/** `grouping` is a set of enum zone_grouping. */
void summary_init(struct summary *summary, struct catalog *catalog, unsigned grouping);
void summary_deinit(struct summary *summary);

/** Returns 0 or an errno value. */
int summary_add(struct summary *summary, struct source *source);

/** Any trace, an MPI job or one of its ranks too. `view` may be NULL. */
struct error *summary_add_trace(struct summary *summary, struct trace *trace,
				const struct view_options *view);

/** With a cluster, every rank has to hear of every job, in one order, before any trace. */
void summary_expect(struct summary *summary, struct mpi_job *job);

/** After the last trace: give the cluster's first rank what all have added. */
void summary_gather(struct summary *summary);

/**
 * Add the table "tree" or "threads", of the zones or else of the samples. If there are both, the
 * samples' is "sample_tree" or "sample_threads". A tree comes with "wait_tree" and
 * "allocation_tree". The summary must have a grouping.
 */
void summary_tabulate_groups(const struct summary *summary, const struct zones_options *options,
			     struct result *result);

/**
 * Add the headline and the other tables. Those about MPI are there only if a job was added, and a
 * profile's only if one was. Of those, all but "functions" have at most `brief_top` rows.
 */
void summary_tabulate(struct summary *summary, const struct zones_options *options,
		      size_t brief_top, struct result *result);

/** As a function's name: each that is innermost in some stack. */
#define EVERY_FUNCTION "*"

/**
 * Add the tables "callers", "wait_callers" and "allocation_callers", as far as the function is in
 * any such stack. False if it is in none.
 */
bool summary_tabulate_callers(struct summary *summary, const char *function,
			      const struct zones_options *options, struct result *result);

#endif
