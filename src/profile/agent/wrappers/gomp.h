/*
 * GCC's libgomp, which reaches futexes without libc. Its entry points are wrapped instead. See
 * locks.h. The includer defines `struct team`, and these:
 *
 *   OPENMP_IS_ON
 *   TEAM_RUNS(team, call)                    On the thread that starts a team.
 *   TEAM_WORKS(team, runtime, body, call)    On each thread of it, that one included.
 *   TEAM_MEETS(call), TEAM_AWAITS_TASKS(call), TEAM_LOCKS(lock, call), TEAM_UNLOCKS(lock, call)
 *   TEAM_COPIES(call)                        It meets the others, unless the result is 0.
 *   TASK_SPAWNS(call), TASK_RUNS(body, call)
 */
#include "profile/agent/gomp_find.h"
#include "profile/agent/next.h"

// Every argument and result is an integer or a pointer, so a few shapes pass them all on.
typedef long word;
#define MORE word c, word d, word e, word f, word g, word h, word i, word j, word k
#define PASS c, d, e, f, g, h, i, j, k

#define TASK_KINDS 256

#define GOMP(type, name) GOMP_CALL(type, name, lvr_gomp_runtime(__builtin_return_address(0)))

struct region {
	void *reductions; // GOMP_parallel_reductions() looks for them at the start of the data.
	void (*body)(void *);
	void *data;
	const struct gomp_runtime *runtime;
	struct team team;
};

static void run_region(void *argument)
{
	const struct region *region = argument;
	lvr_gomp_current = region->runtime;
	TEAM_WORKS(&region->team, region->runtime, (const void *)region->body,
		   region->body(region->data));
}

typedef word (*parallel_call)(void (*)(void *), void *, word, word, word, word, word, word);

#define PARALLEL(name, reduces)                                                             \
	WRAPPER word name(void (*body)(void *), void *data, word c, word d, word e, word f, \
			  word g, word h);                                                  \
	word name(void (*body)(void *), void *data, word c, word d, word e, word f, word g, \
		  word h)                                                                   \
	{                                                                                   \
		struct region region = { (reduces) ? *(void **)data : NULL,                 \
					 body,                                              \
					 data,                                              \
					 lvr_gomp_runtime((const void *)body),              \
					 { 0 } };                                           \
		parallel_call next = GOMP_CALL(parallel_call, name, region.runtime);        \
		if (!OPENMP_IS_ON)                                                          \
			return next(body, data, c, d, e, f, g, h);                          \
		TEAM_RUNS(&region.team, next(run_region, &region, c, d, e, f, g, h));       \
	}

PARALLEL(GOMP_parallel, false)
PARALLEL(GOMP_parallel_reductions, true)
PARALLEL(GOMP_parallel_sections, false)
PARALLEL(GOMP_parallel_loop_static, false)
PARALLEL(GOMP_parallel_loop_dynamic, false)
PARALLEL(GOMP_parallel_loop_guided, false)
PARALLEL(GOMP_parallel_loop_runtime, false)
PARALLEL(GOMP_parallel_loop_nonmonotonic_dynamic, false)
PARALLEL(GOMP_parallel_loop_nonmonotonic_guided, false)
PARALLEL(GOMP_parallel_loop_nonmonotonic_runtime, false)
PARALLEL(GOMP_parallel_loop_maybe_nonmonotonic_runtime, false)

typedef word (*plain_call)(word);

/** `body` makes the call `next(a)`. */
#define PLAIN(name, body)                                 \
	WRAPPER word name(word a);                        \
	word name(word a)                                 \
	{                                                 \
		plain_call next = GOMP(plain_call, name); \
		if (!OPENMP_IS_ON)                        \
			return next(a);                   \
		body;                                     \
	}

// Stand-ins for the addresses of locks that have none.
#define THE_CRITICAL 3
#define THE_ORDERED 5

PLAIN(GOMP_barrier, TEAM_MEETS(next(a)))
PLAIN(GOMP_barrier_cancel, TEAM_MEETS(next(a)))
PLAIN(GOMP_loop_end, TEAM_MEETS(next(a)))
PLAIN(GOMP_loop_end_cancel, TEAM_MEETS(next(a)))
PLAIN(GOMP_sections_end, TEAM_MEETS(next(a)))
PLAIN(GOMP_sections_end_cancel, TEAM_MEETS(next(a)))
PLAIN(GOMP_single_copy_start, TEAM_COPIES(next(a)))
PLAIN(GOMP_single_copy_end, TEAM_MEETS(next(a)))
PLAIN(GOMP_taskwait, TEAM_AWAITS_TASKS(next(a)))
PLAIN(GOMP_taskgroup_end, TEAM_AWAITS_TASKS(next(a)))
PLAIN(GOMP_critical_start, TEAM_LOCKS(THE_CRITICAL, next(a)))
PLAIN(GOMP_critical_name_start, TEAM_LOCKS(a, next(a)))
PLAIN(GOMP_ordered_start, TEAM_LOCKS(THE_ORDERED, next(a)))
PLAIN(GOMP_critical_end, TEAM_UNLOCKS(THE_CRITICAL, next(a)))
PLAIN(GOMP_critical_name_end, TEAM_UNLOCKS(a, next(a)))
PLAIN(GOMP_ordered_end, TEAM_UNLOCKS(THE_ORDERED, next(a)))

/*
 * A thread runs tasks while it waits at a barrier. libgomp copies a task's data as it likes, so
 * each kind of task gets a stand-in of its own, which knows whom to call.
 */
static void (*task_bodies[TASK_KINDS])(void *);

__attribute__((noinline)) static void run_task(size_t kind, void *data)
{
	void (*body)(void *) = LOAD(&task_bodies[kind]);
	TASK_RUNS(body, body(data));
}

// clang-format off
#define EIGHT(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define SIXTY_FOUR(f, n) EIGHT(f, n##0) EIGHT(f, n##1) EIGHT(f, n##2) EIGHT(f, n##3) \
	EIGHT(f, n##4) EIGHT(f, n##5) EIGHT(f, n##6) EIGHT(f, n##7)
#define EVERY_KIND(f) SIXTY_FOUR(f, 00) SIXTY_FOUR(f, 01) SIXTY_FOUR(f, 02) SIXTY_FOUR(f, 03)
// clang-format on
#define DEFINE_STAND_IN(octal)                   \
	static void run_task_##octal(void *data) \
	{                                        \
		run_task(octal, data);           \
	}
#define NAME_STAND_IN(octal) run_task_##octal,

EVERY_KIND(DEFINE_STAND_IN)

static void (*stand_in(void (*body)(void *)))(void *)
{
	static void (*const stand_ins[TASK_KINDS])(void *) = { EVERY_KIND(NAME_STAND_IN) };
	for (size_t kind = 0; OPENMP_IS_ON && kind < TASK_KINDS; kind++) {
		if (LOAD(&task_bodies[kind]) == body || SWAP_IF(&task_bodies[kind], NULL, body))
			return stand_ins[kind];
	}
	return body;
}

typedef void (*task_call)(void (*)(void *), void *, MORE);

#define SPAWNS(name)                                                                               \
	WRAPPER void name(void (*body)(void *), void *data, MORE);                                 \
	void name(void (*body)(void *), void *data, MORE)                                          \
	{                                                                                          \
		task_call next = GOMP_CALL(task_call, name, lvr_gomp_runtime((const void *)body)); \
		TASK_SPAWNS(next(stand_in(body), data, PASS));                                     \
	}

SPAWNS(GOMP_task)
SPAWNS(GOMP_taskloop)
SPAWNS(GOMP_taskloop_ull)
