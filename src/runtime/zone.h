/* The hot path: no lock, no allocation, no system call and no atomic read-modify-write. */
#ifndef LEVER_RUNTIME_ZONE_H
#define LEVER_RUNTIME_ZONE_H

#include "format/ticks.h"
#include "runtime/thread.h"

/** Write a zone's beginning or end, in the usual case. False in any other. */
static ALWAYS_INLINE bool zone_put_fast(unsigned type, uint32_t code)
{
	if (UNLIKELY(lvr_self.level))
		return false;
	lvr_self.level = 1;
	SIGNAL_FENCE();
	const struct thread *thread = lvr_self.thread;
	bool done = LIKELY(thread->fast_generation == process_generation()) &&
		    writer_put(thread->fast, counter_read(),
			       &(struct record){ .type = type, .code = code });
	SIGNAL_FENCE();
	lvr_self.level = 0;
	return done;
}

/** Finish opening a zone that lvr_self.top already counts. Returns its token or 0. */
uint64_t lvr_zone_begin_slowly(uint32_t code, unsigned flags);
void lvr_zone_end_slowly(uint64_t token);

/** Keep the tag of a zone beyond TAGGED_DEPTHS. Returns `token`. */
uint64_t lvr_zone_tag_deep(uint64_t token);
/** Whether this is the token of the latest zone at its depth. */
bool lvr_zone_is_latest(uint64_t token);

/*
 * The depth rises before a beginning is written and falls after an end is. If a handler jumps out
 * in between, it is then too high, and the next end of an outer zone puts the trace right again.
 */

/** The token of the zone that has just begun, when lvr_self.top was `top`. */
static ALWAYS_INLINE uint64_t zone_tag(uint64_t top, unsigned flags)
{
	uint64_t token = top | (uint64_t)flags << 32;
	if (UNLIKELY((uint32_t)top - 1 >= TAGGED_DEPTHS))
		return lvr_zone_tag_deep(token);
	lvr_self.tags[(uint32_t)top - 1] = (uint16_t)(token >> 32);
	return token;
}

static ALWAYS_INLINE uint64_t zone_begin(uint32_t code, unsigned flags)
{
	uint64_t top = lvr_self.top += TAG_STEP + 1;
	return LIKELY(zone_put_fast(RECORD_SHORT_BEGIN, code)) ? zone_tag(top, flags) :
								 lvr_zone_begin_slowly(code, flags);
}

static ALWAYS_INLINE void zone_end(uint64_t token)
{
	uint32_t depth = (uint32_t)token;
	if (LIKELY(depth == (uint32_t)lvr_self.top && depth - 1 < TAGGED_DEPTHS &&
		   lvr_self.tags[depth - 1] == (uint16_t)(token >> 32) &&
		   zone_put_fast(RECORD_SHORT_END, 0)))
		lvr_self.top--;
	else
		lvr_zone_end_slowly(token);
}

#endif
