/* The analyses of one build: read its traces once, and then summarise it, weigh edits, or both. */
#ifndef LEVER_COMPILE_ADVICE_STUDY_H
#define LEVER_COMPILE_ADVICE_STUDY_H

#include "compile/advice/savings.h"
#include "compile/analysis/batch.h"
#include "compile/analysis/breakdown.h"
#include "compile/analysis/summary.h"

struct build_study_options {
	const char *root, *ninja_log, *ninja_file; // As the user named them; NULL to find them.
	bool for_summary, for_whatif; // Which of the two analyses will follow.
	// The user has allowed the commands that the folder names to be run. It may be someone
	// else's, so nothing in it is run unless this is set.
	bool run_compilers;
	struct build_breakdown *breakdown; // To add the traces to, or NULL.
	// For a summary alone: the ranks to share the traces with, or NULL.
	struct cluster *cluster;
};

/** Starts zeroed. */
struct build_study {
	struct build_study_options options;
	struct build_folder folder;
	struct build_plan plan; // From Ninja's log and build file; empty if there is no log.
	struct build_place place;
	struct build_batch batch;
	struct build_summary summary;
	struct build_whatif whatif;
};

/** Warnings about the traces and the log go to `result`. */
struct error *build_study_read(struct build_study *study, const char *path,
			       struct build_study_options options, struct result *result);
void build_study_deinit(struct build_study *study);

/** Add the headline and the tables of `lever build summary`. */
void build_study_summarise(struct build_study *study, const struct build_summary_options *options,
			   struct result *result);

/** An edit that the user asks about. `names` is a list with commas, or for a split one source. */
struct whatif_question {
	enum whatif_action action;
	const char *names;
};

/**
 * Weigh these edits or, if there are none, those that lever suggests, with what `lever build run`
 * learnt by trying them. If `options->jobs` is 0, it becomes what the build had. This changes the
 * study's `plan`, so do it after the summary.
 */
struct error *build_study_weigh(struct build_study *study, const struct whatif_question *questions,
				size_t count, struct build_whatif_options *options,
				struct result *result, whatif_edit_list *ret);

/** Weigh the edits that lever suggests, and add the tables of `lever build whatif`. */
void build_study_advise(struct build_study *study, struct build_whatif_options options,
			struct result *result);

#endif
