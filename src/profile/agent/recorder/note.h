/* How another preloaded library hands the tool a record with a stack. */
#ifndef LEVER_PROFILE_AGENT_RECORDER_NOTE_H
#define LEVER_PROFILE_AGENT_RECORDER_NOTE_H

#include "profile/agent/stack.h"
#include "runtime/shm/wait_log.h"

#define NOTE_SYMBOL "lever_private_log_note"

/**
 * `caller` is CALLER, or zero for no stack. It takes no lock, calls no malloc and leaves errno
 * alone. False if nothing was logged: the thread does not record (yet, or any more), is within the
 * agent, or the log is full.
 */
typedef bool note_function(struct frame caller, const uint64_t values[NOTE_VALUES]);

#endif
