/*
 * The part of the shared memory that runs causal experiments. docs/causal-method.md explains the
 * method.
 *
 * The tool plans stages ahead. The program's own threads move from one to the next, just after a
 * visit to a progress point, and leave a mark there. So the tool is never on the program's path,
 * and when it dies the plan runs out and the pauses stop.
 */
#ifndef LEVER_RUNTIME_SHM_EXPERIMENT_SHM_H
#define LEVER_RUNTIME_SHM_EXPERIMENT_SHM_H

#include "runtime/shm/portable.h"

#define OWN_LINE __attribute__((aligned(64)))

#define POINTS_MAX 64
#define ZONES_MAX 4096
#define LABEL_MAX 512
#define STAGES_MAX 32
#define CORES_MAX 1024
#define WAKEUPS_MAX 1024
#define SHARES_MAX 32768
#define OUTSIDE_PIPES_MAX 64
#define PIDS_MAX (1u << 22)

/** Speedups, shares and rates are fractions of this. */
#define WHOLE 65536
#define WHOLE_BITS 16

/** Everything that the user's fixed target matches is this one. */
#define TARGET_FIXED 1

// A zone's target is its number with a bit set; likewise a kernel symbol's, and a pid's.
#define TARGET_ZONE_BIT 0x40000000u
#define TARGET_KERNEL_BIT 0x20000000u
#define TARGET_PROCESS_BIT 0x10000000u
/** The time that a line or function spends waiting for something outside the experiment. */
#define TARGET_WAIT_BIT 0x08000000u

struct label {
	uint32_t ready;
	char text[LABEL_MAX];
};

enum point_kind { POINT_THROUGHPUT, POINT_LATENCY };

/*
 * A request adds 1 to `load` as it begins and takes it off as it ends. Above these bits it takes
 * off the virtual time of its beginning and adds that of its end. So one atomic addition keeps both
 * the number in flight and the time that all have spent in flight.
 */
#define LOAD_COUNT_BITS 20

/** coz.h adds to `departures` or `arrivals` itself. A throughput point has only departures. */
struct point {
	uint64_t departures, unused;
	uint64_t arrivals;
	uint64_t load;
	// For requests that coz.h marks, which tell nobody when they begin and end:
	int64_t polled_ns; // The number in flight, summed over real time by the tool.
	int64_t hit_load_ns, hit_ns; // Samples in the target, with and without it as a factor.
	uint32_t kind;
	uint32_t polled;
};

enum visit { VISIT_PROGRESS, VISIT_BEGIN, VISIT_END };

static ALWAYS_INLINE void point_visit(struct point *point, enum visit kind, int64_t virtual_ns)
{
	uint64_t stamp = ((uint64_t)virtual_ns << LOAD_COUNT_BITS) - 1;
	if (kind != VISIT_PROGRESS)
		FETCH_ADD(&point->load, kind == VISIT_END ? stamp : -stamp);
	FETCH_ADD(kind == VISIT_BEGIN ? &point->arrivals : &point->departures, 1);
}

struct stage {
	uint32_t target;
	uint32_t speedup;
	uint32_t point; // It ends at a visit to this one; POINTS_MAX for none.
	uint32_t visits; // After at least this many,
	int64_t length_ns; // and this long;
	int64_t limit_ns; // or regardless after this long, when the speedup lapses too.
	uint32_t forgives; // Older debts are forgiven as it starts.
};

/** How things stood as a stage began. */
struct snapshot {
	int64_t time, delay, unseen_ns;
	struct point points[POINTS_MAX];
};

/** Who last ran on a core, and how fast that thread's delay is rising. */
struct core {
	int64_t at, delay;
	int64_t spent; // All the delay that was earned or waited out here.
	uint32_t rate, owner;
} OWN_LINE;

/** The last thread to release, signal or write to an object with this hash. */
struct wakeup {
	int64_t at, delay;
	uint32_t waiters;
} OWN_LINE;

struct delays {
	int64_t most; // The most that any thread has.
	int64_t floor; // The least that any thread counts as having.
	uint64_t earning[CORES_MAX / 64] OWN_LINE; // Cores whose rate is not 0.
	struct core cores[CORES_MAX];
	struct wakeup wakeups[WAKEUPS_MAX];
};

/** How much of the code that follows one synchronising call is in one target. */
struct share {
	uint64_t key;
	uint32_t share; // Of WHOLE << 8.
	uint32_t samples;
	uint32_t age_ns; // How long after that call its samples come, on average.
	uint32_t weight_ns; // What they weigh, on average.
};

struct experiment_shm {
	uint32_t step; // Twice the current stage's number; odd while a thread is ending it.
	uint32_t planned;
	int64_t due, limit; // When the current stage may end, and when it must.
	uint32_t in_kernel; // The engine is, so agents neither sample nor pause, but give it hints.
	uint32_t any_polled;
	uint32_t core_words; // How many of bank.earning are in use.
	uint64_t awaited_visit OWN_LINE; // The visits when it was first seen to be due, plus 1.
	int64_t unseen_ns; // Delay that threads incurred while waiting in ways that no agent sees.
	uint32_t threads;
	uint32_t excess_points, excess_zones;
	struct stage stages[STAGES_MAX] OWN_LINE;
	struct snapshot snapshots[STAGES_MAX];

	struct point points[POINTS_MAX] OWN_LINE;
	uint64_t point_keys[POINTS_MAX], zone_keys[ZONES_MAX];
	struct label point_names[POINTS_MAX], zone_names[ZONES_MAX];
	uint8_t zone_is_progress[ZONES_MAX];

	struct delays delays;
	struct share shares[SHARES_MAX];

	// Which ends of pipes, sockets and waits are within the experiment.
	uint64_t pipe_device, outside_pipes[OUTSIDE_PIPES_MAX];
	uint8_t ports[65536 / 8], pids[PIDS_MAX / 8];
};

#endif
