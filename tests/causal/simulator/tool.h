/* The tool's real schedule, study, chooser and estimates, serving the simulated machine. */
#ifndef SIMULATOR_TOOL_H
#define SIMULATOR_TOOL_H

#include "causal/experiments/schedule.h"
#include "machine.h"

extern struct schedule tool;

/** Profile `program` with the machine's engine. The results stay until tool_deinit(). */
void tool_run(void (*program)(void), struct study_options options);
void tool_deinit(void);

/** What the profile says of speeding up a function, or its waits, for the first point. */
struct gain tool_gain(enum code code, enum target_kind kind, double speedup);

// For the engines, in place of walking a stack:

bool tool_is_in(const struct thread *thread, uint32_t target);
void tool_take_sample(uint32_t weight_ns, uint8_t flags);

#endif
