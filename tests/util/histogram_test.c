#include "../unit.h"
#include "util/histogram.h"

#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
	int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
	return (a > b) - (a < b);
}

TEST(percentiles_are_within_one_percent_and_merging_changes_none)
{
	static int64_t values[5000];
	for (uint64_t round = 0; round < 300; round++) {
		uint64_t seed = round;
		size_t count = 1 + random_below(&seed, round % 2 ? 300 : 5000);
		size_t split = random_below(&seed, (unsigned)count + 1);
		unsigned least_shift = 1 + random_below(&seed, 63);
		struct histogram all = { 0 }, parts[2] = { 0 };
		for (size_t i = 0; i < count; i++) {
			unsigned shift = least_shift + random_below(&seed, 64 - least_shift);
			values[i] = (int64_t)(random_next(&seed) >> shift);
			histogram_add(&all, values[i]);
			histogram_add(&parts[i < split], values[i]);
		}
		histogram_merge(&parts[0], &parts[1]);
		qsort(values, count, sizeof(*values), ascending);

		assert_int_equal(parts[0].count, count);
		assert_int_equal(parts[0].min, values[0]);
		assert_int_equal(parts[0].max, values[count - 1]);
		for (unsigned percent = 1; percent <= 100; percent++) {
			int64_t truth = values[(count * percent + 99) / 100 - 1];
			int64_t found = histogram_percentile(&all, percent);
			assert_true(llabs(found - truth) <=
				    (count > HISTOGRAM_EXACT ? truth / 100 : 0));
			assert_int_equal(histogram_percentile(&parts[0], percent), found);
		}
		histogram_deinit(&all);
		histogram_deinit(&parts[0]);
		histogram_deinit(&parts[1]);
	}
}

TEST(a_bucket_holds_more_than_its_cell_does)
{
	struct histogram histogram = { 0 }, twice = { 0 };
	for (int i = 0; i < 1000000; i++)
		histogram_add(&histogram, i < 490000 ? 10 : i < 990000 ? 100 : 1000);
	histogram_merge(&twice, &histogram);
	histogram_merge(&twice, &histogram);
	assert_int_equal(histogram_percentile(&twice, 49), 10);
	assert_int_equal(histogram_percentile(&twice, 50), 100);
	assert_int_equal(histogram_percentile(&twice, 99), 100);
	assert_int_equal(histogram_percentile(&twice, 100), 1000);
	histogram_deinit(&histogram);
	histogram_deinit(&twice);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentiles_are_within_one_percent_and_merging_changes_none),
		cmocka_unit_test(a_bucket_holds_more_than_its_cell_does),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
