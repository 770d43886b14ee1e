/* How far long work has got. Whoever does it reports here, and the command line may draw it. */
#ifndef LEVER_UTIL_PROGRESS_H
#define LEVER_UTIL_PROGRESS_H

#include <stdint.h>

struct progress {
	char label[64];
	uint64_t done, total; // Within the step. A total of 0 is unknown, and `done` is then bytes.
	uint64_t item, items; // Which of several inputs the step belongs to.
};

/** `subject` is copied. */
void progress_step(const char *verb, const char *subject, uint64_t total);
void progress_advance(uint64_t done);
void progress_item(uint64_t item, uint64_t items);

struct progress progress_get(void);

#endif
