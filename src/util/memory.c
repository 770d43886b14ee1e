#include "util/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGES_FROM (4 << 20)

_Noreturn void out_of_memory(void)
{
	fputs("lever: out of memory\n", stderr);
	exit(1);
}

void *allocate(size_t count, size_t size)
{
	void *data = calloc(count ? count : 1, size);
	must(data);
	return data;
}

void *reallocate(void *data, size_t count, size_t size)
{
	data = reallocarray(data, count ? count : 1, size);
	must(data);
	return data;
}

char *format_list(const char *pattern, va_list args)
{
	char *text;
	must(vasprintf(&text, pattern, args) >= 0);
	return text;
}

char *format(const char *pattern, ...)
{
	va_list args;
	va_start(args, pattern);
	char *text = format_list(pattern, args);
	va_end(args);
	return text;
}

void format_append(char **text, const char *pattern, ...)
{
	va_list args;
	va_start(args, pattern);
	AUTO_FREE char *before = *text;
	AUTO_FREE char *more = format_list(pattern, args);
	va_end(args);
	*text = format("%s%s", before ? before : "", more);
}

void prefer_huge_pages(void *data, size_t size)
{
	size_t before = (uintptr_t)data % (size_t)getpagesize();
	if (size >= HUGE_PAGES_FROM)
		madvise((char *)data - before, before + size, MADV_HUGEPAGE);
}

int by_double(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;
	return (a > b) - (a < b);
}

int by_int64(const void *left, const void *right)
{
	int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
	return (a > b) - (a < b);
}

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	*capacity = wanted > *capacity * 2 ? wanted : *capacity * 2;
	return reallocate(items, *capacity, item_size);
}

void strings_deinit(struct strings *strings)
{
	for (size_t i = 0; i < strings->count; i++)
		free(strings->items[i]);
	free(strings->items);
	*strings = (struct strings){ 0 };
}

void strings_add(struct strings *strings, const char *pattern, ...)
{
	va_list args;
	va_start(args, pattern);
	VECTOR_PUSH(strings, format_list(pattern, args));
	va_end(args);
}
