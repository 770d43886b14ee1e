/*
 * Both engines and the tool, from samples through to gains, on a simulated machine. The truth comes
 * from running each program again with no engine, and with its target really made faster.
 */
#include "../../unit.h"
#include "program.h"
#include "tool.h"
#include "workloads.h"

#include <math.h>

#define PERIOD_NS 837000
#define TRUTH_NS (4 * NS_PER_S)
#define PROFILE_NS (10 * NS_PER_S)

static const struct engine no_engine = { .name = "no" };
static const struct engine *const engines[] = { &user_engine, &kernel_engine };

static const struct study_options any_target = { .fixed_speedup = -1, .runs = 1 };
static const struct study_options fixed_target = { .scope.fixed_function = "target",
						   .fixed_speedup = -1,
						   .runs = 1 };

static void boot(const struct engine *engine, int64_t run_ns)
{
	machine = (struct machine){ .engine = engine, .period_ns = PERIOD_NS, .now = NS_PER_S };
	program = (struct program){ .profiled = engine != &no_engine, .until = NS_PER_S + run_ns };
}

static double real_cost(void (*run)(void), double speedup)
{
	boot(&no_engine, TRUTH_NS);
	program.real_speedup = speedup;
	machine_run(run);
	return program_cost();
}

static double true_gain(void (*run)(void), double speedup)
{
	return 1 - real_cost(run, speedup) / real_cost(run, 0);
}

static void profile(const struct engine *engine, void (*run)(void), struct study_options options)
{
	boot(engine, PROFILE_NS);
	tool_run(run, options);
}

static void assert_gain(struct gain gain, double truth, double tolerance)
{
	if (!(fabs(gain.value - truth) <= tolerance))
		fail_msg(
			"the %s engine predicts %.1f%% at a speedup of %.0f%%; the truth is %.1f%%",
			machine.engine->name, 100 * gain.value, 100 * gain.speedup, 100 * truth);
}

static void predicts_the_truth(void **state)
{
	const struct workload *workload = *state;
	const double speedups[] = { 0.25, 0.5, 0.75 };
	double truths[ARRAY_SIZE(speedups)];
	for (size_t i = 0; i < ARRAY_SIZE(speedups); i++)
		truths[i] = true_gain(workload->run, speedups[i]);
	assert_float_equal(truths[1], workload->gain_at_half, 0.02);

	for (size_t engine = 0; engine < ARRAY_SIZE(engines); engine++) {
		boot(engines[engine], PROFILE_NS * workload->lengths);
		tool_run(workload->run, fixed_target);
		for (size_t i = 0; i < ARRAY_SIZE(speedups); i++) {
			struct gain gain = tool_gain(CODE_TARGET, TARGET_FUNCTION, speedups[i]);
			assert_gain(gain, truths[i], workload->tolerance);
			// The 95% interval holds the truth too.
			assert_gain(gain, truths[i], gain.margin);
			assert_true(gain.unseen == 0);
		}
		tool_deinit();
	}
}

TEST(it_finds_and_ranks_the_targets_itself)
{
	for (size_t engine = 0; engine < ARRAY_SIZE(engines); engine++) {
		profile(engines[engine], ranking, any_target);
		assert_gain(tool_gain(CODE_TARGET, TARGET_FUNCTION, 0.5), 0.3, 0.02);
		assert_gain(tool_gain(CODE_OTHER, TARGET_FUNCTION, 0.5), 0.2, 0.02);
		assert_gain(tool_gain(CODE_BYSTANDER, TARGET_FUNCTION, 0.5), 0, 0.02);
		// That the whole program is worth speeding up is no news.
		assert_true(isnan(tool_gain(CODE_MAIN, TARGET_FUNCTION, 0.5).value));
		// The one that cannot lead gets the fewest experiments.
		assert_true(tool_gain(CODE_BYSTANDER, TARGET_FUNCTION, 0.5).experiments <
			    tool_gain(CODE_TARGET, TARGET_FUNCTION, 0.5).experiments);
		tool_deinit();
	}
}

TEST(whole_runs_are_experiments)
{
	struct study_options options = fixed_target;
	options.fixed_speedup = 0.5;
	options.end_to_end = true;
	options.runs = 12;
	double truth = true_gain(one_job, 0.5);
	for (size_t engine = 0; engine < ARRAY_SIZE(engines); engine++) {
		profile(engines[engine], one_job, options);
		assert_gain(tool_gain(CODE_TARGET, TARGET_FUNCTION, 0.5), truth, 0.01);
		tool_deinit();
	}
}

TEST(only_the_kernel_engine_sees_waits_that_bypass_libc)
{
	double truth = true_gain(ping_pong_raw, 0.5);
	profile(&kernel_engine, ping_pong_raw, fixed_target);
	assert_gain(tool_gain(CODE_TARGET, TARGET_FUNCTION, 0.5), truth, 0.01);
	tool_deinit();

	// The user engine knows that it had to guess.
	profile(&user_engine, ping_pong_raw, fixed_target);
	assert_true(tool_gain(CODE_TARGET, TARGET_FUNCTION, 0.5).unseen > 0.1);
	tool_deinit();
}

/** What a tick leaves unpaid is paid at the next call, so gains alone would not show this. */
TEST(a_tick_leaves_less_than_a_period_unpaid)
{
	struct study_options options = fixed_target;
	options.fixed_speedup = 0.75;
	profile(&user_engine, flat_bystander, options);
	tool_deinit();
	assert_in_range(machine.most_unpaid_ns, 1, PERIOD_NS);
}

TEST(samples_that_were_dropped_are_no_phase_without_the_target)
{
	boot(&user_engine, PROFILE_NS);
	machine.tables_at = machine.now + PROFILE_NS / 2;
	tool_run(workloads[0].run, fixed_target);
	assert_gain(tool_gain(CODE_TARGET, TARGET_FUNCTION, 0.5), workloads[0].gain_at_half, 0.02);
	tool_deinit();
}

TEST(a_wait_is_a_target_by_itself)
{
	struct study_options options = fixed_target;
	options.fixed_wait = "target";
	double truth = true_gain(waiting_for_a_device, 0.5);
	for (size_t engine = 0; engine < ARRAY_SIZE(engines); engine++) {
		profile(engines[engine], waiting_for_a_device, options);
		assert_gain(tool_gain(CODE_TARGET, TARGET_WAIT, 0.5), truth,
			    engines[engine]->in_kernel ? 0.01 : 0.02);
		tool_deinit();
	}
}

TEST(it_finds_functions_that_only_sleep)
{
	double truth = true_gain(two_naps, 0.5);
	for (size_t engine = 0; engine < ARRAY_SIZE(engines); engine++) {
		profile(engines[engine], two_naps, any_target);
		assert_gain(tool_gain(CODE_TARGET, TARGET_FUNCTION, 0.5), truth, 0.02);
		assert_gain(tool_gain(CODE_OTHER, TARGET_FUNCTION, 0.5), 0, 0.02);
		tool_deinit();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_finds_and_ranks_the_targets_itself),
		cmocka_unit_test(whole_runs_are_experiments),
		cmocka_unit_test(only_the_kernel_engine_sees_waits_that_bypass_libc),
		cmocka_unit_test(a_tick_leaves_less_than_a_period_unpaid),
		cmocka_unit_test(samples_that_were_dropped_are_no_phase_without_the_target),
		cmocka_unit_test(a_wait_is_a_target_by_itself),
		cmocka_unit_test(it_finds_functions_that_only_sleep),
	};
	struct CMUnitTest predictions[WORKLOADS];
	for (size_t i = 0; i < WORKLOADS; i++)
		predictions[i] = (struct CMUnitTest){ .name = workloads[i].name,
						      .test_func = predicts_the_truth,
						      .initial_state = (void *)&workloads[i] };
	return cmocka_run_group_tests(predictions, NULL, NULL) +
	       cmocka_run_group_tests(tests, NULL, NULL);
}
