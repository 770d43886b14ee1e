#include "../unit.h"

#include "compile/advice/reach.h"
#include "compile/analysis/digest.h"
#include "compile/analysis/symbol.h"
#include "compile/command.h"
#include "compile/read/reader.h"
#include "util/path.h"

#include <sys/mman.h>
#include <unistd.h>

static void assert_made(char *made, const char *wanted)
{
	assert_string_equal(made, wanted);
	free(made);
}

TEST(paths_are_tidied_by_their_text)
{
	assert_made(path_tidy("a/./b//../c/"), "a/c");
	assert_made(path_tidy("../a/../../b"), "../../b");
	assert_made(path_tidy("/../a/.."), "/");
	assert_made(path_tidy("a/.."), ".");
	assert_null(path_within("/src/current2/a", "/src/current"));
	assert_string_equal(path_within("/a/b", "/"), "a/b");
	assert_true(path_compare("a/z", "a.b") < 0);
}

/** A report takes a trace again once it has run the preprocessor for its includes. */
TEST(a_second_digest_nests_events_of_equal_span_as_the_first_did)
{
	static const char text[] =
		"{\"traceEvents\":["
		"{\"ph\":\"X\",\"name\":\"Source\",\"ts\":0,\"dur\":90,\"args\":{\"detail\":\"in.h\"}},"
		"{\"ph\":\"X\",\"name\":\"Source\",\"ts\":0,\"dur\":90,\"args\":{\"detail\":\"out.h\"}}]}";
	int fd = memfd_create("trace", 0);
	assert_int_equal(pwrite(fd, text, strlen(text), 0), strlen(text));
	struct build_reader *reader = build_reader_create();
	char *warning;
	reader->trace.path = reader->trace.relative = "t";
	assert_null(build_reader_read(reader, fd, "t", &warning));
	assert_null(warning);
	close(fd);

	struct build_digest digest = { .namer.place.root = "/r" };
	for (int round = 0; round < 2; round++) {
		build_digest_take(&digest, &reader->trace);
		assert_int_equal(digest.items.count, 2);
		for (uint32_t i = 0; i < 2; i++) {
			bool inner = str_equal(build_digest_name(&digest, i), STR("in.h"));
			assert_int_equal(digest.items.items[i].self, inner ? 90 : 0);
		}
	}
	build_digest_deinit(&digest);
	build_reader_destroy(reader);
}

TEST(compilers_are_known_by_name)
{
	assert_int_equal(build_compiler_named("/usr/bin/x86_64-linux-gnu-g++-12"), COMPILER_GCC);
	assert_int_equal(build_compiler_named("clang++-19"), COMPILER_CLANG);
	assert_int_equal(build_compiler_named("c++"), COMPILER_ANY);
	assert_int_equal(build_compiler_named("clang-tidy-14"), COMPILER_UNKNOWN);
	assert_int_equal(build_compiler_named("gcc-ar"), COMPILER_UNKNOWN);
	assert_int_equal(build_compiler_named("cc1plus"), COMPILER_UNKNOWN);
}

TEST(families_lose_their_arguments_but_not_their_operators)
{
	static const char *const cases[][2] = {
		{ "std::vector<std::pair<int, int>>::push_back", "std::vector::push_back" },
		{ "std::operator<<<std::char_traits<char>>", "std::operator<<" },
		{ "std::operator<<char>", "std::operator<" },
		{ "a<int>::operator<<", "a::operator<<" },
		{ "a<int>::operator->", "a::operator->" },
		{ "a<int>::operator<=><int>", "a::operator<=>" },
		{ "f<(1 > 2), (lambda at a.cpp:1:2)>", "f" },
		{ "n::get [n::get<0>(n::t<int> &)]", "n::get" },
	};
	CLEANUP(lvr_buffer_deinit) struct buffer scratch = { 0 };
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(build_symbol_family(str_from(cases[i][0]), &scratch).data,
				    cases[i][1]);
}

TEST(texts_that_differ_by_a_byte_or_two_stay_apart)
{
	CLEANUP(build_strings_deinit) struct build_strings strings = { 0 };
	build_strings_clear(&strings);
	char text[80];
	uint32_t count = 1;
	for (size_t size = 2; size <= sizeof(text); size++) {
		for (size_t i = 0; i < size * size; i++) {
			memset(text, 'a', size);
			text[i / size] = 'b';
			text[i % size] = 'c';
			assert_int_equal(build_strings_add(&strings, (struct str){ text, size }),
					 count++);
		}
	}
}

/** Against cutting each edge in turn and seeing what is lost, on graphs with cycles. */
TEST(an_include_is_worth_what_only_it_reaches)
{
	for (uint64_t round = 0, seed = 1; round < 500; round++) {
		CLEANUP(build_includes_deinit) struct build_includes includes = { 0 };
		uint32_t count = 2 + random_below(&seed, 14);
		for (uint32_t i = 0; i < count; i++)
			VECTOR_PUSH(&includes.files, (struct build_included){ 0 });
		for (uint32_t left = random_below(&seed, 3 * count); left > 0; left--)
			VECTOR_PUSH(&includes.edges,
				    (struct build_include){ random_below(&seed, count),
							    random_below(&seed, count), 1 });
		CLEANUP(build_reach_deinit) struct build_reach reach;
		build_reach_init(&reach, &includes);
		for (uint32_t i = 0; i < count; i++)
			reach.nodes[i].cost = 1 << i;

		AUTO_FREE double *worth = build_reach_worth(&reach);
		for (uint32_t edge = 0; edge < reach.nodes[count].first_edge; edge++) {
			bool cut[48] = { 0 }, before[16] = { 0 }, after[16] = { 0 };
			cut[edge] = true;
			build_reach_mark(&reach, 0, NULL, before);
			build_reach_mark(&reach, 0, cut, after);
			int lost = 0;
			for (uint32_t i = 0; i < count; i++)
				lost |= (before[i] && !after[i]) << i;
			assert_int_equal((int)worth[edge], lost);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(paths_are_tidied_by_their_text),
		cmocka_unit_test(a_second_digest_nests_events_of_equal_span_as_the_first_did),
		cmocka_unit_test(compilers_are_known_by_name),
		cmocka_unit_test(families_lose_their_arguments_but_not_their_operators),
		cmocka_unit_test(texts_that_differ_by_a_byte_or_two_stay_apart),
		cmocka_unit_test(an_include_is_worth_what_only_it_reaches),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
