#include "util/nomalloc/out.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int lvr_out_open_fd(struct out *out, int fd)
{
	memset(out, 0, sizeof(*out));
	out->fd = fd;
	out->data = lvr_pages(OUT_CAPACITY);
	return out->data ? 0 : ENOMEM;
}

int lvr_out_create(struct out *out, const char *path, file_kind *kind)
{
	int error = lvr_out_open_fd(out, -1);
	if (error)
		return error;

	// /dev/stdout and its like may lead to a plain file, which the shell has open.
	bool device = strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0;
	error = device ? EINVAL : lvr_resolve(path, out->path);
	if (error == EINVAL) {
		out->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
		error = out->fd < 0 ? errno : 0;
	} else if (!error) {
		error = lvr_check_kind(out->path, kind);
		out->fd = error ? -error : lvr_create_beside(out->path, out->temporary);
		error = out->fd < 0 ? -out->fd : 0;
	}
	if (error)
		munmap(out->data, OUT_CAPACITY);
	out->owns_fd = !error;
	return error;
}

void lvr_out_flush(struct out *out)
{
	if (!out->error && out->size)
		out->error = out->filter ? out->filter(out, out->data, out->size) :
					   lvr_write(out->fd, out->data, out->size, -1);
	out->size = 0;
}

int lvr_out_close(struct out *out)
{
	lvr_out_flush(out);
	munmap(out->data, OUT_CAPACITY);
	out->data = NULL;
	if (out->owns_fd && close(out->fd) != 0 && !out->error)
		out->error = errno;
	if (out->temporary[0]) {
		if (!out->error && rename(out->temporary, out->path) != 0)
			out->error = errno;
		if (out->error)
			unlink(out->temporary);
	}
	return out->error;
}

void lvr_out_long(struct out *out, const void *data, size_t size)
{
	for (const char *from = data; size > 0;) {
		if (out->size == OUT_CAPACITY)
			lvr_out_flush(out);
		size_t part = LESSER(size, OUT_CAPACITY - out->size);
		memcpy(out->data + out->size, from, part);
		out->size += part;
		from += part;
		size -= part;
	}
}

#define INT_TEXT_MAX 20
#define TEN(tens) \
	tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

void lvr_out_int(struct out *out, int64_t value)
{
	static const char pairs[] = TEN("0") TEN("1") TEN("2") TEN("3") TEN("4") TEN("5") TEN("6")
		TEN("7") TEN("8") TEN("9");
	char text[2 * INT_TEXT_MAX] = "", *end = text + INT_TEXT_MAX, *digit = end;
	uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
	// Two digits at a time, as a trace in JSON is mostly numbers.
	do {
		digit -= 2;
		memcpy(digit, &pairs[rest % 100 * 2], 2);
	} while (rest /= 100);
	digit += *digit == '0';
	if (value < 0)
		*--digit = '-';
	if (UNLIKELY(out->size + INT_TEXT_MAX > OUT_CAPACITY)) {
		lvr_out_long(out, digit, (size_t)(end - digit));
		return;
	}
	// Copying too much, but a fixed size, needs no call.
	memcpy(out->data + out->size, digit, INT_TEXT_MAX);
	out->size += (size_t)(end - digit);
}

void lvr_out_double(struct out *out, double value)
{
	if (__builtin_fabs(value) < 1e15 && value == (double)(int64_t)value) {
		lvr_out_int(out, (int64_t)value);
		return;
	}
	char text[48];
	for (int digits = 15; digits <= 17; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, value);
		if (strtod(text, NULL) == value)
			break;
	}
	// Whatever the locale put between the digits is the decimal point.
	size_t whole = strspn(text, "-+0123456789e");
	out_bytes(out, text, whole);
	if (text[whole]) {
		out_char(out, '.');
		out_text(out, text + whole + strcspn(text + whole, "0123456789"));
	}
}

size_t lvr_utf8_decode(struct str text, uint32_t *ret)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *p = (const uint8_t *)text.data;

	*ret = p[0];
	if (p[0] < 0x80)
		return 1;
	size_t size = p[0] >= 0xf8 ? 0 : p[0] >= 0xf0 ? 4 : p[0] >= 0xe0 ? 3 : p[0] >= 0xc0 ? 2 : 0;
	if (!size || size > text.size)
		return 0;
	uint32_t code = p[0] & 0x7fu >> size;
	for (size_t i = 1; i < size; i++) {
		if ((p[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (p[i] & 0x3f);
	}
	if (code < least[size] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return 0;
	*ret = code;
	return size;
}

size_t lvr_utf8_shorten(struct str text, size_t limit)
{
	if (text.size <= limit)
		return text.size;
	for (int back = 0; back < 3 && limit > 0 && (text.data[limit] & 0xc0) == 0x80; back++)
		limit--;
	return limit;
}
