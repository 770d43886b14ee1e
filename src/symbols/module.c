#include "symbols/module.h"

#include "util/nomalloc/sort.h"

#include <dwarf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

// Samples queue up while a debuginfod server is asked. Its library would wait for 90 seconds.
#define TIMEOUT_VARIABLE "DEBUGINFOD_TIMEOUT"
#define TIMEOUT_SECONDS "3"

static int by_start(const void *left, const void *right)
{
	const struct span *a = left, *b = right;
	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return a->rank != b->rank || !a->name ? COMPARE(b->rank, a->rank) :
						strcmp(b->name, a->name);
}

struct span *spans_find(const struct spans *spans, uint64_t address)
{
	size_t count = COUNT_LEADING(i, spans->count, spans->items[i].start <= address);
	return count && address < spans->items[count - 1].end ? &spans->items[count - 1] : NULL;
}

uint64_t spans_next_start(const struct spans *spans, uint64_t address)
{
	size_t count = COUNT_LEADING(i, spans->count, spans->items[i].start <= address);
	return count < spans->count ? spans->items[count].start : UINT64_MAX;
}

/** libdwfl's own look-up walks the whole symbol table each time. */
static void load_symbols(struct symbol_module *module, int type, struct spans *ret)
{
	int count = dwfl_module_getsymtab(module->module);
	for (int i = 1; i < count; i++) {
		GElf_Sym symbol;
		GElf_Addr address;
		const char *name = dwfl_module_getsym_info(module->module, i, &symbol, &address,
							   NULL, NULL, NULL);
		if (!name || !*name || GELF_ST_TYPE(symbol.st_info) != type || !symbol.st_value)
			continue;
		VECTOR_PUSH(ret,
			    (struct span){ .start = address,
					   .end = address + GREATER(symbol.st_size, 1),
					   .name = name,
					   .rank = 2 * (GELF_ST_BIND(symbol.st_info) == STB_LOCAL) +
						   (*name == '_') });
	}
	// There are thousands even in libc, and a profile's start waits for them.
	AUTO_FREE struct span *spare = reallocate(NULL, ret->count / 2 + 1, sizeof(*spare));
	sort_items(ret->items, ret->count, sizeof(*spare), by_start, spare);
}

const struct span *module_variable_at(struct symbol_module *module, uint64_t address)
{
	if (module->module && !module->variables_loaded)
		load_symbols(module, STT_OBJECT, &module->variables);
	module->variables_loaded = true;
	return spans_find(&module->variables, address);
}

/** libdwfl's own look-up needs .debug_aranges, which clang does not write. */
const struct spans *module_units(struct symbol_module *module)
{
	if (module->units_loaded || !module->module)
		return &module->units;
	Dwarf_Die *unit = NULL;
	while ((unit = dwfl_module_nextcu(module->module, unit, &module->dwarf_bias))) {
		Dwarf_Addr base, start, end;
		for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
			// The linker leaves the code that it discarded at address 0.
			if (start)
				VECTOR_PUSH(
					&module->units,
					(struct span){ .start = start, .end = end, .unit = *unit });
		}
	}
	VECTOR_SORT(&module->units, by_start);
	module->units_loaded = true;
	return &module->units;
}

/** SERVERS_VARIABLE's entry in the environment. Unlike setenv(), emptying it is safe in a thread.
 */
static char *servers_entry;
static enum module_servers servers;

void modules_bound_downloads(void)
{
	const char *urls = getenv(SERVERS_VARIABLE);
	if (servers_entry || !urls || !*urls)
		return;
	servers_entry = format(SERVERS_VARIABLE "=%s", urls);
	putenv(servers_entry);
	servers = SERVERS_ASKED;
	setenv(TIMEOUT_VARIABLE, TIMEOUT_SECONDS, false);
}

enum module_servers module_servers(void)
{
	return servers;
}

/** On this machine, or else from the user's servers. Those that time out are not asked again. */
static int find_debug_file(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
			   const char *path, const char *link, GElf_Word checksum, char **ret_path)
{
	int64_t start = lvr_monotonic_ns();
	int fd = dwfl_standard_find_debuginfo(module, context, name, base, path, link, checksum,
					      ret_path);
	const char *timeout = servers == SERVERS_ASKED ? getenv(TIMEOUT_VARIABLE) : NULL;
	int64_t seconds = timeout ? strtoll(timeout, NULL, 10) : 0;
	if (fd < 0 && seconds > 0 && (lvr_monotonic_ns() - start) / NS_PER_S >= seconds) {
		servers_entry[strlen(SERVERS_VARIABLE "=")] = '\0';
		servers = SERVERS_SILENT;
	}
	return fd;
}

struct symbol_module module_load_any(const char *path)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_debug_file };
	struct symbol_module loaded = { 0 };
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return loaded;

	loaded.session = dwfl_begin(&callbacks);
	must(loaded.session);
	loaded.module = dwfl_report_elf(loaded.session, path, path, -1, 0, true);
	dwfl_report_end(loaded.session, NULL, NULL);
	if (loaded.module)
		load_symbols(&loaded, STT_FUNC, &loaded.functions);
	return loaded;
}

struct symbol_module module_load(const char *path, struct str build_id, time_t built_before)
{
	struct symbol_module loaded = module_load_any(path);
	const unsigned char *bits;
	GElf_Addr unused;
	struct stat status;
	int size = loaded.module ? dwfl_module_build_id(loaded.module, &bits, &unused) : 0;
	if (size > 0 ? !str_equal(build_id, (struct str){ (const char *)bits, (size_t)size }) :
		       build_id.size || stat(path, &status) != 0 || status.st_mtime > built_before)
		module_deinit(&loaded);
	return loaded;
}

void module_deinit(struct symbol_module *module)
{
	dwfl_end(module->session);
	free(module->functions.items);
	free(module->variables.items);
	free(module->units.items);
	*module = (struct symbol_module){ 0 };
}

struct span module_code(const struct symbol_module *module)
{
	GElf_Addr bias;
	GElf_Phdr segment;
	Elf *elf = module->module ? dwfl_module_getelf(module->module, &bias) : NULL;
	struct span code = { .start = UINT64_MAX };
	for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X) {
			code.start = LESSER(code.start, segment.p_vaddr);
			code.end = GREATER(code.end, segment.p_vaddr + segment.p_memsz);
		}
	}
	return code;
}

char *unit_path(Dwarf_Die *unit, const char *file)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	return folder && folder[0] == '/' && file[0] != '/' ? format("%s/%s", folder, file) :
							      format("%s", file);
}

Dwarf_Line *unit_first_line(Dwarf_Die *unit, Dwarf_Addr address)
{
	Dwarf_Lines *lines;
	size_t count, low = 0;
	if (dwarf_getsrclines(unit, &lines, &count) != 0)
		return NULL;
	Dwarf_Addr at = 0;
	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;
		dwarf_lineaddr(dwarf_onesrcline(lines, middle), &at);
		if (at < address)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < count; low++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, low);
		bool ends = false;
		dwarf_lineaddr(line, &at);
		dwarf_lineendsequence(line, &ends);
		if (at != address)
			break;
		if (!ends)
			return line;
	}
	return dwarf_getsrc_die(unit, address);
}

char *module_line_at(struct symbol_module *module, uint64_t address, bool is_entry,
		     uint32_t *ret_line)
{
	const struct spans *units = module_units(module);
	address -= module->dwarf_bias;
	struct span *span = spans_find(units, address);
	Dwarf_Line *line = !span    ? NULL :
			   is_entry ? unit_first_line(&span->unit, address) :
				      dwarf_getsrc_die(&span->unit, address);
	const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
	int number;
	if (!file || dwarf_lineno(line, &number) != 0 || number <= 0)
		return NULL;
	*ret_line = (uint32_t)number;
	return unit_path(&span->unit, file);
}

struct segments {
	GElf_Phdr *items;
	size_t count, capacity;
};

static struct segments read_segments(const char *path)
{
	elf_version(EV_CURRENT);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	struct segments segments = { 0 };
	for (GElf_Phdr segment; elf && gelf_getphdr(elf, (int)segments.count, &segment);)
		VECTOR_PUSH(&segments, segment);
	elf_end(elf);
	if (fd >= 0)
		close(fd);
	return segments;
}

static bool translate_by(const GElf_Phdr *segment, uint64_t from, bool to_address, uint64_t *ret)
{
	uint64_t start = to_address ? segment->p_offset : segment->p_vaddr;
	*ret = from - start + (to_address ? segment->p_vaddr : segment->p_offset);
	return segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
	       from >= start - lvr_page_lead(start) && from < start + segment->p_filesz;
}

static bool translate(const char *path, uint64_t from, bool to_address, uint64_t *ret)
{
	struct segments segments = read_segments(path);
	bool found = false;
	for (size_t i = 0; i < segments.count && !found; i++)
		found = translate_by(&segments.items[i], from, to_address, ret);
	free(segments.items);
	return found;
}

bool module_address_of(const struct symbol_module *module, uint64_t offset, uint64_t *ret)
{
	GElf_Addr bias;
	GElf_Phdr segment;
	Elf *elf = module->module ? dwfl_module_getelf(module->module, &bias) : NULL;
	for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
		if (translate_by(&segment, offset, true, ret))
			return true;
	}
	return false;
}

bool elf_address_of(const char *path, uint64_t offset, uint64_t *ret)
{
	return translate(path, offset, true, ret);
}

bool elf_offset_of(const char *path, uint64_t address, uint64_t *ret)
{
	return translate(path, address, false, ret);
}

bool program_is_static(const char *path)
{
	struct segments segments = read_segments(path);
	bool is_static = segments.count;
	for (size_t i = 0; i < segments.count; i++)
		is_static &= segments.items[i].p_type != PT_INTERP;
	free(segments.items);
	return is_static;
}
