#include "runtime/modules.h"

#include "util/nomalloc/proc.h"

#include <elf.h>
#include <errno.h>
#include <sys/mman.h>

// NOLINTBEGIN(performance-no-int-to-ptr): the addresses come from the kernel, as text.

static struct module *modules;

struct search {
	uintptr_t address;
	struct mapping first;
	char *path;
};

static bool look_at_mapping(void *context, const struct mapping *mapping)
{
	struct search *search = context;
	// In a small file, several segments may start in the first page.
	if (mapping->inode && mapping->offset == 0 && mapping->inode != search->first.inode)
		search->first = *mapping;
	bool seen = search->address >= mapping->start && search->address < mapping->end;
	if (seen && mapping->inode == search->first.inode && strlen(mapping->path) < PATH_MAX)
		memcpy(search->path, mapping->path, strlen(mapping->path) + 1);
	return !seen;
}

/** Find the file that holds `address`, and the mapping of its first bytes. */
static bool find_mapping(uintptr_t address, struct mapping *ret_first, char ret_path[PATH_MAX])
{
	static char text[2 * PATH_MAX];
	struct search search = { .address = address, .path = ret_path };
	lvr_proc_each_mapping(text, sizeof(text), look_at_mapping, &search);
	*ret_first = search.first;
	return ret_path[0] && search.first.readable;
}

static void read_build_id(struct module *module, const Elf64_Phdr *segment)
{
	const char *at = (const char *)(module->bias + segment->p_vaddr);
	const char *end = at + segment->p_memsz;
	size_t mask = segment->p_align == 8 ? 7 : 3;

	while (at + sizeof(Elf64_Nhdr) <= end) {
		const Elf64_Nhdr *note = (const void *)at;
		const char *value = at + ((sizeof(*note) + note->n_namesz + mask) & ~mask);
		at = value + ((note->n_descsz + mask) & ~mask);
		if (at <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
		    memcmp(note + 1, "GNU", 4) == 0 && note->n_descsz <= sizeof(module->build_id)) {
			module->build_id_size = note->n_descsz;
			memcpy(module->build_id, value, note->n_descsz);
		}
	}
}

static bool read_headers(struct module *module, struct mapping first)
{
	const Elf64_Ehdr *header = (const void *)first.start;
	if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) > first.end - first.start)
		return false;

	const Elf64_Phdr *segments = (const void *)(first.start + header->e_phoff);
	uintptr_t end = 0;
	for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum;
	     segment++) {
		if (segment->p_type != PT_LOAD)
			continue;
		if (!end)
			module->bias = first.start - (segment->p_vaddr - segment->p_offset);
		end = module->bias + segment->p_vaddr + segment->p_memsz;
	}
	module->build_id_size = 0;
	for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum;
	     segment++) {
		uintptr_t at = module->bias + segment->p_vaddr;
		if (segment->p_type == PT_NOTE && at >= first.start && at + segment->p_memsz <= end)
			read_build_id(module, segment);
	}
	module->start = first.start;
	STORE(&module->end, end);
	return true;
}

const struct module *lvr_modules_find(uintptr_t address)
{
	struct module *module, *spare = NULL;
	for (module = modules; module; module = module->next) {
		if (address >= module->start && address < module->end)
			return module;
		if (!module->end)
			spare = module;
	}
	if (!spare) {
		spare = lvr_pages(sizeof(*spare));
		if (!spare)
			return NULL;
		spare->next = modules;
		STORE(&modules, spare);
	}

	struct mapping first;
	spare->path[0] = '\0';
	return find_mapping(address, &first, spare->path) && read_headers(spare, first) ? spare :
											  NULL;
}

bool lvr_modules_take_unloaded(uintptr_t *ret_start, uintptr_t *ret_end)
{
	for (struct module *module = modules; module; module = module->next) {
		unsigned char resident;
		if (module->end && mincore((void *)module->start, 1, &resident) != 0 &&
		    errno == ENOMEM) {
			*ret_start = module->start;
			*ret_end = module->end;
			module->end = 0;
			return true;
		}
	}
	return false;
}

// NOLINTEND(performance-no-int-to-ptr)
