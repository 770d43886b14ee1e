/* What the recorder makes of the reports of LLVM's and Intel's OpenMP runtimes. */
#include "profile/agent/ompt.h"

#include "profile/agent/recorder/teams.h"

#define OPENMP_IS_ON lvr_call_recorder
#define NESTING_MAX 4

static __thread struct {
	bool is_in_team; // Of this runtime's, rather than one that the wrappers of libgomp follow.
	bool shares_loop; // It is in a loop whose iterations go to whichever thread is free.
	uint32_t depth;
	struct level {
		struct member member;
		bool is_in_team;
	} outer[NESTING_MAX]; // For the teams that it has started.
	const uint64_t *waiting_task; // The one that was put aside for another.
	struct open_call suspended, lock;
} self __attribute__((tls_model("initial-exec")));

/** Where the teams that are running were started, by their number. */
static const void *regions[256];

static const void **region_of(uint64_t team)
{
	return &regions[team / 8 % ARRAY_SIZE(regions)];
}

static void on_parallel_begin(uint64_t *task, const void *frame, uint64_t *region, unsigned threads,
			      int flags, const void *code)
{
	(void)task, (void)frame, (void)threads, (void)flags;
	// These runtimes have libgomp's entry points too, and those are wrapped.
	*region = calls_are_recorded() && self.depth < NESTING_MAX ? lvr_team_start(CALLER) : 0;
	if (!*region)
		return;
	*region_of(*region) = code;
	self.outer[self.depth++] = (struct level){ lvr_member, self.is_in_team };
}

static void on_parallel_end(uint64_t *region, uint64_t *task, int flags, const void *code)
{
	(void)task, (void)flags, (void)code;
	if (!*region || !self.depth)
		return;
	if (!lvr_member.has_left) // A team of one has no barrier.
		lvr_team_leave();
	lvr_team_go_on();
	lvr_member = self.outer[--self.depth].member;
	self.is_in_team = self.outer[self.depth].is_in_team;
}

static void on_implicit_task(int endpoint, uint64_t *region, uint64_t *task, unsigned threads,
			     unsigned index, int flags)
{
	(void)task;
	if (endpoint != OMPT_SCOPE_BEGIN || flags & OMPT_TASK_INITIAL || !region)
		return;
	self.is_in_team = *region;
	if (*region)
		lvr_team_enter((struct member){ .team = *region,
						.size = threads,
						.is_first = !index,
						.is_reported = true,
						.code = *region_of(*region) });
}

static void on_wait(int kind, int endpoint, uint64_t *region, uint64_t *task, const void *code)
{
	(void)region, (void)task;
	bool is_last = kind == OMPT_SYNC_END_OF_PARALLEL ||
		       (kind == OMPT_SYNC_IMPLICIT_BARRIER && (!code || code == lvr_member.code));
	bool is_for_tasks = kind == OMPT_SYNC_TASKWAIT || kind == OMPT_SYNC_TASKGROUP ||
			    kind == OMPT_SYNC_REDUCTION;
	if (!self.is_in_team || (lvr_member.has_left && !is_for_tasks))
		return;
	if (endpoint != OMPT_SCOPE_BEGIN)
		lvr_team_go_on();
	else if (is_for_tasks)
		lvr_team_await_tasks(CALLER);
	else if (is_last)
		lvr_team_leave();
	else
		lvr_team_meet(CALLER);
}

/** Only the outermost wait is taken up again. One within a task ends when another task starts. */
static void on_task_schedule(uint64_t *from, int status, uint64_t *to)
{
	struct open_call inner;
	(void)status;
	if (!to || !self.is_in_team)
		return;
	if (to == self.waiting_task) {
		self.waiting_task = NULL;
		lvr_team_resume(&self.suspended);
	} else if (self.waiting_task) {
		lvr_team_suspend(&inner);
	} else if (lvr_team_suspend(&self.suspended)) {
		self.waiting_task = from;
	}
}

static void on_acquire(int kind, unsigned hint, unsigned how, uint64_t lock, const void *code)
{
	(void)hint, (void)how, (void)code;
	if (!self.is_in_team)
		return;
	self.lock = CALL_OF(CALL_LOCK, .object = lock);
	// A test that fails never says that it has returned.
	if (kind == OMPT_MUTEX_TEST_LOCK || kind == OMPT_MUTEX_TEST_NEST_LOCK)
		lvr_lock_prepare(&self.lock);
	else
		lvr_call_begin(&self.lock);
}

static void on_acquired(int kind, uint64_t lock, const void *code)
{
	(void)kind, (void)code;
	if (self.is_in_team && self.lock.record.object == lock)
		lvr_lock_end(&self.lock, true);
}

/** It is told only afterwards. */
static void on_released(int kind, uint64_t lock, const void *code)
{
	(void)kind, (void)code;
	if (!self.is_in_team)
		return;
	struct open_call about = CALL_OF(CALL_UNLOCK, .object = lock);
	lvr_unlock_begin(&about);
	lvr_unlock_end(&about);
}

static void on_work(int kind, int endpoint, uint64_t *region, uint64_t *task, uint64_t count,
		    const void *code)
{
	(void)region, (void)task, (void)count, (void)code;
	if (self.shares_loop && endpoint != OMPT_SCOPE_BEGIN && kind >= OMPT_WORK_LOOP_STATIC)
		lvr_team_take_chunk(CALLER, 0);
	if (kind >= OMPT_WORK_LOOP_STATIC)
		self.shares_loop =
			self.is_in_team && endpoint == OMPT_SCOPE_BEGIN &&
			(kind == OMPT_WORK_LOOP_DYNAMIC || kind == OMPT_WORK_LOOP_GUIDED);
}

static void on_dispatch(uint64_t *region, uint64_t *task, int kind, const struct ompt_chunk *chunk)
{
	(void)region, (void)task;
	if (self.shares_loop && kind == OMPT_DISPATCH_LOOP_CHUNK)
		lvr_team_take_chunk(CALLER, (int64_t)chunk->iterations);
}

#define MORE_CALLBACKS(set) \
	(set(OMPT_WORK, (callback)on_work), set(OMPT_DISPATCH, (callback)on_dispatch))

#include "profile/agent/wrappers/ompt.h"
