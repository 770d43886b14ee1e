#include "profile/agent/sanitizers.h"

#include "profile/agent/next.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,performance-no-int-to-ptr)

extern void __sanitizer_set_report_path(const char *path) __attribute__((weak));
extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));

// The causal agent wraps these two, and its wrappers lead to the sanitizer's. So the linker sends
// the agent's own calls here; see targets.cmake.
ssize_t __wrap_read(int fd, void *to, size_t size);
int __wrap_close(int fd);

ssize_t __wrap_read(int fd, void *to, size_t size)
{
	return NEXT(syscall)(SYS_read, fd, to, size);
}

int __wrap_close(int fd)
{
	return (int)NEXT(syscall)(SYS_close, fd);
}

static uintptr_t dynamic_entry(Elf64_Sxword tag)
{
	const Elf64_Dyn *entry = _DYNAMIC;
	while (entry->d_tag != DT_NULL && entry->d_tag != tag)
		entry++;
	return entry->d_un.d_val;
}

/** The loader has made the table of the agent's imports read-only. */
static bool protect_imports(int protection)
{
	uintptr_t base = (uintptr_t)&__ehdr_start;
	const Elf64_Phdr *segments = (const void *)(base + __ehdr_start.e_phoff);
	for (size_t i = 0; i < __ehdr_start.e_phnum; i++) {
		uintptr_t start = base + segments[i].p_vaddr, end = start + segments[i].p_memsz;
		start -= lvr_page_lead(start);
		end -= lvr_page_lead(end);
		if (segments[i].p_type == PT_GNU_RELRO)
			return NEXT(syscall)(SYS_mprotect, start, end - start, protection) == 0;
	}
	return true;
}

/** The sanitizer must see all of the heap, and every library. */
static bool stays_with_sanitizer(const char *name)
{
	return strstr(name, "alloc") || strcmp(name, "free") == 0 || strncmp(name, "dl", 2) == 0;
}

/** `table` and `size` are the tags of a table of relocations. */
static void rebind(void *libc, Elf64_Sxword table, Elf64_Sxword size)
{
	// glibc has turned the dynamic section's offsets into addresses.
	const Elf64_Rela *imports = (const void *)dynamic_entry(table);
	const Elf64_Sym *symbols = (const void *)dynamic_entry(DT_SYMTAB);
	const char *names = (const char *)dynamic_entry(DT_STRTAB);
	for (size_t i = 0; i < dynamic_entry(size) / sizeof(*imports); i++) {
		const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(imports[i].r_info)];
		const char *name = names + symbol->st_name;
		if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
		    stays_with_sanitizer(name))
			continue;
		void *own = dlsym(libc, name);
		if (own)
			*(void **)((uintptr_t)&__ehdr_start + imports[i].r_offset) = own;
	}
}

void lvr_bypass_sanitizers(void)
{
	// One that is linked into the program may export only its replacements, which come first.
	if (!__sanitizer_set_report_path &&
	    dlsym(RTLD_DEFAULT, "strlen") == dlsym(RTLD_NEXT, "strlen"))
		return;
	void *libc = dlopen(LIBC_SO, RTLD_NOW | RTLD_NOLOAD);
	if (libc && protect_imports(PROT_READ | PROT_WRITE)) {
		rebind(libc, DT_JMPREL, DT_PLTRELSZ);
		rebind(libc, DT_RELA, DT_RELASZ);
		protect_imports(PROT_READ);
	}
	dlerror();
}

// NOLINTEND(bugprone-reserved-identifier,performance-no-int-to-ptr)
