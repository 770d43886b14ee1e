/* The profile that `lever causal run` adds to. Each result is written as soon as it is known. */
#ifndef LEVER_CAUSAL_COMMANDS_FILE_H
#define LEVER_CAUSAL_COMMANDS_FILE_H

#include "causal/coz_write.h"
#include "causal/experiments/study.h"

struct causal_file {
	struct study_listener listener;
	const char *path, *engine;
	struct out out;
	struct coz_writer writer;
	bool created, started, lacks_newline;
};

/** Refuses a file that holds anything else. */
struct error *causal_file_open(struct causal_file *file, const char *path);

/** A new file that got nothing is removed. */
struct error *causal_file_close(struct causal_file *file);

#endif
