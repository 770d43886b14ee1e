/* LLVM's and Intel's OpenMP runtimes, which report their waits through the OMPT interface. */
#include "causal/agent/openmp.h"

#include <dlfcn.h>
#include <stdlib.h>

// The standard fixes these numbers and layouts, and GCC has no omp-tools.h.
enum {
	OMPT_PARALLEL_BEGIN = 3,
	OMPT_PARALLEL_END = 4,
	OMPT_TASK_SCHEDULE = 6,
	OMPT_IMPLICIT_TASK = 7,
	OMPT_SYNC_REGION_WAIT = 16,
	OMPT_MUTEX_RELEASED = 17,
	OMPT_MUTEX_ACQUIRE = 26,
	OMPT_MUTEX_ACQUIRED = 27,
};
enum { OMPT_SCOPE_BEGIN = 1 };
enum { OMPT_MUTEX_CRITICAL = 5, OMPT_MUTEX_ORDERED = 7 };

#define TASK_WAS_WAITING 1

typedef void (*callback)(void);

struct tool {
	int (*initialize)(callback (*lookup)(const char *), int device, uint64_t *data);
	void (*finalize)(uint64_t *data);
	uint64_t data;
};

static void on_parallel_begin(uint64_t *task, const void *frame, uint64_t *region, unsigned threads,
			      int flags, const void *code)
{
	(void)task, (void)frame, (void)threads, (void)flags;
	*region = (uintptr_t)code;
	lvr_signal(OBJECT_OPENMP);
}

static void on_parallel_end(uint64_t *region, uint64_t *task, int flags, const void *code)
{
	(void)region, (void)task, (void)flags;
	openmp_begin((const char *)code + 1);
}

static void on_implicit_task(int endpoint, uint64_t *region)
{
	if (endpoint == OMPT_SCOPE_BEGIN && region) {
		openmp_woke();
		lvr_enter_context(*region);
	}
}

static void on_wait(int kind, int endpoint, uint64_t *region, uint64_t *task, const void *code)
{
	(void)kind, (void)region, (void)task;
	if (endpoint == OMPT_SCOPE_BEGIN)
		openmp_wait(CALLER);
	else
		openmp_begin((const char *)code + 2);
}

static void on_task_schedule(uint64_t *from, int status, uint64_t *to)
{
	(void)status;
	if (!to)
		return;
	if (from)
		*from = openmp_woke() ? TASK_WAS_WAITING : 0;
	if (*to == TASK_WAS_WAITING)
		openmp_wait(CALLER);
}

static void on_acquire(int kind, unsigned hint, unsigned how, uint64_t lock, const void *code)
{
	(void)hint, (void)how, (void)lock;
	// A failed omp_test_lock() looks like omp_set_lock(), but never says that it has returned.
	if ((kind == OMPT_MUTEX_CRITICAL || kind == OMPT_MUTEX_ORDERED) &&
	    !is_high_rate((uintptr_t)code))
		openmp_wait(CALLER);
}

static void on_acquired(int kind, uint64_t lock, const void *code)
{
	(void)kind, (void)lock;
	if (lvr_me.waiting)
		openmp_begin(code);
}

static void on_released(int kind, uint64_t lock, const void *code)
{
	(void)kind, (void)lock;
	if (is_high_rate((uintptr_t)code))
		return;
	lvr_signal(OBJECT_OPENMP);
	lvr_enter_context((uintptr_t)code);
}

static int initialize(callback (*lookup)(const char *), int device, uint64_t *data)
{
	int (*set)(int, callback) = (int (*)(int, callback))lookup("ompt_set_callback");
	(void)device, (void)data;
	if (!set)
		return 0;
	set(OMPT_PARALLEL_BEGIN, (callback)on_parallel_begin);
	set(OMPT_PARALLEL_END, (callback)on_parallel_end);
	set(OMPT_IMPLICIT_TASK, (callback)on_implicit_task);
	set(OMPT_SYNC_REGION_WAIT, (callback)on_wait);
	set(OMPT_TASK_SCHEDULE, (callback)on_task_schedule);
	set(OMPT_MUTEX_ACQUIRE, (callback)on_acquire);
	set(OMPT_MUTEX_ACQUIRED, (callback)on_acquired);
	set(OMPT_MUTEX_RELEASED, (callback)on_released);
	return 1;
}

static void finalize(uint64_t *data)
{
	(void)data;
}

WRAPPER struct tool *ompt_start_tool(unsigned version, const char *runtime);

/** A runtime takes only one tool, and the user's own comes first. */
struct tool *ompt_start_tool(unsigned version, const char *runtime)
{
	static struct tool tool = { initialize, finalize, 0 };
	__typeof__(&ompt_start_tool) next = dlsym(RTLD_NEXT, "ompt_start_tool");
	if (!next)
		dlerror();
	struct tool *theirs = next ? next(version, runtime) : NULL;
	lvr_agent_start();
	return theirs || !lvr_me.on || getenv("OMP_TOOL_LIBRARIES") ? theirs : &tool;
}
