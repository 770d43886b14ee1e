#include "symbols/unreadable.h"

#include "util/path.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>

#define COMPRESSED_BY_ZSTD 2 // ELFCOMPRESS_ZSTD, which older headers lack.

/** Whether the file has sections in zstd, and this libelf fails to unpack the smallest. */
static bool has_unreadable_zstd(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	Elf_Scn *smallest = NULL;
	uint64_t least = UINT64_MAX;
	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		GElf_Chdr header;
		if (gelf_getchdr(section, &header) && header.ch_type == COMPRESSED_BY_ZSTD &&
		    header.ch_size < least) {
			smallest = section;
			least = header.ch_size;
		}
	}
	bool unreadable = smallest && elf_compress(smallest, 0, 0) < 0;
	elf_end(elf);
	if (fd >= 0)
		close(fd);
	return unreadable;
}

static char *why_split_unit_is_missing(const struct symbol_module *module, const char *path)
{
	AUTO_FREE char *package = format("%s.dwp", path);
	if (access(package, F_OK) == 0)
		return format(
			"%s has no inlined functions, as elfutils %s cannot read them from %s; keep "
			"the .dwo files where the compiler wrote them, or get elfutils 0.191 or later",
			path, dwfl_version(NULL), path_name(package));
	return format("%s has no inlined functions, as its split debug information, such as %s, is "
		      "missing or of another build; put the .dwo files back, or compile without "
		      "-gsplit-dwarf",
		      path, module->missing_split_unit);
}

char *module_why_unreadable(const struct symbol_module *module)
{
	const char *path = NULL, *debug_path = NULL;
	if (!module->module || !module->units_loaded)
		return NULL;
	dwfl_module_info(module->module, NULL, NULL, NULL, NULL, NULL, &path, &debug_path);
	debug_path = debug_path ? debug_path : path;
	if (debug_path && has_unreadable_zstd(debug_path))
		return format(
			"%s has no lines or inlined functions, as elfutils %s cannot read debug "
			"sections in zstd; run 'objcopy --decompress-debug-sections %s', link with "
			"--compress-debug-sections=zlib, or get elfutils 0.189 or later",
			path, dwfl_version(NULL), debug_path);
	return path && module->missing_split_unit ? why_split_unit_is_missing(module, path) : NULL;
}

char *module_stripped_remedy(const struct symbol_module *module, bool is_system)
{
	GElf_Addr bias;
	GElf_Word checksum;
	Elf *elf = module->module ? dwfl_module_getelf(module->module, &bias) : NULL;
	const char *link = elf ? dwelf_elf_gnu_debuglink(elf, &checksum) : NULL;
	const char *servers =
		module_servers() == SERVERS_ASKED ?
			"; the servers in " SERVERS_VARIABLE " did not have its symbols" :
		module_servers() == SERVERS_SILENT ?
			"; the servers in " SERVERS_VARIABLE " did not answer in time" :
			", or set " SERVERS_VARIABLE " to a server that has its symbols";
	if (is_system)
		return format("install its package of debug symbols%s", servers);
	if (link)
		return format("put %s, of the same build, beside it%s", link, servers);
	return format("build it with -g and without -s or strip%s", servers);
}
