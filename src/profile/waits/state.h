/* What the files of this folder share. */
#ifndef LEVER_PROFILE_WAITS_STATE_H
#define LEVER_PROFILE_WAITS_STATE_H

#include "profile/waits/objects.h"
#include "profile/waits/streams.h"
#include "profile/waits/waits.h"

struct traced_process {
	uint32_t pid, parent;
	uint64_t salt; // Keeps its objects apart from those at the same addresses in others.
	char *program; // Or NULL.
	struct traced_thread *threads;
	uint32_t main_track;
	bool has_agent, is_execed;
	bool is_gone; // It no longer exists, though its log may not have been read to the end.
	int64_t start;
	int64_t exit_time; // When a thread began to end it, or 0.
	struct release child_end; // That of the latest of its children.
	VECTOR(struct log_mapping) mappings;
};

enum thread_state { THREAD_RUNNING, THREAD_BLOCKED, THREAD_IN_LINE };

struct traced_thread {
	uint32_t tid, track;
	struct traced_process *process;
	struct traced_thread *next, **link; // In its process.
	struct stream *stream; // NULL while it logs nothing.
	uint64_t handle; // The object that joins it, once it has logged its end.
	bool has_said_goodbye; // It ended by itself.
	char name[16];

	enum thread_state state;
	int64_t start;
	int64_t since; // The last that is known of it: it has been in that state from then on.
	int64_t off_ns; // All its waits so far.
	uint32_t creating_from; // The stack of a call that is making a thread or a process.
	uint32_t spawned; // The track of a child that it will wait for, until that execs.

	// The call that it is in, if `call.head.time` is not 0. Its objects are the trace's.
	struct log_call call;
	struct known_stack call_stack;
	int64_t released_at; // The start of its latest call.
	uint64_t awaited; // The object that counts it as blocked, or 0.
	bool is_signalled; // In a condition's wait, it only needs the lock now.
	struct activity
		pending; // Its latest wait, which the call's end may say more of; or ns is 0.

	// For cpu_clock.c.
	int64_t clock_at, cpu_ns, off_ns_then; // At the last reading, if `clock_at` is not 0.
	int64_t unplaced_ns; // Off the CPU by the readings up to then, but in no wait. May be
			     // negative.
	int64_t call_cost_ns; // CPU time that a call uses, besides waiting.
	uint32_t guessed_calls; // Since the last reading.
};

/** One of coz.h's progress points. */
struct counter {
	struct traced_thread *thread; // That its visits are given to; NULL while it is not in use.
	uint64_t read, emitted; // Visits.
};

struct waits {
	struct waits_options options;
	struct activity_log *log;
	struct streams streams;
	struct objects objects;
	struct map threads, processes; // By id.
	uint64_t processes_seen;
	int64_t now; // The time of the last poll.
	int64_t reached; // The log has been read up to this time.
	int64_t reviewed_at, counters_read_at;
	struct counter counters[POINTS_MAX];
	int64_t agentless_ns, unexplained_ns, all_threads_ns;
};

/** In beside.c: whether it is an event that the kernel engine does not record itself. */
bool is_beyond_kernel(const struct activity *event);

static inline void waits_emit(struct waits *waits, const struct activity *event)
{
	if (waits->options.records_waits &&
	    (!waits->options.is_beside_kernel || is_beyond_kernel(event)))
		activity_writer_add(&waits->log->writer, event);
}

static inline enum call_kind call_kind_of(const struct log_call *call)
{
	return call->head.type - LOG_CALL;
}

/** The trace's identity for what a process calls `object`. */
static inline uint64_t object_in(const struct traced_process *process, uint64_t object)
{
	return !object || object & OBJECT_SHARED ? object : object ^ process->salt;
}

// lives.c

struct traced_thread *thread_find(const struct waits *waits, uint32_t tid);
struct traced_process *process_find(const struct waits *waits, uint32_t pid);
/** By its number in the map. Ending one moves the last into its place. */
struct traced_process *process_at(const struct waits *waits, uint32_t number);
void lives_take_task(struct waits *waits, const struct task_event *event);
/** A stream's first record. Returns its thread, or NULL if it is to be ignored. */
struct traced_thread *lives_take_start(struct waits *waits, struct stream *stream,
				       const struct log_start *start);
void lives_take_end(struct waits *waits, struct traced_thread *thread,
		    const struct log_number *end);
void thread_rename(struct waits *waits, struct traced_thread *thread, const char *name);
/** End all its threads, and free it. */
void process_end(struct waits *waits, struct traced_process *process, int64_t time);
/** The object that stands for a process's end. */
uint64_t process_end_object(uint32_t pid);

// states.c

/** The thread leaves its CPU, or gets one. */
void thread_leave_cpu(struct waits *waits, struct traced_thread *thread, int64_t time,
		      enum thread_state state);
void thread_enter_cpu(struct waits *waits, struct traced_thread *thread, int64_t time);
/** Count it among those that are blocked on its call's object. */
void thread_await(struct waits *waits, struct traced_thread *thread);
/** Its call is over: `has_returned`, or was cut short. */
void thread_end_waiting(struct waits *waits, struct traced_thread *thread, bool has_returned);

// calls.c

void call_begin(struct waits *waits, struct traced_thread *thread, const struct log_call *call);
void call_end(struct waits *waits, struct traced_thread *thread, const struct log_call *call);
/** Forget a call that will not be seen to return. */
void call_abandon(struct waits *waits, struct traced_thread *thread);
/** The sums in the blocks that a stream has announced are final. */
void sums_settle(struct waits *waits, struct stream *stream);

struct call_traits {
	enum sync_op op; // SYNC_OTHER if it is no meeting.
	enum wait_kind wait;
	const char *noun; // For its object; NULL if that has no name.
	bool only_waits; // It does next to no work of its own.
};

extern const struct call_traits call_traits[CALL_KINDS];

// counters.c

/** The thread has asked for a progress point's counter. */
void counters_take(struct waits *waits, struct traced_thread *thread, uint64_t number);
void counters_poll(struct waits *waits);
void counters_end_thread(struct waits *waits, const struct traced_thread *thread, int64_t time);

// cpu_clock.c

/** Take a reading of the thread's CPU time that was made outside any call. */
void cpu_clock_take(struct waits *waits, struct traced_thread *thread,
		    const struct log_clock *reading);
/** Where no switches are seen: make the wait of a call that has ended. `reading` may be NULL. */
void cpu_clock_end_call(struct waits *waits, struct traced_thread *thread,
			const struct log_clock *reading);
/** Likewise: account for the last of a thread's life. */
void cpu_clock_end_thread(struct waits *waits, struct traced_thread *thread, int64_t time);

// names.c

/** A string for an object of the thread's, which is used as a `noun` from `stack`. */
uint32_t object_name(struct waits *waits, const struct traced_process *process, uint64_t object,
		     const char *noun, struct known_stack stack);
/** The same for the many objects of one sum, of which that is one. */
uint32_t objects_name(struct waits *waits, const struct traced_process *process, uint64_t object,
		      const char *noun, struct known_stack stack);
/** A string for a progress point, by its number plus 1. */
uint32_t point_name(struct waits *waits, uint64_t number);

// stacks.c

void process_take_mapping(struct traced_process *process, const struct log_mapping *mapping);
/** NULL if the address is in no file that the agent has told of. */
const struct log_mapping *process_mapping_at(const struct traced_process *process,
					     uint64_t address);
void stacks_take(struct waits *waits, struct stream *stream, const struct log_stack *stack);
void stacks_take_copy(struct stream *stream, const struct log_copy *piece);
void stacks_take_registers(struct waits *waits, struct stream *stream,
			   const struct log_registers *registers);
/** A zeroed one if the stream has none with that number. */
struct known_stack stream_stack(const struct stream *stream, uint32_t id);

#endif
