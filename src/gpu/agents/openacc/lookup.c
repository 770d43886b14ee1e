/*
 * libgomp finds its plugin's functions with dlsym(), which a preloaded library cannot wrap for it
 * alone. So its own entry for dlsym(), in its table of imports, is pointed here. LD_AUDIT could see
 * the same, but leaves too little static thread-local storage for some programs to start.
 */
#include "gpu/agents/openacc/openacc.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#define PLUGIN_PREFIX "GOMP_OFFLOAD_"

static void *look_up(void *library, const char *name)
{
	void *found = dlsym(library, name);
	if (!found || strncmp(name, PLUGIN_PREFIX, strlen(PLUGIN_PREFIX)) != 0)
		return found;
	return plugin_wrap(library, name + strlen(PLUGIN_PREFIX), found);
}

static const Elf64_Phdr *segment_of(const struct dl_phdr_info *library, unsigned type)
{
	for (size_t i = 0; i < library->dlpi_phnum; i++) {
		if (library->dlpi_phdr[i].p_type == type)
			return &library->dlpi_phdr[i];
	}
	return NULL;
}

/** The loader has made the whole pages of the RELRO segment read-only. */
static void redirect(const struct dl_phdr_info *library, uintptr_t entry)
{
	const Elf64_Phdr *relro = segment_of(library, PT_GNU_RELRO);
	const uintptr_t size = (uintptr_t)getpagesize(), page = entry & -size;
	uintptr_t start = relro ? library->dlpi_addr + relro->p_vaddr : 0;
	bool is_sealed = relro && page >= (start & -size) && page + size <= start + relro->p_memsz;
	void **slot = POINTER(entry);
	if (*slot == (void *)look_up ||
	    (is_sealed && mprotect(POINTER(page), size, PROT_READ | PROT_WRITE) != 0))
		return;
	STORE(slot, (void *)look_up);
	if (is_sealed)
		mprotect(POINTER(page), size, PROT_READ);
}

/** The loader runs one such visit at a time. */
static int visit(struct dl_phdr_info *library, size_t size, void *unused)
{
	(void)size, (void)unused;
	const Elf64_Phdr *dynamic = segment_of(library, PT_DYNAMIC);
	if (!dynamic || strncmp(basename(library->dlpi_name), "libgomp", strlen("libgomp")) != 0)
		return 0;
	// glibc has added the load address to those of these that are addresses.
	uintptr_t tags[DT_NUM] = { 0 };
	for (const Elf64_Dyn *tag = POINTER(library->dlpi_addr + dynamic->p_vaddr); tag->d_tag;
	     tag++) {
		if (tag->d_tag > 0 && tag->d_tag < DT_NUM)
			tags[tag->d_tag] = tag->d_un.d_val;
	}
	const Elf64_Sym *symbols = POINTER(tags[DT_SYMTAB]);
	const char *names = POINTER(tags[DT_STRTAB]);
	if (tags[DT_SYMTAB] <= library->dlpi_addr || !names)
		return 0;
	// A library that was built with -fno-plt has its imports in the second.
	static const int tables[][2] = { { DT_JMPREL, DT_PLTRELSZ }, { DT_RELA, DT_RELASZ } };
	for (size_t t = 0; t < ARRAY_SIZE(tables); t++) {
		const Elf64_Rela *imports = POINTER(tags[tables[t][0]]);
		for (size_t i = 0; imports && i < tags[tables[t][1]] / sizeof(*imports); i++) {
			if (strcmp(names + symbols[ELF64_R_SYM(imports[i].r_info)].st_name,
				   "dlsym") == 0)
				redirect(library, library->dlpi_addr + imports[i].r_offset);
		}
	}
	return 0;
}

__attribute__((constructor)) void plugin_watch(void)
{
	KEEP_ERRNO();
	dl_iterate_phdr(visit, NULL);
}
