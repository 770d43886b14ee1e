/*
 * A made-up machine that runs made-up programs, and records them as `lever profile` would. Nothing
 * takes time but work and sleep, so a program's time can be worked out by hand. It shares no code
 * with the replay: running a program again with a function shortened gives the true gain.
 */
#ifndef LEVER_TESTS_CAUSAL_REPLAY_MACHINE_H
#define LEVER_TESTS_CAUSAL_REPLAY_MACHINE_H

#include "trace/activity/writer.h"

struct machine_options {
	struct activity_writer *writer; // Or NULL.
	int cores; // A thread keeps its core until it blocks.
	bool as_kernel; // Only the calls that block or wake are seen.
	double until_ms; // When the recording is cut off, or 0.
	char **speedups; // "FUNCTION=PERCENT", and then NULL.
};

/** Returns the nanoseconds until `program` returned. */
int64_t machine_run(void (*program)(long), long argument, const struct machine_options *options);

/** Any of the objects that threads meet at. All but a pipe's `limit` start zeroed. */
struct thing {
	long value, limit;
	const char *name;
};

// The line of each call is its place in the program.
#define AT(call) (machine_at(__LINE__), call)
void machine_at(int line);

/** Within the function that was entered last. */
void work(const char *function, double ms);
void enter(const char *function);
void leave(void);
/** Until the flag's value is at least that. */
void spin_until(const struct thing *flag, long value);
void doze(const char *function, double ms);
/** A wait that nothing in the recording ends. */
void wait_blindly(enum wait_kind kind, double ms);
void progress(const char *name);

int spawn(void (*body)(long), long argument);
int spawn_process(void (*body)(long), long argument);
void join(int thread);
/** False if none has ended, and it is not to wait. */
bool reap_any(bool waits);

void lock(struct thing *mutex);
void unlock(struct thing *mutex);
/** False if it timed out. With 0, it never does. */
bool await(struct thing *condition, struct thing *mutex, double timeout_ms);
void notify(struct thing *condition);
void notify_all(struct thing *condition);
void post(struct thing *semaphore);
void take(struct thing *semaphore);
void meet(struct thing *barrier, int count);
void futex_wait(struct thing *futex, long unless_changed_from);
void futex_wake(struct thing *futex);
void send_bytes(struct thing *pipe, long count);
void receive_bytes(struct thing *pipe, long count);
/** Returns the first that has bytes. */
int poll_pipes(struct thing *pipes, int count);
/** A request from a client that is not recorded, which comes at that time. */
void receive_from_outside(struct thing *socket, double at_ms);
/** One of OpenMP's calls, which does not block. */
void note(enum sync_op op, struct thing *team);

#endif
