/* The tool's allocation. Running out of memory ends it, with a message. */
#ifndef LEVER_UTIL_MEMORY_H
#define LEVER_UTIL_MEMORY_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>

#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_indirect)

_Noreturn void out_of_memory(void);

/** For shared code, which reports running out instead of ending the process. */
static inline void must(bool allocated)
{
	if (__builtin_expect(!allocated, 0))
		out_of_memory();
}

/** Zeroed. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *reallocate(void *data, size_t count, size_t size) __attribute__((returns_nonnull));

/** A new string, to be freed. */
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *format_list(const char *pattern, va_list args)
	__attribute__((format(printf, 1, 0), returns_nonnull));

/** Replace `*text`, which may be NULL, by itself and more. */
void format_append(char **text, const char *pattern, ...) __attribute__((format(printf, 2, 3)));

static inline void free_indirect(void *pointer)
{
	free(*(void **)pointer);
}

/** A growing array. Starts zeroed; free `items` when done. The macros evaluate `vector` often. */
#define VECTOR(type)                    \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

// NOLINTBEGIN(bugprone-sizeof-expression): items may well be pointers.
#define VECTOR_RESERVE(vector, wanted)                                                      \
	(__builtin_expect((wanted) > (vector)->capacity, 0) ?                               \
		 (void)((vector)->items = vector_grow((vector)->items, &(vector)->capacity, \
						      wanted, sizeof(*(vector)->items))) :  \
		 (void)0)
#define VECTOR_SORT(vector, compare)                                                          \
	((vector)->count ?                                                                    \
		 qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare) : \
		 (void)0)
// NOLINTEND(bugprone-sizeof-expression)
#define VECTOR_PUSH(vector, ...)                      \
	(VECTOR_RESERVE(vector, (vector)->count + 1), \
	 (vector)->items[(vector)->count] = (__VA_ARGS__), (void)(vector)->count++)
#define VECTOR_LAST(vector) ((vector)->items[(vector)->count - 1])

/** For a large array that is read at random: huge pages spare it most of the misses of the TLB. */
void prefer_huge_pages(void *data, size_t size);

/** For qsort(): the least first. */
int by_int64(const void *left, const void *right);
int by_double(const void *left, const void *right);

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
	__attribute__((returns_nonnull));

/** Strings that the list owns. */
struct strings {
	char **items;
	size_t count, capacity;
};

/** Leaves it empty, and fit for use. */
void strings_deinit(struct strings *strings);
void strings_add(struct strings *strings, const char *pattern, ...)
	__attribute__((format(printf, 2, 3)));

#endif
