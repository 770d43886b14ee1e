/*
 * Times drift from run to run, but what a compiler does, and how often, does not. So the evidence
 * of a change is the events that one side has and the other lacks, weighed by the time they took.
 */
#ifndef LEVER_COMPILE_ANALYSIS_EVIDENCE_H
#define LEVER_COMPILE_ANALYSIS_EVIDENCE_H

#include "compile/analysis/digest.h"

// Where short events are left out, one stall can bring an event in. It takes this many to be sure.
#define EVIDENCE_SUPPORT 3
// And each must be this many times as long as the cut-off.
#define EVIDENCE_MARGIN 4

/** What only this side has. Times are microseconds. */
struct build_excess {
	double time, events;
	// The part of `time` that may only have moved from another unit, and its events or lines.
	double movable_time, movable;
	double basis; // What `time` is to be a share of.
	uint32_t support; // That the other side really lacks the item; see EVIDENCE_SUPPORT.
};

/** Starts zeroed, and serves for trace after trace. */
struct build_evidence {
	struct build_excess unit, phases[PHASES];
	VECTOR(struct build_excess) items; // By the digest's numbers.

	VECTOR(uint32_t) counterparts, leaves_before;
	VECTOR(struct evidence_event) events;
};

void build_evidence_deinit(struct build_evidence *evidence);

/** `other` is NULL if the other side has no such unit. */
void build_evidence_weigh(struct build_evidence *evidence, const struct build_digest *own,
			  const struct build_digest *other);

#endif
