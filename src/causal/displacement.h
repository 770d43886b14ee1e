/*
 * Allowing for other programs that keep every core busy. A thread that waits for its core can
 * neither earn delay nor pay it, so an experiment then shows only some of a speedup's effect.
 */
#ifndef LEVER_CAUSAL_DISPLACEMENT_H
#define LEVER_CAUSAL_DISPLACEMENT_H

#include "causal/gain.h"

/**
 * Widen a gain's interval by as much as that could hide. Returns the share of the time for which
 * threads were kept from their cores, in the experiments that suffered; or 0 if it left it alone.
 */
double displacement_widen(struct gain *gain, const struct causal_profile *profile,
			  const struct causal_span *span);

#endif
