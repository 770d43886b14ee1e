/* The hot path: no lock, no allocation, no system call and no atomic read-modify-write. */
#ifndef LEVER_RUNTIME_ZONE_H
#define LEVER_RUNTIME_ZONE_H

#include "runtime/thread.h"
#include "wire/ticks.h"

/** Write a zone's beginning or end, in the usual case. False in any other. */
static ALWAYS_INLINE bool zone_put_fast(unsigned type, uint32_t code)
{
	if (UNLIKELY(lvr_self.level))
		return false;
	lvr_self.level = 1;
	SIGNAL_FENCE();
	const struct thread *thread = lvr_self.thread;
	bool done = LIKELY(thread->fast_generation == process_generation()) &&
		    writer_put(thread->fast, counter_read(), &(struct record){ .type = type, .code = code });
	SIGNAL_FENCE();
	lvr_self.level = 0;
	return done;
}

/** Finish opening a zone that zone_push() counted. Returns its token or 0. */
uint64_t lvr_zone_begin_slowly(uint32_t code);
void lvr_zone_end_slowly(uint64_t token);

static ALWAYS_INLINE uint64_t token_at(uint64_t top)
{
	return LIKELY((uint32_t)top < TAGGED_DEPTHS) ?
		       top | (uint64_t)lvr_self.tags[(uint32_t)top] << 32 :
		       top;
}

/*
 * The depth rises before a beginning is written and falls after an end is. If a handler jumps out
 * in between, it is then too high, and the next end of an outer zone puts the trace right again.
 */

static ALWAYS_INLINE uint64_t zone_push(unsigned flags)
{
	uint64_t top = ++lvr_self.top;
	SIGNAL_FENCE();
	if (UNLIKELY((uint32_t)top >= TAGGED_DEPTHS))
		return top;
	uint16_t *tag = &lvr_self.tags[(uint32_t)top];
	*tag = (uint16_t)((*tag | TAG_EXPLICIT) + 1 + flags);
	return top | (uint64_t)*tag << 32;
}

static ALWAYS_INLINE uint64_t zone_begin(uint32_t code, unsigned flags)
{
	uint64_t token = zone_push(flags);
	return LIKELY(zone_put_fast(RECORD_SHORT_BEGIN, code)) ? token : lvr_zone_begin_slowly(code);
}

static ALWAYS_INLINE void zone_end(uint64_t token)
{
	uint64_t top = lvr_self.top;
	if (LIKELY(token == token_at(top) && (uint32_t)token && zone_put_fast(RECORD_SHORT_END, 0)))
		lvr_self.top = top - 1;
	else
		lvr_zone_end_slowly(token);
}

#endif
