/* How threads and processes start and end, who waits for that, and when the run is over. */
#include "causal/replay/plan.h"
#include "util/nomalloc/sort.h"

#define SAME_EXIT_NS (2 * NS_PER_MS) // Threads that end this close together may have one cause.
#define EXIT_SHARE_MAX 0.2 // Of the run.
#define BUSY_SHARE 0.1 // Of the busiest thread's CPU time.

/** Returns when its creator created it. */
static int64_t plan_start(struct plan *plan, uint32_t number)
{
	const struct recording *recording = plan->recording;
	const struct thread *thread = &recording->threads.items[number];
	struct moment start = { number, 0, thread->start };
	if (thread->creator == NONE ||
	    recording->threads.items[thread->creator].start > thread->start) {
		plan_add(plan, start, STEP_UNTIL, RULE_SURE)->value = thread->start;
		return thread->start;
	}
	// The creator may be blocked by the time that the thread is first seen, as after vfork().
	const struct thread *creator = &recording->threads.items[thread->creator];
	int64_t created = GREATER(creator->start, LESSER(thread->created, creator->end));
	size_t pause = thread_pause_after(creator, created);
	if (pause < creator->pauses.count)
		created = LESSER(created, creator->pauses.items[pause].start);
	plan_edge(plan, moment_at(thread->creator, created), start, RULE_SURE);
	return created;
}

/** Of two threads of a process, whether the first is likelier to be the one that ended it. */
static bool ends_process(const struct recording *recording, const struct thread *thread,
			 const struct thread *other)
{
	const struct catalog *catalog = recording->catalog;
	if (thread->finished != other->finished)
		return thread->finished;
	const struct track *track = catalog_track(catalog, other->track);
	bool other_is_main = track->tid == catalog_process(catalog, track->process)->pid &&
			     catalog_track(catalog, thread->track)->tid != track->tid;
	return thread->end >= other->end + (other_is_main ? SAME_EXIT_NS : 0);
}

/** By process, the thread that ended it. To be freed. */
static uint32_t *find_enders(const struct recording *recording)
{
	const struct thread *threads = recording->threads.items;
	uint32_t *enders = allocate(recording->threads.count + 1, sizeof(*enders));
	for (uint32_t i = 0; i < recording->threads.count; i++) {
		uint32_t *ender = &enders[threads[i].process];
		if (threads[i].process == i ||
		    ends_process(recording, &threads[i], &threads[*ender]))
			*ender = i;
	}
	return enders;
}

/** A shell asks for any child, but goes on only when a certain one has ended. */
static bool is_shell(const struct recording *recording, uint32_t thread)
{
	static const char *const shells[] = { "sh", "bash", "dash", "zsh", "ksh", "ash", "fish" };
	const struct catalog *catalog = recording->catalog;
	uint32_t process = catalog_track(catalog, recording->threads.items[thread].track)->process;
	struct str name = catalog_string(catalog, catalog_process(catalog, process)->name);
	for (size_t i = 0; i < ARRAY_SIZE(shells); i++) {
		if (str_equal(name, str_from(shells[i])))
			return true;
	}
	return str_ends_with(name, STR(".sh"));
}

/**
 * The parent may have learnt of the exit in another call, as make does in pselect(), and reaped
 * without blocking. Returns how long after the child's last event the parent was woken, or -1.
 */
static int64_t explain_reap(struct plan *plan, const struct call *call, int64_t exit)
{
	struct thread *thread = &plan->recording->threads.items[call->thread];
	size_t at = thread_pause_after(thread, exit);
	while (at < thread->pauses.count && thread->pauses.items[at].kind == WAIT_CORE)
		at++;
	struct pause *pause = at < thread->pauses.count ? &thread->pauses.items[at] : NULL;
	if (!pause || pause->end > call->end || pause->explained)
		return -1;
	bool is_within = pause->call == call_number(plan->recording, call);
	bool has_timed_out = pause->call != NONE &&
			     plan->recording->calls.items[pause->call].failed &&
			     pause->woken > exit + SAME_EXIT_NS;
	if (!is_within &&
	    (pause->start > exit + SAME_EXIT_NS || has_timed_out || pause->kind == WAIT_FILE ||
	     pause->kind == WAIT_PAGE_FAULT || pause->kind == WAIT_SLEEP))
		return -1;
	pause->explained = true;
	return GREATER(pause->woken - exit, 0);
}

struct parent {
	struct need exits; // Of the children that it reaped without asking for one.
	VECTOR(int64_t) births; // When it created each child, in order.
	size_t next_birth; // The first that no reap has been put before.
};

/**
 * A parent such as make reaps all that have ended, and then starts as many. The second child that
 * it found was needed only for the second that it starts. Returns when the reap's exit was needed.
 */
static struct moment needed_at(const struct plan *plan, const struct call *call,
			       struct parent *parent, bool waited)
{
	struct moment reap = moment_of(plan, call, PHASE_END);
	const int64_t *births = parent->births.items;
	size_t birth = COUNT_LEADING(i, parent->births.count, births[i] < call->end);
	if (!waited)
		birth = GREATER(birth, parent->next_birth);
	parent->next_birth = birth + 1;
	if (waited || birth >= parent->births.count)
		return reap;
	// It would not have waited for anything else in between.
	const struct thread *thread = &plan->recording->threads.items[call->thread];
	for (size_t i = thread_pause_after(thread, call->end);
	     i < thread->pauses.count && thread->pauses.items[i].start < births[birth]; i++) {
		if (thread->pauses.items[i].kind == WAIT_POLL ||
		    (thread->pauses.items[i].call != NONE &&
		     call_at(plan->recording, thread->pauses.items[i].call)->op == SYNC_REAP))
			return reap;
	}
	return (struct moment){ call->thread, 0, births[birth] };
}

/**
 * A helper thread is often told to stop by a signal or by a close that is not seen, and is joined
 * at once. If its last long wait has no waker and ended just then, the joiner ended it.
 */
static void plan_dismissal(struct plan *plan, const struct call *join)
{
	struct thread *thread = &plan->recording->threads.items[join->peer];
	size_t at = thread->pauses.count;
	while (at && (thread->pauses.items[at - 1].kind == WAIT_CORE ||
		      thread->pauses.items[at - 1].start > join->start - SAME_EXIT_NS))
		at--;
	struct pause *pause = at ? &thread->pauses.items[at - 1] : NULL;
	const struct call *call = pause ? call_at(plan->recording, pause->call) : NULL;
	if (!pause || pause->waker != NONE || (call && call->object) || pause->kind == WAIT_SLEEP ||
	    pause->kind == WAIT_FILE || pause->kind == WAIT_JOIN || pause->kind == WAIT_CHILD ||
	    llabs(pause->woken - join->start) > SAME_EXIT_NS)
		return;
	pause->explained = true;
	struct moment told = moment_of(plan, join, PHASE_START);
	plan_edge(plan, told, (struct moment){ join->peer, 0, GREATER(pause->end, told.time) },
		  RULE_SURE);
}

static void plan_reap(struct plan *plan, const struct call *call, uint32_t child,
		      struct parent *parent)
{
	const struct recording *recording = plan->recording;
	int64_t exit = LESSER(recording->threads.items[child].end, call->end);
	struct moment from = moment_at(child, exit), to = moment_of(plan, call, PHASE_END);
	// The kernel takes a process down after the last that is seen of it.
	int64_t teardown_ns = explain_reap(plan, call, exit);
	if (teardown_ns > 0) {
		struct action *action = plan_add(plan, from, STEP_SLEEP, RULE_SURE);
		action->pause = NONE;
		action->value = teardown_ns;
	}
	bool any = call->op == SYNC_REAP && call->amount;
	if (any && !is_shell(recording, call->thread)) {
		if (!parent->exits.level++)
			parent->exits.counter = plan_object(plan);
		plan_post(plan, from, parent->exits.counter, 1);
		plan_await(plan, needed_at(plan, call, parent, teardown_ns >= 0), parent->exits,
			   RULE_SURE);
		plan_explain(plan, call, parent->exits);
		return;
	}
	// A shell that waits on has perhaps only come across a job in the background.
	const struct call *next = call_at(recording, call->next);
	bool waits_on = any && next && next->op == SYNC_REAP && !next->failed;
	plan_explain(plan, call, plan_edge(plan, from, to, waits_on ? RULE_ORDER : RULE_SURE));
}

/** With no end to go by, the run is the work that the busy threads were seen to do. */
static void await_busy_threads(struct plan *plan)
{
	const struct recording *recording = plan->recording;
	int64_t most = 0;
	for (size_t i = 0; i < recording->threads.count; i++)
		most = GREATER(most, thread_running_ns(&recording->threads.items[i]));
	for (size_t i = 0; i < recording->threads.count; i++)
		plan->threads[i].is_awaited =
			(double)thread_running_ns(&recording->threads.items[i]) >=
			BUSY_SHARE * (double)most;
}

void plan_lives(struct plan *plan)
{
	const struct recording *recording = plan->recording;
	const struct thread *threads = recording->threads.items;
	AUTO_FREE uint32_t *enders = find_enders(recording);
	AUTO_FREE struct parent *parents = allocate(recording->threads.count + 1, sizeof(*parents));
	for (uint32_t i = 0; i < recording->threads.count; i++) {
		int64_t created = plan_start(plan, i);
		if (threads[i].process == i && threads[i].creator != NONE)
			VECTOR_PUSH(&parents[threads[i].creator].births, created);
		// A command may be sighted once just before its exec, as if it were a process of
		// its own.
		if (threads[i].process == i && threads[i].creator == NONE &&
		    threads[enders[i]].end > threads[i].start) {
			plan->threads[enders[i]].is_awaited = true;
			plan->cut_off |= !threads[enders[i]].finished;
		}
	}
	if (plan->cut_off)
		await_busy_threads(plan);
	for (size_t i = 0; i < recording->threads.count; i++)
		VECTOR_SORT(&parents[i].births, by_int64);

	for (size_t i = 0; i < recording->calls.count; i++) {
		const struct call *call = &recording->calls.items[i];
		if ((call->op != SYNC_JOIN && call->op != SYNC_REAP) || call->failed ||
		    call->peer == NONE)
			continue;
		uint32_t child =
			call->op == SYNC_JOIN ? call->peer : enders[threads[call->peer].process];
		if (child != call->thread && call->op == SYNC_JOIN)
			plan_dismissal(plan, call);
		if (child != call->thread)
			plan_reap(plan, call, child, &parents[call->thread]);
	}
	for (size_t i = 0; i < recording->threads.count; i++)
		free(parents[i].births.items);
}

/** A thread that was cut short, and that meets others only at locks, would have gone on as it was.
 */
static void repeat(struct plan *plan, uint32_t number)
{
	const struct thread *thread = &plan->recording->threads.items[number];
	uint32_t entry = plan_entry(plan);
	plan_add(plan, (struct moment){ number, 0, thread->start }, STEP_WORK, RULE_SURE)->entry =
		entry;
	struct action *jump = plan_add(plan, moment_at(number, thread->end), STEP_JUMP, RULE_SURE);
	jump->object = plan_object(plan);
	jump->value = entry;
}

void plan_ends(struct plan *plan)
{
	const struct recording *recording = plan->recording;
	struct need all = { plan_object(plan), 0 };
	int64_t last = 0;
	for (uint32_t i = 0; i < recording->threads.count; i++) {
		const struct thread *thread = &recording->threads.items[i];
		struct thread_plan *own = &plan->threads[i];
		int64_t end = thread_last_work(thread);
		if (own->is_awaited) {
			plan_post(plan, moment_at(i, thread->end), all.counter, 1);
			all.level++;
			last = GREATER(last, end);
		} else if (!thread->finished && !own->has_counters &&
			   thread->end - end < (thread->end - thread->start) / 4) {
			repeat(plan, i);
		}
	}
	struct moment end = { (uint32_t)recording->threads.count, 0, last };
	plan_await(plan, end, all, RULE_SURE);
	end.time = GREATER(last, recording->wall_ns);
	// More than a process takes to go is a wait for something that was not understood.
	bool is_long = (double)(end.time - last) > EXIT_SHARE_MAX * (double)end.time;
	struct action *rest = plan_add(plan, end, STEP_SLEEP, is_long ? RULE_BLIND : RULE_SURE);
	rest->pause = NONE;
	rest->value = end.time - last;
	plan_add(plan, end, STEP_FINISH, RULE_SURE);
}
