/* What would an edit save? These are estimates; docs/builds.md gives the model. */
#ifndef LEVER_COMPILE_ADVICE_WHATIF_H
#define LEVER_COMPILE_ADVICE_WHATIF_H

#include "compile/advice/reach.h"
#include "compile/analysis/digest.h"
#include "compile/plan.h"
#include "trace/table.h"
#include "util/error.h"

#include <pthread.h>

/** Times, and the costs in `reach`, are nanoseconds of CPU. */
struct whatif_unit {
	struct build_label label;
	char *object; // May be NULL.
	int64_t start_ns, wall_ns;
	double cpu, in_headers, start_up;
	uint32_t flags; // Units with the same number can share a precompiled header.
	bool timed; // Its headers are.
	bool can_precompile;
	struct build_reach reach; // Has no nodes if its includes, or their costs, are unknown.
	uint32_t step;
};

struct build_whatif {
	pthread_mutex_t lock;
	struct intern files, flag_sets;
	VECTOR(bool) editable; // By file: it is the project's own.
	VECTOR(struct whatif_unit) units;
	size_t untimed, graphless; // Units with no time for their headers, and with no graph.
	int64_t last_build_ns; // Its wall time in Ninja's log; 0 if there is no log.
};

void build_whatif_init(struct build_whatif *whatif);
void build_whatif_deinit(struct build_whatif *whatif);

/** From any thread. */
void build_whatif_add(struct build_whatif *whatif, const struct build_digest *digest);

enum whatif_action { ACTION_REMOVE_INCLUDE, ACTION_PRECOMPILE, ACTION_SPLIT, ACTIONS };

struct whatif_saving {
	enum whatif_action action;
	char *target;
	uint32_t file, line, header; // Of a single include; else BUILD_NONE.
	VECTOR(struct whatif_part {
		uint32_t unit;
		double cpu;
	}) parts;
	double extra_wall; // To compile the precompiled header.
	double traced; // What the traces charge the target with.
	double cpu, wall; // Net. The second is NaN until it is simulated.
};

/** Starts zeroed. */
typedef VECTOR(struct whatif_saving) whatif_saving_list;

void whatif_savings_deinit(whatif_saving_list *savings);

/** Each include in the project's files, headers worth precompiling, and the slowest units. */
void build_whatif_suggest(const struct build_whatif *whatif, whatif_saving_list *ret);

/** One edit. `names` are "FILE:HEADER" pairs, headers, or a unit; the end of a path will do. */
struct error *build_whatif_ask(const struct build_whatif *whatif, enum whatif_action action,
			       const struct strings *names, whatif_saving_list *ret);

/** How many edits of each action people are shown, unless they ask for a number of rows. */
#define WHATIF_TOP_OF_EACH_ACTION 6

struct build_whatif_options {
	size_t jobs, top;
	bool top_of_each_action;
	bool with_useless; // Also the edits that save nothing.
};

/** Put the units in order, and match them to the steps of `plan`, adding any that it lacks. */
void build_whatif_settle(struct build_whatif *whatif, struct build_plan *plan);

/** Add the table "savings". */
void build_whatif_tabulate(const struct build_whatif *whatif, const struct build_plan *plan,
			   whatif_saving_list *savings, const struct build_whatif_options *options,
			   struct result *result);

#endif
