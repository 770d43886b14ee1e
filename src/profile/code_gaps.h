/* Code that a profile cannot name or place, and what its user can do about that. */
#ifndef LEVER_PROFILE_CODE_GAPS_H
#define LEVER_PROFILE_CODE_GAPS_H

#include "profile/code_index.h"

/** Count a sample whose innermost frame is at `place`. */
void code_gaps_count(struct code_index *code, uint32_t place);

void code_gaps_report(const struct code_index *code, struct result *result);

#endif
