/*
 * The three kinds of profile that Chrome's JSON may hold. Their parts come in any order, so V8's
 * and those with "stackFrames" become samples only once the whole file is read.
 */
#ifndef LEVER_IMPORT_CHROME_PROFILES_H
#define LEVER_IMPORT_CHROME_PROFILES_H

#include "import/profiles/call_tree.h"

/** lever's own, in an export. */
struct own_profile {
	bool present;
	struct map stacks, tracks; // From the file's numbers.
	struct intern claimed; // Tracks that a number stands for.
};

/** A sample whose stack is one of the file's "stackFrames". */
struct frame_sample {
	int64_t time, weight;
	uint32_t track;
	uint32_t frame, event; // Strings: its id there, and what was counted, if that is said.
};

struct chrome_profiles {
	struct own_profile own;
	struct call_tree frames;
	VECTOR(struct frame_sample) frame_samples;
	struct intern v8_keys;
	VECTOR(struct v8_profile *) v8;
};

/** It is made when it is first needed. */
struct chrome_profiles *chrome_profiles_of(struct store *store);

/** Take an object that is no event. False if it is no profile either. */
bool chrome_profiles_add_object(struct store *store, struct str object);

/** Add the samples to the store's activity, and free the rest. */
void chrome_profiles_finish(struct store *store);

// own_profile.c. The first three take the args of "lever_run", "lever_stack" and "lever_track".
void own_profile_add_run(struct store *store, struct str args);
void own_profile_add_stack(struct store *store, struct str args);
void own_profile_add_track(struct store *store, struct str args, uint32_t track);
/** An event of the phase P. False if it is none of lever's. */
bool own_profile_add_event(struct store *store, const char *name, int64_t time, struct str args);

// profiles/frame_samples.c
void frame_samples_add(struct store *store, struct frame_sample sample);
/** Take its "samples" and "stackFrames". It may be cut off after them. False if it has no frames.
 */
bool frame_samples_add_object(struct store *store, struct str object);
void frame_samples_finish(struct store *store);

// profiles/v8.c
struct v8_event {
	struct str name, args;
	int64_t time;
	uint32_t track;
	uint32_t id; // A string.
};

/** False unless it is a "Profile", a "ProfileChunk" or a "CpuProfile". */
bool v8_add_event(struct store *store, const struct v8_event *event);
/** False unless it is what a .cpuprofile or a .heapprofile holds. */
bool v8_add_object(struct store *store, struct str object);
void v8_finish(struct store *store);

#endif
