/* Linux may keep a program's threads in line behind each other on one core, while another is free.
 */
#ifndef LEVER_CAUSAL_REPLAY_STACKING_H
#define LEVER_CAUSAL_REPLAY_STACKING_H

#include "causal/replay/recording.h"

/**
 * The share of time that may have been lost so, in a typical part of the run. A recording does not
 * show what a core that it was not using did, so a light and steady load looks the same.
 */
double stacked_share(const struct recording *recording, double cores);

/** The share of the run that would be lost if each new thread began behind its creator. */
double newborn_share(const struct recording *recording, double cores);

#endif
