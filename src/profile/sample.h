/* One sample of one thread, whichever sampler took it. */
#ifndef LEVER_PROFILE_SAMPLE_H
#define LEVER_PROFILE_SAMPLE_H

#include <stddef.h>
#include <stdint.h>

#define CPU_UNKNOWN UINT32_MAX

/** Its pointers are borrowed, for the call that it is passed to. */
struct sample {
	int64_t time; // By CLOCK_MONOTONIC.
	uint32_t cpu;
	uint32_t pid, tid;
	uint32_t weight_ns; // The CPU time that it stands for.
	uint32_t flags; // enum sample_flag
	const char *thread; // Its name.
	const char *program; // The path of the process's own file, or NULL.
	const uint32_t *places; // In the code index, innermost first. One may be PLACE_GAP.
	size_t depth;
};

#endif
