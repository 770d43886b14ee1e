/*
 * Keeps the agent's system calls from getting a program killed by its own seccomp filter.
 *
 * The agent reads each filter that the program is about to install through libc. If that would
 * punish a call that sampling needs, the agent halts in this process, for good, before the filter
 * applies. It halts from the start if the program can install one without libc.
 */
#ifndef LEVER_PROFILE_AGENT_SECCOMP_H
#define LEVER_PROFILE_AGENT_SECCOMP_H

#include <stdbool.h>

/** The agent must make no more system calls. */
extern bool lvr_halted __attribute__((visibility("hidden")));

/** Look for filters that the process has inherited, or may install unseen. It may halt the agent.
 */
void lvr_seccomp_start(void);
void lvr_seccomp_forked(void);

/** Bracket work that makes system calls, so that halting waits for it. False if halted. */
bool lvr_calls_begin(void);
void lvr_calls_end(void);

/** Whether the thread has a filter that the tool has not. It then avoids the more unusual calls. */
bool lvr_is_filtered(void);

/** Before the program makes a system call, which may be one that installs a filter. */
void lvr_seccomp_review(long number, const long arguments[6]);

#endif
