/*
 * Which libgomp a call was meant for. Libraries that were opened with RTLD_LOCAL may each have one
 * of their own, and a call that reached the wrong one would run the wrong iterations.
 */
#ifndef LEVER_PROFILE_AGENT_GOMP_FIND_H
#define LEVER_PROFILE_AGENT_GOMP_FIND_H

#include "util/nomalloc/sys.h"

#define GOMP_CALLS_MAX 96

struct gomp_runtime {
	void *calls[GOMP_CALLS_MAX];
};

/** The runtime of the region that this thread is in, or was in last; or NULL. */
extern __thread const struct gomp_runtime *lvr_gomp_current
	__attribute__((tls_model("initial-exec"), visibility("hidden")));

/** For a call from `code`. A region's first thread finds it, so that the others need no lock. */
const struct gomp_runtime *lvr_gomp_runtime(const void *code);

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker defines them.
extern const char *const __start_lever_gomp[], *const __stop_lever_gomp[];

#define GOMP_CALL(type, name, runtime)                                                        \
	__extension__({                                                                       \
		static const char *const name_ __attribute__((section("lever_gomp"), used)) = \
			#name;                                                                \
		(type)(runtime)->calls[((uintptr_t)&name_ - (uintptr_t)__start_lever_gomp) /  \
				       sizeof(void *)];                                       \
	})

#endif
