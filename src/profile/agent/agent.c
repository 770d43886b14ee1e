#include "profile/agent/agent.h"

#include "profile/agent/next.h"
#include "profile/agent/sanitizers.h"
#include "profile/agent/thread_area.h"
#include "runtime/shm/stack_fold.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#define STARTS_MAX 8192
#define MAIN_STACK_MAX (1ull << 30)
#define THREAD_BLOCK_BYTES 8192 // glibc's own, at the top of a thread's stack.
#define SMALL_STACK_BYTES (128u << 10)
#define AGENT_STACK_BYTES 4096 // For its thread-local variables, and its wrappers' frames.

/** What a new thread starts from. These are static, as free() would give the thread an arena. */
struct thread_start {
	uint32_t taken;
	bool returns_int;
	void *routine, *argument;
	size_t stack_size;
	struct parent_thread parent;
};

struct sampler_shm *lvr_shm;

static struct thread_start starts[STARTS_MAX];
static bool sampling;
static uint32_t pid;
static pthread_key_t exit_key;
static __thread uint32_t tid __attribute__((tls_model("initial-exec")));
static __thread struct parent_thread for_fork __attribute__((tls_model("initial-exec")));

pid_t lvr_kernel_tid(void)
{
	// The argument is set, so that the kernel engine cannot take a stale one for a hint.
	return (pid_t)NEXT(syscall)(SYS_gettid, 0L);
}

uint32_t lvr_agent_tid(void)
{
	return tid;
}

static void begin_thread(const struct parent_thread *parent, const void *routine)
{
	if (!lvr_calls_begin())
		return;
	tid = (uint32_t)lvr_kernel_tid();
	lvr_on_thread_start(parent, routine);
	if (agent_has_ticks())
		lvr_ticker_start();
	lvr_calls_end();
}

static void end_thread(void *round)
{
	// Other keys' destructors are the program's work too, and run in the first round.
	if (round == &exit_key) {
		pthread_setspecific(exit_key, &sampling);
		return;
	}
	lvr_on_thread_end();
	if (!lvr_calls_begin())
		return;
	lvr_ticker_stop();
	lvr_area_release();
	lvr_calls_end();
}

static void before_fork(void)
{
	lvr_on_create(CALLER, &for_fork);
}

static void in_child(void)
{
	if (lvr_halted)
		return;
	int saved = errno;
	pid = (uint32_t)getpid();
	FETCH_ADD(&lvr_shm->tallies[SHM_PROCESSES], 1);
	lvr_stack_forked();
	lvr_areas_forked();
	lvr_seccomp_forked();
	begin_thread(&for_fork, NULL);
	errno = saved;
}

__attribute__((constructor(101))) void lvr_agent_start(void)
{
	static bool started;
	if (LOAD(&started) || __atomic_exchange_n(&started, true, __ATOMIC_SEQ_CST))
		return;
	int saved = errno;
	lvr_next_resolve_all();
	lvr_bypass_sanitizers();
	lvr_shm = lvr_shm_join();
	if (lvr_shm) {
		FETCH_ADD(&lvr_shm->tallies[SHM_PROCESSES], 1);
		lvr_seccomp_start();
	}
	sampling = lvr_shm && !lvr_halted && pthread_key_create(&exit_key, end_thread) == 0;
	if (sampling) {
		// NOLINTNEXTLINE(bugprone-reserved-identifier): the loader defines it.
		extern void *__libc_stack_end;
		struct rlimit limit = { 0 };
		getrlimit(RLIMIT_STACK, &limit);
		pid = (uint32_t)getpid();
		if (!lvr_shm->experiments.in_kernel)
			lvr_stack_start();
		if (lvr_kernel_tid() == getpid())
			lvr_stack_bound((uintptr_t)__libc_stack_end,
					LESSER(limit.rlim_cur, MAIN_STACK_MAX));
		pthread_atfork(before_fork, NULL, in_child);
		pthread_setspecific(exit_key, &exit_key);
		lvr_ticker_install();
		if (agent_has_ticks())
			lvr_ticker_unblock(); // The exec may have been in a signal handler.
		begin_thread(NULL, NULL);
	}
	errno = saved;
}

static void *run_thread(void *argument)
{
	struct thread_start start = *(struct thread_start *)argument;
	STORE(&((struct thread_start *)argument)->taken, 0);
	lvr_stack_bound((uintptr_t)pthread_self(), start.stack_size - THREAD_BLOCK_BYTES);
	pthread_setspecific(exit_key, &exit_key);
	begin_thread(&start.parent, start.routine);
	errno = 0;
	if (start.returns_int)
		// NOLINTNEXTLINE(performance-no-int-to-ptr): as glibc passes a C11 thread's result.
		return (void *)(intptr_t)((thrd_start_t)start.routine)(start.argument);
	return ((void *(*)(void *))start.routine)(start.argument);
}

static struct thread_start *prepare(struct frame caller, const pthread_attr_t *attributes,
				    void *routine, void *argument)
{
	lvr_agent_start();
	struct thread_start *start = starts;
	while (sampling && start < starts + STARTS_MAX && !SWAP_IF(&start->taken, 0, 1))
		start++;
	if (!sampling || start == starts + STARTS_MAX)
		return NULL;

	pthread_attr_t usual;
	pthread_attr_init(&usual);
	pthread_attr_getstacksize(attributes ? attributes : &usual, &start->stack_size);
	pthread_attr_destroy(&usual);
	start->returns_int = false;
	start->routine = routine;
	start->argument = argument;
	lvr_on_create(caller, &start->parent);
	return start;
}

/** Whether glibc is to allocate the stack, and it is so small that the agent's share matters. */
static bool needs_more_stack(const pthread_attr_t *attributes)
{
	void *low;
	size_t size;
	// Of a stack that has no address yet, glibc reports the top as 0.
	return attributes && pthread_attr_getstack(attributes, &low, &size) == 0 &&
	       (uintptr_t)low + size == 0 && size && size < SMALL_STACK_BYTES;
}

static int create(pthread_t *thread, const pthread_attr_t *attributes, struct thread_start *start)
{
	pthread_attr_t roomier; // A shallow copy, which must not be destroyed.
	if (needs_more_stack(attributes)) {
		roomier = *attributes;
		start->stack_size += AGENT_STACK_BYTES;
		pthread_attr_setstacksize(&roomier, start->stack_size);
		attributes = &roomier;
	}
	int error = NEXT(pthread_create)(thread, attributes, run_thread, start), saved = errno;
	if (error)
		STORE(&start->taken, 0);
	// glibc takes the signal when it first makes a thread.
	lvr_ticker_install();
	errno = saved;
	return error;
}

WRAPPER int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
			   void *(*routine)(void *), void *argument)
{
	struct thread_start *start = prepare(CALLER, attributes, (void *)routine, argument);
	return start ? create(thread, attributes, start) :
		       NEXT(pthread_create)(thread, attributes, routine, argument);
}

WRAPPER int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
	struct thread_start *start = prepare(CALLER, NULL, (void *)routine, argument);
	if (!start)
		return NEXT(thrd_create)(thread, routine, argument);
	start->returns_int = true;
	int error = create(thread, NULL, start);
	return !error ? thrd_success : error == ENOMEM ? thrd_nomem : thrd_error;
}

bool lvr_agent_syscall(long number, const long arguments[6], long *ret)
{
	lvr_seccomp_review(number, arguments);
	// NOLINTBEGIN(performance-no-int-to-ptr)
	if (number == SYS_sigaltstack) {
		*ret = lvr_area_sigaltstack((const void *)arguments[0], (void *)arguments[1]);
		return true;
	}
	*ret = 0;
	return number == SYS_rt_sigaction && (int)arguments[0] == TICK_SIGNAL &&
	       arguments[3] == sizeof(uint64_t) &&
	       lvr_ticker_swap_action((const void *)arguments[1], (void *)arguments[2]);
	// NOLINTEND(performance-no-int-to-ptr)
}

void lvr_sample_give(const struct tick *tick, const struct stack *stack, uint32_t stage,
		     const uint32_t *zone_targets, uint32_t zones, const char *thread)
{
	struct sampler_shm *shm = lvr_shm;
	uint64_t number;
	do {
		number = LOAD(&shm->samples_given);
		if (number - LOAD(&shm->samples_taken) >= shm->sample_slots) {
			FETCH_ADD(&shm->tallies[SHM_LOST_SAMPLES], 1);
			return;
		}
	} while (!SWAP_IF(&shm->samples_given, number, number + 1));

	struct shm_sample *sample =
		&shm->samples[number & (shm->sample_slots - 1) & (SAMPLES_MAX - 1)];
	uint32_t places[STACK_MAX];
	struct stack_fold fold = { .places = places, .capacity = STACK_MAX - zones };
	for (uint32_t i = 0; i < stack->depth; i++)
		stack_fold_add(&fold, stack->places[i]);
	uint32_t depth = fold.depth;
	sample->time = lvr_monotonic_ns();
	sample->pid = pid;
	sample->tid = tid;
	sample->weight_ns = tick->weight_ns;
	sample->stage = stage;
	sample->program = (uint16_t)lvr_stack_program();
	sample->flags =
		(uint8_t)(stack->flags | fold.flags | (tick->in_kernel ? SAMPLE_IN_KERNEL : 0) |
			  (tick->is_wait ? SAMPLE_WAIT : 0));
	sample->depth = (uint8_t)depth;
	sample->extras = (uint8_t)zones;
	memcpy(sample->frames, places, depth * sizeof(uint32_t));
	for (uint32_t i = 0; i < zones; i++)
		sample->frames[depth + i] = zone_targets[i];
	if (thread)
		memcpy(sample->thread, thread, sizeof(sample->thread));
	STORE(&sample->ticket, number + 1);
}
