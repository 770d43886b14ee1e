#include "../unit.h"
#include "format/checksum.h"
#include "util/nomalloc/hash.h"
#include "util/nomalloc/identity.h"
#include "util/nomalloc/map.h"

/** Among arrays of floats that are 0 but for two small whole numbers, at any two places. */
static size_t collisions(uint64_t (*hash)(const void *, size_t, uint64_t))
{
	struct map seen = { 0 };
	size_t arrays = 0;
	for (int first = 0; first < 16; first++) {
		for (int second = first + 1; second < 16; second++) {
			for (int a = 1; a <= 16; a++) {
				for (int b = 1; b <= 16; b++, arrays++) {
					float array[32] = { 0 };
					array[first] = (float)a;
					array[second] = (float)b;
					assert_non_null(MAP_ADD(&seen, uint64_t,
								hash(array, sizeof(array), 0)));
				}
			}
		}
	}
	size_t distinct = seen.count;
	lvr_map_deinit(&seen);
	return arrays - distinct;
}

TEST(only_the_checksum_confuses_ordinary_arrays)
{
	assert_true(collisions(lvr_checksum) > 0);
	assert_int_equal(collisions(lvr_hash), 0);
	assert_int_equal(collisions(hash_identity), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_checksum_confuses_ordinary_arrays),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
