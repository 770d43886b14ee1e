/* The agent of `lever record --sample`: it hands the tool a stack at each tick, and no more. */
#include "profile/agent/agent.h"
#include "profile/agent/next.h"

#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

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
		if (LOAD(&gave_up) || LOAD(&lvr_halted) || now > deadline ||
		    shm_is_closed(lvr_shm)) {
			STORE(&gave_up, true);
			FETCH_ADD(&lvr_shm->tallies[SHM_LOST_SAMPLES], 1);
			return;
		}
		lvr_futex_wait(&lvr_shm->answers, seen, RETRY_NS);
	}
	char name[16] = "";
	NEXT(syscall)(SYS_prctl, PR_GET_NAME, name);
	lvr_sample_give(tick, &stack, 0, NULL, 0, name);
}

WRAPPER long syscall(long number, ...)
{
	long a[6], result;
	va_list list;
	va_start(list, number);
	for (size_t i = 0; i < ARRAY_SIZE(a); i++)
		a[i] = va_arg(list, long);
	va_end(list);
	return lvr_agent_syscall(number, a, &result) ?
		       result :
		       NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
