#ifndef LEVER_PROFILE_AGENT_RECORDER_LIVES_H
#define LEVER_PROFILE_AGENT_RECORDER_LIVES_H

#include "profile/agent/recorder/recorder.h"

/** The calling thread is about to end its process. */
void lvr_recorder_exit(void);

uint32_t lvr_recorder_pid(void);

#endif
