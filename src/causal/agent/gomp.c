/* What the wrappers of GCC's libgomp do in an experiment. */
#include "causal/agent/openmp.h"

struct team {
	uint64_t after; // The context that follows it.
};

#define OPENMP_IS_ON lvr_me.on
#define IS_HIGH_RATE is_high_rate((uintptr_t)__builtin_return_address(0))

#define TEAM_RUNS(team, call)                                     \
	lvr_act(CALLER, OBJECT_OPENMP);                           \
	(team)->after = lvr_me.context;                           \
	lvr_wait(WAIT_SPINS | WAIT_RUNTIME, OBJECT_OPENMP, NULL); \
	word result = (call);                                     \
	openmp_woke();                                            \
	lvr_enter_context((team)->after);                         \
	return result

#define TEAM_WORKS(team, runtime, body, call) \
	openmp_begin(body);                   \
	call;                                 \
	openmp_wait(CALLER)

#define BLOCKS(signalled, call)                                   \
	lvr_act(CALLER, signalled);                               \
	uint64_t after = lvr_me.context;                          \
	lvr_wait(WAIT_SPINS | WAIT_RUNTIME, OBJECT_OPENMP, NULL); \
	word result = (call);                                     \
	openmp_woke();                                            \
	if (lvr_me.context != after)                              \
		lvr_enter_context(after);                         \
	return result

// A barrier is always accounted as a wait; a lock is not, if it is taken at a high rate.
#define TEAM_MEETS(call) BLOCKS(OBJECT_OPENMP, call)
#define TEAM_COPIES(call) TEAM_MEETS(call)
#define TEAM_AWAITS_TASKS(call) \
	if (IS_HIGH_RATE)       \
		return (call);  \
	BLOCKS(NULL, call)
#define TEAM_LOCKS(lock, call) TEAM_AWAITS_TASKS(call)

#define TEAM_UNLOCKS(lock, call)                \
	if (!IS_HIGH_RATE)                      \
		lvr_act(CALLER, OBJECT_OPENMP); \
	return (call)

#define TASK_SPAWNS(call)                       \
	if (lvr_me.on && !IS_HIGH_RATE)         \
		lvr_act(CALLER, OBJECT_OPENMP); \
	call

#define TASK_RUNS(body, call)                                                      \
	if (!(lvr_me.waiting & WAIT_RUNTIME) && is_high_rate((uintptr_t)(body))) { \
		call;                                                              \
		return;                                                            \
	}                                                                          \
	uint64_t after = lvr_me.context;                                           \
	bool waited = openmp_begin((const void *)(body));                          \
	call;                                                                      \
	if (waited)                                                                \
		openmp_wait(CALLER);                                               \
	else                                                                       \
		lvr_enter_context(after)

#include "profile/agent/wrappers/gomp.h"
