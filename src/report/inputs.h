/* What a report is of. Each input is opened once, told apart by its content, and read. */
#ifndef LEVER_REPORT_INPUTS_H
#define LEVER_REPORT_INPUTS_H

#include "causal/profile.h"
#include "import/importers.h"
#include "zones/whole.h"

/** A file or a folder. */
struct report_input {
	char *path; // "-" is stdin.
	size_t first_trace, end_trace; // Which parts of the merged traces it holds.
	struct result reading; // The warnings from reading it, such as of skipped files.
};

struct report_input_list {
	VECTOR(struct report_input);
};

/** Starts zeroed; then call whole_init() on `traces`. */
struct report_inputs {
	struct report_input_list of[INPUT_OTHER]; // By kind. Builds are only listed here, not read.
	struct whole traces;
	struct causal_profile profile; // All causal profiles, pooled.

	struct report_input baseline; // Its path is NULL if there is none.
	enum input_kind compared; // What it is a baseline for.
	struct input baseline_file; // Open but not yet read, if it has a name.
};

void report_inputs_deinit(struct report_inputs *inputs);

/** `kind` is what the user says that it holds, or INPUT_OTHER to go by its content. */
struct error *report_inputs_add(struct report_inputs *inputs, const char *path,
				enum input_kind kind);

/** After the last input. Checks that exactly one input is of the baseline's kind. */
struct error *report_inputs_set_baseline(struct report_inputs *inputs, const char *path,
					 enum input_kind kind);

/** Hand over the baseline's traces, which are not kept. */
struct error *report_inputs_import_baseline(struct report_inputs *inputs, struct import *import);

static inline const char *report_input_name(const struct report_input *input)
{
	return strcmp(input->path, "-") == 0 ? "stdin" : input->path;
}

#endif
