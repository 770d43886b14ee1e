#include "workloads.h"

#include "program.h"

#define ROUNDS while (more_rounds())
#define FOREVER for (;;)

static void spawn(uint32_t core, void (*body)(void))
{
	machine_spawn(core, body, false);
}

// clang-format off

static void pong(void) { FOREVER { TAKE(0); other(400); GIVE(1); } }

/** As over a pipe or a condition variable: the target is 600 us of 1,040. */
static void ping_pong(void)
{
	spawn(1, pong);
	ROUNDS { target(600); GIVE(0); TAKE(1); PROGRESS(); }
}

/** Runs of calls that come too fast for each to be settled: the target is 600 us of 1,050. */
static void quick_calls(void)
{
	spawn(1, pong);
	ROUNDS {
		for (int i = 0; i < 5; i++) { other(1); GIVE_RAW(2); }
		GIVE_RAW(2);
		target(600);
		for (int i = 0; i < 5; i++) { GIVE_RAW(2); other(1); }
		GIVE(0); TAKE(1); PROGRESS();
	}
}

static void spinning_pong(void) { FOREVER { TAKE_SPINNING(0); other(400); GIVE(1); } }

static void ping_pong_spinning(void)
{
	spawn(1, spinning_pong);
	ROUNDS { target(600); GIVE(0); TAKE_SPINNING(1); PROGRESS(); }
}

static void raw_pong(void) { FOREVER { TAKE_RAW(0); other(400); GIVE_RAW(1); } }

void ping_pong_raw(void)
{
	spawn(1, raw_pong);
	ROUNDS { target(600); GIVE_RAW(0); TAKE_RAW(1); PROGRESS(); }
}

/** A run too short for stages, as for --end-to-end. */
void one_job(void)
{
	spawn(1, pong);
	for (int i = 0; i < 200; i++) { target(600); GIVE(0); TAKE(1); PROGRESS(); }
}

static int rival_us, parties;

static void rival(void) { FOREVER { other(rival_us); BARRIER(parties); } }

static void race(int own_us, void (*against)(void), int against_us)
{
	rival_us = against_us;
	parties = 2;
	spawn(1, against);
	ROUNDS { target(own_us); BARRIER(2); PROGRESS(); }
}

/** The other thread caps the gain at 40%. */
static void barrier_capped(void) { race(4000, rival, 2400); }

/** The same, with several rounds between two samples. */
static void barrier_fine(void) { race(200, rival, 120); }

/** The target is on the shorter side. */
static void barrier_flat(void) { race(1500, rival, 2000); }

static void sleeper(void) { FOREVER { SLEEP(rival_us); BARRIER(2); } }
static void poller(void) { FOREVER { TIME_OUT(rival_us); BARRIER(2); } }

/** A timer is no faster for the target's being so. */
static void sleep_capped(void) { race(2000, sleeper, 1400); }
static void timeout_capped(void) { race(2000, poller, 1400); }

static void short_rival(void) { FOREVER { other(250); BARRIER(2); TAKE(0); other(100); } }

/** With no pause before the barrier, the serial part would start too early. */
static void serial_part(void)
{
	spawn(1, short_rival);
	ROUNDS { target(500); BARRIER(2); other(500); GIVE(0); PROGRESS(); }
}

static void second_user(void) { FOREVER { other(400); BARRIER(2); target(400); BARRIER(2); } }

/** Two threads that are in the target at once count once. */
static void both_in_target(void)
{
	spawn(1, second_user);
	ROUNDS { other(500); BARRIER(2); target(500); BARRIER(2); PROGRESS(); }
}

static void quick_pong(void) { FOREVER { TAKE(0); other(100); GIVE(1); } }

/** The waker goes straight into the target, but waking takes as long as ever. */
static void waking(void)
{
	spawn(1, quick_pong);
	ROUNDS { GIVE(0); target(80); TAKE(1); PROGRESS(); }
}

static void lock_holder(void) { ROUNDS { other(400); TAKE(0); target(800); GIVE(0); PROGRESS(); } }

/** Two threads take turns with a lock, so the time for which it is held sets the pace. */
static void lock(void)
{
	GIVE(0);
	spawn(1, lock_holder);
	lock_holder();
}

static void hog(void) { FOREVER { target(1000); TAKE(0); other(500); GIVE(0); } }

/** The sooner the target gets back to the lock, the more often it is in the way. */
static void contention(void)
{
	GIVE(0);
	spawn(1, hog);
	ROUNDS { other(100); TAKE(0); other(50); GIVE(0); PROGRESS(); }
}

static void middle_stage(void) { FOREVER { TAKE(0); GIVE(1); target(1000); TAKE(3); GIVE(2); } }
static void first_stage(void) { FOREVER { other(300); TAKE(1); GIVE(0); } }

/** Three stages, joined by pipes that hold two items. The last one caps the gain at 30%. */
static void pipeline(void)
{
	program.semaphores[1] = program.semaphores[3] = 2;
	spawn(1, middle_stage);
	spawn(2, first_stage);
	ROUNDS { TAKE(2); GIVE(3); other(700); PROGRESS(); }
}

/** Two threads on each core. One core has 3.5 ms of work a round, the other 2. */
static void shared_cores(void)
{
	rival_us = 1000;
	parties = 4;
	for (uint32_t i = 0; i < 3; i++)
		spawn(i % 2 ? 0 : 1, rival);
	ROUNDS { target(2500); BARRIER(4); PROGRESS(); }
}

static void loner(void) { ROUNDS { target(300); other(200); PROGRESS(); } }

/** Threads that never meet, and are preempted. No call parts the target from the rest. */
static void time_sliced(void)
{
	for (uint32_t i = 0; i < 3; i++)
		spawn(i % 2 ? 0 : 1, loner);
	loner();
}

static void migrating(void)
{
	ROUNDS { target(3000); machine_migrate(!machine.core); other(2000); PROGRESS(); }
}

static void busy_in_target(void) { FOREVER target(1000); }
static void busy_elsewhere(void) { FOREVER bystander(1000); }

/** Nothing waits for the target. */
void flat_bystander(void)
{
	spawn(1, busy_in_target);
	ROUNDS { other(2000); PROGRESS(); }
}

/** The same, while another program takes half of the core that is paused. */
static void beside_an_outsider(void)
{
	machine_spawn(0, busy_elsewhere, true);
	flat_bystander();
}

static void mixed_work(void) { ROUNDS { target(60); other(40); PROGRESS(); } }

/** Two threads share a core with two other programs, and get their part of it however fast they are. */
static void among_outsiders(void)
{
	machine_spawn(0, busy_elsewhere, true);
	spawn(0, mixed_work);
	machine_spawn(0, busy_elsewhere, true);
	mixed_work();
}

/** The target runs for many samples at a time, and only those tell it from the rest. */
static void long_stretches(void)
{
	ROUNDS { target(6000); other(4000); PROGRESS(); }
}

static void server(void) { FOREVER { TAKE(0); target(600); GIVE(1); } }

/** The client's time between requests is no part of their latency. */
static void latency(void)
{
	spawn(1, server);
	ROUNDS { BEGIN(); other(400); GIVE(0); TAKE(1); END(); SLEEP(500); }
}

static void coz_latency(void)
{
	spawn(1, server);
	ROUNDS { COZ_BEGIN(); other(400); GIVE(0); TAKE(1); COZ_END(); SLEEP(500); }
}

/** The target is 60% of a round. The bystander is busier, but nothing waits for it. */
void ranking(void)
{
	spawn(1, busy_elsewhere);
	ROUNDS { target(1200); other(800); PROGRESS(); }
}

void waiting_for_a_device(void)
{
	spawn(1, pong);
	ROUNDS { SLEEP_IN_TARGET(600); GIVE(0); TAKE(1); PROGRESS(); }
}

/** A thread that works caps what a shorter sleep gains, so it has to pause during that sleep. */
static void nap_capped(void)
{
	rival_us = 2800;
	parties = 2;
	spawn(1, rival);
	ROUNDS { SLEEP_IN_TARGET(4000); BARRIER(2); PROGRESS(); }
}

/** Nothing runs for long enough to be sampled. */
void two_naps(void)
{
	rival_us = 1000;
	spawn(1, sleeper);
	ROUNDS { SLEEP_IN_TARGET(4000); BARRIER(2); PROGRESS(); }
}

static void napping_holder(void)
{
	ROUNDS { other(300); TAKE(0); target(200); SLEEP_IN_TARGET(1000); GIVE(0); PROGRESS(); }
}

static void nap_under_lock(void)
{
	GIVE(0);
	spawn(1, napping_holder);
	napping_holder();
}

#define WORKLOAD(function, gain_at_half, tolerance) { #function, function, gain_at_half, tolerance, 1 }
#define NOISY(function, gain_at_half, tolerance) { #function, function, gain_at_half, tolerance, 3 }

const struct workload workloads[] = {
	WORKLOAD(ping_pong,           0.29, 0.01),
	WORKLOAD(ping_pong_spinning,  0.30, 0.01),
	WORKLOAD(barrier_capped,      0.40, 0.015),
	WORKLOAD(barrier_fine,        0.35, 0.01),
	WORKLOAD(barrier_flat,        0,    0.015),
	WORKLOAD(sleep_capped,        0.29, 0.01),
	WORKLOAD(timeout_capped,      0.29, 0.01),
	WORKLOAD(serial_part,         0.12, 0.01),
	WORKLOAD(both_in_target,      0.25, 0.01),
	WORKLOAD(quick_calls,         0.29, 0.01),
	WORKLOAD(waking,              0,    0.01),
	WORKLOAD(lock,                0.48, 0.01),
	WORKLOAD(contention,         -0.25, 0.015),
	WORKLOAD(pipeline,            0.30, 0.01),
	WORKLOAD(shared_cores,        0.35, 0.01),
	NOISY(time_sliced,            0.30, 0.01),
	WORKLOAD(migrating,           0.30, 0.02),
	WORKLOAD(flat_bystander,      0,    0.01),
	WORKLOAD(beside_an_outsider,  0,    0.04),
	WORKLOAD(among_outsiders,     0.30, 0.04),
	WORKLOAD(long_stretches,      0.30, 0.02),
	WORKLOAD(latency,             0.29, 0.01),
	WORKLOAD(coz_latency,         0.29, 0.03),
	// The user engine counts the 20 us that waking takes as a part of the wait.
	WORKLOAD(waiting_for_a_device, 0.28, 0.02),
	WORKLOAD(nap_capped,          0.30, 0.01),
	WORKLOAD(two_naps,            0.50, 0.01),
	WORKLOAD(nap_under_lock,      0.48, 0.02),
};
