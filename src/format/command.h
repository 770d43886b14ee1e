/* What `lever record` says of the command as a whole. Each of these is an ATTACHMENT_COMMAND. */
#ifndef LEVER_FORMAT_COMMAND_H
#define LEVER_FORMAT_COMMAND_H

#include "format/layout.h"

enum command_key {
	COMMAND_OUTCOME,
	COMMAND_PROBE, // An int64_t: what speed_probe_ns() gave.
};

/** By the kernel's count. */
struct command_outcome {
	int64_t wall_ns, cpu_ns;
	int64_t preemptions; // Involuntary context switches.
	int64_t status; // As a shell would give it.
};

#endif
