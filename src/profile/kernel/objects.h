/* Gives each thing that threads wait on a number of its own in the trace, and a name. */
#ifndef LEVER_PROFILE_KERNEL_OBJECTS_H
#define LEVER_PROFILE_KERNEL_OBJECTS_H

#include "profile/bpf/recorder/records.h"
#include "profile/kernel/recent.h"
#include "profile/outside/tasks.h"
#include "trace/activity/writer.h"

/** Starts zeroed, but for the pointers. */
struct kernel_objects {
	struct activity_writer *writer;
	struct tasks *tasks;
	struct recent names, socket_ends;
	uint64_t connections;
};

struct named_object {
	uint64_t id;
	uint32_t name; // A string of the writer's, or 0.
	uint32_t last_writer; // A tid, or 0.
};

/** Who used an object. `image` tells the process from all others, and from itself before an exec.
 */
struct object_user {
	uint32_t pid, image;
};

/** How a call used it. */
struct object_use {
	struct object_user user;
	uint32_t own_place;
	const char *futex_noun; // Such as "lock". With NULL, a futex gets no name.
	const char *file_name; // It may be empty.
};

/** The result holds until the next call. NULL for no object. */
struct named_object *kernel_objects_find(struct kernel_objects *objects,
					 const struct kernel_object *object,
					 const struct object_use *use);

/** Between batches of records. */
void kernel_objects_age(struct kernel_objects *objects);
void kernel_objects_deinit(struct kernel_objects *objects);

#endif
