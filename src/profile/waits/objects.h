/* What threads wait for, and who ended each wait. Everything is told in order of time. */
#ifndef LEVER_PROFILE_WAITS_OBJECTS_H
#define LEVER_PROFILE_WAITS_OBJECTS_H

#include "util/memory.h"
#include "util/nomalloc/map.h"

/** A call that may end a wait: an unlock, a signal, a write. There was none if `time` is 0. */
struct release {
	int64_t time, end; // Of the call. Its end is INT64_MAX while it is unknown.
	uint32_t track, stack;
};

struct object {
	uint64_t id;
	uint32_t name; // A string, or 0.
	uint32_t blocked; // Threads.
	uint32_t arrivals; // At a barrier, in this round.
	bool is_kept; // It is the end of a thread or a process, which nobody has collected yet.
	int64_t used_at;
	struct release last;
	struct release first_unread, last_read; // Of a pipe or a socket.
	struct contention *contention; // NULL until a thread is blocked on it.
};

/** Starts zeroed. */
struct objects {
	struct map all;
	uint32_t sweep_at; // A count.
};

void objects_deinit(struct objects *objects);

/** It adds one if need be. The result holds until the next is added. */
struct object *objects_get(struct objects *objects, uint64_t id, int64_t now);

/** Forget those that have long been idle, if there are many. */
void objects_sweep(struct objects *objects, int64_t now);

void object_block(struct object *object);

/** The call wakes up to `count` of the threads that are blocked. */
void object_release(struct object *object, struct release release, uint32_t count);
/** Likewise for a lock, which has been held `since` then. */
void object_unlock(struct object *object, struct release release, uint32_t count, int64_t since);

/** A thread that has been blocked `since` then is no longer. Returns what woke it, if that is
 * known. */
struct release object_unblock(struct object *object, int64_t since);

/** Where a lock was taken by the one that held it for most of the time `since`; or 0. */
uint32_t object_holder(const struct object *object, int64_t since);

#endif
