#include "profile/agent/thread_area.h"

#include "profile/agent/next.h"
#include "profile/agent/seccomp.h"
#include "profile/agent/ticker.h"

#include <errno.h>
#include <setjmp.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// From the bottom: a guard, the signal stack, the handler's stack and the struct. The program's own
// SA_ONSTACK handlers run on the signal stack too, so it is roomy. Untouched pages cost nothing.
#define GUARD_BYTES (64u << 10)
#define SIGNAL_STACK_BYTES (256u << 10)
#define AREA_BYTES (GUARD_BYTES + SIGNAL_STACK_BYTES + (64u << 10))

#define FRAME_BYTES_USUAL 3584 // A signal's frame, where the kernel does not say.
#define HANDLER_ENTRY_BYTES 512 // What the handler uses before it changes stacks.
#define FLAG_AUTODISARM (1u << 31) // SS_AUTODISARM, which glibc's headers lack.
#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif

__thread struct thread_area *lvr_area;

static struct thread_area *areas;

#ifdef __x86_64__
__asm__(".text\n .globl lvr_call_on_stack\n .hidden lvr_call_on_stack\n"
	" .type lvr_call_on_stack, @function\n lvr_call_on_stack:\n .cfi_startproc\n"
	" pushq %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n"
	" movq %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"
	" movq %rdx, %rsp\n call *%rsi\n"
	" leave\n .cfi_def_cfa %rsp, 8\n ret\n .cfi_endproc\n");
#else
__asm__(".text\n .balign 4\n .globl lvr_call_on_stack\n .hidden lvr_call_on_stack\n"
	" .type lvr_call_on_stack, %function\n lvr_call_on_stack:\n .cfi_startproc\n"
	" stp x29, x30, [sp, #-16]!\n .cfi_def_cfa_offset 16\n"
	" .cfi_offset x29, -16\n .cfi_offset x30, -8\n"
	" mov x29, sp\n .cfi_def_cfa_register x29\n"
	" mov sp, x2\n blr x1\n mov sp, x29\n"
	" ldp x29, x30, [sp], #16\n .cfi_def_cfa sp, 0\n .cfi_restore x29\n .cfi_restore x30\n"
	" ret\n .cfi_endproc\n");
#endif

static int set_stack(const stack_t *stack, stack_t *ret_old)
{
	return (int)NEXT(syscall)(SYS_sigaltstack, stack, ret_old);
}

static stack_t signal_stack_of(struct thread_area *area)
{
	return (stack_t){ .ss_sp = (char *)(area + 1) - AREA_BYTES + GUARD_BYTES,
			  .ss_size = SIGNAL_STACK_BYTES };
}

/** Put the area's stack in place of the thread's, if that could not hold a tick. */
static void cover_for(const stack_t *current)
{
	size_t frame = getauxval(AT_MINSIGSTKSZ);
	lvr_area->in_force = *current;
	if (!(current->ss_flags & SS_DISABLE) &&
	    current->ss_size >= (frame ? frame : FRAME_BYTES_USUAL) + HANDLER_ENTRY_BYTES)
		return;
	stack_t ours = signal_stack_of(lvr_area);
	lvr_area->hidden = *current;
	lvr_area->in_force = ours;
	set_stack(&ours, NULL);
}

struct thread_area *lvr_areas(void)
{
	return LOAD(&areas);
}

static struct thread_area *add_area(void)
{
	char *start = mmap(NULL, AREA_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
	if (start == MAP_FAILED)
		return NULL;
	mprotect(start, GUARD_BYTES, PROT_NONE);
	struct thread_area *area = (struct thread_area *)(void *)(start + AREA_BYTES) - 1;
	area->taken = 1;
	do
		area->next = LOAD(&areas);
	while (!SWAP_IF(&areas, area->next, area));
	return area;
}

bool lvr_area_take(void)
{
	if (lvr_area)
		return true;
	struct thread_area *area = lvr_areas();
	while (area && (LOAD(&area->taken) || !SWAP_IF(&area->taken, 0, 1)))
		area = area->next;
	lvr_area = area ? area : add_area();
	stack_t current;
	if (!lvr_area || set_stack(NULL, &current) != 0)
		return false;
	cover_for(&current);
	return true;
}

void lvr_area_release(void)
{
	struct thread_area *area = lvr_area;
	stack_t current;
	if (!area || set_stack(NULL, &current) != 0 ||
	    (current.ss_sp == signal_stack_of(area).ss_sp && set_stack(&area->hidden, NULL) != 0))
		return;
	lvr_area = NULL;
	STORE(&area->taken, 0);
}

void lvr_areas_forked(void)
{
	for (struct thread_area *area = areas; area; area = area->next) {
		area->taken = area == lvr_area;
		area->timer = 0;
		area->perf = NULL;
	}
}

int lvr_area_sigaltstack(const stack_t *wanted, stack_t *ret_old)
{
	if (!lvr_area)
		return set_stack(wanted, ret_old);

	// No tick may come while the thread has no signal stack. They are blocked only if the
	// agent still runs, as a seccomp filter may forbid that call.
	uint64_t ticks = TICK_MASK, mask;
	bool blocks = wanted && LOAD(&lvr_area->timer);
	if (blocks)
		NEXT(syscall)(SYS_rt_sigprocmask, SIG_BLOCK, &ticks, &mask, sizeof(mask));
	stack_t old, current, hidden = lvr_area->hidden;
	int result = set_stack(wanted, &old), saved = errno;
	if (blocks && result == 0 && set_stack(NULL, &current) == 0)
		cover_for(&current);
	if (blocks)
		NEXT(syscall)(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));
	errno = saved;
	if (result != 0 || !ret_old)
		return result;

	bool was_ours = old.ss_sp == signal_stack_of(lvr_area).ss_sp;
	if (!((unsigned)hidden.ss_flags & (SS_DISABLE | FLAG_AUTODISARM)))
		hidden.ss_flags = old.ss_flags;
	*ret_old = was_ours ? hidden : old;
	return 0;
}

WRAPPER int sigaltstack(const stack_t *wanted, stack_t *ret_old)
{
	return lvr_area_sigaltstack(wanted, ret_old);
}

/** glibc's own functions refuse to touch this bit. */
static void set_ticks_blocked(sigset_t *set, bool blocked)
{
	uint64_t word;
	memcpy(&word, set, sizeof(word));
	word = blocked ? word | TICK_MASK : word & ~TICK_MASK;
	memcpy(set, &word, sizeof(word));
}

/**
 * A program's signal stack may have room for its own handler, but not for a tick on top of that. So
 * such a handler holds ticks back. One for a fault does not: it is apt to leave by throwing an
 * exception, and they would stay blocked.
 */
static bool holds_ticks_back(int number, const struct sigaction *action)
{
	return (action->sa_flags & (SA_ONSTACK | SA_NODEFER)) == SA_ONSTACK && number != SIGSEGV &&
	       number != SIGBUS && number != SIGFPE && number != SIGILL && number != SIGTRAP;
}

WRAPPER int sigaction(int number, const struct sigaction *action, struct sigaction *ret_old)
{
	struct sigaction changed;
	if (action && lvr_areas() && holds_ticks_back(number, action)) {
		changed = *action;
		set_ticks_blocked(&changed.sa_mask, true);
		action = &changed;
	}
	int result = NEXT(sigaction)(number, action, ret_old);
	if (result == 0 && ret_old && lvr_areas() && holds_ticks_back(number, ret_old))
		set_ticks_blocked(&ret_old->sa_mask, false);
	return result;
}

/**
 * A jump out of a handler that holds ticks back would leave them blocked. Sampling would end, and a
 * setuid() in another thread, which needs the same signal, would wait for ever.
 */
static void before_jump(void)
{
	const struct thread_area *area = lvr_area;
	uintptr_t here = (uintptr_t)__builtin_frame_address(0);
	if (!area || here - (uintptr_t)area->in_force.ss_sp >= area->in_force.ss_size ||
	    !lvr_calls_begin())
		return;
	int saved = errno;
	lvr_ticker_unblock();
	errno = saved;
	lvr_calls_end();
}

#define JUMPS(name)                                                         \
	WRAPPER __attribute__((noreturn)) void name(jmp_buf to, int value); \
	void name(jmp_buf to, int value)                                    \
	{                                                                   \
		before_jump();                                              \
		NEXT(name)(to, value);                                      \
		__builtin_unreachable();                                    \
	}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-redundant-declaration)
JUMPS(longjmp)
JUMPS(_longjmp)
JUMPS(siglongjmp)
JUMPS(__longjmp_chk)
// NOLINTEND(bugprone-reserved-identifier,readability-redundant-declaration)
