/* The agent of `lever record --sample`: it hands the tool a stack at each tick, and no more. */
#include "profile/agent/agent.h"

#include <sys/prctl.h>

// A sample waits for its tables, or a short program would have none.
#define PATIENCE_NS (5 * NS_PER_S)
#define RETRY_NS NS_PER_MS

static bool gave_up;

void lvr_on_create(struct frame caller, struct parent_thread *ret)
{
	(void)caller;
	*ret = (struct parent_thread){ 0 };
}

void lvr_on_thread_start(const struct parent_thread *parent, const void *routine)
{
	(void)parent;
	(void)routine;
}

void lvr_on_thread_end(void)
{
}

void lvr_on_tick(const struct tick *tick)
{
	struct stack stack;
	int64_t deadline = 0;
	for (uint32_t seen = LOAD(&lvr_shm->answers); !lvr_stack_walk(tick->context, &stack);
	     seen = LOAD(&lvr_shm->answers)) {
		int64_t now = lvr_monotonic_ns();
		deadline = deadline ? deadline : now + PATIENCE_NS;
		if (LOAD(&gave_up) || now > deadline || shm_is_closed(lvr_shm)) {
			STORE(&gave_up, true);
			FETCH_ADD(&lvr_shm->tallies[SHM_LOST_SAMPLES], 1);
			return;
		}
		lvr_futex_wait(&lvr_shm->answers, seen, RETRY_NS);
	}
	char name[16] = "";
	prctl(PR_GET_NAME, name);
	lvr_sample_give(tick, &stack, 0, NULL, 0, name);
}
