/* The corners of the engines' rules that no simulated program reaches. */
#include "../unit.h"
#include "causal/rules/share.h"
#include "causal/rules/stage.h"
#include "causal/rules/waiting.h"
#include "runtime/shm/spinning.h"

#include <string.h>

#define US 1000

static struct experiment_shm shm;

static int clear(void **state)
{
	(void)state;
	memset(&shm, 0, sizeof(shm));
	return 0;
}

static void teach(struct context context, bool hit, uint32_t weight_ns, int times)
{
	while (times--)
		share_learn(&shm, context, (struct share_sample){ hit, weight_ns, 0 });
}

TEST(a_share_weighs_its_samples)
{
	struct context context = { 1, 2, 3 };
	teach(context, true, 3000 * US, 1);
	teach(context, false, 1000 * US, 1);
	teach(context, false, 0, 1);
	assert_int_equal(share_rate(&shm, context, WHOLE / 2), WHOLE * 3 / 8);
}

TEST(a_share_follows_a_change_all_the_way)
{
	struct context context = { 1, 2, 3 };
	teach(context, false, UINT32_MAX, 100);
	teach(context, true, UINT32_MAX, 1000);
	assert_int_equal(share_rate(&shm, context, WHOLE), WHOLE);
	teach(context, false, 1000 * US, 2000);
	assert_int_equal(share_rate(&shm, context, WHOLE), 0);
}

TEST(a_new_role_starts_from_the_share_of_all)
{
	teach((struct context){ 1, 2, 3 }, true, US, 1);
	teach((struct context){ 1, 4, 3 }, false, US, 1);
	assert_int_equal(share_rate(&shm, (struct context){ 1, 2, 3 }, WHOLE), WHOLE);
	assert_int_equal(share_rate(&shm, (struct context){ 1, 6, 3 }, WHOLE), WHOLE / 2);
	assert_int_equal(share_rate(&shm, (struct context){ 1, 2, 5 }, WHOLE), 0);
}

TEST(a_context_that_runs_no_more_loses_its_slot)
{
	// These three keys have the same two slots.
	const uint64_t stale = 1, first = 3, second = 5;
	struct share_sample sample = { true, US, 0 };
	for (int i = 0; i < 100; i++)
		share_update(&shm, stale, sample);
	for (int i = 0; i < 10; i++) {
		share_update(&shm, first, sample);
		share_update(&shm, second, sample);
	}
	assert_non_null(share_with_key(&shm, first));
	assert_non_null(share_with_key(&shm, second));
}

TEST(a_clock_that_steps_back_takes_no_delay)
{
	struct virtual_time account = { .delay = 5 * US, .at = 100 * US, .rate = WHOLE, .id = 1 };
	virtual_time_ran(&account, &shm.delays, 99 * US, 0, 0);
	virtual_time_paused(&account, &shm.delays, 98 * US, 0, 0);
	assert_int_equal(account.delay, 5 * US);
}

TEST(others_owe_a_correction_at_once)
{
	struct virtual_time account = { .rate = WHOLE / 8, .id = 1 };
	virtual_time_correct(&account, &shm.delays, 800 * US, true, WHOLE / 2);
	assert_int_equal(shm.delays.most, 300 * US);
	virtual_time_correct(&account, &shm.delays, 800 * US, false, WHOLE / 2);
	assert_int_equal(account.delay, 200 * US);
	assert_int_equal(shm.delays.most, 300 * US);
}

TEST(a_forecast_ends_at_its_horizon)
{
	struct core core = { .at = 100 * US, .delay = 7 * US, .rate = WHOLE / 2 };
	assert_int_equal(core_forecast(&core, 120 * US, 50 * US), 17 * US);
	assert_int_equal(core_forecast(&core, 900 * US, 50 * US), 32 * US);
}

static void plan_two_stages(void)
{
	shm.stages[0] = (struct stage){ .speedup = WHOLE / 2, .visits = 2 };
	shm.stages[1] = (struct stage){ .length_ns = 10, .limit_ns = 20, .forgives = true };
	shm.planned = 2;
	shm.due = 100;
	shm.limit = 200;
}

TEST(a_stage_ends_at_a_visit_after_it_is_due)
{
	plan_two_stages();
	shm.delays.most = 9;
	shm.points[0].departures = 5;
	stage_advance(&shm, 100, 7);
	stage_advance(&shm, 110, 7);
	assert_int_equal(stage_number(&shm), 0);
	shm.points[0].departures++;
	stage_advance(&shm, 120, 7);
	assert_int_equal(stage_number(&shm), 1);
	assert_int_equal(shm.snapshots[1].time - shm.snapshots[1].delay, 113);
	assert_int_equal(shm.snapshots[1].points[0].departures, 6);
	assert_int_equal(shm.delays.floor, 9);
}

TEST(without_visits_a_stage_ends_at_its_limit)
{
	plan_two_stages();
	stage_advance(&shm, 199, 0);
	assert_int_equal(stage_number(&shm), 0);
	stage_advance(&shm, 200, 0);
	assert_int_equal(stage_number(&shm), 1);
}

TEST(the_speedup_lapses_when_the_plan_runs_out)
{
	plan_two_stages();
	shm.planned = 1;
	stage_advance(&shm, 200, 0);
	assert_int_equal(stage_number(&shm), 0);
	assert_int_equal(stage_speedup(&shm, 199), WHOLE / 2);
	assert_int_equal(stage_speedup(&shm, 200), 0);
}

TEST(a_wait_earns_only_within_the_experiment)
{
	struct virtual_time sleeper = { .id = 3, .at = 1000 };
	waiting_announce(&sleeper, &shm.delays, WHOLE / 2);
	assert_int_equal(waiting_forecast(&shm.delays, 3, 1400), 200);

	shm.planned = 2;
	shm.stages[1].forgives = 1;
	stage_advance(&shm, 1500, 0);
	assert_int_equal(waiting_forecast(&shm.delays, 3, 1600), 0);
	assert_int_equal(waiting_span(&shm.delays, 1600, 600), 100);
}

TEST(spin_loops_are_known_on_both_architectures)
{
	const uint32_t load = 0xb9400001, branch = 0x34ffffc1, read_clock = 0xd53be043;
	const uint32_t yield = 0xd503203f, wfe = 0xd503205f, isb = 0xd5033fdf, nop = 0xd503201f;
	assert_true(spins_on_arm64(&(union code_around){ .words = { [3] = yield, load, branch } }));
	assert_true(spins_on_arm64(&(union code_around){ .words = { [4] = load, branch, wfe } }));
	assert_true(spins_on_arm64(&(union code_around){ .words = { [2] = isb, load, branch } }));
	assert_false(spins_on_arm64(&(union code_around){ .words = { [3] = nop, load, branch } }));
	assert_false(spins_on_arm64(&(union code_around){ .words = { [3] = isb, read_clock } }));
	assert_true(spins_on_x86(&(union code_around){ .bytes = { [14] = 0xf3, 0x90 } }));
	assert_false(spins_on_x86(&(union code_around){ .bytes = { [14] = 0x66, 0x90 } }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(a_share_weighs_its_samples, clear),
		cmocka_unit_test_setup(a_share_follows_a_change_all_the_way, clear),
		cmocka_unit_test_setup(a_new_role_starts_from_the_share_of_all, clear),
		cmocka_unit_test_setup(a_context_that_runs_no_more_loses_its_slot, clear),
		cmocka_unit_test_setup(a_clock_that_steps_back_takes_no_delay, clear),
		cmocka_unit_test_setup(others_owe_a_correction_at_once, clear),
		cmocka_unit_test_setup(a_forecast_ends_at_its_horizon, clear),
		cmocka_unit_test_setup(a_stage_ends_at_a_visit_after_it_is_due, clear),
		cmocka_unit_test_setup(without_visits_a_stage_ends_at_its_limit, clear),
		cmocka_unit_test_setup(the_speedup_lapses_when_the_plan_runs_out, clear),
		cmocka_unit_test_setup(a_wait_earns_only_within_the_experiment, clear),
		cmocka_unit_test(spin_loops_are_known_on_both_architectures),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
