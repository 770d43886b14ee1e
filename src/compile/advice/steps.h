/* Edits as text: the steps for a person to follow. */
#ifndef LEVER_COMPILE_ADVICE_STEPS_H
#define LEVER_COMPILE_ADVICE_STEPS_H

#include "compile/advice/edits.h"

/** Add a line for each step. */
void whatif_describe(const struct build_whatif *whatif, const struct whatif_edit *edit,
		     struct strings *ret);

#endif
