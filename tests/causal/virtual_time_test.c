/*
 * The accounts of virtual speedup, on a simulated machine. Each program runs once with the target
 * really made faster and once with pauses, and the two must take the same virtual time.
 */
#include "../unit.h"
#include "causal/agent/virtual_time.c" // NOLINT(bugprone-suspicious-include): it is in no library.

#include <math.h>
#include <stdlib.h>

#define STEP_NS 1000
#define SLICE_STEPS 700
#define TICK_STEPS 190
#define WAKE_STEPS 20
#define ROUNDS 60
#define THREADS_MAX 4
#define CORES 2

enum verb { END, TARGET, OTHER, SLEEP, GIVE, TAKE, VISIT };

struct action {
	enum verb verb;
	int amount; // Steps, or which semaphore.
};

struct script {
	uint32_t core;
	struct action actions[12]; // They repeat.
};

struct thread {
	const struct script *script;
	const struct action *action;
	struct virtual_time account;
	enum { STARTING, PAYING, WORKING, TICK_PAYING, BLOCKED, OVERTIME } state;
	int64_t left, ready_at, off_ns, since, ran;
};

struct machine {
	struct experiment_shm experiments;
	struct thread threads[THREADS_MAX];
	int semaphores[8], visits;
	int64_t now, first, last;
	double real_speedup;
	uint32_t rate;
};

static struct interval lapse_of(struct machine *machine, struct thread *thread, bool blocked)
{
	struct interval interval = { machine->now, thread->script->core, thread->off_ns, blocked };
	thread->off_ns = 0;
	return interval;
}

static void next_action(struct thread *thread)
{
	if (!(++thread->action)->verb)
		thread->action = thread->script->actions;
	thread->state = STARTING;
}

static void act(struct machine *machine, struct thread *thread)
{
	struct action action = *thread->action;
	thread->since = machine->now;
	if (action.verb == TARGET || action.verb == OTHER) {
		thread->state = WORKING;
		thread->left = lround(action.amount *
				      (action.verb == TARGET ? 1 - machine->real_speedup : 1));
		lvr_virtual_time_set_rate(&thread->account,
					  action.verb == TARGET ? machine->rate : 0);
	} else if (action.verb == SLEEP ||
		   (action.verb == TAKE && !machine->semaphores[action.amount]--)) {
		thread->state = BLOCKED;
		thread->ready_at =
			action.verb == SLEEP ? machine->now + action.amount * STEP_NS : INT64_MAX;
	} else {
		if (action.verb == VISIT)
			*(machine->visits++ == 3 ? &machine->first : &machine->last) =
				machine->now - thread->account.delay;
		if (action.verb == GIVE)
			virtual_time_signal(&thread->account,
					    &machine->experiments.delays.wakeups[action.amount]);
		bool wakes = action.verb == GIVE && machine->semaphores[action.amount]++ < 0;
		for (struct thread *other = machine->threads;
		     wakes && other < machine->threads + THREADS_MAX; other++) {
			if (other->state == BLOCKED && other->action->verb == TAKE &&
			    other->action->amount == action.amount)
				other->ready_at = machine->now + WAKE_STEPS * STEP_NS;
		}
		next_action(thread);
	}
}

static void wake(struct machine *machine, struct thread *thread)
{
	bool slept = thread->action->verb == SLEEP;
	if (thread->state == OVERTIME) {
		thread->off_ns = 0;
		lvr_virtual_time_slept(&thread->account, machine->now, thread->script->core);
	} else {
		lvr_virtual_time_woke(
			&thread->account, lapse_of(machine, thread, true),
			slept ? WAKER_OUTSIDE : WAKER_PEER,
			&machine->experiments.delays.wakeups[slept ? 0 : thread->action->amount],
			thread->since - 1);
	}
	int64_t debt = lvr_virtual_time_debt(&thread->account, machine->now);
	thread->ready_at = machine->now + debt;
	if (slept && debt >= STEP_NS)
		thread->state = OVERTIME;
	else
		next_action(thread);
}

/** Everything that takes no time. Returns whether the thread then uses its core for a step. */
static bool proceed(struct machine *machine, struct thread *thread)
{
	for (;;) {
		bool paying = thread->state == PAYING || thread->state == TICK_PAYING;
		if (thread->state == BLOCKED || thread->state == OVERTIME) {
			if (thread->ready_at > machine->now)
				return false;
			wake(machine, thread);
		} else if (paying) {
			thread->off_ns = 0;
			lvr_virtual_time_spun(&thread->account, machine->now, thread->script->core);
			if (lvr_virtual_time_debt(&thread->account, machine->now) >= STEP_NS)
				return true;
			if (thread->state == PAYING) {
				act(machine, thread);
				continue;
			}
			thread->state = WORKING;
			lvr_virtual_time_set_rate(&thread->account, thread->action->verb == TARGET ?
									    machine->rate :
									    0);
		} else if (thread->state == WORKING && !thread->left) {
			next_action(thread);
		} else if (thread->state == STARTING || thread->ran == TICK_STEPS) {
			lvr_virtual_time_ran(&thread->account, lapse_of(machine, thread, false));
			lvr_virtual_time_set_rate(&thread->account, 0);
			thread->ran = 0;
			thread->state = thread->state == STARTING ? PAYING : TICK_PAYING;
		} else {
			thread->left--;
			thread->ran++;
			return true;
		}
	}
}

/** The virtual time of a round. */
static double simulate(const struct script *scripts, size_t count, double real_speedup,
		       double speedup)
{
	struct machine *machine = calloc(1, sizeof(*machine));
	machine->experiments.core_words = 1;
	machine->real_speedup = real_speedup;
	machine->rate = (uint32_t)(speedup * WHOLE);
	for (size_t i = 0; i < count; i++)
		machine->threads[i] = (struct thread){
			.script = &scripts[i],
			.action = scripts[i].actions,
			.account = { .experiments = &machine->experiments,
				     .core = scripts[i].core,
				     .id = (uint32_t)i + 1 },
		};

	size_t current[CORES] = { 0 };
	for (int64_t step = 0; machine->visits < ROUNDS; machine->now = ++step * STEP_NS) {
		bool ran[THREADS_MAX] = { false };
		for (uint32_t core = 0; core < CORES; core++) {
			current[core] += step % SLICE_STEPS == 0;
			for (size_t tried = 0; tried < count; tried++, current[core]++) {
				size_t i = current[core] % count;
				if (scripts[i].core == core &&
				    (ran[i] = proceed(machine, &machine->threads[i])))
					break;
			}
		}
		for (size_t i = 0; i < count; i++)
			machine->threads[i].off_ns += ran[i] ? 0 : STEP_NS;
		assert_true(step < 5000000);
	}
	double round = (double)(machine->last - machine->first) / (machine->visits - 4);
	free(machine);
	return round;
}

static void check(const struct script *scripts, size_t count, double gain_at_half, double tolerance)
{
	double baseline = simulate(scripts, count, 0, 0);
	for (int quarters = 1; quarters <= 3; quarters++) {
		double truth = 1 - simulate(scripts, count, quarters / 4.0, 0) / baseline;
		double predicted = 1 - simulate(scripts, count, 0, quarters / 4.0) / baseline;
		assert_float_equal(predicted, truth, tolerance);
		if (quarters == 2)
			assert_float_equal(truth, gain_at_half, 0.03);
	}
}

#define CHECK(gain_at_half, tolerance, ...)                                   \
	do {                                                                  \
		const struct script scripts[] = { __VA_ARGS__ };              \
		check(scripts, ARRAY_SIZE(scripts), gain_at_half, tolerance); \
	} while (0)

// clang-format off
#define MEET(own, other) { GIVE, other }, { TAKE, own }

TEST(ping_pong_is_linear)
{
	CHECK(0.29, 0.005,
	      { 0, { { TARGET, 600 }, { GIVE, 1 }, { TAKE, 2 }, { VISIT, 0 } } },
	      { 1, { { TAKE, 1 }, { OTHER, 400 }, { GIVE, 2 } } });
}

TEST(a_barrier_caps_the_gain)
{
	CHECK(0.4, 0.005,
	      { 0, { { TARGET, 1000 }, MEET(1, 2), { VISIT, 0 } } },
	      { 1, { { OTHER, 600 }, MEET(2, 1) } });
}

/** With no pause before the barrier, the serial part would start too early. */
TEST(a_cap_holds_before_a_serial_part)
{
	CHECK(0.125, 0.005,
	      { 0, { { TARGET, 100 }, MEET(1, 2), { OTHER, 100 }, { GIVE, 3 }, { VISIT, 0 } } },
	      { 1, { { OTHER, 25 }, MEET(2, 1), { TAKE, 3 }, { OTHER, 10 } } });
}

TEST(the_shorter_side_is_flat)
{
	CHECK(0, 0.005,
	      { 0, { { TARGET, 600 }, MEET(1, 2), { VISIT, 0 } } },
	      { 1, { { OTHER, 1000 }, MEET(2, 1) } });
}

TEST(a_timer_is_no_faster)
{
	CHECK(0.3, 0.005,
	      { 0, { { TARGET, 1000 }, MEET(1, 2), { VISIT, 0 } } },
	      { 1, { { SLEEP, 700 }, MEET(2, 1) } });
}

TEST(two_threads_in_the_target_count_once)
{
	CHECK(0.25, 0.005,
	      { 0, { { TARGET, 500 }, { OTHER, 500 }, MEET(1, 2), { VISIT, 0 } } },
	      { 1, { { OTHER, 400 }, { TARGET, 500 }, MEET(2, 1) } });
}

/** The waker goes straight into the target, but waking takes as long as ever. */
TEST(waking_is_no_faster)
{
	CHECK(0, 0.005,
	      { 0, { { GIVE, 1 }, { TARGET, 80 }, { TAKE, 2 }, { VISIT, 0 } } },
	      { 1, { { TAKE, 1 }, { OTHER, 100 }, { GIVE, 2 } } });
}

TEST(a_thread_gains_from_another_on_its_core)
{
	CHECK(0.35, 0.02,
	      { 0, { { GIVE, 1 }, { GIVE, 2 }, { GIVE, 3 }, { TARGET, 2500 }, { TAKE, 4 }, { TAKE, 5 },
		     { TAKE, 6 }, { VISIT, 0 } } },
	      { 0, { { TAKE, 1 }, { OTHER, 1000 }, { GIVE, 4 } } },
	      { 1, { { TAKE, 2 }, { OTHER, 1000 }, { GIVE, 5 } } },
	      { 1, { { TAKE, 3 }, { OTHER, 1000 }, { GIVE, 6 } } });
}

TEST(a_thread_gains_nothing_from_another_core)
{
	CHECK(0, 0.02,
	      { 0, { { TARGET, 1000 } } },
	      { 1, { { OTHER, 1900 }, { VISIT, 0 } } },
	      { 1, { { OTHER, 1900 }, { VISIT, 0 } } });
}
// clang-format on

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ping_pong_is_linear),
		cmocka_unit_test(a_barrier_caps_the_gain),
		cmocka_unit_test(a_cap_holds_before_a_serial_part),
		cmocka_unit_test(the_shorter_side_is_flat),
		cmocka_unit_test(a_timer_is_no_faster),
		cmocka_unit_test(two_threads_in_the_target_count_once),
		cmocka_unit_test(waking_is_no_faster),
		cmocka_unit_test(a_thread_gains_from_another_on_its_core),
		cmocka_unit_test(a_thread_gains_nothing_from_another_core),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
