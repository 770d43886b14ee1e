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

/** Trace events, and the profiles that may be among them or beside them. */
store_reader chrome_read;

/** The same for a file that begins as a V8 profile does, which is all one value, and may be larger.
 */
store_reader chrome_read_profile;

#endif
