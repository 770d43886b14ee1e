#ifndef LEVER_TESTS_CAUSAL_REPLAY_PROGRAMS_H
#define LEVER_TESTS_CAUSAL_REPLAY_PROGRAMS_H

#include "machine.h"

struct program {
	const char *name;
	void (*run)(long argument);
};

/** Ends with a blank one. */
extern const struct program programs[];

#endif
