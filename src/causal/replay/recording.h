/* A trace's activity, in memory and arranged by thread and by object, as the replay needs it. */
#ifndef LEVER_CAUSAL_REPLAY_RECORDING_H
#define LEVER_CAUSAL_REPLAY_RECORDING_H

#include "trace/activity/activity.h"
#include "util/memory.h"

#define NONE UINT32_MAX

// Hostile times and amounts are cut down to these, so that no sum overflows.
#define RUN_NS_MAX (1LL << 52)
#define AMOUNT_MAX (1LL << 30)

// All times count from the start of the run. Threads and objects have numbers of their own here.

/** A struct sync. */
struct call {
	int64_t start, end;
	int64_t amount, limit;
	uint32_t thread, stack;
	uint32_t object; // Or 0.
	union {
		uint32_t mutex; // Of a SYNC_CONDITION_WAIT.
		uint32_t peer; // A thread, or NONE.
	};
	uint32_t previous, next; // The thread's calls on either side, or NONE.
	uint8_t op;
	bool failed;
};

/** A struct wait. */
struct pause {
	int64_t start, woken, end; // Blocked until `woken`, and then in line for a core.
	uint32_t object, stack, zones;
	uint32_t waker; // A thread, or NONE.
	uint32_t call; // That it lies within, or NONE.
	uint32_t counter; // That the plan has its waker post, or 0.
	uint8_t kind;
	bool unfinished;
	bool explained; // A rule has said what it waited for, so the replay works it out anew.
};

enum spin { SPIN_NONE, SPIN_FOR_THREAD, SPIN_FOR_UNKNOWN };

struct thread_sample {
	int64_t time, ns;
	uint32_t stack, zones;
	uint32_t context; // The model's number for those two, or NONE if it was idle.
	uint8_t spin; // enum spin, where the plan can only guess what it waited for.
};

struct thread {
	int64_t created, start, end;
	int64_t cpu_ns; // By the kernel's count, or 0.
	uint32_t track;
	uint32_t process; // The number of its first thread.
	uint32_t creator, creator_stack; // A thread, or NONE.
	uint32_t role; // The same for threads that seem to be workers of one pool.
	uint32_t first_call, last_call;
	uint32_t ops; // A bit for each enum sync_op that it has a call of.
	bool finished; // It ended by itself.
	VECTOR(struct pause) pauses;
	VECTOR(struct thread_sample) samples;
};

/** A lock, a condition, one direction of a pipe, and so on. Number 0 is none. */
struct object {
	uint32_t name; // A string.
	uint32_t stack; // Of one of its uses.
	int64_t uses, wait_ns; // Of a lock, from its sums.
	int64_t blocked_ns; // Of a lock, from its pauses.
	bool is_lock;
	bool summed; // Not all its calls were logged, so they cannot be counted.
	uint32_t ops; // A bit for each enum sync_op that it has a call of.
	uint32_t first_call, call_count; // In `calls_by_object`.
};

/** A thread passes a progress point, or an edge of the zone whose latency is wanted. */
struct passage {
	enum { PASSAGE_VISIT, PASSAGE_BEGIN, PASSAGE_END } kind;
	uint32_t name; // A string.
	uint32_t thread;
	int64_t time, count;
};

struct mpi_call {
	int64_t start, end, bytes;
	int64_t polled_ns; // For so long before it, the thread tested for the same in vain.
	uint32_t thread;
	bool is_opaque; // It starts or ends MPI.
};

enum side_role {
	SIDE_NEEDED = 1, // A sender, or a member that a collective cannot do without.
	SIDE_WAITS = 2, // For those.
	SIDE_RECEIVES = 4,
	SIDE_DELIVERS = 8, // It does not return until its message has gone.
	SIDE_POSTS = 16, // It posts a receive, which a later call completes.
	SIDE_SCANS = 32, // It needs only the lower ranks, though the MPI may have it wait for all.
};

/** One call's part in a message or a collective, all of whose sides have one key. */
struct mpi_side {
	uint64_t key;
	int64_t start; // Its call's.
	uint32_t call, role;
};

/** One zone that is open, and through `outer` all the others. Number 0 is none. */
struct open_zones {
	uint32_t outer, site;
};

struct recording {
	const struct catalog *catalog;
	int64_t origin; // The start of the run, on the trace's clock.
	int64_t trace_start; // What the times in other tables count from.
	int64_t wall_ns;
	int64_t cores; // Or 0.
	double tool_ns, unevenness; // As in struct run_facts, but the second is a fraction.
	VECTOR(struct thread) threads;
	VECTOR(struct call) calls; // In order of `end`.
	VECTOR(struct object) objects;
	VECTOR(struct passage) passages;
	VECTOR(struct mpi_call) mpi_calls;
	VECTOR(struct mpi_side) mpi_sides;
	struct gpu_work *gpu; // Or NULL.
	bool measures_zone; // The passages are of a zone, which has both a throughput and a
			    // latency.
	struct intern zones; // struct open_zones
	uint32_t *calls_by_object;
	uint32_t *thread_of_track, tracks;
};

void recording_read(struct recording *recording, const struct catalog *catalog,
		    struct activity_source *source);
void recording_deinit(struct recording *recording);

struct source;

/**
 * Tell samples and pauses their zones, read MPI's calls, and make passages of the zones named
 * `measured`, which may be NULL. Returns 0 or an errno value.
 */
int recording_add_zones(struct recording *recording, struct source *source, const char *measured);

/** Read the calls to GPUs and their work, if there are any. Returns 0 or an errno value. */
int recording_add_devices(struct recording *recording, struct catalog *catalog,
			  struct source *source);

static inline const struct open_zones *recording_zones(const struct recording *recording,
						       uint32_t zones)
{
	return (const struct open_zones *)(const void *)intern_get(&recording->zones, zones).data;
}

/** Go through the calls on an object, in order of their ends. */
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a name.
#define FOR_EACH_CALL_ON(name, recording, number)                                        \
	for (const uint32_t *at_ = (recording)->calls_by_object +                        \
				   (recording)->objects.items[number].first_call,        \
			    *end_ = at_ + (recording)->objects.items[number].call_count; \
	     at_ < end_; at_ = end_)                                                     \
		for (const struct call *name;                                            \
		     at_ < end_ && (name = &(recording)->calls.items[*at_], true); at_++)
// NOLINTEND(bugprone-macro-parentheses)

static inline uint32_t call_number(const struct recording *recording, const struct call *call)
{
	return (uint32_t)(call - recording->calls.items);
}

/** NULL for NONE. */
static inline const struct call *call_at(const struct recording *recording, uint32_t number)
{
	return number == NONE ? NULL : &recording->calls.items[number];
}

/** The number of the thread's first pause that ends after `time`; their count if none does. */
size_t thread_pause_after(const struct thread *thread, int64_t time);

/** Whether it is of a kind that can end another thread's wait. */
static inline bool call_can_wake(const struct call *call)
{
	const unsigned wakers = 1u << SYNC_SIGNAL | 1u << SYNC_BROADCAST | 1u << SYNC_POST |
				1u << SYNC_FUTEX_WAKE | 1u << SYNC_WRITE | 1u << SYNC_CLOSE;
	return wakers >> call->op & 1 && !call->failed;
}

/** Whether the thread was blocked at some time during the call. */
bool call_blocked(const struct recording *recording, const struct call *call);

/** Its end, or when it began a wait that never ended. */
int64_t thread_last_work(const struct thread *thread);

/** Its life less its pauses. */
int64_t thread_running_ns(const struct thread *thread);

#endif
