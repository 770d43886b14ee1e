/* Output to memory. */
#ifndef LEVER_UTIL_MEMORY_OUT_H
#define LEVER_UTIL_MEMORY_OUT_H

#include "util/nomalloc/out.h"

struct memory_out {
	struct out out;
	struct buffer bytes; // What has been flushed. Its user may empty it.
};

void memory_out_init(struct memory_out *text);
void memory_out_deinit(struct memory_out *text);

/** All so far. Valid until more is written. */
struct str memory_out_get(struct memory_out *text);

#endif
