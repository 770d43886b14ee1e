/* What is out of scope by default, by its path or its name. */
#include "../unit.h"
#include "symbols/system_code.h"

static void expect(bool (*is_system)(const char *), bool wanted, const char *const *texts)
{
	for (; *texts; texts++) {
		if (is_system(*texts) != wanted)
			fail_msg("%s is taken for the %s's", *texts, wanted ? "user" : "system");
	}
}

#define EXPECT(is_system, wanted, ...) \
	expect(is_system, wanted, (const char *const[]){ __VA_ARGS__, NULL })

TEST(sources)
{
	EXPECT(is_system_source, true, "/usr/include/stdio.h",
	       "/opt/gcc-14/include/c++/14.1.0/bits/stl_algo.h",
	       "/opt/rh/gcc-toolset-13/root/usr/include/c++/13/vector",
	       "/home/a/conda/x86_64-conda-linux-gnu/include/c++/12.3.0/bits/hashtable.h",
	       "/home/a/conda/lib/gcc/x86_64-conda-linux-gnu/14.2.0/include/c++/vector",
	       "/home/a/conda/x86_64-conda-linux-gnu/sysroot/usr/include/bits/string3.h",
	       "/home/a/llvm/include/c++/v1/__algorithm/sort.h",
	       "/home/a/llvm/lib/clang/18/include/emmintrin.h",
	       "/build/gcc/x86_64-linux-gnu/libstdc++-v3/include/bits/basic_string.h",
	       "/rustc/90c541806f23a127002de5b4038be731ba1458ca/library/core/src/iter/range.rs",
	       "/home/a/.rustup/toolchains/stable/lib/rustlib/src/rust/library/alloc/src/vec/mod.rs",
	       "/usr/src/rustc-1.63.0/library/std/src/rt.rs");
	EXPECT(is_system_source, false, "/home/a/c++/12/main.cpp", "/opt/app/include/c++/api.h",
	       "/home/a/app/include/c++/vector/math.h", "/home/a/app/include/c++/v/math.h",
	       "/home/a/library/core/src/db.c", "/home/a/conda/include/mine.h");
}

TEST(libraries)
{
	EXPECT(is_system_library, true, "/usr/lib64/libz.so.1", "/lib/libz.so.1", "[vdso]",
	       "/proc/7/root/usr/lib/libz.so.1", "/home/a/conda/lib/libstdc++.so.6.0.33",
	       "/opt/llvm/lib/libc++.so.1.0", "/opt/gcc/lib64/libgomp.so.1",
	       "/nix/store/abc-glibc-2.39/lib/libc.so.6",
	       "/home/a/.rustup/toolchains/stable/lib/libstd-52417a9a08ba8fb9.so");
	EXPECT(is_system_library, false, "/opt/app/lib/libcore.so", "/library/build/libmine.so",
	       "/home/a/libm.so.d/libmesh.so", "/usr/local/lib/libcompute.so");
}

TEST(functions)
{
	EXPECT(is_standard_function, true, "std::_Rb_tree_increment(std::_Rb_tree_node_base*)",
	       "__cxa_throw");
	EXPECT(is_standard_function, false, "parse(std::string const&)", "stdin_reader");
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(sources), cmocka_unit_test(libraries),
					    cmocka_unit_test(functions) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
