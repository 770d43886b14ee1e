#include "mpi/locks.h"

#include "util/nomalloc/identity.h"
#include "util/nomalloc/sort.h"

// A window's calls meet in slices of time, so that they need not all be in memory at once.
#define SLICE_NS (100 * NS_PER_MS)
#define WAIT_MIN_NS 2000 // A shorter call only did its own work.

/** A row of a map. */
struct epoch {
	uint64_t key;
	int64_t since;
	bool is_exclusive;
};

/** A `target` of -1 is every rank. */
static uint64_t epoch_key(uint64_t window, int64_t target)
{
	return hash_identity(&target, sizeof(target), window);
}

static void emit(struct ranks *ranks, struct meeting meeting, uint64_t window, int64_t slice,
		 unsigned flags)
{
	meeting.key = hash_identity(&slice, sizeof(slice), ~window);
	meeting.flags |= (uint16_t)flags;
	shuffle_add(&ranks->meetings, &meeting);
}

void locks_add(struct ranks *ranks, struct map *epochs, struct meeting meeting,
	       const struct details *details)
{
	uint64_t window = details->window, key = epoch_key(window, details->peer);
	int64_t step = details->lock_step;
	if (step == LOCK_SHARED || step == LOCK_EXCLUSIVE) {
		struct epoch *fresh = MAP_ADD(epochs, struct epoch, key);
		must(fresh);
		*fresh = (struct epoch){ key, meeting.enter, step == LOCK_EXCLUSIVE };
	}
	const struct epoch *epoch = MAP_FIND(epochs, struct epoch, key);
	epoch = epoch ? epoch : MAP_FIND(epochs, struct epoch, epoch_key(window, -1));
	if (!epoch)
		return;
	meeting.flags = MEETING_LOCK | (epoch->is_exclusive ? MEETING_EXCLUSIVE : 0);
	meeting.target = (uint32_t)(details->peer + 1);
	meeting.epoch_us = (uint32_t)LESSER((meeting.enter - epoch->since) / 1000, UINT32_MAX);
	int64_t first = meeting.enter / SLICE_NS, last = meeting.exit / SLICE_NS;
	if (step == LOCK_RELEASE) {
		emit(ranks, meeting, window, first, 0);
		MAP_REMOVE(epochs, struct epoch, key);
	}
	// All of the holder's time counts, whatever the waiter did. And a wait ends soon after the
	// unlock, so the last two slices are enough.
	meeting.window = (struct window){ 0 };
	for (int64_t slice = GREATER(first, last - 1);
	     slice <= last && meeting.exit - meeting.enter >= WAIT_MIN_NS; slice++)
		emit(ranks, meeting, window, slice, MEETING_WAITS | MEETING_SEVERAL);
}

static int64_t epoch_start(const struct meeting *side)
{
	return side->enter - side->epoch_us * 1000LL;
}

static bool holds_up(const struct meeting *release, const struct meeting *waiter)
{
	if (release->flags & MEETING_WAITS || release->member == waiter->member ||
	    !((release->flags | waiter->flags) & MEETING_EXCLUSIVE) ||
	    (release->target && waiter->target && release->target != waiter->target))
		return false;
	// An unlock that came later and ended later was itself waiting, for this one.
	return epoch_start(release) < epoch_start(waiter) || release->exit <= waiter->exit;
}

const struct meeting *locks_find_release(const struct meeting *waiter,
					 const struct meeting *const *sides, size_t count)
{
	for (size_t at = COUNT_LEADING(i, count, sides[i]->enter <= waiter->exit);
	     at-- > 0 && sides[at]->enter > waiter->enter;) {
		if (holds_up(sides[at], waiter))
			return sides[at];
	}
	return NULL;
}
