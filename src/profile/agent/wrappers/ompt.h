/*
 * LLVM's and Intel's OpenMP runtimes, which report their waits through the OMPT interface. See
 * locks.h. The includer defines OPENMP_IS_ON, and the functions that initialize() names. It may
 * define MORE_CALLBACKS(set) too.
 */
#include "profile/agent/agent.h"
#include "profile/agent/next.h"
#include "profile/agent/ompt.h"

#include <dlfcn.h>
#include <stdlib.h>

typedef void (*callback)(void);

struct tool {
	int (*initialize)(callback (*lookup)(const char *), int device, uint64_t *data);
	void (*finalize)(uint64_t *data);
	uint64_t data;
};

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
#ifdef MORE_CALLBACKS
	MORE_CALLBACKS(set);
#endif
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
	return theirs || !OPENMP_IS_ON || getenv("OMP_TOOL_LIBRARIES") ? theirs : &tool;
}
