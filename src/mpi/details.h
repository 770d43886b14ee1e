/* The args that the agent gives a call's zone. docs/mpi.md says what they mean. */
#ifndef LEVER_MPI_DETAILS_H
#define LEVER_MPI_DETAILS_H

#include <stdbool.h>
#include <stdint.h>

/** An absent one is 0 or NULL, or -1 for `peer` and `source`. */
struct details {
	int64_t bytes, peer, source, ranks, blocking, needed, order, posting, polled_ns, lock_step;
	uint64_t collective, message, window;
	// Lists, as JSON strings. They point into the args.
	const char *collectives, *sends, *arrivals, *postings, *partners;
};

/** `args` is a JSON object, or NULL. */
struct details details_read(const char *args);

/** Take the next number from a list, which may be NULL. False after the last. */
bool details_next(const char **list, int base, uint64_t *ret);

#endif
