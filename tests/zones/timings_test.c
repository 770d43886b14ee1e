/* `lever compare`'s stopping rule and `lever diff`'s verdicts on the program, on a made-up host. */
#include "../unit.h"
#include "zones/diff/runs.h"

#include <math.h>

#define TRIALS 200
#define ROUNDS_MAX 300

/**
 * A shared host, after the timings of real ones. Its speed holds for a spell of runs and then
 * jumps. Some runs are far faster or slower than their neighbours, and the second of a round finds
 * warm caches. Under load, a run also waits for a core.
 */
struct host {
	uint64_t seed;
	double spell_runs; // On average.
	double swing; // The standard deviation of the logarithm of its speed.
	bool is_loaded, is_probed;
	double level, crowd;
};

static double uniform(struct host *host)
{
	return (double)(random_next(&host->seed) >> 11) / 0x1p53;
}

static double normal(struct host *host)
{
	double radius = sqrt(-2 * log(1 - uniform(host)));
	return radius * cos(2 * M_PI * uniform(host));
}

static struct run run_on(struct host *host, enum side side, double work)
{
	if (!host->level || uniform(host) < 1 / host->spell_runs) {
		host->level = exp(host->swing * normal(host));
		host->crowd = host->is_loaded ? 1 + 3 * uniform(host) : 1;
	}
	double stray = uniform(host) < 0.15 ? 0.25 * normal(host) : 0;
	double cpu_ns = 80e6 * work * host->level * exp(0.03 * normal(host) + stray);
	double waiting = (host->crowd - 1) * exp(0.3 * normal(host));
	return (struct run){ .side = side,
			     .is_dated = true,
			     .wall_ns = (int64_t)(cpu_ns * (1 + waiting)),
			     .cpu_ns = (int64_t)cpu_ns,
			     .probe_ns = host->is_probed ? (int64_t)(50e3 * host->level *
								     exp(0.1 * normal(host))) :
							   0,
			     .preemptions = (int64_t)(cpu_ns / 3e6 * fmin(waiting, 1)) };
}

struct tally {
	int worse, better, covered, rounds;
};

static void count(struct tally *tally, const struct program_change changes[PROGRAM_TIMES],
		  double work)
{
	struct interval cpu = changes[PROGRAM_CPU].interval;
	tally->worse += changes[0].verdict == VERDICT_WORSE || changes[1].verdict == VERDICT_WORSE;
	tally->better +=
		changes[0].verdict == VERDICT_BETTER || changes[1].verdict == VERDICT_BETTER;
	tally->covered += cpu.low <= work - 1 && work - 1 <= cpu.high;
}

static struct tally time_in_turn(struct host host, double work, double threshold)
{
	struct tally tally = { 0 };
	for (int trial = 0; trial < TRIALS; trial++) {
		struct timings timings = { 0 };
		do {
			struct round round = { .first = timings_choose_first(
						       &timings, uniform(&host) < 0.5) };
			for (int turn = 0; turn < SIDES; turn++) {
				enum side side = turn ? side_after(round.first) : round.first;
				double warmth = turn ? 0.97 : 1;
				struct run run = run_on(&host, side,
							warmth * (side == SIDE_CURRENT ? work : 1));
				round.ns[PROGRAM_WALL][side] = run.wall_ns;
				round.ns[PROGRAM_CPU][side] = run.cpu_ns;
			}
			VECTOR_PUSH(&timings.rounds, round);
		} while (!timings_are_clear(&timings, threshold, INFINITY) &&
			 timings.rounds.count < ROUNDS_MAX);
		count(&tally,
		      (struct program_change[]){ timings_judge(&timings, PROGRAM_WALL, threshold),
						 timings_judge(&timings, PROGRAM_CPU, threshold) },
		      work);
		tally.rounds += (int)timings.rounds.count;
		free(timings.rounds.items);
	}
	return tally;
}

static struct tally record(struct host host, double work, size_t each, bool in_turn)
{
	struct tally tally = { 0 };
	for (int trial = 0; trial < TRIALS; trial++) {
		struct runs runs = { .counts = { each, each } };
		for (size_t i = 0; i < SIDES * each; i++) {
			enum side side = (enum side)(in_turn ? i % SIDES : i / each);
			// The other version is built between the two batches.
			host.level = !in_turn && i == each ? 0 : host.level;
			struct run run = run_on(&host, side, side == SIDE_CURRENT ? work : 1);
			run.start = (int64_t)i;
			VECTOR_PUSH(&runs.list, run);
		}
		runs_settle(&runs);
		count(&tally,
		      (struct program_change[]){ runs_judge(&runs, PROGRAM_WALL, 0.05),
						 runs_judge(&runs, PROGRAM_CPU, 0.05) },
		      work);
		free(runs.list.items);
	}
	return tally;
}

static const struct host hosts[] = {
	{ .seed = 1, .spell_runs = 4, .swing = 0.1 },
	{ .seed = 2, .spell_runs = 30, .swing = 0.1 },
	{ .seed = 3, .spell_runs = 15, .swing = 0.1, .is_loaded = true }
};
#define HOSTS (sizeof(hosts) / sizeof(hosts[0]))

TEST(looking_after_every_round_raises_no_more_alarms_than_it_claims)
{
	for (size_t i = 0; i < HOSTS; i++) {
		struct tally tally = time_in_turn(hosts[i], 1, THRESHOLD_TIMED);
		assert_in_range(tally.worse + tally.better, 0, TRIALS / 50);
	}
	// With no threshold to help, and no end but the limit.
	struct tally tally = time_in_turn(hosts[0], 1, 0);
	assert_in_range(tally.worse + tally.better, 0, TRIALS / 20);
}

TEST(a_tenth_more_work_is_found_and_within_its_interval)
{
	for (size_t i = 0; i < HOSTS; i++) {
		struct tally tally = time_in_turn(hosts[i], 1.1, THRESHOLD_TIMED);
		assert_in_range(tally.worse, TRIALS * 49 / 50, TRIALS);
		assert_in_range(tally.covered, TRIALS * 19 / 20, TRIALS);
		assert_in_range(tally.rounds / TRIALS, ROUNDS_MIN, 60);
	}
}

TEST(drift_and_load_raise_no_alarm_at_any_number_of_recorded_runs)
{
	static const size_t counts[] = { 1, 2, 3, 5, 10, 40 };
	for (size_t i = 0; i < HOSTS; i++) {
		for (size_t j = 0; j < 2 * sizeof(counts) / sizeof(counts[0]); j++) {
			struct tally tally = record(hosts[i], 1, counts[j / 2], j % 2);
			assert_in_range(tally.worse + tally.better, 0, TRIALS / 50);
		}
	}
}

TEST(five_recorded_runs_show_a_near_doubling)
{
	for (size_t i = 0; i < HOSTS; i++) {
		assert_in_range(record(hosts[i], 1.9, 5, true).worse, TRIALS * 19 / 20, TRIALS);
		// Taken apart, the faster version sometimes has the slow spell, and really ran no
		// faster.
		assert_in_range(record(hosts[i], 1.9, 5, false).worse, TRIALS * 9 / 10, TRIALS);
	}
}

TEST(the_probe_tells_a_spell_at_half_speed_from_a_slower_program)
{
	struct host wild = { .seed = 4, .spell_runs = 30, .swing = 0.3 };
	struct tally blind = record(wild, 1, 5, false);
	wild.is_probed = true;
	struct tally probed = record(wild, 1, 5, false);
	assert_in_range(blind.worse + blind.better, TRIALS / 10, TRIALS);
	assert_in_range(probed.worse + probed.better, 0, TRIALS / 50);
	wild.swing = 0.1;
	assert_in_range(record(wild, 1.9, 5, false).worse, TRIALS * 9 / 10, TRIALS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(looking_after_every_round_raises_no_more_alarms_than_it_claims),
		cmocka_unit_test(a_tenth_more_work_is_found_and_within_its_interval),
		cmocka_unit_test(drift_and_load_raise_no_alarm_at_any_number_of_recorded_runs),
		cmocka_unit_test(five_recorded_runs_show_a_near_doubling),
		cmocka_unit_test(the_probe_tells_a_spell_at_half_speed_from_a_slower_program),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
