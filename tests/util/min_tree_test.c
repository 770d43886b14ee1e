#include "../unit.h"
#include "util/min_tree.h"

TEST(it_finds_what_a_walk_would)
{
	struct min_tree tree = { 0 };
	int64_t values[70];
	assert_int_equal(min_tree_find(&tree, 0, 0), SIZE_MAX);
	for (size_t count = 1; count <= 70; count++) {
		values[count - 1] = (int64_t)(count * 37 % 23);
		min_tree_set(&tree, count - 1, values[count - 1]);
		values[count / 2] += 3;
		min_tree_set(&tree, count / 2, values[count / 2]);
		for (size_t from = 0; from <= count; from++) {
			for (int64_t limit = -1; limit < 30; limit++) {
				size_t first = from;
				while (first < count && values[first] > limit)
					first++;
				assert_int_equal(min_tree_find(&tree, from, limit),
						 first < count ? first : SIZE_MAX);
			}
		}
	}
	min_tree_deinit(&tree);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_finds_what_a_walk_would),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
