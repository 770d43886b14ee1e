/* Small wrappers over the kernel. All are safe in signal handlers, and none calls malloc. */
#ifndef LEVER_UTIL_NOMALLOC_SYS_H
#define LEVER_UTIL_NOMALLOC_SYS_H

#include <linux/limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define ALIGN8(n) (((n) + 7) & ~(uint64_t)7)
#define CONTAINER_OF(p, type, member) ((type *)(void *)((char *)(p)-offsetof(type, member)))

// These act on plain fields, because most of them live in a file's fixed layout.
#define LOAD(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
#define STORE(p, value) __atomic_store_n(p, value, __ATOMIC_RELEASE)
#define FETCH_ADD(p, value) __atomic_fetch_add(p, value, __ATOMIC_SEQ_CST)
#define FETCH_SUB(p, value) __atomic_fetch_sub(p, value, __ATOMIC_SEQ_CST)
#define SWAP_IF(p, from, to)                                                                       \
	__extension__({                                                                            \
		__typeof__(*(p)) from_ = (from);                                                   \
		__atomic_compare_exchange_n(p, &from_, to, 0, __ATOMIC_SEQ_CST, __ATOMIC_ACQUIRE); \
	})

#define NS_PER_MS 1000000LL
#define NS_PER_S 1000000000LL

int64_t lvr_monotonic_ns(void);
void lvr_sleep(int64_t ns);

/** Zeroed private pages, or NULL. Only the pages that are touched take memory. */
void *lvr_pages(size_t size);

/** How far into its page an address or a file offset is. */
size_t lvr_page_lead(uint64_t position);

/** Sleep while `*word` is `seen`, for at most `ns`. Works across processes. */
void lvr_futex_wait(uint32_t *word, uint32_t seen, int64_t ns);
/** Change `*word`, and wake everyone who waits on it. */
void lvr_futex_bump(uint32_t *word);

/**
 * Write all of `data` at `offset`, or at the file's position if that is -1. Returns 0 or an errno.
 * The caller blocks or ignores SIGXFSZ and SIGPIPE; one that this write raises is taken back.
 */
int lvr_write(int fd, const void *data, size_t size, int64_t offset);

/** Read up to `size` bytes at `offset`, fewer only at the end. Returns how many, or -errno. */
ssize_t lvr_read(int fd, void *data, size_t size, uint64_t offset);

/** Read the start of a small file as a C string. */
bool lvr_read_text(const char *path, char *text, size_t size);

/** An errno value in English, whatever the locale. */
const char *lvr_strerror(int error);

#endif
