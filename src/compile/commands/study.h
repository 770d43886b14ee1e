/* For the commands that look at one build: its traces, and all that its build system knows. */
#ifndef LEVER_COMPILE_COMMANDS_STUDY_H
#define LEVER_COMPILE_COMMANDS_STUDY_H

#include "compile/commands/batch.h"
#include "compile/commands/build.h"
#include "compile/read/context.h"

/** --repo-root, --ninja-log and --ninja-file. */
extern const struct flag build_study_flags[];

/** Starts zeroed. */
struct build_study {
	struct result result;
	struct print_options print;
	struct build_folder folder;
	struct build_plan plan;
	struct build_place place;
	struct build_batch batch;
	void (*take)(struct build_study *study, void **state, struct build_trace *trace);
};

/** The build is the first operand. */
struct error *build_study_open(struct build_study *study, const struct arguments *arguments);
void build_study_deinit(struct build_study *study);

/** Hand each compile to `take`, on any thread. Set that, `batch.finish` and any `batch.cluster`
 * first. */
struct error *build_study_read(struct build_study *study);

#endif
