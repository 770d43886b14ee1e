/* A curve of gain against speedup, put into words. */
#ifndef LEVER_CAUSAL_SHAPE_H
#define LEVER_CAUSAL_SHAPE_H

#include "causal/gain.h"

enum shape_kind {
	SHAPE_LINEAR,
	SHAPE_CAPPED,
	SHAPE_FLAT,
	SHAPE_NEGATIVE,
	SHAPE_POINT, // It gains, but only one speedup was tried.
	SHAPE_UNEVEN, // No straight line, capped or not, passes through all its intervals.
	SHAPE_UNCERTAIN,
	// With these, no curve is given:
	SHAPE_UNSEEN,
	SHAPE_PROBED, // Uprobes cost so much that no gain can be told.
};

extern const char *const shape_names[];

struct shape {
	enum shape_kind kind;
	double cap; // SHAPE_CAPPED: the most that it can gain.
	double cap_speedup; // Where that is reached; for SHAPE_NEGATIVE, where it is worst.
	double disturbance; // SHAPE_UNSEEN: as in struct gain if that is the reason, and else 0.
	bool recovers; // SHAPE_NEGATIVE: it does better again at higher speedups.
	bool displaced; // SHAPE_UNCERTAIN: other programs are the cause, so running on is no help.
	double more; // SHAPE_UNCERTAIN: how many times as long again to run, or 0 if that is no
		     // help.
};

/** Whether its interval is narrow enough to rank a target by, or to lend a curve its shape. */
static inline bool gain_is_telling(const struct gain *gain)
{
	return gain->margin <= 0.5;
}

/** Whether its gains may be shown. */
static inline bool shape_has_curve(struct shape shape)
{
	return shape.kind < SHAPE_UNSEEN;
}

/** `gains` are in order of speedup, and all have values. */
struct shape shape_of(const struct gain *gains, size_t count);

/** To be freed. */
char *shape_describe(struct shape shape, double runtime_ns);

#endif
