/*
 * Preloaded into a build command. A process that turns out to be a compiler becomes the launcher,
 * which then runs it. So a Makefile need not be edited, however it names its compilers.
 */
#include "compile/agent/compiler.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

/** glibc passes a constructor the arguments of main(). */
__attribute__((constructor)) static void become_launcher(int argc, char **argv)
{
	char *launcher = getenv(BUILD_ENV_LAUNCHER);
	if (argc < 2 || !launcher || !getenv(BUILD_ENV_TRACES))
		return;
	// A cache would hand the work to its server, where no hook sees it.
	if (!build_compiler_named(argv[build_is_cache(argv[0])]))
		return;
	int saved = errno;
	char **words = calloc((size_t)argc + 3, sizeof(char *));
	// NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel hands it over.
	char *path = (char *)getauxval(AT_EXECFN);
	if (words) {
		words[0] = launcher;
		words[1] = BUILD_LAUNCH_WORD;
		words[2] = path && build_compiler_named(path) ? path : argv[0];
		memcpy(words + 3, argv + 1, (size_t)(argc - 1) * sizeof(char *));
		execv(launcher, words);
	}
	free(words);
	errno = saved;
}
