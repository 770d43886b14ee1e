#include "symbols/system_code.h"

#include "util/nomalloc/sys.h"
#include "util/path.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>

bool scope_matches(const char *pattern, const char *text)
{
	const char *resume = NULL, *skipped = NULL;
	while (*text) {
		if (*pattern == '%') {
			resume = ++pattern;
			skipped = text;
		} else if (*pattern == *text) {
			pattern++;
			text++;
		} else if (resume) {
			pattern = resume;
			text = ++skipped;
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "%")];
}

/** `patterns` are separated by spaces. */
static bool matches_one_of(const char *patterns, const char *text)
{
	AUTO_FREE char *copy = format("%s", patterns);
	for (char *rest = copy; rest;) {
		if (scope_matches(strsep(&rest, " "), text))
			return true;
	}
	return false;
}

/** A container's file is reached through one of its processes. */
static const char *within_container(const char *path)
{
	return scope_matches("/proc/%/root/%", path) ? strstr(path, "/root/") + strlen("/root") :
						       path;
}

bool is_system_program(const char *path)
{
	return matches_one_of("/bin/% /sbin/% /usr/bin/% /usr/sbin/%", within_container(path)) ||
	       is_system_library(path);
}

bool is_system_library(const char *path)
{
	static const char folders[] = "/usr/lib% /lib/% /lib32/% /lib64/% /libx32/%";
	static const char names[] =
		"liblever.so% "
		// C
		"libc.so% libc-2.%.so libm.so% libm-2.%.so libmvec.so% libpthread.so% "
		"libpthread-2.%.so libdl.so% librt.so% ld-linux%.so% ld-2.%.so ld-musl-%.so% "
		// C++
		"libstdc++.so% libc++.so% libc++abi.so% libunwind.so% "
		// The compilers' support; Python's wheels put a hash in the names of their copies.
		"libgcc_s.so% libatomic.so% libgomp.so% libgomp-%.so% libomp.so% libiomp5.so "
		"libgfortran.so% libgfortran-%.so% libquadmath.so% libquadmath-%.so% libasan.so% "
		"libtsan.so% libubsan.so% liblsan.so% libclang_rt.%.so "
		// Rust
		"libstd-%.so";
	path = within_container(path);
	return *path != '/' || matches_one_of(folders, path) ||
	       matches_one_of(names, path_name(path));
}

/** As in include/c++/12, include/x86_64-linux-gnu/c++/12 and libc++'s include/c++/v1. */
static bool is_cpp_header(const char *path)
{
	const char *include = strstr(path, "/include/");
	for (const char *at = include; at && (at = strstr(at, "/c++/")); at++) {
		const char *version = at + strlen("/c++/");
		size_t size = *version == 'v' ? 1 + strspn(version + 1, "0123456789") :
						strspn(version, "0123456789.");
		if (size > (*version == 'v') && version[size] == '/')
			return true;
	}
	return false;
}

bool is_system_source(const char *path)
{
	// They are tried for each line of the program, so they are split beforehand.
	static const char *const patterns[] = {
		"/usr/include/%",
		"/usr/lib%",
		"%/lever/lever.h",
		// The C library of a cross-compiler, of conda and of Nix.
		"%/sysroot/usr/include/%",
		"/nix/store/%-glibc-%",
		// The compilers' own headers, and the sources of what they link in.
		"%/lib/gcc/%/include%/%",
		"%/lib64/gcc/%/include%/%",
		"%/lib/clang/%/include/%",
		"%/lib64/clang/%/include/%",
		"%/libstdc++-v3/%",
		"%/libcxx/include/%",
		"%/libcxx/src/%",
		"%/libcxxabi/src/%",
		// Rust's library, as released, as rustup has it, and as distributions build it.
		"/rustc/%",
		"/rust/deps/%",
		"%/lib/rustlib/%",
		"%/library/core/src/%.rs",
		"%/library/alloc/src/%.rs",
		"%/library/std/src/%.rs",
	};
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		if (scope_matches(patterns[i], path))
			return true;
	}
	return is_cpp_header(path);
}

bool is_standard_function(const char *name)
{
	return matches_one_of("std::% __gnu_cxx::% __cxxabiv1::% __cxa_% _Unwind_% _gfortran_% "
			      "<std::% <core::% <alloc::%", // Rust's methods.
			      name);
}

bool is_libc_function(const char *name)
{
	void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
	bool found = libc && dlsym(libc, name);
	if (libc)
		dlclose(libc);
	return found ||
	       matches_one_of(
		       "_% start_thread clone3 do_futex_wait futex_% new_do_write sysmalloc%",
		       name);
}
