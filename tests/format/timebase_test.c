#include "../unit.h"
#include "format/timebase.h"

// Two ticks a nanosecond.
static const struct clock_sync calibration[2] = { { 1000, 500 }, { 401000, 200500 } };

static int64_t convert(const struct clock_sync *syncs, size_t count, int64_t near_ns,
		       uint64_t ticks)
{
	struct timebase timebase = { 0 };
	while (count-- > 0)
		assert_true(lvr_timebase_add(&timebase, syncs[count]));
	assert_true(lvr_timebase_finish(&timebase, calibration));
	const struct timebase_line *line = lvr_timebase_find(&timebase, near_ns);
	int64_t ns = timebase_convert(&line, ticks);
	lvr_timebase_deinit(&timebase);
	return ns;
}

TEST(calibration_alone_gives_a_rate)
{
	assert_int_equal(convert(NULL, 0, 600, 3000), 1500);
}

TEST(a_rate_that_drifts_is_followed)
{
	// In the second second, CLOCK_MONOTONIC is slewed by 400 parts in a million.
	const struct clock_sync syncs[] = { { 2000001000, 1000000500 },
					    { 4000001000, 2000400500 } };
	assert_int_equal(convert(syncs, 2, 600, 1000001000), 500000500);
	assert_in_range(convert(syncs, 2, 600, 3000001000), 1500200499, 1500200500);
}

TEST(a_counter_that_ran_through_a_suspend_squeezes_nothing)
{
	const struct clock_sync syncs[] = { { 2000001000, 1000000500 },
					    { 900000001000, 2000000500 } };
	assert_int_equal(convert(syncs, 2, 1000000500, 2000003000), 1000001500);
	assert_int_equal(convert(syncs, 2, 2000000500, 900000003000), 2000001500);
}

TEST(a_counter_that_was_reset_has_two_lines)
{
	const struct clock_sync syncs[] = { { 2000001000, 1000000500 }, { 5000, 2000000500 } };
	assert_int_equal(convert(syncs, 2, 1000000500, 2000003000), 1000001500);
	assert_int_equal(convert(syncs, 2, 2000000500, 7000), 2000001500);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(calibration_alone_gives_a_rate),
		cmocka_unit_test(a_rate_that_drifts_is_followed),
		cmocka_unit_test(a_counter_that_ran_through_a_suspend_squeezes_nothing),
		cmocka_unit_test(a_counter_that_was_reset_has_two_lines),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
