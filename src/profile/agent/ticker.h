/*
 * Interrupts each thread as it uses CPU time, without the program being able to tell.
 *
 * The signal is one that glibc keeps for itself, so programs can neither catch, block nor wait for
 * it. It never cuts a system call short: perf's clock fires only in user mode, and a CPU-time
 * timer's signal is raised on the way back there. That timer also accounts for time in the kernel,
 * and for all time where perf is denied.
 */
#ifndef LEVER_PROFILE_AGENT_TICKER_H
#define LEVER_PROFILE_AGENT_TICKER_H

#include "runtime/shm/sampler_shm.h"

#include <ucontext.h>

#define TICK_SIGNAL 33 // glibc's SIGSETXID. Its own come with SI_TKILL.
#define TICK_MASK (1ull << (TICK_SIGNAL - 1))

struct tick {
	const ucontext_t *context;
	uint32_t weight_ns;
	uint32_t period_ns; // Between this thread's samples in user mode.
	bool in_kernel;
	bool is_wait; // No interrupt: it stands for time that the thread was blocked.
};

/**
 * Each agent defines this. It runs in a signal handler, on the agent's own stack, with the
 * program's signals blocked.
 */
void lvr_on_tick(const struct tick *tick);

/** Catch the signal. Call it again whenever glibc may have installed its own handler. */
void lvr_ticker_install(void);

/** For the calling thread. In the child of a fork, start again without stopping. */
void lvr_ticker_start(void);
void lvr_ticker_stop(void);

/** For every thread of the process. */
void lvr_ticker_stop_all(void);

/**
 * After that, wait until the other threads have returned from the ticks that were sent already. One
 * that has lost its core may take long to.
 */
void lvr_ticker_await_all(int64_t deadline);

/**
 * The rt_sigaction system call for the signal, as the program would see it without the agent. False
 * if the agent has not caught the signal.
 */
struct kernel_action;
bool lvr_ticker_swap_action(const struct kernel_action *wanted, struct kernel_action *ret_old);

/** While ticks are blocked, as in lvr_on_tick(): drop those that have come. */
void lvr_ticker_skip(void);

/** Let ticks in again, after a handler that held them back was left without returning. */
void lvr_ticker_unblock(void);

#endif
