/* What `lever profile` prints once the program has ended: what to fix first, and the evidence. */
#ifndef LEVER_CLI_ANSWER_H
#define LEVER_CLI_ANSWER_H

#include "util/error.h"

/** On stderr, and without the trace's warnings, which recording has given already. */
struct error *answer_print(const char *path);

#endif
