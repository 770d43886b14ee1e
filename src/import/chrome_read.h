/*
 * Streams Chrome JSON into a store, on several threads.
 *
 * Each takes the next segment, guesses where its first event starts and parses from there. Then, in
 * file order, the bytes before the guess are parsed for real. If that ends just at the guess and
 * between events, the guess was right; if not, its events are thrown away and the segment is parsed
 * again. So the result never depends on the segments or the threads.
 */
#ifndef LEVER_IMPORT_CHROME_READ_H
#define LEVER_IMPORT_CHROME_READ_H

#include "import/chrome_store.h"
#include "util/input.h"

#define CHROME_EVENT_MAX (64u << 20)
#define CHROME_SEGMENT (256u << 10)

struct chrome_options {
	bool keep_args;
	bool reports_progress;
	unsigned threads;
	size_t segment; // Bytes: CHROME_SEGMENT, except in tests.
	uint64_t memory; // That the store may take.
};

/** Fill and finish an empty store. The error is an ERROR_NOT_A_TRACE if this is other JSON. */
struct error *chrome_read(struct input *input, const struct chrome_options *options,
			  struct store *store);

#endif
