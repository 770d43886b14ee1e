/* Turns a call, by its args and its messages, into its side of each meeting. */
#ifndef LEVER_MPI_SIDES_H
#define LEVER_MPI_SIDES_H

#include "mpi/details.h"
#include "mpi/ranks.h"
#include "util/nomalloc/map.h"

#define POSTINGS 4096

struct flow {
	uint64_t id;
	bool out;
};

/** Starts zeroed, but for its first three members. `window` may be NULL. */
struct sides {
	uint64_t rank; // Of the member whose calls are being added.
	void (*emit)(struct sides *sides, const struct meeting *side);
	/** The window of the call that is being added, which lasts `ns`; see calls.c. */
	struct window (*window)(struct sides *sides, int64_t peer, bool from_enter, int64_t ns);
	VECTOR(struct flow) flows; // The messages that the call sends or receives.
	struct map started; // Collectives with partners or an order, that a wait will complete.
	struct meeting
		postings[POSTINGS]; // The last calls that posted receives. The key is their number.
};

void sides_deinit(struct sides *sides);

/** Forget what the member before had left open. */
void sides_reset(struct sides *sides);

/**
 * `meeting` has the call's member, thread, place and times, and MEETING_FINALIZE if it is that.
 * Returns how many messages it sends.
 */
size_t sides_add(struct sides *sides, struct meeting meeting, const struct details *details);

#endif
