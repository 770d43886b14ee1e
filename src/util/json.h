/*
 * The pieces of JSON as trace writers really write it: with NaN and Infinity, raw newlines and
 * stray backslashes in strings, and commas before closing brackets. Text must have a NUL at `end`.
 */
#ifndef LEVER_UTIL_JSON_H
#define LEVER_UTIL_JSON_H

#include "util/simd.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define JSON_DEPTH_MAX 1000

enum json_status {
	JSON_OK,
	JSON_INCOMPLETE, // The text ended first.
	JSON_MALFORMED,
	JSON_TOO_DEEP,
};

static inline bool json_is_space(char c)
{
	return (unsigned char)c <= ' ' &&
	       (1ull << ' ' | 1 << '\n' | 1 << '\r' | 1 << '\t') >> c & 1;
}

static inline const char *json_skip_space(const char *p)
{
	while (json_is_space(*p))
		p++;
	return p;
}

static inline bool json_is_digit(char c)
{
	return (unsigned char)(c - '0') < 10;
}

/** From just inside a string, its closing quote, or `end`. Sets `*escaped` on a backslash. */
static inline const char *json_string_end(const char *p, const char *end, bool *escaped)
{
	while (*(p = simd.find_quote(p, end)) == '\\') {
		*escaped = true;
		if (end - p < 2)
			return end;
		p += 2;
	}
	return p;
}

/** Move `*p` past the value that starts there, or to where it goes wrong. */
enum json_status json_skip_value(const char **p, const char *end);

/**
 * Decode a string's inside into `to`, which needs as many bytes. Returns the size. If an escape is
 * invalid, the writer evidently escapes no backslashes: they all stay, and `*repaired` is set.
 */
size_t json_unescape(const char *from, size_t size, char *to, bool *repaired);

/**
 * Read the number that is all of [p, end), times 10 to the `scale`, exactly and to the nearest
 * integer. False if it is no number or does not fit. Sets `*rounded` if digits were lost.
 */
bool json_decimal(const char *p, const char *end, int scale, int64_t *ret, bool *rounded);

/** Whether [p, end) is a number, true, false or null as the standard has them. */
bool json_is_standard_word(const char *p, const char *end);

/** A member of an object, or with a NULL key an element of an array. Strings have their quotes. */
struct json_member {
	const char *key, *key_end;
	const char *value, *value_end;
};

/** Step through a container that json_skip_value() accepts. `*p` starts at its opening bracket. */
bool json_next_member(const char **p, const char *end, struct json_member *ret);

struct json_writer;

/**
 * Copy the brackets and colons of well-formed text, from `p` on. Returns where the next string or
 * word begins, or `end`. Spaces and commas are left to the writer.
 */
const char *json_copy_punctuation(struct json_writer *writer, const char *p, const char *end);

#endif
