/* What the sampling agents share: joining the tool, and following threads and forks. */
#ifndef LEVER_PROFILE_AGENT_AGENT_H
#define LEVER_PROFILE_AGENT_AGENT_H

#include "profile/agent/seccomp.h"
#include "profile/agent/stack.h"
#include "profile/agent/ticker.h"

/** NULL unless the tool is listening. */
extern struct sampler_shm *lvr_shm __attribute__((visibility("hidden")));

/** Whether the agent interrupts threads, rather than leaving that to the kernel and the tool. */
static inline bool agent_has_ticks(void)
{
	return !lvr_shm->experiments.in_kernel && !lvr_shm->is_sampled_outside;
}

/** The calling thread's id, from lvr_on_thread_start() on. */
uint32_t lvr_agent_tid(void);

/** The same at any time, by a system call. glibc has gettid() only from 2.30 on. */
pid_t lvr_kernel_tid(void);

/** What a thread or a forked process gets from the thread that made it. */
struct parent_thread {
	uint64_t role; // The same for the threads that do one job in each round or run.
	int64_t at, delay;
};

// Each agent defines these. A process's first thread has a NULL `parent`.

void lvr_on_create(struct frame caller, struct parent_thread *ret);
void lvr_on_thread_start(const struct parent_thread *parent, const void *routine);
void lvr_on_thread_end(void);

/** Join the shared memory, once. Other libraries' constructors may need it before ours runs. */
void lvr_agent_start(void);

/** Each agent's syscall() calls this first. True if it has made the call, with the result `*ret`.
 */
bool lvr_agent_syscall(long number, const long arguments[6], long *ret);

/** Give the tool a sample, with `zones` targets from `zone_targets` after its frames. */
void lvr_sample_give(const struct tick *tick, const struct stack *stack, uint32_t stage,
		     const uint32_t *zone_targets, uint32_t zones, const char *thread);

#endif
