/* Everything that was dropped, repaired or is in doubt, counted by kind so that none is silent. */
#ifndef LEVER_TRACE_NOMALLOC_LOSS_H
#define LEVER_TRACE_NOMALLOC_LOSS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum loss {
	LOSS_STILL_RECORDING,
	LOSS_CUT_BYTES,
	LOSS_DAMAGED_HEADER,
	LOSS_DAMAGED_BYTES,
	LOSS_MISSING_BLOCKS,
	LOSS_DROPPED,
	LOSS_OVERWRITTEN,
	LOSS_END_WITHOUT_BEGIN,
	LOSS_UNMATCHED_END,
	LOSS_UNTRACKED,
	LOSS_SHORTENED_NAME,
	LOSS_UNKNOWN_SITE,
	LOSS_UNRESOLVED_FUNCTION,
	LOSS_UNFILTERED,
	LOSS_TWO_RUNTIMES,
	LOSS_STALL_MS,
	LOSS_NOT_AN_EVENT,
	LOSS_BAD_TIME,
	LOSS_BAD_DURATION,
	LOSS_STRAY_END,
	LOSS_EMPTY_COUNTER,
	LOSS_UNSUPPORTED,
	LOSS_BAD_ESCAPE,
	LOSS_OVERLAP,
	LOSS_UNLINKED_FLOW,
	LOSS_NOT_FINITE,
	LOSS_BAD_SPAN,
	LOSS_UNKNOWN_STACK,
	LOSS_OTHER_WEIGHT,
	LOSS_KINDS,
};

struct losses {
	uint64_t count[LOSS_KINDS];
	int write_errno; // Why events were dropped.
	int64_t whole_from_ns; // From the trace's start to where nothing was overwritten.
};

#define LOSS_TEXT_MAX 256

/** Put one kind of loss in words. False if there was none. */
bool lvr_loss_describe(const struct losses *losses, enum loss kind, char ret[LOSS_TEXT_MAX]);

#endif
