/* The recorder's wrappers of GCC's libgomp. */
#include "profile/agent/recorder/teams.h"

#include <dlfcn.h>
#include <stdlib.h>

#define SCHEDULE_DYNAMIC 2 // omp_sched_t
#define SCHEDULE_GUIDED 3

struct team {
	uint64_t id;
	const struct recorder *starter;
};

#define OPENMP_IS_ON lvr_call_recorder

#define TEAM_RUNS(made, call)                                                 \
	*(made) = (struct team){ lvr_team_start(CALLER), lvr_call_recorder }; \
	word result = (call);                                                 \
	lvr_team_go_on();                                                     \
	return result

#define TEAM_WORKS(team_, runtime, body, call)                                              \
	struct member outer = lvr_member;                                                   \
	lvr_team_enter((struct member){                                                     \
		.team = (team_)->id,                                                        \
		.size = (uint32_t)GOMP_CALL(int (*)(void), omp_get_num_threads, runtime)(), \
		.is_first = (team_)->starter == lvr_call_recorder,                          \
		.code = (const char *)(body) + 1 });                                        \
	call;                                                                               \
	lvr_team_leave();                                                                   \
	lvr_member = outer

#define IN_RUNTIME(enter, call) \
	enter(CALLER);          \
	word result = (call);   \
	lvr_team_go_on();       \
	return result

#define TEAM_MEETS(call) IN_RUNTIME(lvr_team_meet, call)
#define TEAM_AWAITS_TASKS(call) IN_RUNTIME(lvr_team_await_tasks, call)

/** The thread that is to make the copy passes straight through, and meets the others afterwards. */
#define TEAM_COPIES(call)                   \
	struct open_call skipped;           \
	lvr_team_meet(CALLER);              \
	word result = (call);               \
	if (result) {                       \
		lvr_team_go_on();           \
	} else {                            \
		lvr_team_suspend(&skipped); \
		lvr_member.barriers--;      \
	}                                   \
	return result

#define TEAM_LOCKS(lock, call)                                                   \
	struct open_call about = CALL_OF(CALL_LOCK, .object = (uint64_t)(lock)); \
	lvr_call_begin(&about);                                                  \
	word result = (call);                                                    \
	lvr_lock_end(&about, true);                                              \
	return result

#define TEAM_UNLOCKS(lock, call)                                                   \
	struct open_call about = CALL_OF(CALL_UNLOCK, .object = (uint64_t)(lock)); \
	lvr_unlock_begin(&about);                                                  \
	word result = (call);                                                      \
	lvr_unlock_end(&about);                                                    \
	return result

#define TASK_SPAWNS(call) call

#define TASK_RUNS(body, call)                            \
	struct open_call suspended;                      \
	bool was_waiting = lvr_team_suspend(&suspended); \
	call;                                            \
	if (was_waiting)                                 \
	lvr_team_resume(&suspended)

#include "profile/agent/wrappers/gomp.h"

#define TEAM_TRIES(lock, call)                                                   \
	struct open_call about = CALL_OF(CALL_LOCK, .object = (uint64_t)(lock)); \
	lvr_lock_prepare(&about);                                                \
	word result = (call);                                                    \
	lvr_lock_end(&about, (int)result);                                       \
	return result

/** Libraries of stubs have these functions too, and nothing else of libgomp's. */
#define ON_LOCK(name, body)                                                        \
	WRAPPER word name(word lock);                                              \
	word name(word lock)                                                       \
	{                                                                          \
		const struct gomp_runtime *runtime =                               \
			lvr_gomp_runtime(__builtin_return_address(0));             \
		plain_call next = runtime ? GOMP_CALL(plain_call, name, runtime) : \
					    (plain_call)dlsym(RTLD_NEXT, #name);   \
		if (!next)                                                         \
			return 1;                                                  \
		if (!runtime || !OPENMP_IS_ON || lvr_member.is_reported)           \
			return next(lock);                                         \
		body(lock, next(lock));                                            \
	}

/** Fortran's names end with an underscore. */
#define LOCK_FUNCTIONS(suffix)                    \
	ON_LOCK(omp_set_##suffix, TEAM_LOCKS)     \
	ON_LOCK(omp_unset_##suffix, TEAM_UNLOCKS) \
	ON_LOCK(omp_test_##suffix, TEAM_TRIES)

LOCK_FUNCTIONS(lock)
LOCK_FUNCTIONS(lock_)
LOCK_FUNCTIONS(nest_lock)
LOCK_FUNCTIONS(nest_lock_)

// Taking a loop's next iterations never waits, so the causal agent has no need of these.

typedef word (*chunk_call)(word, word, word, word, word, word, word);

static bool is_shared_out(const struct gomp_runtime *runtime)
{
	int schedule = 0, chunk = 0;
	GOMP_CALL(void (*)(int *, int *), omp_get_schedule, runtime)(&schedule, &chunk);
	return (schedule & 0xff) == SCHEDULE_DYNAMIC || (schedule & 0xff) == SCHEDULE_GUIDED;
}

/** `iterations` may use `result`. With `by_setting`, the schedule is chosen as the program runs. */
#define CHUNKS(name, iterations, by_setting)                                             \
	WRAPPER word name(word a, word b, word c, word d, word e, word f, word g);       \
	word name(word a, word b, word c, word d, word e, word f, word g)                \
	{                                                                                \
		const struct gomp_runtime *runtime =                                     \
			lvr_gomp_runtime(__builtin_return_address(0));                   \
		word result = GOMP_CALL(chunk_call, name, runtime)(a, b, c, d, e, f, g); \
		if (lvr_member.team && (!(by_setting) || is_shared_out(runtime)))        \
			lvr_team_take_chunk(CALLER, iterations);                         \
		return result;                                                           \
	}

// NOLINTBEGIN(performance-no-int-to-ptr)

/** The result is a C bool, and only the low byte of that is defined. */
#define BETWEEN(start, end) \
	(result & 0xff ? labs((long)(*(unsigned long *)(end) - *(unsigned long *)(start))) : 0)

#define LOOP(schedule)                                                 \
	CHUNKS(GOMP_loop_##schedule##_start, BETWEEN(e, f), false)     \
	CHUNKS(GOMP_loop_##schedule##_next, BETWEEN(a, b), false)      \
	CHUNKS(GOMP_loop_ull_##schedule##_start, BETWEEN(f, g), false) \
	CHUNKS(GOMP_loop_ull_##schedule##_next, BETWEEN(a, b), false)

#define LOOP_BY_SETTING(schedule)                                     \
	CHUNKS(GOMP_loop_##schedule##_start, BETWEEN(d, e), true)     \
	CHUNKS(GOMP_loop_##schedule##_next, BETWEEN(a, b), true)      \
	CHUNKS(GOMP_loop_ull_##schedule##_start, BETWEEN(e, f), true) \
	CHUNKS(GOMP_loop_ull_##schedule##_next, BETWEEN(a, b), true)

LOOP(dynamic)
LOOP(guided)
LOOP(nonmonotonic_dynamic)
LOOP(nonmonotonic_guided)
LOOP_BY_SETTING(runtime)
LOOP_BY_SETTING(nonmonotonic_runtime)
LOOP_BY_SETTING(maybe_nonmonotonic_runtime)
CHUNKS(GOMP_sections_start, (unsigned)result != 0, false)
CHUNKS(GOMP_sections_next, (unsigned)result != 0, false)

// NOLINTEND(performance-no-int-to-ptr)
