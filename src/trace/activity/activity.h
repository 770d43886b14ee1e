/*
 * What threads did, apart from their zones: samples, waits, synchronisation and allocations. Each
 * is an event of its own kind, and a trace gives those of all its threads in order of time.
 *
 * To add a field, add a member here and a row to fields.c. Files, SQL and JSON all follow that.
 */
#ifndef LEVER_TRACE_ACTIVITY_ACTIVITY_H
#define LEVER_TRACE_ACTIVITY_ACTIVITY_H

#include "trace/nomalloc/catalog.h"

#define NO_TRACK UINT32_MAX

// The numbers of all these enums are stored in files, so only append to them.

enum activity_kind {
	ACTIVITY_THREAD_START, // `stack` is its creator's.
	ACTIVITY_THREAD_END,
	ACTIVITY_SAMPLE, // `ns` is the CPU time that it stands for, if that is known.
	ACTIVITY_WAIT,
	ACTIVITY_SYNC,
	ACTIVITY_LOCK_SUM,
	ACTIVITY_ALLOCATION,
	ACTIVITY_KINDS,
};

#define ACTIVITY_BIT(kind) (1u << (kind))
#define ACTIVITY_ALL (ACTIVITY_BIT(ACTIVITY_KINDS) - 1)

enum wait_kind {
	WAIT_OTHER,
	WAIT_CORE, // It was never blocked: another thread took its core.
	WAIT_LOCK,
	WAIT_CONDITION,
	WAIT_SEMAPHORE,
	WAIT_BARRIER,
	WAIT_JOIN,
	WAIT_FUTEX,
	WAIT_OPENMP,
	WAIT_PIPE,
	WAIT_SOCKET,
	WAIT_POLL,
	WAIT_FILE,
	WAIT_SLEEP,
	WAIT_CHILD,
	WAIT_PAGE_FAULT,
	WAIT_KINDS,
};

/** As tables show them. */
extern const char *const wait_kind_names[WAIT_KINDS + 1];

/** What `object`, `other`, `amount`, `limit` and `peer` are is told where they have a meaning. */
enum sync_op {
	SYNC_OTHER,
	SYNC_LOCK, // It has the lock now.
	SYNC_READ_LOCK,
	SYNC_UNLOCK,
	SYNC_CONDITION_WAIT, // It gave up the lock `other`, and has it again.
	SYNC_SIGNAL,
	SYNC_BROADCAST,
	SYNC_POST, // A semaphore, whose value is then `amount`.
	SYNC_TAKE,
	SYNC_BARRIER, // Of `limit` threads, or 0 if that is unknown.
	SYNC_JOIN, // The thread `peer`.
	SYNC_REAP, // The process whose main thread is `peer`. `amount` is 1 if any child would do.
	SYNC_FUTEX_WAIT,
	SYNC_FUTEX_WAKE, // It woke `amount` threads.
	SYNC_WRITE, // `amount` bytes into one direction of a pipe or socket that holds `limit`.
	SYNC_READ, // `amount` bytes out of it, of the `limit` asked for. 0 is its end.
	SYNC_POLL, // It found `object` ready, and `amount` descriptors in all. `limit` is its
		   // timeout.
	SYNC_SLEEP,
	SYNC_TEAM_START, // It starts an OpenMP team.
	SYNC_TEAM_ENTER, // It begins its part of the team's work. There are `limit` of them.
	SYNC_TEAM_LEAVE,
	SYNC_TEAM_END, // The one that started it goes on, as all have left.
	SYNC_CHUNK, // It takes `amount` iterations of a loop that any free thread could. 0: none
		    // left.
	SYNC_PROGRESS, // `amount` visits to the progress point `name`.
	SYNC_CLOSE, // It will write no more to one direction of a pipe or socket.
	SYNC_OPS,
};

extern const char *const sync_op_names[SYNC_OPS + 1];

struct thread_start {
	uint32_t creator; // A track, or NO_TRACK.
};

struct thread_end {
	int64_t cpu_ns; // Of its whole life, by the kernel's count; or 0 if that is unknown.
	uint32_t unfinished; // The recording ended first.
};

struct cpu_sample {
	uint32_t cpu; // Its number plus 1, or 0 if it is unknown.
	int64_t count; // It stands for so many with one stack. A writer may leave it 0 for one.
	int64_t weight; // In place of `ns`, if the catalog's `weight` has a name.
};

/**
 * One stretch off the CPU: blocked at first, and for the last `in_line_ns` in line for a core.
 * A thread's waits never overlap, and it was running for the rest of its life.
 */
struct wait {
	int64_t in_line_ns;
	uint64_t object; // Tells what it waited for from all else in the trace; or 0.
	uint64_t held; // The same for the innermost lock that it held meanwhile.
	uint32_t name, held_name; // Strings: what people would call those two.
	uint32_t kind; // enum wait_kind
	uint32_t waker; // The track that ended it, or NO_TRACK.
	uint32_t waker_stack; // From where. For a lock, that is its holder.
	uint32_t unfinished; // The thread or the recording ended first.
};

/**
 * A call by which threads meet, whether or not it blocked. It took `ns`, and any wait lies within
 * that. `stack` may be 0.
 */
struct sync {
	uint64_t object, other; // As a wait's.
	int64_t amount, limit;
	uint32_t op; // enum sync_op
	uint32_t peer; // A track, or NO_TRACK.
	uint32_t name; // A string: what people would call the object.
	uint32_t failed; // It timed out, or would have had to wait, and so took nothing.
	uint32_t merged; // If not 0, it stands for so many brief calls, too frequent to log.
};

/**
 * One thread's uses of a lock from one stack, over the `ns` before `time`. Every use of a lock is
 * in one of these, though a busy lock's are not all among the syncs and waits.
 */
struct lock_sum {
	uint64_t object; // As a wait's.
	int64_t count, contended;
	int64_t wait_ns, held_ns;
	uint32_t name; // A string.
};

/** Memory that `stack` allocated, or that it had allocated and is now freed. */
struct allocation {
	int64_t count, bytes;
	int64_t freed_bytes;
	uint32_t estimated; // It stands for others too, which were not seen.
	uint32_t mapped; // By mmap().
	int64_t samples; // How many of `count` were seen.
	int64_t leaked_bytes; // The part of `freed_bytes` that only the end of its process freed.
};

struct activity {
	int64_t time; // When it ended.
	int64_t ns; // How long it lasted.
	uint32_t track;
	uint32_t stack; // In the catalog, or 0.
	uint32_t kind; // enum activity_kind
	union {
		struct thread_start start;
		struct thread_end end;
		struct cpu_sample sample;
		struct wait wait;
		struct sync sync;
		struct lock_sum lock;
		struct allocation allocation;
	};
};

static inline int64_t activity_start(const struct activity *event)
{
	return event->time - event->ns;
}

/** What a sample adds to its stack: CPU time, or whatever else the catalog says. */
static inline int64_t activity_weight(const struct activity *sample)
{
	return sample->ns + sample->sample.weight;
}

/** What another tool's profile may not say. No figure that needs one of these is given. */
enum run_lack {
	LACKS_TIMES = 1 << 0, // When anything happened: every `time` is 0.
	LACKS_THREADS = 1 << 1, // One track stands for them all.
	LACKS_SAMPLE_COUNTS = 1 << 2, // It has only the sums of their weights.
	LACKS_CAUSES = 1 << 3, // Where threads waited, and for what.
	// A heap profile of one moment has no peak, and cannot tell what is in use from a leak.
	LACKS_PEAK = 1 << 4,
	LACKS_FREED = 1 << 5, // It has only the memory that is in use,
	LACKS_IN_USE = 1 << 6, // or only what was allocated.
	LACKS_ALLOCATION_COUNTS = 1 << 7,
	LACKS_WALL_TIME = 1 << 8, // The run may have begun long before its first sample.
};

/** What is known of a run as a whole. Files store the members in order, so only append to them. */
struct run_facts {
	int64_t recorded; // The ACTIVITY_BIT()s of what was looked for, whether or not any came.
	int64_t start, end; // Of the command, or of the time attached; both 0 if they are unknown.
	int64_t cpu_ns; // Of all its processes, by the kernel's count; or 0.
	int64_t cores; // That it was allowed to use, or 0.
	int64_t lacks; // A set of enum run_lack.
	int64_t tool_ns; // The CPU time that lever itself took meanwhile.
	int64_t unevenness; // By how many thousandths the cores' speed typically strayed.
};

struct activity_cursor {
	/** NULL after the last. The caller may change the event, which lasts until the next call.
	 */
	struct activity *(*next)(struct activity_cursor *cursor);
	void (*destroy)(struct activity_cursor *cursor);
};

/** Something that can give the same events, in order of `time`, again and again. */
struct activity_source {
	/** `kinds` is a set of ACTIVITY_BIT()s. Several cursors may be open at once. */
	struct activity_cursor *(*open)(struct activity_source *source, unsigned kinds);
	uint64_t counts[ACTIVITY_KINDS];
	int64_t first, end; // The least and the greatest `time`.
	int64_t start; // When the first to begin began.
	struct run_facts facts;
};

static inline uint64_t activity_count(const struct activity_source *source, unsigned kinds)
{
	uint64_t count = 0;
	for (unsigned kind = 0; source && kind < ACTIVITY_KINDS; kind++)
		count += kinds & ACTIVITY_BIT(kind) ? source->counts[kind] : 0;
	return count;
}

static inline int64_t activity_wall_ns(const struct activity_source *source)
{
	const struct run_facts *facts = &source->facts;
	return facts->end > facts->start ? facts->end - facts->start : source->end - source->start;
}

/** Count an event in a source's counts and times. */
void activity_source_count(struct activity_source *source, const struct activity *event);

static inline void activity_cursor_cleanup(struct activity_cursor **cursor)
{
	if (*cursor)
		(*cursor)->destroy(*cursor);
}

/** Go through a source, which may be NULL. `break` and `return` are safe within it. */
// NOLINTBEGIN(bugprone-macro-parentheses): `event` is a name.
#define FOR_EACH_ACTIVITY(event, source, kinds)                                                   \
	for (struct activity_cursor * cursor_ __attribute__((cleanup(activity_cursor_cleanup))) = \
		     (source) ? (source)->open(source, kinds) : NULL,                             \
					      *once_ = cursor_;                                   \
	     once_; once_ = NULL)                                                                 \
		for (struct activity * event; (event = cursor_->next(cursor_));)
// NOLINTEND(bugprone-macro-parentheses)

#endif
