/* malloc and its kin, and mmap. */
#include "profile/allocations/agent/sampling.h"
#include "util/nomalloc/own_pages.h"

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define EARLY_BYTES 4096
#define ALIGNMENT 16

/** What dlsym() allocates while the allocator is being looked for. It is never used again. */
static char early[EARLY_BYTES] __attribute__((aligned(ALIGNMENT)));
static size_t early_used;

static void *allocate_early(size_t size)
{
	if (size >= EARLY_BYTES - early_used)
		return NULL;
	void *block = early + early_used;
	early_used += (size / ALIGNMENT + 1) * ALIGNMENT;
	return block;
}

static ALWAYS_INLINE bool is_early(const void *block)
{
	return UNLIKELY((uintptr_t)block - (uintptr_t)early < EARLY_BYTES);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.

WRAPPER void *malloc(size_t size)
{
	return allocator_is_ready() ? block_allocated(CALLER, lvr_allocator.malloc(size), size) :
				      allocate_early(size);
}

WRAPPER void *calloc(size_t count, size_t size)
{
	return allocator_is_ready() ?
		       block_allocated(CALLER, lvr_allocator.calloc(count, size), count * size) :
		       allocate_early(count * size);
}

WRAPPER void free(void *block)
{
	block_freeing(block);
	if (!is_early(block) && allocator_is_ready())
		lvr_allocator.free(block);
}

/** It counts as a free and an allocation, even if the block stays where it is. */
WRAPPER void *realloc(void *block, size_t size)
{
	if (is_early(block) || !allocator_is_ready()) {
		void *moved =
			allocator_is_ready() ? lvr_allocator.malloc(size) : allocate_early(size);
		if (moved && block)
			memmove(moved, block,
				LESSER(size, (size_t)(early + EARLY_BYTES - (char *)block)));
		return moved;
	}
	block_freeing(block);
	return block_allocated(CALLER, lvr_allocator.realloc(block, size), size);
}

// NOLINTBEGIN(bugprone-macro-parentheses): it defines a function.
#define ALLOCATES(function, parameters, arguments)                                               \
	WRAPPER void *function parameters                                                        \
	{                                                                                        \
		return allocator_is_ready() ?                                                    \
			       block_allocated(CALLER, lvr_allocator.function arguments, size) : \
			       NULL;                                                             \
	}
// NOLINTEND(bugprone-macro-parentheses)

ALLOCATES(memalign, (size_t alignment, size_t size), (alignment, size))
ALLOCATES(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
ALLOCATES(valloc, (size_t size), (size))
ALLOCATES(pvalloc, (size_t size), (size))

WRAPPER int posix_memalign(void **ret, size_t alignment, size_t size)
{
	int error =
		allocator_is_ready() ? lvr_allocator.posix_memalign(ret, alignment, size) : ENOMEM;
	if (!error)
		block_allocated(CALLER, *ret, size);
	return error;
}

// A mapping takes a system call, beside which a note costs little. So every one is logged.

static void note_unmapped(void *start, size_t size)
{
	lvr_allocation_note((struct frame){ 0 },
			    (struct allocation_note){ NOTE_UNMAPPED, (uintptr_t)start, size, 0 });
}

WRAPPER void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
	if (!allocator_is_ready())
		return MAP_FAILED;
	struct frame caller = CALLER;
	void *start = lvr_allocator.mmap(hint, size, protection, flags, fd, offset);
	if (start == MAP_FAILED || fd == OWN_PAGES_FD || is_allocators_call(caller.pc))
		return start;
	// A file is no allocation, and nor are addresses that are only reserved.
	if (flags & MAP_ANONYMOUS && protection != PROT_NONE)
		lvr_allocation_note(
			caller, (struct allocation_note){ NOTE_MAPPED, (uintptr_t)start, size, 0 });
	else if (flags & MAP_FIXED)
		note_unmapped(start, size);
	return start;
}

WRAPPER void *mmap64(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
	__attribute__((alias("mmap")));

WRAPPER int munmap(void *start, size_t size)
{
	if (!allocator_is_ready())
		return -1;
	if (!lvr_page_lead((uintptr_t)start) && !is_allocators_call(CALLER.pc))
		note_unmapped(start, size);
	return lvr_allocator.munmap(start, size);
}

WRAPPER void *mremap(void *start, size_t size, size_t new_size, int flags, ...)
{
	va_list rest;
	va_start(rest, flags);
	void *wanted = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
	va_end(rest);
	if (!allocator_is_ready())
		return MAP_FAILED;
	struct frame caller = CALLER;
	void *moved = lvr_allocator.mremap(start, size, new_size, flags, wanted);
	if (moved != MAP_FAILED && !is_allocators_call(caller.pc))
		lvr_allocation_note(caller,
				    (struct allocation_note){ NOTE_REMAPPED, (uintptr_t)moved,
							      new_size, (uintptr_t)start });
	return moved;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
