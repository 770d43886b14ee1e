/* What the reports of LLVM's and Intel's OpenMP runtimes do in an experiment. */
#include "profile/agent/ompt.h"

#include "causal/agent/openmp.h"

#define OPENMP_IS_ON lvr_me.on
#define TASK_WAS_WAITING 1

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

#include "profile/agent/wrappers/ompt.h"
