#ifndef LEVER_UTIL_UNICODE_H
#define LEVER_UTIL_UNICODE_H

#include <stdint.h>

/** The character that starts with `unit`; U+FFFD for half a pair. `next` is -1 if there is none. */
static inline uint32_t utf16_decode(int32_t unit, int32_t next, unsigned *ret_units)
{
	*ret_units = 1;
	if (unit < 0xd800 || unit >= 0xe000)
		return (uint32_t)unit;
	if (unit >= 0xdc00 || next < 0xdc00 || next >= 0xe000)
		return 0xfffd;
	*ret_units = 2;
	return (uint32_t)(0x10000 + ((unit - 0xd800) << 10) + (next - 0xdc00));
}

/** Write a character's 1 to 4 bytes, and return where they end. */
static inline char *utf8_put(char *to, uint32_t code)
{
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	*to++ = (char)(more ? 0xff80 >> more | code >> 6 * more : code);
	while (more-- > 0)
		*to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return to;
}

#endif
