/*
 * Waiting for a lock that is taken at a high rate.
 *
 * Such a lock is held for less time than it takes to ask the kernel how a thread has fared. If a
 * thread did that, or paused, while it held the lock, the others would run into it, and do the same
 * in their turn; soon each would sleep at every call. So these make no system call and never pause.
 */
#ifndef LEVER_CAUSAL_AGENT_BUSY_LOCKS_H
#define LEVER_CAUSAL_AGENT_BUSY_LOCKS_H

#include "causal/agent/self.h"

/** Under either engine, around all that a thread does on finding the lock held. */
void lvr_collision_begin(const void *lock);
void lvr_collision_end(const void *lock);

/** Within those, under the user engine: before and after the call that waits for the lock. */
void lvr_busy_lock_wait(const void *lock);
void lvr_busy_lock_taken(void);

/** Before releasing it, if a thread is waiting. */
void lvr_busy_lock_release(const void *lock);

/** Account for the wait that is under way, up to `now`. The thread's account is not idle. */
void lvr_busy_lock_account(int64_t now, uint32_t core);

#endif
