/*
 * A sanitizer replaces functions of libc, such as memcpy(), with its own. Called from a tick, those
 * would report races on the agent's memory, and could enter the sanitizer while it is busy.
 */
#ifndef LEVER_PROFILE_AGENT_SANITIZERS_H
#define LEVER_PROFILE_AGENT_SANITIZERS_H

/** If the process has a sanitizer, bind the agent's own calls straight to libc. */
void lvr_bypass_sanitizers(void);

#endif
