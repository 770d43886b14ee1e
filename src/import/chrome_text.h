/* Follows a Chrome trace's text in order: the forms around its events, damage, and the limits. */
#ifndef LEVER_IMPORT_CHROME_TEXT_H
#define LEVER_IMPORT_CHROME_TEXT_H

#include "import/chrome_read.h"

/** What the text so far has opened. */
enum place {
	PLACE_TOP,
	PLACE_ARRAY,
	PLACE_WRAPPED, // In the array of an object's "traceEvents".
	PLACE_TAIL, // In the rest of that object.
};

struct reading {
	struct input *input;
	const struct load_options *options;
	struct store *store;
	struct parser parser;
	struct buffer carry; // Text that is not yet understood.
	uint64_t carry_offset;
	size_t value_max; // Bytes in one event, or in any other value at the top.
	size_t retry_size; // A long event is parsed again only when the carry has doubled.
	enum place place;
	bool lost; // After malformed text, looking for the next event.
	uint64_t tail_depth;
	bool tail_in_string, tail_after_colon;
	struct buffer kept_tail; // From where it has samples on, as an object.
	uint64_t rescanned; // Bytes gone over again, in looking for events within damaged ones.
	bool recognised, cut;
	uint64_t doubts, malformed, first_malformed, cut_offset;
	struct error *error; // There is no point in going on.
};

struct segment {
	char *text;
	size_t size;
	const char *guess, *guess_end; // What has been parsed already; NULL if nothing has.
};

void reading_init(struct reading *reading, struct input *input, const struct load_options *options,
		  struct store *store, size_t value_max);

/** Take the next segment. `parser` holds the events of its guess. */
void reading_take(struct reading *reading, const struct segment *segment, struct parser *parser);

/** Also deinits. */
struct error *reading_finish(struct reading *reading);

#endif
