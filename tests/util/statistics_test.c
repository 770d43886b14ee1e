#include "../unit.h"
#include "util/statistics.h"

#include <math.h>

static void assert_near(double found, double expected)
{
	if (!(fabs(found / expected - 1) < 1e-4))
		fail_msg("%.9g is not %.9g", found, expected);
}

TEST(critical_values_match_the_closed_forms_and_the_tables)
{
	for (int digits = 1; digits < 12; digits++) {
		double alpha = pow(10, -digits);
		assert_near(student_critical(alpha, 1), 1 / tan(M_PI * alpha / 2));
		assert_near(student_critical(alpha, 2), sqrt(2 / (alpha * (2 - alpha)) - 2));
	}
	assert_near(student_critical(0.05, 8), 2.3060);
	assert_near(student_critical(0.001, 30), 3.6460);
	assert_near(student_critical(0.05, 1e9), 1.95996);
}

static double normal(uint64_t *seed)
{
	double u = (double)(random_next(seed) >> 11) / 0x1p53,
	       v = (double)(random_next(seed) >> 11) / 0x1p53;
	return sqrt(-2 * log(1 - u)) * cos(2 * M_PI * v);
}

TEST(intervals_cover_the_truth_as_often_as_they_claim)
{
	static const struct {
		size_t counts[2];
		double spread;
	} cases[] = { { { 5, 5 }, 1 }, { { 5, 10 }, 4 }, { { 5, 1 }, 1 } };
	uint64_t seed = 1;

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		int covered = 0;
		for (int trial = 0; trial < 10000; trial++) {
			double a[10], b[10];
			for (int n = 0; n < 10; n++) {
				a[n] = normal(&seed);
				b[n] = 3 + cases[i].spread * normal(&seed);
			}
			struct interval found;
			assert_true(sample_difference(sample_of(a, cases[i].counts[0]),
						      sample_of(b, cases[i].counts[1]), 0.05,
						      &found));
			covered += found.low < 3 && found.high > 3;
		}
		assert_in_range(covered, 9400, 9620);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(critical_values_match_the_closed_forms_and_the_tables),
		cmocka_unit_test(intervals_cover_the_truth_as_often_as_they_claim),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
