/*
 * What a process tells the kernel engine of things that need no system call: a free lock, a spin,
 * a progress point. It makes a gettid() call with arguments, which the engine sees on entry.
 */
#ifndef LEVER_RUNTIME_SHM_HINT_H
#define LEVER_RUNTIME_SHM_HINT_H

#define HINT_MAGIC 0x6c65766572686974ull

/**
 * A hint's `value` is given below. At each but HINT_ZONES the thread also pays its debt, and
 * `variant` tells apart contexts that start from the same stack.
 */
enum hint {
	HINT_ACT, // It may wake a thread. The index in `delays.wakeups` plus 1, or 0.
	HINT_SPIN, // It starts a wait in which it may keep its core. The same index.
	HINT_WOKE, // That wait is over. 1 if something outside the experiment ended it.
	HINT_PROGRESS, // These three are in the order of enum visit. The point's number.
	HINT_BEGIN,
	HINT_END,
	// The address of the thread's depth of zones. Their targets follow it, and its struct
	// lock_use comes before it.
	HINT_ZONES,
};

#ifndef __bpf__
#include <stdint.h>
#include <sys/syscall.h>

static inline void hint_give(enum hint kind, uint64_t value, uint64_t variant)
{
#ifdef __x86_64__
	long number = SYS_gettid;
	register uint64_t fourth __asm__("r10") = variant;
	// The magic is wiped, or a real gettid() might find it still there.
	uint64_t magic = HINT_MAGIC;
	__asm__ volatile("syscall; xor %k1, %k1"
			 : "+a"(number), "+D"(magic)
			 : "S"((uint64_t)kind), "d"(value), "r"(fourth)
			 : "rcx", "r11", "memory", "cc");
#else
	register uint64_t number __asm__("x8") = SYS_gettid, magic __asm__("x0") = HINT_MAGIC;
	register uint64_t second __asm__("x1") = kind, third __asm__("x2") = value;
	register uint64_t fourth __asm__("x3") = variant;
	__asm__ volatile("svc 0"
			 : "+r"(magic)
			 : "r"(number), "r"(second), "r"(third), "r"(fourth)
			 : "memory");
#endif
}
#endif

#endif
