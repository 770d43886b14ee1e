/*
 * The part of the shared memory that runs causal experiments. docs/causal-method.md explains the
 * method.
 *
 * The tool plans stages ahead. The program's own threads move from one to the next, just after a
 * visit to a progress point, and leave a snapshot of the counters there. So the tool is never on
 * the program's path, and when it dies the plan runs out and the pauses stop.
 */
#ifndef LEVER_RUNTIME_SHM_EXPERIMENT_SHM_H
#define LEVER_RUNTIME_SHM_EXPERIMENT_SHM_H

#include "runtime/shm/portable.h"

/** Starts a cache line. */
#define OWN_LINE __attribute__((aligned(64)))

#define POINTS_MAX 64
#define ZONES_MAX 4096
#define LABEL_MAX 512
#define STAGES_MAX 32
#define CORES_MAX 1024
#define WAKEUPS_MAX 1024
#define WAITERS_MAX 16
#define SHARES_MAX 32768
#define OUTSIDE_PIPES_MAX 64
#define PIDS_MAX (1u << 22)

/** Speedups, shares and rates are fixed-point fractions, in which this is 1. */
#define WHOLE 65536
#define WHOLE_BITS 16

/** The number of the target that a --fixed option names, whatever code that matches. */
#define TARGET_FIXED 1

// A zone's target is its number with a bit set; likewise a kernel symbol's, and a pid's.
#define TARGET_ZONE_BIT 0x40000000u
#define TARGET_KERNEL_BIT 0x20000000u
#define TARGET_PROCESS_BIT 0x10000000u
/*
 * A process of the command has another pid in each run, so its target has this bit instead, with a
 * hash of its name, times PROCESS_CHILDREN, plus which child it is of a process with the same
 * program.
 */
#define PROCESS_NAMED_BIT 0x04000000u
#define PROCESS_CHILDREN 64u
/** The time that a line or function spends waiting for something outside the experiment. */
#define TARGET_WAIT_BIT 0x08000000u

/** A name that a process has given. Its text is whole once `ready` is set. */
struct label {
	uint32_t ready;
	char text[LABEL_MAX];
};

enum point_kind { POINT_THROUGHPUT, POINT_LATENCY };

/*
 * A latency point's `load` packs two sums, so that one atomic addition updates both. Its low bits
 * count the requests in flight. The bits above hold the virtual times at which requests ended, less
 * those at which they began, which gives the time that all have spent in flight.
 */
#define LOAD_COUNT_BITS 20

/** A progress point. One for throughput has only departures. */
struct point {
	// coz.h adds to one of these itself, through a pointer to two words.
	uint64_t departures, unused;
	uint64_t arrivals;
	uint64_t load; // See LOAD_COUNT_BITS.
	// coz.h keeps no `load`, so the number of its requests in flight is polled instead:
	int64_t polled_ns; // That number, summed over real time by the tool.
	int64_t hit_load_ns; // That number, summed over the weights of the samples in the target.
	int64_t hit_ns; // Those weights.
	uint32_t kind; // enum point_kind
	uint32_t polled; // It is a latency point of coz.h's.
};

enum visit { VISIT_PROGRESS, VISIT_BEGIN, VISIT_END };

static ALWAYS_INLINE void point_visit(struct point *point, enum visit kind, int64_t virtual_ns)
{
	uint64_t stamp = ((uint64_t)virtual_ns << LOAD_COUNT_BITS) - 1;
	if (kind != VISIT_PROGRESS)
		FETCH_ADD(&point->load, kind == VISIT_END ? stamp : -stamp);
	FETCH_ADD(kind == VISIT_BEGIN ? &point->arrivals : &point->departures, 1);
}

/** A stretch of time with one target and one speedup. An experiment takes several. */
struct stage {
	uint32_t target;
	uint32_t speedup;
	uint32_t point; // It ends at a visit to this progress point; POINTS_MAX for none.
	uint32_t visits; // It lasts for at least this many visits,
	int64_t length_ns; // and at least this long.
	int64_t limit_ns; // After this long it ends without a visit, and its speedup lapses.
	uint32_t forgives; // All debts are cancelled as it starts.
};

/** The counters as a stage began. `delay` is that of the thread that began it. */
struct snapshot {
	int64_t time, delay, unseen_ns, dropped_ns;
	struct point points[POINTS_MAX];
};

/** Who last ran on a core, and how fast that thread's delay is rising. */
struct core {
	int64_t at, delay; // When that thread last updated its account, and its delay then.
	int64_t spent; // All the delay that any thread has earned or paused for on this core.
	uint32_t rate;
	uint32_t owner; // That thread's id.
} OWN_LINE;

/** For the objects with one hash: when a thread last released, signalled or wrote to one. */
struct wakeup {
	int64_t at, delay; // `delay` is that thread's.
	uint32_t rate; // User engine: at which that thread had been earning.
	uint32_t waiters; // How many threads are waiting for one.
} OWN_LINE;

/** What threads publish of their delays. causal/rules/virtual_time.h has the rules. */
struct delays {
	int64_t most; // The most that any thread has reported.
	int64_t floor; // A thread with less counts as having this, which cancels its old debts.
	int64_t floor_at; // When that was set, which is when the experiment or baseline began.
	uint64_t waiting; // A bit for each of `waiters` that is in use.
	uint64_t earning[CORES_MAX / 64] OWN_LINE; // User engine: cores with a rate.
	struct core cores[CORES_MAX];
	struct core waiters[WAITERS_MAX]; // Threads that earn delay while they are blocked.
	struct wakeup wakeups[WAKEUPS_MAX];
};

/** How much of the code that follows one synchronising call is in one target. */
struct share {
	uint64_t key;
	uint32_t share; // A fraction of WHOLE << 8.
	uint32_t samples;
	uint32_t age_ns; // How long after that call its samples come, on average.
	uint32_t weight_ns; // What they weigh, on average.
};

struct experiment_shm {
	uint32_t step; // Twice the current stage's number; odd while a thread is ending it.
	uint32_t planned; // How many stages the tool has written to the ring `stages`.
	int64_t due, limit; // When the current stage may end, and when it must.
	uint32_t in_kernel; // The kernel engine is in use, so agents only give it hints.
	uint32_t any_polled;
	uint32_t core_words; // How many of delays.earning are in use.
	uint64_t awaited_visit OWN_LINE; // The visit that ends the stage, once it is due; or 0.
	int64_t unseen_ns; // Delay that threads incurred while waiting in ways that no agent sees.
	int64_t dropped_ns; // The CPU time of samples that came before the tables for their code.
	uint32_t threads; // How many ids have been given out.
	uint32_t excess_points, excess_zones; // Set when one found no room.
	struct stage stages[STAGES_MAX] OWN_LINE;
	struct snapshot snapshots[STAGES_MAX];

	struct point points[POINTS_MAX] OWN_LINE;
	uint64_t point_keys[POINTS_MAX], zone_keys[ZONES_MAX];
	struct label point_names[POINTS_MAX], zone_names[ZONES_MAX];
	uint8_t zone_is_progress[ZONES_MAX];

	struct delays delays;
	struct share shares[SHARES_MAX];

	// By these the user engine tells whether a thread of the experiment ended a wait: the pipes
	// that lead out of it, and bit sets of the ports and processes within it.
	uint64_t pipe_device, outside_pipes[OUTSIDE_PIPES_MAX];
	uint8_t ports[65536 / 8], pids[PIDS_MAX / 8];
};

#endif
