/* Runs the two commands of `lever compare`, one at a time, with their output set aside. */
#ifndef LEVER_ZONES_DIFF_RUNNER_H
#define LEVER_ZONES_DIFF_RUNNER_H

#include "record/child.h"
#include "zones/diff/timings.h"

enum runner_stop { RUNNER_GOING, RUNNER_TIMED_OUT, RUNNER_INTERRUPTED };

struct runner {
	char *const *commands; // Lines for a shell, by side.
	const char *prepare; // A line to run before each run, or NULL.
	int64_t deadline; // A command that is running then is ended.
	enum runner_stop stop; // Unless it is RUNNER_GOING, the last run is not to be used.

	struct strings words[SIDES], environment;
	int streams[3];
	struct child child; // The last run.
};

/** Both are borrowed. Call runner_deinit() in any case. From here on, Ctrl-C only sets `stop`. */
struct error *runner_init(struct runner *runner, char *const commands[SIDES], const char *prepare);
void runner_deinit(struct runner *runner);

/** Run a side's command, after the words of any `wrapper`. An exit status but 0 is an error. */
struct error *runner_run(struct runner *runner, enum side side, const char *const *wrapper);

#endif
