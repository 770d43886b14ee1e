/* Which of the things that lever reads a path holds, by its content. */
#ifndef LEVER_REPORT_KIND_H
#define LEVER_REPORT_KIND_H

#include "util/memory.h"

enum input_kind { INPUT_TRACE, INPUT_CAUSAL, INPUT_BUILD, INPUT_KINDS };

/**
 * Add `path` to the list for its kind. A folder may hold both traces and causal profiles; the
 * profiles are then added one by one. What is of no known kind counts as a trace, whose reader says
 * what is wrong with it.
 */
void input_classify(const char *path, struct strings ret[INPUT_KINDS]);

#endif
