/* What two objects define and need, which decides whether one links where the other did. */
#include "compile/trial/sameness.h"
#include "symbols/demangle.h"
#include "util/number.h"
#include "util/pattern.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

/** Starts zeroed. */
struct symbols {
	struct intern defined, needed;
	struct intern weak; // An object has those of the inline functions that it uses.
};

static void symbols_deinit(struct symbols *symbols)
{
	lvr_intern_deinit(&symbols->defined);
	lvr_intern_deinit(&symbols->needed);
	lvr_intern_deinit(&symbols->weak);
}

static void read_table(Elf *elf, Elf_Scn *section, size_t names, struct symbols *ret)
{
	// The compiler's own, which may have a hash of the source's path; and <iostream>'s
	// start-up.
	static const char *const of_no_note[] = { "__*", "_GLOBAL_*", "_ZNSt8ios_base4Init*",
						  "_ZSt21ios_base_library_init*", NULL };
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym symbol;
	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(elf, names, symbol.st_name);
		if (!name || GELF_ST_BIND(symbol.st_info) == STB_LOCAL ||
		    globs_match(name, of_no_note))
			continue;
		intern_number(symbol.st_shndx == SHN_UNDEF		 ? &ret->needed :
			      GELF_ST_BIND(symbol.st_info) == STB_GLOBAL ? &ret->defined :
									   &ret->weak,
			      str_from(name));
	}
}

/** False if it is no ELF file. */
static bool read_symbols(const char *path, struct symbols *ret)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return false;
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	bool is_elf = elf_kind(elf) == ELF_K_ELF;
	for (Elf_Scn *section = NULL; is_elf && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
			read_table(elf, section, header.sh_link, ret);
	}
	elf_end(elf);
	close(fd);
	return is_elf;
}

bool sameness_is_object(const char *path)
{
	CLEANUP(symbols_deinit) struct symbols symbols = { 0 };
	return path && read_symbols(path, &symbols);
}

/** The first of `names` that is not among `others`, for people and to be freed; or NULL. */
static char *first_missing(const struct intern *names, const struct intern *others)
{
	for (uint32_t i = 0; i < intern_count(names); i++) {
		if (lvr_intern_find(others, intern_get(names, i)) == BUILD_NONE)
			return demangle(intern_get(names, i).data);
	}
	return NULL;
}

char *sameness_compare_objects(const char *before, const char *after)
{
	CLEANUP(symbols_deinit) struct symbols old = { 0 };
	CLEANUP(symbols_deinit) struct symbols new = { 0 };
	if (!read_symbols(before, &old) || !read_symbols(after, &new))
		return NULL;
	AUTO_FREE char *lost = first_missing(&old.defined, &new.defined);
	AUTO_FREE char *needed = first_missing(&new.needed, &old.needed);
	// As when a header registers something before main().
	AUTO_FREE char *unused = first_missing(&old.needed, &new.needed);
	if (!unused)
		unused = first_missing(&old.weak, &new.weak);
	return lost   ? format("would no longer define %s", lost) :
	       needed ? format("would need %s from the linker", needed) :
	       unused ? format("would lose the code that uses %s", unused) :
			NULL;
}
