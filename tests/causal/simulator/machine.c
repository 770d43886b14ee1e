#include "machine.h"

#include "../../unit.h"

#include <stdlib.h>

#define STACK_BYTES (256 << 10)
#define SLICE_NS 3000000
#define IDLE_WAKE_NS 20000 // How long an idle core takes to start a thread.
#define FREE_READINGS 4 // Of the clock in a row, before a thread is taken to be spinning.
#define SPIN_STEP_MAX_NS 4000
#define NEVER INT64_MAX

struct machine machine;

static struct cpu {
	struct thread *running;
	int64_t slice_end, next_tick;
	int64_t overrun_ns; // Of the last slice. The next thread gets as much more, to be fair.
} cpus[CORES];

static ucontext_t event_loop;
static int64_t review_at, arrivals;
static int readings[THREADS_MAX];

unsigned machine_random(unsigned bound)
{
	return random_below(&machine.seed, bound);
}

/** The thread whose event comes first; NULL if that is the tool's. */
static struct thread *next_event(void)
{
	struct thread *first = NULL;
	for (uint32_t i = 0; i < machine.thread_count; i++) {
		if (machine.threads[i].due < (first ? first->due : review_at))
			first = &machine.threads[i];
	}
	return first;
}

static void await_turn(void)
{
	struct thread *me = machine.current;
	if (me->state == THREAD_RUNNING && next_event() == me) {
		machine.now = me->due;
		machine.core = me->core;
	} else {
		swapcontext(&me->context, &event_loop);
	}
}

/** Use the core without interruption. */
static void spend(int64_t ns)
{
	machine.current->cpu_ns += ns;
	machine.current->due = machine.now + ns;
	await_turn();
}

static struct thread *first_in_queue(uint32_t core)
{
	struct thread *first = NULL;
	for (struct thread *each = machine.threads; each < machine.threads + machine.thread_count;
	     each++) {
		if (each->state == THREAD_READY && each->core == core &&
		    (!first || each->queued < first->queued))
			first = each;
	}
	return first;
}

static void dispatch(uint32_t core, int64_t latency_ns)
{
	struct thread *next = cpus[core].running = first_in_queue(core);
	if (!next)
		return;
	next->state = THREAD_RUNNING;
	next->woke_core = latency_ns > 0;
	next->due = machine.now + latency_ns;
	cpus[core].slice_end =
		next->due + SLICE_NS + machine_random(SLICE_NS / 8) + cpus[core].overrun_ns;
	cpus[core].overrun_ns = 0;
}

static void enqueue(struct thread *thread)
{
	thread->state = THREAD_READY;
	thread->due = NEVER;
	thread->queued = ++arrivals;
	if (!cpus[thread->core].running)
		dispatch(thread->core, IDLE_WAKE_NS);
}

/** Give the core up, and return once the thread has one again. */
static void switch_away(void)
{
	dispatch(machine.core, 0);
	await_turn();
	ENGINE(switch_in);
}

void machine_migrate(uint32_t core)
{
	ENGINE(switch_out, false);
	machine.current->core = core;
	enqueue(machine.current);
	switch_away();
}

static void preempt_if_due(void)
{
	struct cpu *cpu = &cpus[machine.core];
	if (machine.now < cpu->slice_end)
		return;
	if (first_in_queue(machine.core)) {
		cpu->overrun_ns = machine.now - cpu->slice_end;
		machine_migrate(machine.core);
	} else {
		cpu->slice_end = machine.now + SLICE_NS;
	}
}

static void block(const void *object, int64_t until)
{
	struct thread *me = machine.current;
	ENGINE(switch_out, true);
	me->state = THREAD_BLOCKED;
	me->awaited = object;
	me->due = until;
	me->queued = ++arrivals;
	me->blocks++;
	switch_away();
}

void machine_sleep(int64_t ns)
{
	block(NULL, machine.now + ns);
}

void machine_block(const void *object)
{
	block(object, NEVER);
}

bool machine_wake(const void *object)
{
	struct thread *first = NULL;
	for (struct thread *each = machine.threads; each < machine.threads + machine.thread_count;
	     each++) {
		if (each->state == THREAD_BLOCKED && each->awaited == object &&
		    (!first || each->queued < first->queued))
			first = each;
	}
	if (first) {
		ENGINE(waking, first);
		enqueue(first);
	}
	return first;
}

void machine_stop_spinning(void)
{
	if (machine.current)
		readings[machine.current->number] = 0;
}

/** A spin's steps grow, so that short pauses are exact and long ones cheap to simulate. */
int64_t machine_clock(void)
{
	int64_t steps = machine.current ? ++readings[machine.current->number] - FREE_READINGS : 0;
	if (steps > 0) {
		spend(LESSER(steps * 250, SPIN_STEP_MAX_NS));
		if (!machine.engine->in_kernel)
			preempt_if_due();
	}
	return machine.now;
}

void machine_work(enum code code, int64_t ns)
{
	struct thread *me = machine.current;
	bool by_core = machine.engine->in_kernel;
	me->code = code;
	while (ns > 0) {
		preempt_if_due();
		// Ticks that fell while it paused, or while the core was idle, are lost.
		int64_t *tick = by_core ? &cpus[me->core].next_tick : &me->next_tick;
		int64_t clock = by_core ? machine.now : me->cpu_ns;
		bool missed_some = *tick < clock;
		if (missed_some)
			*tick += ((clock - *tick) / machine.period_ns + 1) * machine.period_ns;
		me->missed_ticks |= missed_some;

		int64_t slice = cpus[me->core].slice_end - machine.now;
		int64_t step = LESSER(LESSER(ns, *tick - clock), GREATER(slice, 0));
		spend(step);
		ns -= step;
		if (clock + step == *tick) {
			*tick += machine.period_ns;
			spend(TICK_COST_NS);
			ENGINE(tick, me->missed_ticks);
			me->missed_ticks = false;
		}
	}
}

static void run_thread(void)
{
	struct thread *me = machine.current;
	ENGINE(switch_in);
	ENGINE(start);
	me->body();
	ENGINE(end);
	ENGINE(switch_out, true);
	me->state = THREAD_ENDED;
	me->due = NEVER;
	switch_away();
}

void machine_spawn(uint32_t core, void (*body)(void), bool is_outsider)
{
	struct thread *thread = &machine.threads[machine.thread_count];
	*thread = (struct thread){ .number = machine.thread_count++,
				   .core = core,
				   .state = THREAD_BLOCKED,
				   .is_outsider = is_outsider,
				   .due = NEVER,
				   .next_tick = machine.period_ns,
				   .body = body,
				   .stack = malloc(STACK_BYTES) };
	getcontext(&thread->context);
	thread->context.uc_stack = (stack_t){ .ss_sp = thread->stack, .ss_size = STACK_BYTES };
	makecontext(&thread->context, run_thread, 0);
	if (!is_outsider)
		ENGINE(create, thread);
	enqueue(thread);
}

static void resume_thread(struct thread *thread)
{
	void (*swap_locals)(struct thread *, bool) = machine.engine->swap_locals;
	machine.current = thread;
	if (swap_locals)
		swap_locals(thread, true);
	swapcontext(&event_loop, &thread->context);
	if (swap_locals)
		swap_locals(thread, false);
	machine.current = NULL;
}

void machine_run(void (*body)(void))
{
	for (uint32_t core = 0; core < CORES; core++)
		cpus[core] = (struct cpu){ .next_tick = machine.now + machine_random(1000000) };
	machine.thread_count = 0;
	review_at = machine.review ? machine.now : NEVER;
	machine_spawn(0, body, false);
	while (machine.threads[0].state != THREAD_ENDED) {
		struct thread *thread = next_event();
		machine.now = thread ? thread->due : review_at;
		machine.core = thread ? thread->core : 0;
		assert_true(machine.now != NEVER);
		if (!thread) {
			review_at = machine.now + machine.review();
		} else if (thread->state == THREAD_BLOCKED) {
			ENGINE(waking, thread);
			enqueue(thread);
		} else {
			resume_thread(thread);
		}
	}
	for (uint32_t i = 0; i < machine.thread_count; i++)
		free(machine.threads[i].stack);
}
