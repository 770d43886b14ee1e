/* What this process may use of the machine. */
#ifndef LEVER_UTIL_MACHINE_H
#define LEVER_UTIL_MACHINE_H

#include <pthread.h>
#include <stdint.h>

/** The cores that we may run on. */
unsigned machine_cores(void);

/** Threads worth starting: LEVER_THREADS, or else the cores that we may run on. */
unsigned machine_threads(void);

/** Bytes of memory, or what our control group or address space allows if that is less. */
uint64_t machine_memory(void);

/** Ask for short turns, so that the calling thread gets a core soon after it wakes (Linux 6.12). */
void machine_wake_promptly(void);

#define CREW_MAX 64

/** Threads that all run one function. Starts zeroed. */
struct crew {
	pthread_t threads[CREW_MAX];
	unsigned count;
};

/** Start up to `count`. The caller must be able to do the work with none. */
void crew_start(struct crew *crew, unsigned count, void *(*work)(void *), void *argument);
void crew_join(struct crew *crew);

#endif
