#include "symbols/symbolizer.h"

#include "symbols/demangle.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/stat.h>

/** Addresses with a name or a compilation unit. */
struct span {
	uint64_t start, end;
	const char *name;
	int rank; // Among names for one address, the lowest is used.
	Dwarf_Die unit;
};

struct spans {
	struct span *items;
	size_t count, capacity;
};

struct symbol_module {
	Dwfl *session;
	Dwfl_Module *module; // NULL if it cannot be used.
	struct spans functions, units;
	bool units_loaded;
	Dwarf_Addr dwarf_bias;
};

static int by_start(const void *left, const void *right)
{
	const struct span *a = left, *b = right;
	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return a->rank != b->rank || !a->name ? COMPARE(b->rank, a->rank) :
						strcmp(b->name, a->name);
}

static void spans_sort(struct spans *spans)
{
	if (spans->count)
		qsort(spans->items, spans->count, sizeof(*spans->items), by_start);
}

static struct span *spans_find(const struct spans *spans, uint64_t address)
{
	size_t low = 0, high = spans->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (spans->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < spans->items[low - 1].end ? &spans->items[low - 1] : NULL;
}

/** libdwfl's own look-up walks the whole symbol table each time. */
static void load_functions(struct symbol_module *module)
{
	int count = dwfl_module_getsymtab(module->module);
	for (int i = 1; i < count; i++) {
		GElf_Sym symbol;
		GElf_Addr address;
		const char *name = dwfl_module_getsym_info(module->module, i, &symbol, &address,
							   NULL, NULL, NULL);
		if (!name || !*name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_value)
			continue;
		VECTOR_PUSH(&module->functions,
			    (struct span){ .start = address,
					   .end = address + GREATER(symbol.st_size, 1),
					   .name = name,
					   .rank = GELF_ST_BIND(symbol.st_info) == STB_LOCAL });
	}
	spans_sort(&module->functions);
}

/** libdwfl's own look-up needs .debug_aranges, which clang does not write. */
static void load_units(struct symbol_module *module)
{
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
	spans_sort(&module->units);
	module->units_loaded = true;
}

static struct symbol_module load_module(const char *path, struct str build_id, time_t built_before)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo };
	struct symbol_module loaded = { 0 };
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return loaded;

	loaded.session = dwfl_begin(&callbacks);
	must(loaded.session);
	Dwfl_Module *module = dwfl_report_elf(loaded.session, path, path, -1, 0, true);
	dwfl_report_end(loaded.session, NULL, NULL);
	if (!module)
		return loaded;

	const unsigned char *bits;
	GElf_Addr unused;
	int size = dwfl_module_build_id(module, &bits, &unused);
	if (size > 0 ? str_equal(build_id, (struct str){ (const char *)bits, (size_t)size }) :
		       !build_id.size && status.st_mtime <= built_before) {
		loaded.module = module;
		load_functions(&loaded);
	}
	return loaded;
}

static struct symbol_module *module_of(struct symbolizer *symbolizer, const struct site_block *site)
{
	struct str build_id = site_block_name(site), path = site_block_file(site);
	uint32_t id = lvr_intern_add(&symbolizer->keys,
				     (struct str){ build_id.data, build_id.size + path.size });
	must(id != INTERN_NONE);
	if (id == symbolizer->modules.count) {
		AUTO_FREE char *name = format("%.*s", (int)path.size, path.data);
		VECTOR_PUSH(&symbolizer->modules,
			    load_module(name, build_id, symbolizer->built_before));
	}
	return &symbolizer->modules.items[id];
}

const char *symbolizer_name(struct symbolizer *symbolizer, const struct site_block *function)
{
	const struct span *span =
		spans_find(&module_of(symbolizer, function)->functions, function->position);
	free(symbolizer->name);
	symbolizer->name = span ? demangle(span->name) : NULL;
	return symbolizer->name;
}

/** The first row for an address is the function's own; later ones may be of code inlined there. */
static Dwarf_Line *first_line_at(Dwarf_Die *unit, Dwarf_Addr address)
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

static bool resolve(struct resolver *resolver, const struct site_block *function,
		    struct site_text *ret)
{
	struct symbolizer *symbolizer = CONTAINER_OF(resolver, struct symbolizer, resolver);
	const char *name = symbolizer_name(symbolizer, function);
	if (!name)
		return false;
	*ret = (struct site_text){ str_from(name), STR(""), 0 };

	struct symbol_module *module = module_of(symbolizer, function);
	if (!module->units_loaded)
		load_units(module);
	Dwarf_Addr address = function->position - module->dwarf_bias;
	struct span *span = spans_find(&module->units, address);
	Dwarf_Line *line = span ? first_line_at(&span->unit, address) : NULL;
	const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
	int number;
	if (!file || dwarf_lineno(line, &number) != 0)
		return true;

	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(&span->unit, DW_AT_comp_dir, &attribute));
	free(symbolizer->file);
	symbolizer->file = folder && folder[0] == '/' && file[0] != '/' ?
				   format("%s/%s", folder, file) :
				   format("%s", file);
	ret->file = str_from(symbolizer->file);
	ret->line = (uint32_t)number;
	return true;
}

void symbolizer_init(struct symbolizer *symbolizer, time_t built_before)
{
	// libdwfl would ask these servers about every file that lacks debug information.
	unsetenv("DEBUGINFOD_URLS");
	*symbolizer =
		(struct symbolizer){ .resolver.resolve = resolve, .built_before = built_before };
}

void symbolizer_deinit(struct symbolizer *symbolizer)
{
	for (size_t i = 0; i < symbolizer->modules.count; i++) {
		struct symbol_module *module = &symbolizer->modules.items[i];
		dwfl_end(module->session);
		free(module->functions.items);
		free(module->units.items);
	}
	free(symbolizer->modules.items);
	lvr_intern_deinit(&symbolizer->keys);
	free(symbolizer->name);
	free(symbolizer->file);
}
