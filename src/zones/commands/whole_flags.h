/* The options of the commands that merge their traces into one. */
#ifndef LEVER_ZONES_COMMANDS_WHOLE_FLAGS_H
#define LEVER_ZONES_COMMANDS_WHOLE_FLAGS_H

#include "cli/shared/flags.h"
#include "zones/whole.h"

/** --min-duration and --align. The command also takes view_flags. */
extern const struct flag whole_flags[];

/** Initialises `ret`, even if it fails. */
struct error *whole_flags_read(const struct arguments *arguments, struct whole *ret);

#endif
