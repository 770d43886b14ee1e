/*
 * Finding code that installs a seccomp filter by a system call instruction of its own.
 *
 * No wrapper sees that call, and afterwards even asking whether there is a filter may be fatal. So
 * the agent looks for the call in the program's machine code, before it starts to sample.
 */
#ifndef LEVER_PROFILE_AGENT_RAW_SECCOMP_H
#define LEVER_PROFILE_AGENT_RAW_SECCOMP_H

#include <stdbool.h>

/** Whether the program, or a library that is loaded and is not the system's, has such code. */
bool lvr_has_raw_seccomp(void);

#endif
