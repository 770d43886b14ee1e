#include "profile/agent/ticker.h"

#include "profile/agent/agent.h"
#include "profile/agent/next.h"
#include "profile/agent/thread_area.h"
#include "util/nomalloc/perf.h"
#include "util/nomalloc/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define QUEUE_MIN 4096
#define REVIEW_TICKS 8
#define SWITCH_BUDGET 150 // One part in this many of the thread's time.
#define WALK_BUDGET 30 // Likewise.
#define TIMER_INTERVAL_NS 10000 // The kernel looks only at its own ticks, so this means each one.

// The calling thread's clocks that advance a whole kernel tick at a time; see posix-timers_types.h.
#define CLOCK_ALL_TICKS (-4)
#define CLOCK_USER_TICKS (-3)
#define CLOCK_OF_THREAD(tid) (-8 * (tid)-2) // Any thread's exact CPU time.

#define EMPTY_TICK_MAX_NS \
	NS_PER_MS // Far more CPU time than a tick takes once the agent has halted.
#define BLIND_PATIENCE_NS (100 * NS_PER_MS) // For threads whose state /proc does not give.

struct kernel_action {
	void (*handler)(int, siginfo_t *, void *);
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

static __thread struct {
	bool running, denied;
	uint32_t ticks;
	long switches;
	int64_t user_ns, kernel_ns;
	int64_t rest_ns; // CPU time that has to pass before the next sample.
	int64_t held_ns[2]; // What has passed so far, in user mode and in the kernel.
} ticker __attribute__((tls_model("initial-exec")));

static struct kernel_action glibcs; // What the signal's action would be without the agent.
static uint32_t kernel_tick_ns;

#ifdef __x86_64__
#define FLAG_RESTORER 0x04000000
// Debuggers and libgcc know a signal frame by these very instructions.
void lvr_restore_rt(void) __attribute__((visibility("hidden")));
__asm__(".text\n nop\n .type lvr_restore_rt, @function\n lvr_restore_rt:\n"
	" movq $15, %rax\n syscall\n");
#endif

static int64_t read_clock(clockid_t clock)
{
	struct timespec time = { 0 };
	clock_gettime(clock, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static void take_ticks(int64_t *ret_user, int64_t *ret_kernel)
{
	int64_t user = read_clock(CLOCK_USER_TICKS), kernel = read_clock(CLOCK_ALL_TICKS) - user;
	*ret_user = user - ticker.user_ns;
	*ret_kernel = kernel - ticker.kernel_ns;
	ticker.user_ns = user;
	ticker.kernel_ns = kernel;
}

static void open_perf(void)
{
	struct perf_event_attr clock = perf_task_clock(lvr_shm->period_ns);
	struct f_owner_ex owner = { F_OWNER_TID, lvr_kernel_tid() };
	// With no room to queue a signal, the kernel would send SIGIO, which kills.
	struct rlimit queue = { 0 };
	ticker.denied = true;
	if (lvr_is_filtered() || getrlimit(RLIMIT_SIGPENDING, &queue) != 0 ||
	    queue.rlim_cur < QUEUE_MIN)
		return;
	int fd = (int)NEXT(syscall)(SYS_perf_event_open, &clock, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return;
	void *page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	if (page != MAP_FAILED) {
		if (fcntl(fd, F_SETSIG, TICK_SIGNAL) == 0 && fcntl(fd, F_SETOWN_EX, &owner) == 0 &&
		    fcntl(fd, F_SETFL, O_ASYNC) == 0) {
			STORE(&lvr_area->perf, page);
			ticker.denied = false;
			FETCH_ADD(&lvr_shm->tallies[SHM_PERF_THREADS], 1);
		} else {
			munmap(page, (size_t)getpagesize());
		}
	}
	NEXT(syscall)(SYS_close, fd);
}

static void close_perf(struct thread_area *area)
{
	void *page = __atomic_exchange_n(&area->perf, NULL, __ATOMIC_SEQ_CST);
	if (page)
		munmap(page, (size_t)getpagesize());
}

static bool has_perf(void)
{
	return LOAD(&lvr_area->perf);
}

static long switches(void)
{
	struct rusage usage = { 0 };
	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

/**
 * perf's clock is stopped and started at each context switch, at about the cost of two interrupts.
 * A thread that is short-lived, or blocks often, is better off with the timer alone.
 */
static void review_perf(void)
{
	if (!lvr_shm->use_perf || ticker.denied || ++ticker.ticks % REVIEW_TICKS)
		return;
	long now = switches();
	int64_t cost = (now - ticker.switches) * 2 * lvr_shm->interrupt_ns;
	int64_t budget = (int64_t)REVIEW_TICKS * kernel_tick_ns / SWITCH_BUDGET;
	ticker.switches = now;
	if (!has_perf() && cost < budget / 2)
		open_perf();
	else if (cost > budget)
		close_perf(lvr_area);
}

/** A very deep stack is slow to walk, so it is sampled less often, and each sample weighs more. */
static void deliver(const ucontext_t *context, int64_t weight_ns, bool in_kernel)
{
	if (weight_ns <= 0)
		return;
	int64_t *held = &ticker.held_ns[in_kernel];
	*held += weight_ns;
	ticker.rest_ns -= weight_ns;
	if (ticker.rest_ns > 0)
		return;
	lvr_on_tick(&(struct tick){ context, (uint32_t)LESSER(*held, UINT32_MAX),
				    has_perf() ? lvr_shm->period_ns : kernel_tick_ns, in_kernel,
				    false });
	*held = 0;
	ticker.rest_ns = lvr_stack_take_cost_ns() * WALK_BUDGET;
}

static void pass_to_glibc(siginfo_t *info, void *context)
{
	if (glibcs.flags & SA_SIGINFO && (uintptr_t)glibcs.handler > (uintptr_t)SIG_IGN)
		glibcs.handler(TICK_SIGNAL, info, context);
}

struct arrival {
	const ucontext_t *context;
	bool by_timer;
};

static void take_tick(void *argument)
{
	const struct arrival *arrival = argument;
	if (!lvr_calls_begin())
		return;
	int saved = errno;
	if (shm_is_closed(lvr_shm)) {
		lvr_ticker_stop();
	} else if (arrival->by_timer) {
		int64_t user, kernel;
		take_ticks(&user, &kernel);
		deliver(arrival->context, kernel, true);
		if (!has_perf())
			deliver(arrival->context, user, false);
		review_perf();
	} else if (has_perf()) {
		deliver(arrival->context, lvr_shm->period_ns, false);
	}
	errno = saved;
	lvr_calls_end();
}

/** This may be on the program's own signal stack, so it uses next to none. */
static void handle(int number, siginfo_t *info, void *context)
{
	(void)number;
	if (info->si_code == SI_TKILL)
		pass_to_glibc(info, context);
	else if (ticker.running)
		lvr_call_on_stack(&(struct arrival){ context, info->si_code == SI_TIMER },
				  take_tick, lvr_area);
}

void lvr_ticker_skip(void)
{
	uint64_t wanted = TICK_MASK;
	siginfo_t info;
	while (NEXT(syscall)(SYS_rt_sigtimedwait, &wanted, &info, &(struct timespec){ 0 },
			     sizeof(wanted)) > 0) {
		if (info.si_code == SI_TKILL)
			pass_to_glibc(&info, NULL);
	}
	int64_t user, kernel;
	take_ticks(&user, &kernel);
}

void lvr_ticker_unblock(void)
{
	uint64_t ticks = TICK_MASK, mask = 0;
	NEXT(syscall)(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof(mask));
	if (!(mask & ticks))
		return;
	lvr_ticker_skip(); // They would land on a stack that may have no room for them.
	NEXT(syscall)(SYS_rt_sigprocmask, SIG_UNBLOCK, &ticks, NULL, sizeof(ticks));
}

void lvr_ticker_install(void)
{
	struct timespec tick = { 0 };
	if (!agent_has_ticks() || LOAD(&lvr_halted))
		return;
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	kernel_tick_ns = (uint32_t)tick.tv_nsec;

	struct kernel_action old, ours = {
		.handler = handle,
		.flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK,
		.mask = UINT64_MAX,
	};
#ifdef __x86_64__
	ours.flags |= FLAG_RESTORER;
	ours.restorer = lvr_restore_rt;
#endif
	if (NEXT(syscall)(SYS_rt_sigaction, TICK_SIGNAL, NULL, &old, sizeof(old.mask)) != 0 ||
	    old.handler == handle)
		return;
	glibcs = old;
	NEXT(syscall)(SYS_rt_sigaction, TICK_SIGNAL, &ours, NULL, sizeof(ours.mask));
}

bool lvr_ticker_swap_action(const struct kernel_action *wanted, struct kernel_action *ret_old)
{
	struct kernel_action old;
	if (NEXT(syscall)(SYS_rt_sigaction, TICK_SIGNAL, NULL, &old, sizeof(old.mask)) != 0 ||
	    old.handler != handle)
		return false;
	old = glibcs;
	// What the program has read without libc and now puts back is the agent's own handler.
	if (wanted && wanted->handler != handle)
		glibcs = *wanted;
	if (ret_old)
		*ret_old = old;
	return true;
}

void lvr_ticker_start(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL };
	struct itimerspec every = { { 0, TIMER_INTERVAL_NS }, { 0, TIMER_INTERVAL_NS } };
	int64_t user, kernel;
	event._sigev_un._tid = lvr_kernel_tid();
	ticker.rest_ns = ticker.held_ns[0] = ticker.held_ns[1] = 0;
	ticker.ticks = 0;
	ticker.switches = 0;
	take_ticks(&user, &kernel);

	int timer;
	ticker.running = lvr_area_take() && NEXT(syscall)(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID,
							  &event, &timer) == 0;
	if (ticker.running) {
		lvr_area->tid = event._sigev_un._tid;
		STORE(&lvr_area->timer, timer + 1);
		NEXT(syscall)(SYS_timer_settime, timer, 0, &every, NULL);
	}
	FETCH_ADD(&lvr_shm->tallies[ticker.running ? SHM_THREADS : SHM_UNSAMPLED_THREADS], 1);
}

static void stop_clocks(struct thread_area *area)
{
	int timer = __atomic_exchange_n(&area->timer, 0, __ATOMIC_SEQ_CST);
	if (timer)
		NEXT(syscall)(SYS_timer_delete, timer - 1);
	close_perf(area);
}

void lvr_ticker_stop(void)
{
	if (__atomic_exchange_n(&ticker.running, false, __ATOMIC_SEQ_CST))
		stop_clocks(lvr_area);
}

void lvr_ticker_stop_all(void)
{
	for (struct thread_area *area = lvr_areas(); area; area = area->next)
		stop_clocks(area);
}

/** Whether the thread is past any tick that was sent before it had used `used_ns` of CPU time. */
static bool is_past_ticks(pid_t tid, int64_t used_ns, int64_t waited_ns)
{
	int64_t now = read_clock(CLOCK_OF_THREAD(tid));
	if (!now || now - used_ns > EMPTY_TICK_MAX_NS)
		return true;
	// A tick would have woken it from a sleep.
	char state = lvr_proc_status(tid).state;
	return state ? state == 'S' || state == 'Z' : waited_ns > BLIND_PATIENCE_NS;
}

void lvr_ticker_await_all(int64_t deadline)
{
	int cancel;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	for (struct thread_area *area = lvr_areas(); area; area = area->next)
		area->used_ns = area->tid ? read_clock(CLOCK_OF_THREAD(area->tid)) : 0;
	int64_t start = lvr_monotonic_ns(), now = start;
	for (struct thread_area *area = lvr_areas(); area; area = area->next) {
		while (area != lvr_area && area->used_ns && now < deadline &&
		       !is_past_ticks(area->tid, area->used_ns, now - start)) {
			NEXT(syscall)(SYS_nanosleep, &(struct timespec){ 0, NS_PER_MS }, NULL);
			now = lvr_monotonic_ns();
		}
	}
	pthread_setcancelstate(cancel, NULL);
}
