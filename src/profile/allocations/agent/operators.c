/*
 * C++'s `new` and `delete`, and the other ways to free. The C++ library's operators call malloc and
 * free, and are seen there. Those of jemalloc and tcmalloc do not.
 */
#include "profile/allocations/agent/sampling.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

// NOLINTBEGIN(bugprone-reserved-identifier,performance-no-int-to-ptr)

// clang-format off
/** Each takes up to three words. The second argument says whether the second is an alignment. */
#define NEWS(X) \
	X(_Znwm, false) \
	X(_Znam, false) \
	X(_ZnwmRKSt9nothrow_t, false) \
	X(_ZnamRKSt9nothrow_t, false) \
	X(_ZnwmSt11align_val_t, true) \
	X(_ZnamSt11align_val_t, true) \
	X(_ZnwmSt11align_val_tRKSt9nothrow_t, true) \
	X(_ZnamSt11align_val_tRKSt9nothrow_t, true)

#define DELETES(X) \
	X(_ZdlPv) \
	X(_ZdaPv) \
	X(_ZdlPvm) \
	X(_ZdaPvm) \
	X(_ZdlPvRKSt9nothrow_t) \
	X(_ZdaPvRKSt9nothrow_t) \
	X(_ZdlPvSt11align_val_t) \
	X(_ZdaPvSt11align_val_t) \
	X(_ZdlPvmSt11align_val_t) \
	X(_ZdaPvmSt11align_val_t) \
	X(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
	X(_ZdaPvSt11align_val_tRKSt9nothrow_t) \
	X(dallocx) \
	X(sdallocx) \
	X(free_sized) \
	X(free_aligned_sized)

#define NUMBER(name, ...) NUMBER_##name,
#define NAME(name, ...) #name,
enum { NEWS(NUMBER) DELETES(NUMBER) OPERATORS };
static const char *const names[OPERATORS] = { NEWS(NAME) DELETES(NAME) };
// clang-format on

static void *next[OPERATORS];

extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));

/** The protection of the agent's segment at `address`. */
static int protection_at(uintptr_t address)
{
	uintptr_t base = (uintptr_t)&__ehdr_start;
	const Elf64_Phdr *parts = (const void *)(base + __ehdr_start.e_phoff);
	int protection = PROT_READ;
	for (const Elf64_Phdr *part = parts; part < parts + __ehdr_start.e_phnum; part++) {
		if (part->p_type == PT_LOAD && address - base - part->p_vaddr < part->p_memsz)
			protection |= (part->p_flags & PF_X ? PROT_EXEC : 0) |
				      (part->p_flags & PF_W ? PROT_WRITE : 0);
	}
	return protection;
}

/**
 * A process that has no `new` may yet load a library with one, as Python does. That library has to
 * get its own, so take the agent's out of the table of symbols: the loader skips one with no value.
 */
static void withdraw(const void *function)
{
	Elf64_Sym *symbol = NULL;
	Dl_info file;
	if (!dladdr1(function, &file, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
		return;
	uintptr_t value = (uintptr_t)&symbol->st_value;
	void *page = (void *)(value - lvr_page_lead(value));
	int protection = protection_at(value);
	if (mprotect(page, 1, protection | PROT_WRITE) != 0)
		return;
	symbol->st_value = 0;
	mprotect(page, 1, protection);
}

// Where there is no next one, these are reached only by a weak reference from before the
// withdrawal.

#define NEW(name, is_aligned)                                                        \
	WRAPPER void *name(size_t size, uintptr_t second, uintptr_t third);          \
	void *name(size_t size, uintptr_t second, uintptr_t third)                   \
	{                                                                            \
		void *(*call)(size_t, uintptr_t, uintptr_t) =                        \
			allocator_is_ready() ? next[NUMBER_##name] : NULL;           \
		if (UNLIKELY(!call))                                                 \
			return (is_aligned) ? lvr_allocator.memalign(second, size) : \
					      lvr_allocator.malloc(size);            \
		if (!is_allocators_call((uintptr_t)call))                            \
			return call(size, second, third);                            \
		return block_allocated(CALLER, call(size, second, third), size);     \
	}

#define DELETE(name)                                                       \
	WRAPPER void name(void *block, uintptr_t second, uintptr_t third); \
	void name(void *block, uintptr_t second, uintptr_t third)          \
	{                                                                  \
		void (*call)(void *, uintptr_t, uintptr_t) =               \
			allocator_is_ready() ? next[NUMBER_##name] : NULL; \
		block_freeing(block);                                      \
		if (LIKELY(call))                                          \
			call(block, second, third);                        \
		else                                                       \
			lvr_allocator.free(block);                         \
	}

NEWS(NEW)
DELETES(DELETE)

void lvr_operators_find(void)
{
	// The library is linked so that these are its own functions, whatever the program defines.
#define ADDRESS(name, ...) name,
	static const void *const own[OPERATORS] = { NEWS(ADDRESS) DELETES(ADDRESS) };
	for (size_t i = 0; i < OPERATORS; i++) {
		next[i] = dlsym(RTLD_NEXT, names[i]);
		if (!next[i])
			withdraw(own[i]);
	}
}

// NOLINTEND(bugprone-reserved-identifier,performance-no-int-to-ptr)
