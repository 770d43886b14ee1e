/* A process and its descendants, as they were when they were looked up. */
#ifndef LEVER_RECORD_FAMILY_H
#define LEVER_RECORD_FAMILY_H

#include "util/memory.h"
#include "util/nomalloc/proc.h"

struct relative {
	pid_t pid;
	struct process_status status;
};

/** Starts zeroed. */
struct family {
	VECTOR(struct relative) members;
};

void family_add(struct family *family, pid_t root);
void family_deinit(struct family *family);

/** Signal those that still run; 0 only asks. Returns whether there were any. */
bool family_signal(const struct family *family, int number);

#endif
