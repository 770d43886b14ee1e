#include "trace/nomalloc/loss.h"

#include "util/nomalloc/sys.h"

#include <stdio.h>

/** Reads as: before, the count, the noun (with an s unless the count is 1), after. */
static const struct {
	const char *before, *noun, *after;
} wording[LOSS_KINDS] = {
	[LOSS_STILL_RECORDING] = { "still being recorded; this is the trace so far", NULL, NULL },
	[LOSS_CUT_BYTES] = { "cut off: the file lacks its last ", "byte",
			     "; showing the events that are whole" },
	[LOSS_DAMAGED_HEADER] = { "damaged header: what the recording itself lost is unknown", NULL,
				  NULL },
	[LOSS_DAMAGED_BYTES] = { "damaged: skipped ", "byte",
				 "; showing the events that are whole" },
	[LOSS_MISSING_BLOCKS] = { "missing ", "block", " of events or names" },
	[LOSS_DROPPED] = { "lost ", "event", " that could not be written" },
	[LOSS_OVERWRITTEN] = { "--keep-last let go of ", "older event", "" },
	[LOSS_END_WITHOUT_BEGIN] = { "left out ", "zone", " whose beginning is not in the trace" },
	[LOSS_UNMATCHED_END] = { "ignored ", "zone end",
				 " with no open zone to match; zones must nest, and end on the "
				 "thread that began them" },
	[LOSS_UNTRACKED] = { "dropped ", "event",
			     " nested too deeply, or made by code that lever itself called" },
	[LOSS_SHORTENED_NAME] = { "shortened ", "overlong name", "" },
	[LOSS_UNKNOWN_SITE] = { "missing the name of ", "site", ", shown as (unknown)" },
	[LOSS_UNRESOLVED_FUNCTION] = { "found no name for ", "function",
				       "; the program was stripped, rebuilt or removed" },
	[LOSS_UNFILTERED] = { "recorded ", "function",
			      " unfiltered, because the recorder was gone" },
	[LOSS_TWO_RUNTIMES] = { "found ", "extra runtime",
				" in one process; its zones do not nest with the others, which "
				"overstates self time. Link liblever.so instead of liblever.a" },
	[LOSS_STALL_MS] = { "threads spent ", "millisecond",
			    " waiting for the trace to be written, which their zones include" },
	[LOSS_NOT_AN_EVENT] = { "ignored ", "object", " with no \"ph\"" },
	[LOSS_BAD_TIME] = { "dropped ", "event",
			    " whose \"ts\" is missing, no number, or beyond 146 years of microseconds" },
	[LOSS_BAD_DURATION] = { "dropped ", "X event",
				" whose \"dur\" is missing, negative or too large" },
	[LOSS_STRAY_END] = { "ignored ", "end event", " with no open zone of that name" },
	[LOSS_EMPTY_COUNTER] = { "ignored ", "counter event", " with no numeric argument" },
	[LOSS_UNSUPPORTED] = { "ignored ", "event",
			       " of kinds that lever does not read, such as objects and memory dumps" },
	[LOSS_BAD_ESCAPE] = { "kept backslashes as they are in ", "event",
			      " with an invalid escape" },
	[LOSS_OVERLAP] = { "found ", "overlap",
			   " of zones on one thread; both are kept whole, and neither is the other's child" },
	[LOSS_UNLINKED_FLOW] = { "left out ", "flow event",
				 " with no partner, or outside any zone" },
	[LOSS_NOT_FINITE] = { "left out ", "counter value",
			      " that JSON cannot hold (NaN, infinity)" },
	[LOSS_BAD_SPAN] = { "left out ", "device operation", " with impossible times" },
	[LOSS_UNKNOWN_STACK] = { "left out ", "sample", " whose stack is not in the file" },
	[LOSS_OTHER_WEIGHT] = { "left out ", "sample",
				" of another event than the first, which cannot be added to it" },
};

bool lvr_loss_describe(const struct losses *losses, enum loss kind, char ret[LOSS_TEXT_MAX])
{
	unsigned long long count = losses->count[kind];
	if (!count)
		return false;
	if (!wording[kind].noun) {
		snprintf(ret, LOSS_TEXT_MAX, "%s", wording[kind].before);
		return true;
	}

	size_t size =
		(size_t)snprintf(ret, LOSS_TEXT_MAX, "%s%llu %s%s%s", wording[kind].before, count,
				 wording[kind].noun, count == 1 ? "" : "s", wording[kind].after);
	if (kind == LOSS_DROPPED && losses->write_errno)
		snprintf(ret + size, LOSS_TEXT_MAX - size, ": %s",
			 lvr_strerror(losses->write_errno));
	long long whole_ms = losses->whole_from_ns / NS_PER_MS + 1;
	if (kind == LOSS_OVERWRITTEN && losses->whole_from_ns > 0)
		snprintf(ret + size, LOSS_TEXT_MAX - size,
			 "; every thread is whole from %lld.%03llds on", whole_ms / 1000,
			 whole_ms % 1000);
	return true;
}
