#include "../unit.h"
#include "util/json.h"
#include "util/memory.h"
#include "util/memory_out.h"
#include "util/nomalloc/json_writer.h"

static void expect(struct memory_out *text, const char *expected)
{
	out_char(&text->out, '\0');
	assert_string_equal(memory_out_get(text).data, expected);
}

static void expect_layout(enum json_layout layout, const char *expected)
{
	CLEANUP(memory_out_deinit) struct memory_out text;
	memory_out_init(&text);
	struct json_writer json = { .out = &text.out, .layout = layout };
	json_open(&json, NULL, '{');
	json_open(&json, "a", '[');
	json_put_int(&json, NULL, INT64_MIN);
	json_open(&json, NULL, '{');
	json_close(&json, '}');
	json_break(&json, "\t");
	json_put_real(&json, NULL, 0.1);
	json_put_real(&json, NULL, __builtin_inf());
	json_close(&json, ']');
	lvr_json_key(&json, STR("\""));
	json_put_bool(&json, NULL, true);
	json_close(&json, '}');
	expect(&text, expected);
}

TEST(each_layout_has_its_commas_and_spaces)
{
	expect_layout(JSON_TIGHT, "{\"a\":[-9223372036854775808,{},\t0.1,null],\"\\\"\":true}");
	expect_layout(JSON_SPACED,
		      "{\"a\": [-9223372036854775808, {},\t0.1, null], \"\\\"\": true}");
	expect_layout(JSON_INDENTED, "{\n"
				     "  \"a\": [\n"
				     "    -9223372036854775808,\n"
				     "    {},\t0.1,\n"
				     "    null\n"
				     "  ],\n"
				     "  \"\\\"\": true\n"
				     "}");
}

static void expect_escapes(bool ascii, const char *expected)
{
	CLEANUP(memory_out_deinit) struct memory_out text;
	memory_out_init(&text);
	json_put_str(&(struct json_writer){ .out = &text.out, .ascii = ascii }, NULL,
		     STR("\"\\\n\t\r\0\x7f \xc2\x9b \xc3\xa9 \xf0\x9f\x98\x80 \xff \xe2\x82"));
	expect(&text, expected);
}

TEST(any_bytes_become_a_valid_string)
{
	expect_escapes(false, "\"\\\"\\\\\\n\\t\\u000d\\u0000\\u007f \\u009b \xc3\xa9 "
			      "\xf0\x9f\x98\x80 \\\\xff \\\\xe2\\\\x82\"");
	expect_escapes(true, "\"\\\"\\\\\\n\\t\\r\\u0000\\u007f \\u009b \\u00e9 "
			     "\\ud83d\\ude00 \\\\xff \\\\xe2\\\\x82\"");
}

TEST(integers_of_every_length_are_as_printf_has_them)
{
	for (uint64_t round = 0; round < 640; round++) {
		uint64_t seed = round;
		int64_t value = (int64_t)random_next(&seed) >> round % 64;
		CLEANUP(memory_out_deinit) struct memory_out text;
		memory_out_init(&text);
		json_put_int(&(struct json_writer){ .out = &text.out }, NULL, value);
		AUTO_FREE char *expected = format("%lld", (long long)value);
		expect(&text, expected);
	}
}

TEST(a_member_may_begin_anywhere_near_the_end_of_the_buffer)
{
	for (size_t room = 0; room < 24; room++) {
		CLEANUP(memory_out_deinit) struct memory_out text;
		memory_out_init(&text);
		text.out.size = OUT_CAPACITY - room;
		struct json_writer json = { .out = &text.out };
		json_open(&json, NULL, '{');
		json_put_int(&json, "one", 1);
		json_put_int(&json, "two", 2);
		json_close(&json, '}');
		out_char(&text.out, '\0');
		assert_string_equal(memory_out_get(&text).data + OUT_CAPACITY - room,
				    "{\"one\":1,\"two\":2}");
	}
}

TEST(copied_text_loses_its_spaces_and_trailing_commas)
{
	CLEANUP(memory_out_deinit) struct memory_out text;
	memory_out_init(&text);
	struct json_writer json = { .out = &text.out };
	const char *p = " { \"a\" : [ 1 , [ ] , ] , \"b\":{ } , } ", *end = p + strlen(p);
	while ((p = json_copy_punctuation(&json, p, end)) < end) {
		const char *token = p;
		assert_int_equal(json_skip_value(&p, end), JSON_OK);
		json_put_raw(&json, NULL, (struct str){ token, (size_t)(p - token) });
	}
	expect(&text, "{\"a\":[1,[]],\"b\":{}}");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_layout_has_its_commas_and_spaces),
		cmocka_unit_test(any_bytes_become_a_valid_string),
		cmocka_unit_test(integers_of_every_length_are_as_printf_has_them),
		cmocka_unit_test(a_member_may_begin_anywhere_near_the_end_of_the_buffer),
		cmocka_unit_test(copied_text_loses_its_spaces_and_trailing_commas),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
