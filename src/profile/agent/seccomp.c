#include "profile/agent/seccomp.h"

#include "profile/agent/agent.h"
#include "profile/agent/next.h"
#include "profile/agent/raw_seccomp.h"
#include "util/nomalloc/proc.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

#define PAGE_MIN 4096
#define HALT_PATIENCE_NS (6 * NS_PER_S) // Longer than a tick waits for its tables.

/** Every call that either agent makes of its own accord, but for those behind lvr_is_filtered(). */
static const uint32_t needed_calls[] = {
	// Hints to the kernel engine, and reviewing the next filter.
	SYS_gettid, SYS_getpid, SYS_rt_sigprocmask, SYS_nanosleep,
	// Ticks, and threads' beginnings and ends.
	SYS_rt_sigreturn, SYS_rt_sigaction, SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_timer_create,
	SYS_timer_settime, SYS_timer_delete, SYS_clock_gettime, SYS_getrusage, SYS_prctl, SYS_mmap,
	SYS_mprotect, SYS_munmap,
	// Finding code, and asking for its tables.
	SYS_openat, SYS_read, SYS_close, SYS_mincore, SYS_futex,
	// Causal experiments.
	SYS_fstat, SYS_newfstatat, SYS_getsockname, SYS_getpeername, SYS_getsockopt
};
#define KERNEL_ENGINE_CALLS 4 // With that, the agent makes only the first of them.

/** What a filter's accumulator may hold. Each is a bit, as several paths may lead to one place. */
enum holding { HOLDS_NUMBER = 1, HOLDS_ARCHITECTURE = 2, HOLDS_ANYTHING = 4 };

bool lvr_halted;

static bool filtered;
static uint32_t threads_at_work;
static int64_t halts_until; // At the latest. It is 0 before halt(), and -1 after.

bool lvr_calls_begin(void)
{
	FETCH_ADD(&threads_at_work, 1);
	if (!__atomic_load_n(&lvr_halted, __ATOMIC_SEQ_CST))
		return true;
	lvr_calls_end();
	return false;
}

void lvr_calls_end(void)
{
	FETCH_SUB(&threads_at_work, 1);
}

void lvr_seccomp_forked(void)
{
	threads_at_work = 0;
	halts_until = 0;
}

static bool is_harmless(uint32_t action, uint32_t call)
{
	uint32_t kind = action & SECCOMP_RET_ACTION_FULL;
	// The agent copes with a call that fails, unless that is the return from its handler.
	return kind == SECCOMP_RET_ALLOW || kind == SECCOMP_RET_LOG ||
	       (kind == SECCOMP_RET_ERRNO && action & SECCOMP_RET_DATA && call != SYS_rt_sigreturn);
}

static bool is_true(struct sock_filter jump, uint32_t value)
{
	switch (BPF_OP(jump.code)) {
	case BPF_JEQ:
		return value == jump.k;
	case BPF_JGT:
		return value > jump.k;
	case BPF_JGE:
		return value >= jump.k;
	default:
		return value & jump.k;
	}
}

static enum holding holding_after(struct sock_filter step, enum holding before)
{
	if (step.code == (BPF_LD | BPF_W | BPF_ABS))
		return step.k == offsetof(struct seccomp_data, nr)   ? HOLDS_NUMBER :
		       step.k == offsetof(struct seccomp_data, arch) ? HOLDS_ARCHITECTURE :
								       HOLDS_ANYTHING;
	return BPF_CLASS(step.code) == BPF_JMP ? before : HOLDS_ANYTHING;
}

/** Whether a call is safe with any arguments. Filters jump only forwards, so one pass will do. */
static bool permits(const struct sock_fprog *filter, uint32_t call)
{
	uint8_t reached[filter->len + 1]; // enum holding. The last takes any jump past the end.
	memset(reached, 0, sizeof(reached));
	reached[0] = HOLDS_ANYTHING;
	for (size_t at = 0, end = filter->len; at < end; at++) {
		struct sock_filter step = filter->filter[at];
		if (reached[at] && BPF_CLASS(step.code) == BPF_RET) {
			if (BPF_RVAL(step.code) != BPF_K || !is_harmless(step.k, call))
				return false;
			continue;
		}
		for (unsigned holds = HOLDS_NUMBER; holds <= HOLDS_ANYTHING; holds *= 2) {
			if (!(reached[at] & holds))
				continue;
			size_t one = 0, other = 0; // The numbers of steps that it may skip.
			if (step.code == (BPF_JMP | BPF_JA)) {
				one = other = step.k;
			} else if (BPF_CLASS(step.code) == BPF_JMP) {
				bool known = holds != HOLDS_ANYTHING && BPF_SRC(step.code) == BPF_K;
				bool taken = is_true(
					step, holds == HOLDS_NUMBER ? call : OWN_ARCHITECTURE);
				one = !known || taken ? step.jt : step.jf;
				other = known ? one : step.jf;
			}
			reached[LESSER(at + 1 + one, end)] |= holding_after(step, holds);
			reached[LESSER(at + 1 + other, end)] |= holding_after(step, holds);
		}
	}
	return true;
}

static void halt(void)
{
	int64_t deadline = lvr_monotonic_ns() + HALT_PATIENCE_NS;
	if (!SWAP_IF(&halts_until, 0, deadline))
		return;
	__atomic_store_n(&lvr_halted, true, __ATOMIC_SEQ_CST);
	FETCH_ADD(&lvr_shm->tallies[SHM_HALTED_PROCESSES], 1);
	lvr_ticker_stop_all();
	while (LOAD(&threads_at_work) && lvr_monotonic_ns() < deadline)
		NEXT(syscall)(SYS_nanosleep, &(struct timespec){ 0, NS_PER_MS }, NULL);
	lvr_ticker_stop_all();
	lvr_ticker_await_all(deadline);
	STORE(&halts_until, -1);
}

/** Another thread may be halting the agent. Its filter can come at any moment, so this spins. */
static void await_halt(void)
{
	while (LOAD(&halts_until) > 0 && lvr_monotonic_ns() < LOAD(&halts_until))
		continue;
}

/** The kernel reads a signal mask before it finds fault with what to do with it. */
static bool is_readable(const void *start, size_t size)
{
	uintptr_t first = (uintptr_t)start / PAGE_MIN,
		  last = ((uintptr_t)start + size - 1) / PAGE_MIN;
	bool readable = first && first <= last;
	for (uintptr_t page = first; readable && page <= last; page++)
		readable = NEXT(syscall)(SYS_rt_sigprocmask, -1, page * PAGE_MIN, NULL,
					 sizeof(uint64_t)) == 0 ||
			   errno != EFAULT;
	return readable;
}

/** Libraries make invalid calls, to learn what the kernel supports. */
static bool is_valid(const struct sock_fprog *filter)
{
	return is_readable(filter, sizeof(*filter)) && filter->len && filter->len <= BPF_MAXINSNS &&
	       is_readable(filter->filter, filter->len * sizeof(*filter->filter));
}

/** Whether the call installs a filter that the agent cannot live with. */
static bool review(bool by_prctl, const long arguments[6])
{
	bool is_strict = by_prctl ?
				 arguments[1] == SECCOMP_MODE_STRICT :
				 (int)arguments[0] == SECCOMP_SET_MODE_STRICT && !(int)arguments[1];
	bool has_filter = by_prctl ? arguments[1] == SECCOMP_MODE_FILTER :
				     (int)arguments[0] == SECCOMP_SET_MODE_FILTER;
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	const struct sock_fprog *filter = has_filter ? (const void *)arguments[2] : NULL;
	if (!is_strict && !is_valid(filter))
		return false;

	size_t count =
		lvr_shm->experiments.in_kernel ? KERNEL_ENGINE_CALLS : ARRAY_SIZE(needed_calls);
	bool safe = !is_strict;
	for (size_t i = 0; safe && i < count; i++)
		safe = permits(filter, needed_calls[i]);
	STORE(&filtered, true);
	FETCH_ADD(&lvr_shm->tallies[SHM_HARMLESS_FILTERS], safe);
	return !safe;
}

void lvr_seccomp_review(long number, const long arguments[6])
{
	bool by_prctl = number == SYS_prctl && (int)arguments[0] == PR_SET_SECCOMP;
	if (!lvr_shm || (!by_prctl && number != SYS_seccomp))
		return;
	int saved = errno;
	if (lvr_calls_begin()) {
		bool is_harmful = review(by_prctl, arguments);
		lvr_calls_end();
		if (is_harmful) {
			lvr_on_thread_end();
			halt();
		}
	}
	await_halt();
	errno = saved;
}

void lvr_seccomp_start(void)
{
	filtered = lvr_proc_seccomp_filters() > lvr_shm->seccomp_filters;
	// An inherited filter cannot be read. It is trusted if all that agents did read are
	// harmless.
	const uint64_t *tallies = lvr_shm->tallies;
	bool known_harmful = LOAD(&tallies[SHM_HALTED_PROCESSES]);
	bool known_harmless =
		LOAD(&tallies[SHM_HARMLESS_FILTERS]) || lvr_shm->experiments.in_kernel;
	lvr_halted = (filtered && (known_harmful || !known_harmless)) || lvr_has_raw_seccomp();
	FETCH_ADD(&lvr_shm->tallies[SHM_HALTED_PROCESSES], lvr_halted);
}

bool lvr_is_filtered(void)
{
	// The program may have installed one without libc.
	return LOAD(&filtered) ||
	       (!lvr_shm->seccomp_filters && NEXT(syscall)(SYS_prctl, PR_GET_SECCOMP) > 0);
}

WRAPPER int prctl(int option, ...)
{
	long a[6] = { option };
	va_list list;
	va_start(list, option);
	for (size_t i = 1; i < 5; i++)
		a[i] = va_arg(list, long);
	va_end(list);
	lvr_seccomp_review(SYS_prctl, a);
	return NEXT(prctl)(option, a[1], a[2], a[3], a[4]);
}
