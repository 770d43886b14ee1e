#include "../unit.h"
#include "mpi/functions.h"

/** What is left of 8 ms in which one function was seen for so long. */
static struct function_tally settled(double seen_ms, double in_line_ms)
{
	struct function_tally usual = { 0 },
			      tally = { .ns = 8e6,
					.seen_ns = seen_ms * 1e6,
					.in_line_ns = in_line_ms * 1e6,
					.functions = { { 1, (float)(seen_ms * 1e6) } } };
	function_tally_settle(&tally, &usual);
	return tally;
}

TEST(samples_stand_for_a_whole_stretch_but_not_for_its_time_off_the_core)
{
	assert_float_equal(settled(7, 0).functions[0].ns, 8e6, 1);
	assert_float_equal(settled(9, 0).functions[0].ns, 8e6, 1);
	assert_float_equal(settled(1.5, 0).functions[0].ns, 2e6, 1);
	assert_float_equal(settled(2.5, 5).functions[0].ns, 3e6, 1);
	assert_float_equal(settled(2.5, 5).in_line_ns, 5e6, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			samples_stand_for_a_whole_stretch_but_not_for_its_time_off_the_core),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
