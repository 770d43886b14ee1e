#include "profile/allocations/agent/agent.h"

#include "profile/agent/recorder/note.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>

struct allocator lvr_allocator;

static note_function *log_note;

bool lvr_allocation_note(struct frame caller, struct allocation_note note)
{
	_Static_assert(sizeof(note) == NOTE_VALUES * sizeof(uint64_t), "it is a note's values");
	uint64_t values[NOTE_VALUES];
	memcpy(values, &note, sizeof(note));
	return log_note && log_note(caller, values);
}

/** `range` starts as one address, and becomes all of the file that has it. */
static int widen(struct dl_phdr_info *file, size_t size, void *context)
{
	struct address_range *range = context;
	uintptr_t start = UINTPTR_MAX, end = 0;
	(void)size;
	for (const Elf64_Phdr *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
	     part++) {
		if (part->p_type == PT_LOAD) {
			start = LESSER(start, file->dlpi_addr + part->p_vaddr);
			end = GREATER(end, file->dlpi_addr + part->p_vaddr + part->p_memsz);
		}
	}
	if (range->start < start || range->start >= end)
		return 0;
	*range = (struct address_range){ start, end - start };
	return 1;
}

static struct address_range file_around(const void *address)
{
	struct address_range range = { (uintptr_t)address, 0 };
	dl_iterate_phdr(widen, &range);
	return range;
}

#define FIND(function) (next->function = dlsym(RTLD_NEXT, #function))

bool lvr_allocator_find(void)
{
	// There is only one thread this early: to start another takes an allocation.
	static bool is_finding;
	struct allocator *next = &lvr_allocator;
	if (is_finding)
		return false;
	is_finding = true;
	int saved = errno;
	FIND(malloc), FIND(calloc), FIND(realloc), FIND(free), FIND(memalign), FIND(aligned_alloc);
	FIND(posix_memalign), FIND(valloc), FIND(pvalloc), FIND(mmap), FIND(munmap), FIND(mremap);
	next->agent = file_around(next);
	// libc's own calls, as from strdup(), are on the program's behalf.
	struct address_range code = file_around(next->malloc);
	if (code.start != file_around(dlsym(RTLD_NEXT, "gnu_get_libc_version")).start)
		next->code = code;
	STORE(&next->is_found, true);

	lvr_operators_find();
	note_function *found = dlsym(RTLD_DEFAULT, NOTE_SYMBOL);
	dlerror();
	log_note = found;
	errno = saved;
	return true;
}

/** A program that only takes malloc's address has a symbol for it too, but an undefined one. */
static bool program_has_own_malloc(void)
{
	void *first = dlsym(RTLD_DEFAULT, "malloc");
	const Elf64_Sym *symbol = NULL;
	Dl_info file;
	return (uintptr_t)first - lvr_allocator.agent.start >= lvr_allocator.agent.size &&
	       dladdr1(first, &file, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
	       symbol->st_shndx != SHN_UNDEF;
}

__attribute__((constructor)) static void start(void)
{
	if (allocator_is_ready() && program_has_own_malloc())
		lvr_allocation_note((struct frame){ 0 },
				    (struct allocation_note){ .op = NOTE_OWN_MALLOC });
}
