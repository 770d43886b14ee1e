/*
 * Follows each block that the agent tells of, from its allocation to its free. The trace gets only
 * sums: for each thread and stack, every tenth of a second, and at the moment of the peak.
 */
#ifndef LEVER_PROFILE_ALLOCATIONS_LOG_H
#define LEVER_PROFILE_ALLOCATIONS_LOG_H

#include "runtime/shm/allocation_note.h"
#include "trace/activity/writer.h"
#include "trace/table.h"

/** Starts zeroed, but for `writer`. */
struct allocation_log {
	struct activity_writer *writer;
	struct map heaps; // By process.
	struct map sums; // Since the last flush.
	int64_t flushed_at, latest;
	int64_t live_bytes, peak_bytes, peak_time;
	uint64_t peaks, flushed_peaks; // How often the peak has risen.
	double spare_count; // Estimated counts are not whole, and this is what rounding has left.
	int64_t count; // Of all allocations so far.
	bool has_own_malloc; // Some program did.
};

/** Who sent a note, and when. */
struct allocation_source {
	int64_t time;
	uint64_t process; // Tells its address space from all others.
	uint32_t track, stack; // The writer's.
};

void allocation_log_deinit(struct allocation_log *log);

/** In order of time. */
void allocation_log_take(struct allocation_log *log, struct allocation_source source,
			 struct allocation_note note);

/** What the process still had is gone. After an exit that is a leak, and after an exec it is not.
 */
void allocation_log_end_process(struct allocation_log *log, uint64_t process, int64_t time,
				bool is_exec);

/** Give the writer all the sums so far. */
void allocation_log_flush(struct allocation_log *log);

/** Warn of programs whose allocations were not seen. */
void allocation_log_report(const struct allocation_log *log, struct result *result);

#endif
