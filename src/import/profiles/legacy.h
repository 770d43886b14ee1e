/*
 * What pprof's older forms share. Each lists stacks of addresses, and then says what is at those:
 * with a copy of /proc/PID/maps or, for Java, with a name for each.
 */
#ifndef LEVER_IMPORT_PROFILES_LEGACY_H
#define LEVER_IMPORT_PROFILES_LEGACY_H

#include "import/profiles/code_files.h"
#include "import/profiles/pprof_values.h"
#include "symbols/address_space.h"

#define LEGACY_VALUES_MAX 4

struct legacy_sample {
	int64_t values[LEGACY_VALUES_MAX];
	size_t end; // Of its addresses, which begin where those of the sample before end.
};

struct legacy_profile {
	struct store *store;
	bool is_java; // Its addresses are only numbers for frames.
	bool starts_exactly; // A stack's first address is where it was, and not one to return to.
	VECTOR(struct legacy_sample) samples;
	VECTOR(uint64_t) addresses; // Innermost first.
	struct code_files files;
	struct address_space code;
	struct map java_frames;
};

void legacy_init(struct legacy_profile *profile, struct store *store, const struct input *input);
void legacy_deinit(struct legacy_profile *profile);

void legacy_add_address(struct legacy_profile *profile, uint64_t address);
/** With the addresses that have been added since the last. */
void legacy_add_sample(struct legacy_profile *profile, struct legacy_sample sample);

/** Take a line from after the samples. False if it is no mapping, and no name of a frame. */
bool legacy_take_code_line(struct legacy_profile *profile, char *line);

/** Add the samples to the store. */
void legacy_finish(struct legacy_profile *profile, const struct pprof_types *types);

#endif
