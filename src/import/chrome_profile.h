/* The profile within a Chrome trace that lever exported; export/chrome_profile.c writes it. */
#ifndef LEVER_IMPORT_CHROME_PROFILE_H
#define LEVER_IMPORT_CHROME_PROFILE_H

#include "trace/activity/sources.h"

/** Starts zeroed. Until it is adopted, its numbers are those of the trace's own catalog. */
struct chrome_profile {
	bool present;
	struct activity_list list;
	struct map stacks, tracks; // From the file's numbers.
	struct intern claimed; // Tracks that a number stands for.
};

void chrome_profile_deinit(struct chrome_profile *profile);

// These take the args of the metadata "lever_run", "lever_stack" and "lever_track".
void chrome_profile_add_run(struct chrome_profile *profile, const char *args);
void chrome_profile_add_stack(struct chrome_profile *profile, struct catalog *catalog,
			      const char *args);
void chrome_profile_add_track(struct chrome_profile *profile, struct catalog *catalog,
			      const char *args, uint32_t track);

/** Whether an earlier "lever_track" was of this track, as one from before an exec is. */
bool chrome_profile_has_track(const struct chrome_profile *profile, uint32_t track);

/** An event of the phase P. False if it is none of lever's. */
bool chrome_profile_add_event(struct chrome_profile *profile, struct catalog *catalog,
			      const char *name, int64_t time, const char *args);

/** Renumber it for the catalog `into`, where the trace's tracks begin at `first_track`. */
struct activity_source *chrome_profile_adopt(struct chrome_profile *profile,
					     const struct catalog *own, struct catalog *into,
					     uint32_t first_track);

#endif
