/*
 * OpenACC under GCC is seen in two places: the calls into libgomp, by wrappers, and libgomp's calls
 * into its device plugin, which are what really happens. The thread's current call links the two.
 */
#ifndef LEVER_GPU_AGENTS_OPENACC_OPENACC_H
#define LEVER_GPU_AGENTS_OPENACC_OPENACC_H

#include "gpu/agents/work.h"

#define KEEP_DATA (KEEP_COPY | KEEP_ALLOC)
#define ASYNC_NONE (-2) // GCC's acc_async_sync.

/** libgomp gathers a construct's small variables in a buffer, and uploads that in one copy. */
#define GATHERED_BYTES_MAX (32u << 10)
#define GATHERED_MAX 16

struct gathered {
	void *const *addresses; // Of all its clauses.
	size_t clause_count, count;
	struct str variables[GATHERED_MAX]; // Those that may be, and are large enough to hash.
};

struct acc_call {
	struct work_call work;
	const void *caller;
	int async;
	const void *kernel; // The host's version of it.
	const struct gathered *gathered;
	bool waits; // It is a wait directive, or has a wait clause.
	bool launched; // The plugin was given a kernel.
	bool allocated; // And asked for memory.
};

struct acc_thread {
	struct acc_call
		*call; // The outermost; libgomp's own calls within it are not the program's.
	const void *shim_caller; // Of the Fortran shim that is running.
};

extern __thread struct acc_thread acc_thread;

typedef word any_function(word, word, word, word, word, word, word, word);

/** The definition that `caller` would have reached without us. Without one, the second exits. */
void *acc_find(const char *name, const void *caller);
void *acc_next_resolve(const char *name, const void *caller);

/** Whether this is in an OpenACC runtime: other libraries have names that start with acc_ too. */
bool acc_is_runtime(const void *function);

/** The function that a wrapper hides. `cache` starts as NULL. */
static inline void *acc_next(void **cache, const char *name, const void *caller)
{
	void *next = LOAD(cache);
	if (UNLIKELY(!next)) {
		next = acc_next_resolve(name, caller);
		STORE(cache, next);
	}
	return next;
}

/** Make `call` the thread's current one, and record it if it is `wanted`. */
static inline void acc_enter(struct acc_call *call, const char *name, const void *caller,
			     bool wanted)
{
	if (wanted)
		call->work = work_begin(lever_private_label(name, CALL_OPENACC, caller));
	call->caller = caller;
	acc_thread.call = call;
}

static inline void acc_leave(const struct acc_call *call, const struct fields *fields)
{
	acc_thread.call = NULL;
	work_end(&call->work, fields);
}

/** Have each libgomp that is loaded by now ask plugin_wrap() for its plugin's functions. */
void plugin_watch(void);

/** Returns what libgomp is to call. `name` lacks "GOMP_OFFLOAD_". */
void *plugin_wrap(const void *library, const char *name, void *real);

/** An operation on an async queue, which is recorded once the queue has done it. */
struct queued_work {
	struct agent_span span; // With no label, it is not recorded.
	struct fields fields;
	const void *host; // Of a copy.
	size_t size;
	bool is_timed; // Then the span gets the queue's times.
	int64_t started;
	any_function *enqueue;
	word queue;
};

/** Call these round the operation. `enqueue` is the plugin's, for callbacks. May return NULL. */
struct queued_work *queued_work_begin(any_function *enqueue, word queue);
void queued_work_end(struct queued_work *work);

/** The plugin has handles for queues, and the trace has the program's numbers. */
void queue_set_name(word handle, struct work_queue name);

/** The current call makes `waiter`, which may be the queue `own`, wait for a queue. */
void queue_mark_wait(word awaited, enum waiter waiter, int64_t own);

/** Mark the names that the current call's caller may have for this memory, as MARK_ARRAY. */
void names_mark(const void *array, size_t size);

/** After a call that needs a device: say, once, if there is none or if it cannot be seen. */
void plugin_explain(const void *caller);

#endif
