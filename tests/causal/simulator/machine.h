/*
 * A simulated machine: a clock, a few cores, and threads that take turns on them. Each thread is a
 * coroutine, so an engine's real code can run on it, and spin on the clock while other cores go on.
 * Nothing depends on the real clock, so every run gives the same result.
 */
#ifndef SIMULATOR_MACHINE_H
#define SIMULATOR_MACHINE_H

#include "runtime/shm/sampler_shm.h"

#include <ucontext.h>

#define CORES 3
#define THREADS_MAX 8
#define TICK_COST_NS 5000

/** The functions that a thread can be in. */
enum code { CODE_MAIN, CODE_OTHER, CODE_TARGET, CODE_BYSTANDER, CODES };

struct thread {
	uint32_t number, core;
	enum { THREAD_READY, THREAD_RUNNING, THREAD_BLOCKED, THREAD_ENDED } state;
	bool is_outsider; // It belongs to another program, which takes no part.
	bool woke_core; // Its core was idle when it last got it.
	enum code code;
	uint32_t site; // Of its latest call.
	int64_t cpu_ns;
	long blocks;

	const void *awaited; // While it is blocked.
	int64_t due; // When it goes on, if it is running; or when its timer fires.
	int64_t queued, next_tick;
	bool missed_ticks;
	void (*body)(void);
	void *stack;
	ucontext_t context;
};

/** A synchronising call that a program makes. */
struct call {
	uint32_t site;
	const void *signals, *awaits;
	enum {
		CALL_SIGNALS,
		CALL_BLOCKS,
		CALL_SPINS,
		CALL_SLEEPS,
		CALL_TIMES_OUT, // As a sleep, but it is a wait that a peer could have ended.
		CALL_RAW, // It blocks without going through libc.
	} kind;
};

/** What an engine hears of the calling thread. Any hook may be NULL. */
struct engine {
	const char *name;
	bool in_kernel; // Its ticks go by each core's clock, and its pauses cannot be preempted.
	void (*attach)(struct sampler_shm *shm);
	void (*create)(struct thread *child); // The first thread has no caller.
	void (*start)(void);
	void (*end)(void);
	void (*call)(struct call call);
	void (*returned)(struct call call);
	void (*visit)(uint32_t site, uint32_t point, enum visit kind);
	void (*tick)(bool missed_some);
	void (*switch_out)(bool blocks);
	void (*switch_in)(void);
	void (*waking)(struct thread *thread); // With no caller, by a timer.
	/** All threads share one real thread, so its thread-local variables have to be swapped. */
	void (*swap_locals)(struct thread *thread, bool in);
};

extern const struct engine user_engine, kernel_engine;

extern struct machine {
	const struct engine *engine;
	int64_t period_ns; // Of ticks.
	int64_t (*review)(void); // The tool's periodic work, or NULL. Returns how long to rest.

	int64_t now;
	struct thread *current; // NULL in a timer's interrupt, and in the tool.
	uint32_t core;
	struct thread threads[THREADS_MAX];
	uint32_t thread_count;
	uint64_t seed;
	int64_t tables_at; // Until then, the user engine can walk no stack.
	int64_t most_unpaid_ns; // The largest debt that a tick of the user engine has left.
} machine;

/** Call one of the engine's hooks. */
#define ENGINE(hook, ...)                                                                       \
	do {                                                                                    \
		machine_stop_spinning();                                                        \
		if (machine.engine->hook && !(machine.current && machine.current->is_outsider)) \
			machine.engine->hook(__VA_ARGS__);                                      \
	} while (0)

/** Run `body` on core 0, until it returns. Threads that are left over are dropped. */
void machine_run(void (*body)(void));

/** The time. A thread that keeps asking is spinning, and time passes. */
int64_t machine_clock(void);
void machine_stop_spinning(void);

unsigned machine_random(unsigned bound);

// For the calling thread:

void machine_spawn(uint32_t core, void (*body)(void), bool is_outsider);
void machine_work(enum code code, int64_t ns);
void machine_migrate(uint32_t core);
void machine_sleep(int64_t ns);
void machine_block(const void *object);

/** Wake the thread that has been blocked on `object` for longest. False if there is none. */
bool machine_wake(const void *object);

#endif
