/* Adds one trace's events up for a slice, by CCCL's rules. docs/build-events.md states them. */
#ifndef LEVER_COMPILE_CCCL_TALLY_H
#define LEVER_COMPILE_CCCL_TALLY_H

#include "compile/cccl/slice.h"
#include "compile/index.h"
#include "compile/namer.h"
#include "compile/totals.h"
#include "util/pattern.h"

/** Microseconds: inclusive, then exclusive. */
struct build_tally {
	int64_t total[2], max[2];
	uint32_t count;
};

/** A slice with its patterns compiled. One to a thread. */
struct build_matcher {
	const struct build_slice *slice;
	struct patterns filter, scope;
	// A cache, since symbols recur from trace to trace: a symbol's hash, with the verdict in
	// bit 0.
	uint64_t *scope_verdicts;
};

void build_matcher_init(struct build_matcher *matcher, const struct build_slice *slice);
void build_matcher_deinit(struct build_matcher *matcher);

/** Starts zeroed but for the namer's place, and serves for one trace after another. */
struct build_tallier {
	struct build_trace *trace;
	struct build_namer namer;
	uint32_t root_tu; // A string.
	struct build_index identities; // Grouped by the event's name.
	VECTOR(uint32_t) counterparts; // Once paired: the other's number for each, or BUILD_NONE.

	// For the slice that was last selected.
	VECTOR(uint32_t) reported; // Identities.
	VECTOR(struct build_tally) tallies; // By identity; the count is 0 unless it is reported.
	size_t hidden; // Events that only the scope filter kept out.

	VECTOR(struct tallied_event) events;
	VECTOR(uint32_t) keys, stack;
	VECTOR(uint8_t) verdicts;
	struct buffer scratch;
};

void build_tallier_deinit(struct build_tallier *tallier);

/** Adds the event for the whole trace. With `paired`, every identity is numbered at once. */
void build_tallier_start(struct build_tallier *tallier, struct build_trace *trace, bool compared,
			 bool paired);

/** Find the events that the slice takes, and tally them. */
void build_tallier_select(struct build_tallier *tallier, const struct build_matcher *matcher);

/** Tally them again; with `shared_only`, subtracting only children that the other trace has. */
void build_tallier_add_up(struct build_tallier *tallier, const struct build_slice *slice,
			  bool shared_only);

/** Match the identities of two that were started as `paired`. */
void build_tallier_pair(struct build_tallier *tallier, struct build_tallier *other);

struct totals_key build_tallier_key(const struct build_tallier *tallier, uint32_t identity);

#endif
