/* GCC's libgomp, which reaches futexes without libc. Its entry points are wrapped instead. */
#include "causal/agent/gomp_find.h"
#include "causal/agent/openmp.h"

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
};

static void run_region(void *argument)
{
	const struct region *region = argument;
	lvr_gomp_current = region->runtime;
	openmp_begin((const void *)region->body);
	region->body(region->data);
	openmp_wait(CALLER);
}

typedef word (*parallel_call)(void (*)(void *), void *, word, word, word, word, word, word);

#define PARALLEL(name, reduces)                                                             \
	WRAPPER word name(void (*body)(void *), void *data, word c, word d, word e, word f, \
			  word g, word h);                                                  \
	word name(void (*body)(void *), void *data, word c, word d, word e, word f, word g, \
		  word h)                                                                   \
	{                                                                                   \
		struct region region = { (reduces) ? *(void **)data : NULL, body, data,     \
					 lvr_gomp_runtime((const void *)body) };            \
		parallel_call next = GOMP_CALL(parallel_call, name, region.runtime);        \
		if (!lvr_me.on)                                                             \
			return next(body, data, c, d, e, f, g, h);                          \
		lvr_act(CALLER, OBJECT_OPENMP);                                             \
		uint64_t after = lvr_me.context;                                            \
		lvr_wait(WAIT_SPINS | WAIT_RUNTIME, OBJECT_OPENMP, NULL);                   \
		word result = next(run_region, &region, c, d, e, f, g, h);                  \
		openmp_woke();                                                              \
		lvr_enter_context(after);                                                   \
		return result;                                                              \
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

/** A barrier is `always` accounted as a wait; a lock is not, if it is taken at a high rate. */
#define BLOCKS(name, always)                                                             \
	WRAPPER word name(word a);                                                       \
	word name(word a)                                                                \
	{                                                                                \
		plain_call next = GOMP(plain_call, name);                                \
		if (!lvr_me.on ||                                                        \
		    (!(always) && is_high_rate((uintptr_t)__builtin_return_address(0)))) \
			return next(a);                                                  \
		lvr_act(CALLER, (always) ? OBJECT_OPENMP : NULL);                        \
		uint64_t after = lvr_me.context;                                         \
		lvr_wait(WAIT_SPINS | WAIT_RUNTIME, OBJECT_OPENMP, NULL);                \
		word result = next(a);                                                   \
		openmp_woke();                                                           \
		if (lvr_me.context != after)                                             \
			lvr_enter_context(after);                                        \
		return result;                                                           \
	}

#define RELEASES(name)                                                                  \
	WRAPPER word name(word a);                                                      \
	word name(word a)                                                               \
	{                                                                               \
		if (lvr_me.on && !is_high_rate((uintptr_t)__builtin_return_address(0))) \
			lvr_act(CALLER, OBJECT_OPENMP);                                 \
		return GOMP(plain_call, name)(a);                                       \
	}

BLOCKS(GOMP_barrier, true)
BLOCKS(GOMP_barrier_cancel, true)
BLOCKS(GOMP_loop_end, true)
BLOCKS(GOMP_loop_end_cancel, true)
BLOCKS(GOMP_sections_end, true)
BLOCKS(GOMP_sections_end_cancel, true)
BLOCKS(GOMP_single_copy_start, true)
BLOCKS(GOMP_single_copy_end, true)
BLOCKS(GOMP_taskwait, false)
BLOCKS(GOMP_taskgroup_end, false)
BLOCKS(GOMP_critical_start, false)
BLOCKS(GOMP_critical_name_start, false)
BLOCKS(GOMP_ordered_start, false)
RELEASES(GOMP_critical_end)
RELEASES(GOMP_critical_name_end)
RELEASES(GOMP_ordered_end)

/*
 * A thread runs tasks while it waits at a barrier. libgomp copies a task's data as it likes, so
 * each kind of task gets a stand-in of its own, which knows whom to call.
 */
static void (*task_bodies[TASK_KINDS])(void *);

__attribute__((noinline)) static void run_task(size_t kind, void *data)
{
	void (*body)(void *) = LOAD(&task_bodies[kind]);
	if (!(lvr_me.waiting & WAIT_RUNTIME) && is_high_rate((uintptr_t)body)) {
		body(data);
		return;
	}
	uint64_t after = lvr_me.context;
	bool waited = openmp_begin((const void *)body);
	body(data);
	if (waited)
		openmp_wait(CALLER);
	else
		lvr_enter_context(after);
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
	for (size_t kind = 0; lvr_me.on && kind < TASK_KINDS; kind++) {
		if (LOAD(&task_bodies[kind]) == body || SWAP_IF(&task_bodies[kind], NULL, body))
			return stand_ins[kind];
	}
	return body;
}

typedef void (*task_call)(void (*)(void *), void *, MORE);

#define SPAWNS(name)                                                                    \
	WRAPPER void name(void (*body)(void *), void *data, MORE);                      \
	void name(void (*body)(void *), void *data, MORE)                               \
	{                                                                               \
		if (lvr_me.on && !is_high_rate((uintptr_t)__builtin_return_address(0))) \
			lvr_act(CALLER, OBJECT_OPENMP);                                 \
		GOMP_CALL(task_call, name, lvr_gomp_runtime((const void *)body))        \
		(stand_in(body), data, PASS);                                           \
	}

SPAWNS(GOMP_task)
SPAWNS(GOMP_taskloop)
SPAWNS(GOMP_taskloop_ull)
