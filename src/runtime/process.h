/* Which recordings this process is adding to: how they start and stop, and how they cross a fork.
 */
#ifndef LEVER_RUNTIME_PROCESS_H
#define LEVER_RUNTIME_PROCESS_H

#include "runtime/guard.h"
#include "runtime/recording.h"

#include <lever/lever.h>

/** The three ways to record are independent, so that using one never silences another. */
enum way { WAY_RECORDER, WAY_VARIABLE, WAY_SESSION, WAYS };

/** Needs the lock. */
extern struct recording *lvr_recordings[WAYS];

/**
 * Zero again in the child of a fork, even one that runs no pthread_atfork() handlers. That keeps
 * its threads out of their parent's buffers, and frees the lock.
 */
struct wiped {
	uint32_t generation; // Changes with lvr_recordings.
	uint32_t lock;
};

#define GENERATION_NONE UINT32_MAX

extern struct wiped *lvr_wiped __attribute__((visibility("hidden")));

/** How many forks lie between the first process and this one. Needs the lock. */
extern uint32_t lvr_forks;

static inline uint32_t process_generation(void)
{
	return __atomic_load_n(&LOAD(&lvr_wiped)->generation, __ATOMIC_RELAXED);
}

/** Whether anything is recording. The first call reads the environment. */
bool lvr_process_is_recording(void);

/** Take the one lock, within a guard. False, with nothing to unlock, when out of memory. */
bool lvr_process_lock(void);
void lvr_process_unlock(void);

/** Enter a guard and take the lock, or do neither. */
bool lvr_process_enter(struct guard *guard);
void lvr_process_leave(const struct guard *guard);

/** Count a loss in every recording. Call it without the lock. */
void lvr_process_tally(enum tally kind);

/** The site's code, which is assigned on first use; 0 when that is impossible. */
uint32_t lvr_process_define(struct lever_site *site);

/** Send new definitions to every recording. Returns where the recorder's last one went, or 0. */
uint64_t lvr_process_announce(void);

#endif
