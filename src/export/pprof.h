/* Writes pprof's profile.proto, which the caller compresses. */
#ifndef LEVER_EXPORT_PPROF_H
#define LEVER_EXPORT_PPROF_H

#include "trace/nomalloc/catalog.h"
#include "util/error.h"
#include "util/memory.h"
#include "util/nomalloc/out.h"

#define PPROF_TYPES_MAX 8
// Each sample lists all of its callers. More of those in all are refused.
#define PPROF_FRAMES_MAX (1ull << 28)

struct pprof_sample {
	uint32_t stack;
	uint32_t track; // Its labels "pid", "tid" and "thread"; or NO_TRACK.
	int64_t values[PPROF_TYPES_MAX];
};

/** Starts zeroed; free its samples. */
struct pprof_profile {
	struct {
		const char *name, *unit;
	} types[PPROF_TYPES_MAX];
	size_t type_count;
	size_t shown_type; // The one that pprof shows unless it is asked for another.
	int64_t duration_ns; // Or 0.
	VECTOR(struct pprof_sample) samples;
};

struct error *pprof_write(struct out *out, const struct catalog *catalog,
			  const struct pprof_profile *profile);

#endif
