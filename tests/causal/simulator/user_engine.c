/* The real user engine on the simulated machine. This file stands in for libc and the ticker. */
#include "profile/agent/thread_area.h"
#include "runtime/observer.h"
#include "tool.h"

#include <sched.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <time.h>

static int simulated_cpu_clock(struct timespec *ret)
{
	int64_t ns = machine.current->cpu_ns;
	*ret = (struct timespec){ ns / NS_PER_S, ns % NS_PER_S };
	return 0;
}

#define clock_gettime(clock, ret) simulated_cpu_clock(ret)
#define getrusage(who, ret) ((ret)->ru_nvcsw = machine.current->blocks)
#define sched_getcpu() ((int)machine.core)
#include "causal/agent/blocking.c"
#include "causal/agent/entry.c"
#include "causal/agent/self.c"
#include "causal/agent/ticks.c"

struct sampler_shm *lvr_shm;

static struct thread_area area;
__thread struct thread_area *lvr_area = &area;
bool lvr_halted;

static struct causal_self locals[THREADS_MAX];
static struct parent_thread parents[THREADS_MAX];

const struct observer *lever_private_observer(void);

static long simulated_nanosleep(long number, ...)
{
	va_list list;
	va_start(list, number);
	const struct timespec *time = va_arg(list, const struct timespec *);
	va_end(list);
	machine_sleep(time->tv_sec * NS_PER_S + time->tv_nsec + SLEEP_MIN_NS / 2);
	return 0;
}

/** syscall(SYS_nanosleep) is all that the engine looks up. */
void *lvr_next_resolve(struct next *next)
{
	(void)next;
	return (void *)simulated_nanosleep;
}

void lvr_agent_start(void)
{
}

void lvr_ticker_install(void)
{
}

void lvr_ticker_skip(void)
{
}

void lvr_peers_add_process(pid_t pid)
{
	(void)pid;
}

struct frame lvr_frame_of(const ucontext_t *context)
{
	(void)context;
	return (struct frame){ 0 };
}

bool lvr_stack_walk(const ucontext_t *context, struct stack *ret)
{
	(void)context;
	ret->depth = 0;
	return machine.now >= machine.tables_at;
}

bool lvr_stack_walk_from(struct frame caller, struct stack *ret)
{
	(void)caller;
	ret->depth = 0;
	return true;
}

bool lvr_stack_has(const struct stack *stack, uint32_t target)
{
	(void)stack;
	return tool_is_in(machine.current, target);
}

uint64_t lvr_stack_hash(struct frame caller)
{
	(void)caller;
	return hash_mix(machine.current->site, 1);
}

void lvr_sample_give(const struct tick *tick, const struct stack *stack, uint32_t stage,
		     const uint32_t *zone_targets, uint32_t zones, const char *thread)
{
	(void)stack, (void)stage, (void)zone_targets, (void)zones, (void)thread;
	tool_take_sample(tick->weight_ns, tick->is_wait ? SAMPLE_WAIT : 0);
}

static void attach(struct sampler_shm *shm)
{
	lvr_shm = shm;
	shm->experiments.core_words = 1;
}

static void create(struct thread *child)
{
	struct parent_thread *parent = &parents[child->number];
	locals[child->number] = (struct causal_self){ 0 };
	*parent = (struct parent_thread){ 1, machine.now, EXPERIMENTS->delays.most };
	if (machine.current)
		lvr_on_create((struct frame){ 0 }, parent);
}

static void start(void)
{
	lvr_on_thread_start(&parents[machine.current->number], NULL);
}

/** As the wrappers do, in WAITS() and SIGNALS(). */
static void call(struct call call)
{
	if (call.kind == CALL_RAW)
		return;
	lvr_act((struct frame){ .pc = call.site * 16ull }, call.signals);
	if (call.kind != CALL_SIGNALS)
		lvr_wait(call.kind == CALL_SPINS ? WAIT_SPINS : 0, call.awaits, NULL);
}

static void returned(struct call call)
{
	for (struct timespec more; call.kind == CALL_TIMES_OUT && lvr_overtime(-1, &more);)
		simulated_nanosleep(0, &more);
	if (call.kind != CALL_SIGNALS && call.kind != CALL_RAW)
		lvr_woke(call.kind == CALL_SLEEPS || call.kind == CALL_TIMES_OUT ? BY(OUTSIDE) :
										   BY(PEER));
}

static void visit(uint32_t site, uint32_t point, enum visit kind)
{
	(void)site;
	lever_private_observer()->visit(point, kind);
}

static void tick(bool missed_some)
{
	(void)missed_some;
	uint32_t period = lvr_shm->period_ns;
	lvr_on_tick(&(struct tick){ .weight_ns = period, .period_ns = period });
	if (stage_speedup(EXPERIMENTS, machine.now))
		machine.most_unpaid_ns = GREATER(machine.most_unpaid_ns,
						 EXPERIMENTS->delays.most - me.account.delay);
}

static void swap_locals(struct thread *thread, bool in)
{
	if (in)
		lvr_me = locals[thread->number];
	else
		locals[thread->number] = lvr_me;
}

const struct engine user_engine = {
	.name = "user",
	.attach = attach,
	.create = create,
	.start = start,
	.end = lvr_on_thread_end,
	.call = call,
	.returned = returned,
	.visit = visit,
	.tick = tick,
	.swap_locals = swap_locals,
};
