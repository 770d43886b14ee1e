/*
 * Preloaded into a program that has no knob of its own. FIRST_IN and SECOND_IN, as FUNCTION:STEPS,
 * each name a library call to which that target is added, with so many steps for each byte.
 */
#include "work.h"

#include <bzlib.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#undef fwrite_unlocked

#define NEXT(function)                                                    \
	({                                                                \
		static typeof(function) *next;                            \
		if (!next)                                                \
			next = (typeof(next))dlsym(RTLD_NEXT, #function); \
		next;                                                     \
	})

static long steps_in(const char *variable, const char *function)
{
	const char *value = getenv(variable);
	size_t size = strlen(function);
	return value && strncmp(value, function, size) == 0 && value[size] == ':' ?
		       strtol(value + size + 1, NULL, 10) :
		       0;
}

#define ADD(bytes)                                                \
	do {                                                      \
		static long first = -1, second;                   \
		if (first < 0) {                                  \
			second = steps_in("SECOND_IN", __func__); \
			first = steps_in("FIRST_IN", __func__);   \
		}                                                 \
		if (first && (long)(bytes) > 0)                   \
			first_target((long)(bytes)*first);        \
		if (second && (long)(bytes) > 0)                  \
			second_target((long)(bytes)*second);      \
	} while (0)

int deflate(z_streamp stream, int flush)
{
	uLong before = stream->total_in;
	int result = NEXT(deflate)(stream, flush);
	ADD(stream->total_in - before);
	return result;
}

int BZ2_bzBuffToBuffCompress(char *to, unsigned *to_size, char *from, unsigned size, int level,
			     int verbosity, int effort)
{
	ADD(size);
	return NEXT(BZ2_bzBuffToBuffCompress)(to, to_size, from, size, level, verbosity, effort);
}

int LZ_compress_write(void *encoder, const unsigned char *data, int size);
int LZ_compress_write(void *encoder, const unsigned char *data, int size)
{
	int result = NEXT(LZ_compress_write)(encoder, data, size);
	ADD(result);
	return result;
}

ssize_t read(int fd, void *data, size_t size)
{
	ssize_t result = NEXT(read)(fd, data, size);
	ADD(result);
	return result;
}

ssize_t write(int fd, const void *data, size_t size)
{
	ADD(size);
	return NEXT(write)(fd, data, size);
}

size_t fread(void *data, size_t size, size_t count, FILE *file)
{
	size_t result = NEXT(fread)(data, size, count, file);
	ADD(result * size);
	return result;
}

size_t fwrite(const void *data, size_t size, size_t count, FILE *file)
{
	ADD(size * count);
	return NEXT(fwrite)(data, size, count, file);
}

size_t fwrite_unlocked(const void *data, size_t size, size_t count, FILE *file)
{
	ADD(size * count);
	return NEXT(fwrite_unlocked)(data, size, count, file);
}

int strcoll(const char *left, const char *right)
{
	ADD(1);
	return NEXT(strcoll)(left, right);
}
