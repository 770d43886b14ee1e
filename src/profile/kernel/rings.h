/*
 * The perf rings, one for each core, that carry the recorder's records and the kernel's own of
 * every process's mappings and names. A thread does nothing but empty them, as their reader may
 * spend seconds on one program's debug information.
 */
#ifndef LEVER_PROFILE_KERNEL_RINGS_H
#define LEVER_PROFILE_KERNEL_RINGS_H

#include "profile/outside/perf_events.h"

struct rings;

/** For a map of perf events. `doorbell` is bumped when there are records. NULL, with errno set. */
struct rings *rings_create(int map_fd, uint32_t *doorbell);
void rings_destroy(struct rings *rings);

/** The next rings_read() gives all that is left. */
void rings_stop(struct rings *rings);

/**
 * Call `take` with each new record, in order of time, up to `*until`, which is lowered to the time
 * up to which all have come. The body of a PERF_RECORD_SAMPLE is one of the recorder's. Returns how
 * many were lost meanwhile.
 */
uint64_t rings_read(struct rings *rings,
		    void (*take)(void *context, const struct perf_record *record), void *context,
		    int64_t *until);

#endif
