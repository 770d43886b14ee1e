/* Which programs are compilers. The preloaded hook uses this too, so it needs libc alone. */
#ifndef LEVER_COMPILE_AGENT_COMPILER_H
#define LEVER_COMPILE_AGENT_COMPILER_H

#include <stdbool.h>
#include <string.h>

// `lever WORD COMPILER ARGUMENT...` is the launcher. It traces only while these are set.
#define BUILD_LAUNCH_WORD "__launch"
#define BUILD_ENV_TRACES "LEVER_BUILD_TRACES" // The folder to put traces in.
#define BUILD_ENV_LAUNCHER "LEVER_BUILD_LAUNCHER" // Where lever is, for the hook.

/** COMPILER_ANY, such as "cc", is a compiler whose name does not tell which of the others it is. */
enum build_compiler { COMPILER_UNKNOWN, COMPILER_GCC, COMPILER_CLANG, COMPILER_NVCC, COMPILER_ANY };

/** By its name, which may have a target before it and a version after: x86_64-linux-gnu-g++-12. */
static inline enum build_compiler build_compiler_named(const char *path)
{
	static const struct {
		const char *name;
		enum build_compiler compiler;
	} names[] = {
		{ "gcc", COMPILER_GCC },       { "g++", COMPILER_GCC },
		{ "gfortran", COMPILER_GCC },  { "clang", COMPILER_CLANG },
		{ "clang++", COMPILER_CLANG }, { "nvcc", COMPILER_NVCC },
		{ "cc", COMPILER_ANY },	       { "c++", COMPILER_ANY },
		{ "flang", COMPILER_ANY },     { "hipcc", COMPILER_ANY },
		{ "amdclang", COMPILER_ANY },  { "amdclang++", COMPILER_ANY },
		{ "icx", COMPILER_ANY },       { "icpx", COMPILER_ANY },
		{ "ifx", COMPILER_ANY },       { "nvc", COMPILER_ANY },
		{ "nvc++", COMPILER_ANY },     { "nvfortran", COMPILER_ANY },
	};
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	size_t size = strlen(name);
	while (size && strchr("0123456789.-", name[size - 1]))
		size--;
	size_t start = size;
	while (start && name[start - 1] != '-')
		start--;
	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		if (strlen(names[i].name) == size - start &&
		    memcmp(name + start, names[i].name, size - start) == 0)
			return names[i].compiler;
	}
	return COMPILER_UNKNOWN;
}

/** Whether this wrapper may spare the compiler its work, or have it done elsewhere. */
static inline bool build_is_cache(const char *path)
{
	static const char *const names[] = { "ccache", "sccache", "distcc", "icecc", "buildcache" };
	const char *slash = strrchr(path, '/');
	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		if (strcmp(slash ? slash + 1 : path, names[i]) == 0)
			return true;
	}
	return false;
}

#endif
