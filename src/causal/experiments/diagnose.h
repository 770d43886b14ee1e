/* Why a study has no results, or thin ones, and what to do about it. */
#ifndef LEVER_CAUSAL_EXPERIMENTS_DIAGNOSE_H
#define LEVER_CAUSAL_EXPERIMENTS_DIAGNOSE_H

#include "causal/experiments/refusal.h"
#include "causal/experiments/schedule.h"

/** Before the run: an error if the program has that line's file, but no code on the line. */
struct error *diagnose_check_line(const char *command, struct source_line line);

/** For a study that finished no experiment. */
struct error *diagnose_nothing(struct schedule *schedule, const struct run_outcome *outcome);

void diagnose_warnings(struct schedule *schedule, struct result *result);

#endif
