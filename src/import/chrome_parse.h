/* Parses a run of Chrome trace events. It has no effect outside the parser, so it can be a guess.
 */
#ifndef LEVER_IMPORT_CHROME_PARSE_H
#define LEVER_IMPORT_CHROME_PARSE_H

#include "import/hashed_strings.h"
#include "util/json.h"
#include "util/memory.h"
#include "util/memory_out.h"
#include "util/nomalloc/json_writer.h"

#define CHROME_NAME_MAX (4u << 20)
#define SHORT_STRINGS 4096
#define CHROME_PADDING 16 // Text to parse is followed by this many NULs.

enum parsed_flag {
	PARSED_TS = 1 << 0,
	PARSED_DUR = 1 << 1,
	PARSED_PID_TEXT = 1 << 2, // The id is a string's number.
	PARSED_TID_TEXT = 1 << 3,
	PARSED_LOCAL_ID = 1 << 4, // `id` holds within the process only.
	PARSED_BIND_ENCLOSING = 1 << 5,
	PARSED_FLOW_IN = 1 << 6,
	PARSED_FLOW_OUT = 1 << 7,
	PARSED_ROUNDED = 1 << 8, // A time had digits below the nanosecond.
	PARSED_REPAIRED = 1 << 9, // A string had an invalid escape.
	// These are only for a parser of compilers' traces.
	PARSED_SUM = 1 << 10, // One of clang's totals. `args_size` is its count.
	PARSED_RENAMED = 1 << 11, // It is from a copy that was made for Perfetto.
	PARSED_ARGS_NAME = 1 << 12, // `args` is args.name, for want of a detail.
	// These are for any other.
	PARSED_FRAME = 1 << 13, // It is a sample, with a `frame`.
	PARSED_PROFILE = 1 << 14, // It is a mark whose args may hold a whole V8 profile.
};

/** Strings are numbers in the parser's `strings`, where 0 is the empty one. */
struct parsed_event {
	int64_t ts, dur;
	int64_t pid, tid;
	uint32_t name, category, id, scope;
	union {
		uint32_t bind_id, frame;
	};
	uint32_t args, args_size; // In the parser's `args`, as standard JSON with a NUL after it.
	uint16_t flags;
	char phase;
};

struct parser {
	bool keep_args; // Else only those that give an event its meaning.
	// Set for a compiler's trace. Then these are the strings, times are cut to whole
	// microseconds, `args` is the string args.detail, and an event needs no phase.
	struct build_strings *for_compiler;
	VECTOR(struct parsed_event) events;
	struct memory_out args;
	struct intern strings;
	struct buffer global; // For the taker: what each string is there, plus 1.
	struct short_string {
		uint64_t words[2]; // Up to 15 bytes, zeros, and the size in the last byte.
		uint32_t id;
	} short_strings[SHORT_STRINGS];
	struct buffer scratch;
};

enum parse_reason {
	PARSE_END,
	PARSE_INCOMPLETE, // An object starts at `start`, and the text ends in it.
	PARSE_MALFORMED, // It goes wrong at `at`.
	PARSE_TOO_DEEP,
	PARSE_TOO_LONG,
	PARSE_WRAPPER, // It has "traceEvents", whose elements start at `at`.
	PARSE_STRANGER, // It ends at `at`, and is no event.
	PARSE_OTHER, // What is at `start` is no object.
};

struct parse_stop {
	enum parse_reason reason;
	const char *start, *at;
};

void parser_init(struct parser *parser, bool keep_args);
void parser_deinit(struct parser *parser);

/** Drop its events and their args. Any of its strings may go too. */
void parser_clear(struct parser *parser);

/** Write one well-formed value, which padding follows, as standard JSON. */
void parser_copy_json(struct parser *parser, struct json_writer *json, const char *p,
		      const char *end);

/** Replace the parser's events by those from `p` on, with or without commas between them. */
struct parse_stop parser_run(struct parser *parser, const char *p, const char *end);

/** The first place after `p` that looks like the start of an event, or NULL. */
const char *find_likely_event(const char *p, const char *end);

#endif
