/*
 * The agent of `--allocations`. It stands in for malloc, new and mmap, and passes each call on to
 * whichever allocator the program has. It logs through the agent of `--waits`, which finds stacks.
 */
#ifndef LEVER_PROFILE_ALLOCATIONS_AGENT_AGENT_H
#define LEVER_PROFILE_ALLOCATIONS_AGENT_AGENT_H

#include "profile/agent/next.h"
#include "profile/agent/stack.h"
#include "runtime/shm/allocation_note.h"

#include <sys/types.h>

#define HIDDEN __attribute__((visibility("hidden")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

struct address_range {
	uintptr_t start, size;
};

/** The functions that the program would have reached. */
extern HIDDEN struct allocator {
	void *(*malloc)(size_t size);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *block, size_t size);
	void (*free)(void *block);
	void *(*memalign)(size_t alignment, size_t size);
	void *(*aligned_alloc)(size_t alignment, size_t size);
	int (*posix_memalign)(void **ret, size_t alignment, size_t size);
	void *(*valloc)(size_t size);
	void *(*pvalloc)(size_t size);
	void *(*mmap)(void *hint, size_t size, int protection, int flags, int fd, off_t offset);
	int (*munmap)(void *start, size_t size);
	void *(*mremap)(void *start, size_t size, size_t new_size, int flags, ...);
	// The library that has that malloc, unless it is libc; and the agent itself.
	struct address_range code, agent;
	bool is_found;
} lvr_allocator;

/** Fill that in, once. False within the call that is doing so, since dlsym() may allocate. */
bool lvr_allocator_find(void);

static ALWAYS_INLINE bool allocator_is_ready(void)
{
	return LIKELY(LOAD(&lvr_allocator.is_found)) || lvr_allocator_find();
}

/** What an allocator asks for to serve a call is not the program's. */
static ALWAYS_INLINE bool is_allocators_call(uintptr_t return_address)
{
	return return_address - lvr_allocator.code.start < lvr_allocator.code.size ||
	       return_address - lvr_allocator.agent.start < lvr_allocator.agent.size;
}

/** False if it could not be logged. `caller` may be zero, for no stack. */
bool lvr_allocation_note(struct frame caller, struct allocation_note note);

// operators.c

/** Find the next `new`, `delete` and other functions that a process may lack. */
void lvr_operators_find(void);

#endif
