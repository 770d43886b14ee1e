/* The compiler launcher: runs one compile with tracing on, and files its trace. */
#ifndef LEVER_COMPILE_RUN_COMPILER_LAUNCHER_H
#define LEVER_COMPILE_RUN_COMPILER_LAUNCHER_H

#include "compile/agent/compiler.h"
#include "util/error.h"

// Set with BUILD_ENV_TRACES. The first two are for naming traces, and the last is for clang.
#define BUILD_ENV_ROOT "LEVER_BUILD_ROOT"
#define BUILD_ENV_BUILD_DIR "LEVER_BUILD_DIR"
#define BUILD_ENV_GRANULARITY "LEVER_BUILD_GRANULARITY"
// Set for a baseline: the user's tree, which it must keep out of, and the folder that is its own.
#define BUILD_ENV_OFF_LIMITS "LEVER_BUILD_OFF_LIMITS"
#define BUILD_ENV_SCRATCH "LEVER_BUILD_SCRATCH"
// Left in the folder of traces, with the reason, when a command was not run for that.
#define BUILD_REFUSAL_FILE "refused"

/** `words` ends with NULL. What is no compile, or is outside `lever build run`, is just run. */
struct error *build_run_compiler(char **words, int *ret_status);

#endif
