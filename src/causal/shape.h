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
	SHAPE_UNCERTAIN,
	SHAPE_UNSEEN,
};

extern const char *const shape_names[];

struct shape {
	enum shape_kind kind;
	double cap; // SHAPE_CAPPED: the most that it can gain.
	double cap_speedup; // Where that is reached; for SHAPE_NEGATIVE, where it is worst.
	bool recovers; // SHAPE_NEGATIVE: it does better again at higher speedups.
	double more; // SHAPE_UNCERTAIN: how many times as long again to run.
};

/** `gains` are in order of speedup, and all have values. */
struct shape shape_of(const struct gain *gains, size_t count);

/** To be freed. */
char *shape_describe(struct shape shape, double runtime_ns);

#endif
