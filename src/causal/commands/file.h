/* The profile that `lever causal run` adds to. Each result is written as soon as it is known. */
#ifndef LEVER_CAUSAL_COMMANDS_FILE_H
#define LEVER_CAUSAL_COMMANDS_FILE_H

#include "causal/coz_write.h"
#include "causal/experiments/build_watch.h"
#include "causal/experiments/study.h"

struct causal_file {
	struct study_listener listener;
	const char *path, *engine;
	const struct study *study;
	struct build_watch builds;
	struct out out; // Its `fd` is -1 until there is a file.
	struct error *error; // From making the file.
	struct coz_writer writer;
	bool started, lacks_newline;
};

/**
 * Refuses a file that holds anything else. A new one is made only when there is something to put in
 * it, so no run ever has to remove one that another may be adding to.
 */
struct error *causal_file_open(struct causal_file *file, const char *path,
			       const struct study *study);

struct error *causal_file_close(struct causal_file *file);

#endif
