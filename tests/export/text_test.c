#include "../unit.h"
#include "export/text.h"
#include "format/file.h"
#include "util/memory.h"
#include "util/units.h"

static void assert_made(char *made, const char *expected)
{
	assert_string_equal(made, expected);
	free(made);
}

TEST(overlong_forms_surrogates_and_reordering_are_escaped)
{
	assert_made(text_escape(STR("\xc0\xaf\xed\xa0\x80\xf4\x90\x80\x80"), ESCAPE_INVALID),
		    "\\xc0\\xaf\\xed\\xa0\\x80\\xf4\\x90\\x80\\x80");
	assert_made(text_escape(STR("\xe2\x80\xae\t😀\xe2\x80\xac"), ESCAPE_CONTROLS),
		    "\\u202e\t😀\\u202c");
}

TEST(shortening_goes_by_width_on_screen)
{
	assert_int_equal(text_width("a日本e\xcc\x81"), 6);
	assert_made(text_shorten("abcdefgh", 8, ".."), "abcdefgh");
	assert_made(text_shorten("abcdefghi", 8, ".."), "abc..ghi");
	assert_made(text_shorten("日本語日本語", 7, "…"), "日…本語");
}

TEST(a_long_signature_keeps_its_name)
{
	const char *name = "void map<pair<int, int>, T>::find<N>(const key<int> &)";
	assert_made(text_shorten(name, 45, ".."), "void map<..>::find<N>(const key<..> &)");
	assert_made(text_shorten(name, 30, ".."), "void map<..>::find<N>(..)");
	assert_made(text_shorten("bool operator<(a, b)", 19, ".."), "bool operator<(..)");
}

TEST(quantities_round_into_the_next_unit)
{
	assert_string_equal(show_ns(999).text, "999 ns");
	assert_string_equal(show_ns(999499).text, "999 us");
	assert_string_equal(show_ns(999500).text, "1.00 ms");
	assert_string_equal(show_ns(-12345).text, "-12.3 us");
	assert_string_equal(show_ns(7200000000000).text, "7200 s");
	assert_string_equal(show_count(-123456).text, "-123,456");
}

TEST(times_and_sizes_are_read_as_typed)
{
	int64_t ns;
	uint64_t bytes;
	assert_true(parse_ns("1.000000001s", &ns) && ns == 1000000001);
	assert_true(parse_ns(".5 ms", &ns) && ns == 500000);
	assert_false(parse_ns("-1s", &ns) || parse_ns("1e30s", &ns) || parse_ns("nans", &ns));
	assert_true(lvr_keep_last_parse("1.5MiB", &bytes) && bytes == 1572864);
	assert_true(lvr_keep_last_parse("65536", &bytes) && bytes == 65536);
	assert_true(lvr_keep_last_parse("16gb", &bytes) && bytes == 16ull << 30);
	assert_false(lvr_keep_last_parse("65535", &bytes) || lvr_keep_last_parse("1MX", &bytes) ||
		     lvr_keep_last_parse("18446744073709617152", &bytes));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(overlong_forms_surrogates_and_reordering_are_escaped),
		cmocka_unit_test(shortening_goes_by_width_on_screen),
		cmocka_unit_test(a_long_signature_keeps_its_name),
		cmocka_unit_test(quantities_round_into_the_next_unit),
		cmocka_unit_test(times_and_sizes_are_read_as_typed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
