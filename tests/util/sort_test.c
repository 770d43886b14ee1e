#include "../unit.h"
#include "util/memory.h"
#include "util/nomalloc/sort.h"

struct item {
	uint32_t key, place, padding;
};

static size_t comparisons;

static int by_key(const void *a, const void *b)
{
	comparisons++;
	return COMPARE(((const struct item *)a)->key, ((const struct item *)b)->key);
}

static int by_key_and_place(const void *left, const void *right)
{
	const struct item *a = left, *b = right;
	return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->place, b->place);
}

TEST(any_count_sorts_stably_within_half_as_much_room)
{
	for (uint32_t count = 0; count < 600; count++) {
		uint64_t seed = count;
		AUTO_FREE struct item *items = allocate(count, sizeof(*items));
		AUTO_FREE struct item *expected = allocate(count, sizeof(*items));
		AUTO_FREE struct item *spare = allocate(count / 2 + 1, sizeof(*items));
		spare[count / 2].padding = 1;
		for (uint32_t i = 0; i < count; i++) {
			uint32_t keys[] = { random_below(&seed, 20), count - i,
					    i + random_below(&seed, 5) };
			items[i] = expected[i] = (struct item){ keys[count % 3], i, 0 };
		}
		qsort(expected, count, sizeof(*items), by_key_and_place);
		sort_items(items, count, sizeof(*items), by_key, spare);
		assert_memory_equal(items, expected, count * sizeof(*items));
		assert_int_equal(spare[count / 2].padding, 1);
	}
}

TEST(items_in_order_take_one_comparison_each)
{
	CLEANUP(lvr_buffer_deinit) struct buffer buffer = { 0 };
	assert_true(sort_buffer(&buffer, sizeof(struct item), by_key));
	for (struct item item = { 0 }; item.key < 1000; item.key++)
		assert_true(BUFFER_PUSH(&buffer, item));
	comparisons = 0;
	assert_true(sort_buffer(&buffer, sizeof(struct item), by_key));
	assert_int_equal(comparisons, 999);

	BUFFER_ITEMS(&buffer, struct item)[0].key = 5000;
	assert_true(sort_buffer(&buffer, sizeof(struct item), by_key));
	for (uint32_t i = 0; i < 1000; i++)
		assert_int_equal(BUFFER_ITEMS(&buffer, struct item)[i].key, i < 999 ? i + 1 : 5000);
}

TEST(a_search_counts_the_leading_items)
{
	for (size_t count = 0; count < 20; count++) {
		for (size_t limit = 0; limit < 22; limit++)
			assert_int_equal(COUNT_LEADING(i, count, i < limit), LESSER(count, limit));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_count_sorts_stably_within_half_as_much_room),
		cmocka_unit_test(items_in_order_take_one_comparison_each),
		cmocka_unit_test(a_search_counts_the_leading_items),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
