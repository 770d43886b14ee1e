#include "export/text.h"

#include "util/memory.h"
#include "util/nomalloc/out.h"

#include <locale.h>
#include <stdio.h>
#include <wchar.h>

static bool reorders_text(uint32_t code)
{
	return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

char *text_escape(struct str text, enum escaping escaping)
{
	// At worst, each byte becomes four.
	char *escaped = allocate(text.size + 1, 4), *to = escaped;
	for (size_t at = 0, size; at < text.size; at += GREATER(size, 1)) {
		uint32_t code;
		size = lvr_utf8_decode((struct str){ text.data + at, text.size - at }, &code);
		bool spacing = code == '\n' || code == '\t';
		bool unsafe =
			escaping != ESCAPE_INVALID && (is_control(code) || reorders_text(code));

		if (size && code && (!unsafe || (spacing && escaping != ESCAPE_ALL)))
			to = mempcpy(to, text.data + at, size);
		else if (spacing)
			to = stpcpy(to, code == '\n' ? "\\n" : "\\t");
		else
			to += snprintf(to, 7, size > 1 ? "\\u%04x" : "\\x%02x", code);
	}
	return escaped;
}

/** The width of the character that `text` starts with. Its length goes to `ret_size`. */
static size_t next_width(const char *text, size_t *ret_size)
{
	static locale_t utf8;
	uint32_t code;
	size_t size = lvr_utf8_decode((struct str){ text, strnlen(text, 4) }, &code);
	*ret_size = GREATER(size, 1);
	if (code < 0x300)
		return 1;

	// The tool stays in the C locale, so that numbers read the same everywhere.
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	locale_t before = uselocale(utf8);
	int width = wcwidth((wchar_t)code);
	uselocale(before);
	return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *text)
{
	size_t width = 0;
	for (size_t size; *text; text += size)
		width += next_width(text, &size);
	return width;
}

/** Leave out what is between outermost `brackets`, if they all match. To be freed. */
static char *collapse(const char *text, const char brackets[2], const char *ellipsis)
{
	size_t depth = 0, room = strlen(ellipsis);
	char *collapsed = allocate(strlen(text) + 1, 1), *to = collapsed;
	const char *opened = text, *c = text;
	for (; *c && (depth || *c != brackets[1]); c++) {
		if (*c == brackets[1] && --depth == 0)
			to = (size_t)(c - opened) > room ?
				     stpcpy(to, ellipsis) :
				     mempcpy(to, opened, (size_t)(c - opened));
		if (!depth)
			*to++ = *c;
		if (*c == brackets[0] && depth++ == 0)
			opened = c + 1;
	}
	if (depth || *c)
		memcpy(collapsed, text, strlen(text) + 1);
	return collapsed;
}

static char *cut_middle(const char *text, size_t width, const char *ellipsis)
{
	size_t rest = text_width(text), size;
	if (rest <= width)
		return format("%s", text);

	size_t room = width - text_width(ellipsis), head_width = 0;
	const char *head_end = text;
	for (size_t next; head_width + (next = next_width(head_end, &size)) <= room / 2;) {
		head_width += next;
		head_end += size;
	}
	const char *tail = head_end;
	for (; rest > room; tail += size)
		rest -= next_width(tail, &size);
	return format("%.*s%s%s", (int)(head_end - text), text, ellipsis, tail);
}

char *text_shorten(const char *text, size_t width, const char *ellipsis)
{
	if (text_width(text) <= width)
		return format("%s", text);
	// A C++ name says most between its template arguments and before its parameters.
	AUTO_FREE char *shorter = collapse(text, "<>", ellipsis);
	if (text_width(shorter) <= width)
		return format("%s", shorter);
	AUTO_FREE char *shortest = collapse(shorter, "()", ellipsis);
	return cut_middle(shortest, width, ellipsis);
}
