/* All of a command's traces, open at once and merged into one, as an export or a timeline needs. */
#ifndef LEVER_ZONES_WHOLE_H
#define LEVER_ZONES_WHOLE_H

#include "import/import.h"
#include "trace/merge.h"
#include "trace/view.h"

struct whole {
	struct result result;
	struct catalog catalog;
	struct losses losses; // What the output could not hold.
	struct view view; // Its source is the one to replay.
	struct activity_source *activity; // Within the view; or NULL.

	struct import import;
	struct view_options options;
	struct merge merge;
	struct activity_view activity_view;
};

/** `align` starts every trace at 0. Fill in `options` next. */
void whole_init(struct whole *whole, bool align);
void whole_deinit(struct whole *whole);

struct error *whole_load(struct whole *whole, char *const *paths, size_t count, bool keep_args);

/** After the last replay, which returned `error`: add the warnings to the result. */
struct error *whole_conclude(struct whole *whole, int error);

#endif
