#include "../unit.h"
#include "util/memory.h"
#include "util/nomalloc/intern.h"

#include <stdio.h>

#define KEYS 3000

struct row {
	uint64_t key, value, padding;
};

/** Multiples of this have the same hash, for it is the inverse of map_hash()'s factor. */
#define COLLIDING 0xf1de83e19937733dull

TEST(adding_and_removing_at_random_agrees_with_an_array)
{
	assert_int_equal(map_hash(COLLIDING), map_hash(5 * COLLIDING));
	const uint64_t strides[] = { 1, 4096, 1ull << 40, COLLIDING };
	for (uint64_t round = 0; round < 16; round++) {
		uint64_t seed = round, stride = strides[round % 4], values[KEYS] = { 0 };
		unsigned keys = stride == COLLIDING || round < 8 ? 300 : KEYS, count = 0;
		CLEANUP(lvr_map_deinit) struct map map = { 0 };
		for (uint64_t step = 1; step <= 20000; step++) {
			unsigned i = random_below(&seed, keys);
			struct row *row = MAP_FIND(&map, struct row, i * stride);
			assert_int_equal(row ? row->value : 0, values[i]);
			if (random_below(&seed, 3) == 0) {
				MAP_REMOVE(&map, struct row, i * stride);
				count -= values[i] != 0;
				values[i] = 0;
			} else {
				row = MAP_ADD(&map, struct row, i * stride);
				assert_int_equal(row->key, i * stride);
				assert_int_equal(row->value, values[i]);
				count += !values[i];
				row->value = values[i] = step;
			}
			assert_int_equal(map.count, count);
		}
		for (uint32_t i = 0; i < count; i++)
			assert_int_equal(map_find_number(&map, sizeof(struct row),
							 MAP_ROWS(&map, struct row)[i].key),
					 i);
	}
}

TEST(a_cleared_map_numbers_its_rows_from_zero_again)
{
	CLEANUP(lvr_map_deinit) struct map map = { 0 };
	const uint32_t sizes[] = { 0, 5000, 3, 0, 3, 3, 9000 };
	for (size_t round = 0; round < ARRAY_SIZE(sizes); round++) {
		for (uint32_t key = 0; key < sizes[round]; key++) {
			assert_null(MAP_FIND(&map, struct row, key));
			assert_int_equal(MAP_ADD(&map, struct row, key)->value++, 0);
			assert_int_equal(map_find_number(&map, sizeof(struct row), key), key);
		}
		lvr_map_clear(&map);
		assert_int_equal(map.count, 0);
	}
}

TEST(interned_strings_keep_their_numbers)
{
	CLEANUP(lvr_intern_deinit) struct intern intern = { 0 };
	for (int again = 0; again < 2; again++) {
		for (uint32_t i = 0; i < KEYS; i++) {
			char text[16];
			struct str key = { text, i ? (size_t)sprintf(text, "%u", i) : 0 };
			assert_int_equal(lvr_intern_find(&intern, key), again ? i : INTERN_NONE);
			assert_int_equal(lvr_intern_add(&intern, key), i);
			assert_true(str_equal(intern_get(&intern, i), key));
		}
	}
	assert_int_equal(intern_count(&intern), KEYS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(adding_and_removing_at_random_agrees_with_an_array),
		cmocka_unit_test(a_cleared_map_numbers_its_rows_from_zero_again),
		cmocka_unit_test(interned_strings_keep_their_numbers),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
