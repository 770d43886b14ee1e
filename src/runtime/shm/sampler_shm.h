/*
 * Memory that the tool shares with every process that it samples. Agents write samples there, and
 * requests for tables; the tool writes the tables, made from debug information, and experiments.
 *
 * It lives only as long as one lever command, so its layout may change with any build. Nobody
 * waits for a lock in it, since any process may die at any point. The program can scribble on it,
 * so the tool checks what it reads.
 */
#ifndef LEVER_RUNTIME_SHM_SAMPLER_SHM_H
#define LEVER_RUNTIME_SHM_SAMPLER_SHM_H

#include "runtime/shm/code_tables.h"
#include "runtime/shm/experiment_shm.h"

#include <linux/limits.h>

/** Tells agents where this memory is: its id in hex, a colon, and a path or FD:PID. */
#define SHM_VARIABLE "LEVER_BOARD" // Programs that linked liblever.a have this name built in.

#define MODULES_MAX 4096
#define CHUNKS_MAX 16384
#define PLACES_MAX (1u << 19)
#define STRAY_PLACES (1u << 15) // The last places are for addresses in no file, as a JIT's are.
#define PLACE_FIRST_STRAY (PLACES_MAX - STRAY_PLACES)
#define TABLE_BYTES (16u << 20)
#define SAMPLES_MAX 16384
#define STACK_MAX 148
#define PLACE_GAP PLACES_MAX // In a stack, it stands where frames were left out.
#define BUILD_ID_ANY UINT32_MAX // As a size: whichever build is there.
#define VDSO_PATH "[vdso]"

struct shm_module {
	uint32_t ready;
	uint32_t is_program;
	uint32_t build_id_size;
	char build_id[64];
	char path[PATH_MAX];
};

struct stray_place {
	uint64_t address;
	uint32_t pid;
};

/** A chunk's key in `chunk_keys`. */
static inline uint64_t chunk_key(uint32_t module, uint64_t address)
{
	return (uint64_t)(module + 1) << 48 | address >> CHUNK_BITS;
}

enum sample_flag {
	SAMPLE_CUT = 1, // The stack goes on beyond the last frame.
	SAMPLE_IN_KERNEL = 2,
	SAMPLE_WAIT = 4, // It stands for time blocked on something outside the experiment.
	SAMPLE_FOLDED = 8, // Places that recursion repeats were left out.
	SAMPLE_GAP = 16, // The stack was too deep, and other places may have been left out too.
	SAMPLE_READ_LATE = 32, // The outer frames were read a moment after the inner ones.
	SAMPLE_HOLDING = 64, // These two are as in struct lock_use.
	SAMPLE_COLLIDING = 128,
};

/** What a thread is doing with a lock that is taken at a high rate. */
struct lock_use {
	bool holding;
	bool colliding; // It is waiting for the lock, or releasing it to a thread that is.
} __attribute__((aligned(4)));

static ALWAYS_INLINE uint32_t lock_use_flags(struct lock_use use)
{
	return (use.holding ? SAMPLE_HOLDING : 0) | (use.colliding ? SAMPLE_COLLIDING : 0);
}

struct shm_sample {
	uint64_t ticket; // Its number from 1, stored last.
	int64_t time;
	uint32_t pid, tid;
	uint32_t weight_ns; // The CPU time that it stands for.
	uint32_t stage;
	char thread[16];
	uint16_t program; // A module.
	uint8_t flags;
	uint8_t depth, extras;
	// `depth` places, innermost first; then `extras` targets such as zones and kernel
	// functions.
	uint32_t frames[STACK_MAX];
};

enum shm_tally {
	SHM_PROCESSES,
	SHM_THREADS,
	SHM_PERF_THREADS,
	SHM_UNSAMPLED_THREADS, // They could get no timer.
	SHM_LOST_SAMPLES,
	SHM_HALTED_PROCESSES, // Their seccomp filters forbid sampling, or may.
	SHM_HARMLESS_FILTERS,
	SHM_TALLIES,
};

struct sampler_shm {
	uint64_t id;
	uint64_t size; // Of this struct, to catch an agent from another build.
	char log_path[48]; // Of the struct wait_log, or empty.
	uint32_t is_sampled_outside; // So agents need no ticks.
	uint32_t use_perf;
	uint32_t period_ns; // Of perf's clock.
	uint32_t interrupt_ns; // What one of its interrupts costs here.
	uint32_t sample_slots; // How many of `samples` are used: a power of two.
	uint32_t seccomp_filters; // How many the tool itself runs under.
	uint32_t numbers_strays; // The tool wants `stray_places`.
	uint32_t closed; // The tool has stopped listening.
	uint32_t lifeline[16] __attribute__((aligned(8))); // A robust mutex that the tool holds.
	uint32_t doorbell; // Futex: an agent wants a chunk's tables.
	uint32_t answers; // Futex: the tool has made some.
	uint32_t request_count;
	uint64_t tallies[SHM_TALLIES];
	uint64_t samples_taken OWN_LINE; // By the tool.
	uint64_t samples_given OWN_LINE;

	struct experiment_shm experiments OWN_LINE;

	uint64_t searched[MODULES_MAX]; // Files that were found to have no seccomp call of their
					// own.
	uint64_t module_keys[MODULES_MAX];
	uint64_t chunk_keys[CHUNKS_MAX];
	uint32_t requests[CHUNKS_MAX]; // Chunks' numbers plus 1, in the order of asking.
	struct chunk chunks[CHUNKS_MAX];
	struct shm_module modules[MODULES_MAX];
	struct place places[PLACES_MAX];
	uint64_t stray_keys[STRAY_PLACES];
	struct stray_place stray_places[STRAY_PLACES];
	struct shm_sample samples[SAMPLES_MAX];
	char tables[TABLE_BYTES + sizeof(struct rule)];
};

/** The kernel marks the first word of a robust mutex when its owner dies. */
static inline bool shm_is_closed(const struct sampler_shm *shm)
{
	const uint32_t owner_died = 0x40000000;
	return *(const volatile uint32_t *)&shm->closed ||
	       *(const volatile uint32_t *)shm->lifeline & owner_died;
}

#define SLOT_NONE UINT32_MAX

/**
 * The slot of `key`, which is not 0, among `count`, a power of two; SLOT_NONE if they are full. If
 * this call is the one that took it, it sets `*ret_fresh`.
 *
 * This is no struct map: processes and BPF programs share the table, so it has a fixed size, holds
 * no pointer and takes no lock.
 */
uint32_t lvr_slot_claim(uint64_t *keys, uint32_t count, uint64_t key, bool *ret_fresh);

/** Map the shared memory that SHM_VARIABLE names. NULL if there is none. */
struct sampler_shm *lvr_shm_join(void);

/** The number of a point or a zone, or SLOT_NONE if there are too many. */
uint32_t lvr_experiments_point(struct experiment_shm *experiments, enum point_kind kind,
			       const char *name, size_t size);
uint32_t lvr_experiments_zone(struct experiment_shm *experiments, const char *name, size_t size);

#endif
