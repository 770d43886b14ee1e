#include "util/json.h"

#include "util/nomalloc/json_writer.h"
#include "util/unicode.h"

#include <string.h>
#include <strings.h>

static const char *skip_digits(const char *p)
{
	while (json_is_digit(*p))
		p++;
	return p;
}

static bool is_word_character(char c)
{
	return json_is_digit(c) || (unsigned char)((c | 0x20) - 'a') < 26 || c == '.' || c == '-' ||
	       c == '+';
}

/** Numbers as C's strtod() has them in decimal, and the names that languages print. */
static bool is_word(const char *p, const char *end)
{
	static const char *const names[] = { "true", "false", "null",	 "none",
					     "nan",  "inf",   "infinity" };
	p += *p == '-' || *p == '+';
	if (!json_is_digit(p[*p == '.'])) {
		for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
			if (strlen(names[i]) == (size_t)(end - p) &&
			    strncasecmp(p, names[i], (size_t)(end - p)) == 0)
				return true;
		}
		return false;
	}
	p = skip_digits(p);
	if (*p == '.')
		p = skip_digits(p + 1);
	if ((*p | 0x20) == 'e' && json_is_digit(p[1 + (p[1] == '-' || p[1] == '+')]))
		p = skip_digits(p + 2);
	return p == end;
}

bool json_is_standard_word(const char *p, const char *end)
{
	size_t size = (size_t)(end - p);
	if ((size == 4 && (memcmp(p, "true", 4) == 0 || memcmp(p, "null", 4) == 0)) ||
	    (size == 5 && memcmp(p, "false", 5) == 0))
		return true;
	const char *digits = p + (*p == '-'), *whole_end = skip_digits(digits);
	return whole_end > digits && (*digits != '0' || whole_end == digits + 1) &&
	       (*whole_end != '.' || json_is_digit(whole_end[1])) && is_word(p, end);
}

static enum json_status skip_scalar(const char **at, const char *end)
{
	const char *p = *at;
	if (*p == '"') {
		bool escaped;
		p = json_string_end(p + 1, end, &escaped);
		*at = p + (p < end);
		return p < end ? JSON_OK : JSON_INCOMPLETE;
	}
	const char *digits_end = p = skip_digits(p);
	while (is_word_character(*p))
		p++;
	if (p < end && (p == *at || (p > digits_end && !is_word(*at, p))))
		return JSON_MALFORMED;
	*at = p;
	return p < end ? JSON_OK : JSON_INCOMPLETE;
}

static enum json_status skip_key(const char **p, const char *end)
{
	enum json_status status = **p == '"' ? skip_scalar(p, end) : JSON_MALFORMED;
	if (status)
		return status;
	*p = json_skip_space(*p);
	if (**p != ':')
		return JSON_MALFORMED;
	*p = json_skip_space(*p + 1);
	return JSON_OK;
}

static enum json_status skip_value(const char **p, const char *end)
{
	char closers[JSON_DEPTH_MAX];
	size_t depth = 0;
	enum json_status status;

	for (;;) {
		bool opened = **p == '{' || **p == '[';
		if (opened && depth == JSON_DEPTH_MAX)
			return JSON_TOO_DEEP;
		if (opened)
			closers[depth++] = *(*p)++ == '{' ? '}' : ']';
		else if ((status = skip_scalar(p, end)) != JSON_OK)
			return status;

		for (; depth; depth--, ++*p, opened = false) {
			*p = json_skip_space(*p);
			bool separated = !opened && **p == ',';
			if (separated)
				*p = json_skip_space(*p + 1);
			if (**p == closers[depth - 1])
				continue;
			if (!opened && !separated)
				return JSON_MALFORMED;
			break;
		}
		if (!depth)
			return JSON_OK;
		if (closers[depth - 1] == '}' && (status = skip_key(p, end)) != JSON_OK)
			return status;
	}
}

enum json_status json_skip_value(const char **p, const char *end)
{
	enum json_status status = skip_value(p, end);
	return status == JSON_MALFORMED && *p >= end ? JSON_INCOMPLETE : status;
}

bool json_next_member(const char **p, const char *end, struct json_member *ret)
{
	const char *at = json_skip_space(*p);
	if (*at != '{' && *at != '[' && *at != ',')
		return false;
	*ret = (struct json_member){ .value = json_skip_space(at + 1) };
	at = ret->value;
	if (json_skip_value(&at, end) != JSON_OK)
		return false;
	if (*json_skip_space(at) == ':') {
		*ret = (struct json_member){ ret->value, at,
					     json_skip_space(json_skip_space(at) + 1), NULL };
		at = ret->value;
		if (json_skip_value(&at, end) != JSON_OK)
			return false;
	}
	*p = ret->value_end = at;
	return true;
}

/** The code unit of a \uXXXX at `p`, or -1. */
static int32_t code_unit(const char *p, const char *end)
{
	int32_t unit = 0;
	if (end - p < 6 || p[0] != '\\' || p[1] != 'u')
		return -1;
	for (int i = 2; i < 6; i++) {
		int letter = (p[i] | 0x20) - 'a';
		if (!json_is_digit(p[i]) && (letter < 0 || letter > 5))
			return -1;
		unit = unit << 4 | (json_is_digit(p[i]) ? p[i] - '0' : letter + 10);
	}
	return unit;
}

static size_t keep_backslashes(const char *from, const char *end, char *to)
{
	size_t size = 0;
	for (; from < end; from++) {
		// An escaped quote was not taken for the end of the string, so it is a quote.
		if (*from != '\\' || from + 1 == end || from[1] != '"')
			to[size++] = *from;
	}
	return size;
}

size_t json_unescape(const char *from, size_t size, char *to, bool *repaired)
{
	static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
	const char *end = from + size;
	char *out = to;

	for (const char *p = from; p < end;) {
		if (*p != '\\') {
			*out++ = *p++;
			continue;
		}
		const char *letter = p + 1 < end && p[1] ? strchr(letters, p[1]) : NULL;
		if (letter) {
			*out++ = meanings[letter - letters];
			p += 2;
			continue;
		}
		int32_t unit = code_unit(p, end);
		if (unit < 0) {
			*repaired = true;
			return keep_backslashes(from, end, to);
		}
		unsigned units;
		out = utf8_put(out, utf16_decode(unit, code_unit(p + 6, end), &units));
		p += 6 * units;
	}
	return (size_t)(out - to);
}

bool json_decimal(const char *p, const char *end, int scale, int64_t *ret, bool *rounded)
{
	if (p == end || !is_word(p, end))
		return false;
	bool negative = *p == '-';
	p += *p == '-' || *p == '+';
	if (!json_is_digit(p[*p == '.']))
		return false;

	const char *point = skip_digits(p), *last = *point == '.' ? skip_digits(point + 1) : point;
	long exponent = 0;
	for (const char *c = last; c < end && exponent < 1000000000; c++)
		exponent = json_is_digit(*c) ? exponent * 10 + (*c - '0') : exponent;
	// How many of the digits belong to the result's whole part.
	long whole = point - p + scale + (last < end && last[1] == '-' ? -exponent : exponent);

	int64_t value = 0;
	bool up = false;
	for (; p < last || (whole > 0 && value); p += p < last) {
		if (p == point && p < last)
			continue;
		int digit = p < last ? *p - '0' : 0;
		if (whole > 0 && (__builtin_mul_overflow(value, 10, &value) ||
				  __builtin_add_overflow(value, digit, &value)))
			return false;
		up |= whole == 0 && digit >= 5;
		*rounded |= whole <= 0 && digit;
		whole--;
	}
	if (__builtin_add_overflow(value, up, &value))
		return false;
	*ret = negative ? -value : value;
	return true;
}

const char *json_copy_punctuation(struct json_writer *writer, const char *p, const char *end)
{
	for (; p < end; p++) {
		if (*p == '{' || *p == '[')
			json_open(writer, NULL, *p);
		else if (*p == '}' || *p == ']')
			json_close(writer, *p);
		else if (*p == ':')
			lvr_json_colon(writer);
		else if (*p != ',' && !json_is_space(*p))
			break;
	}
	return p;
}
