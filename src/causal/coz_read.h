/* Causal profiles, lever's or Coz's, as text or as JSON Lines. */
#ifndef LEVER_CAUSAL_COZ_READ_H
#define LEVER_CAUSAL_COZ_READ_H

#include "causal/profile.h"
#include "util/input.h"

#define COZ_LINE_MAX (1u << 20)

/** Add what `fd` holds to the profile. What had to be skipped becomes a warning. */
struct error *coz_read(int fd, const char *name, struct causal_profile *profile,
		       struct result *result);

/** The same for an input that has only been peeked at. */
struct error *coz_read_input(struct input *input, struct causal_profile *profile,
			     struct result *result);

/** The same for a file, all profiles in a folder, or "-" for stdin. */
struct error *coz_read_path(const char *path, struct causal_profile *profile,
			    struct result *result);

/** Whether a file whose first line this is, without its end, is a profile. It changes the line. */
bool coz_starts_profile(char *line);

#endif
