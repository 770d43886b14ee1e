/* For commands that take all their inputs at once, as one trace. */
#ifndef LEVER_ZONES_COMMANDS_WHOLE_H
#define LEVER_ZONES_COMMANDS_WHOLE_H

#include "cli/shared/command.h"
#include "import/import.h"
#include "trace/merge.h"
#include "trace/view.h"

/** --min-duration and --align. The command also takes view_flags. */
extern const struct flag whole_flags[];

struct whole {
	struct result result;
	struct catalog catalog;
	struct losses losses; // What the output could not hold.
	struct view view; // Its source is the one to replay.

	struct import import;
	struct view_options options;
	struct merge merge;
};

struct error *whole_init(struct whole *whole, const struct arguments *arguments);
void whole_deinit(struct whole *whole);

struct error *whole_load(struct whole *whole, char *const *paths, size_t count, bool keep_args);

/** After the last replay, which returned `error`: add the warnings to the result. */
struct error *whole_conclude(struct whole *whole, int error);

#endif
