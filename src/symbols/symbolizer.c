#include "symbols/symbolizer.h"

#include "format/holder.h"
#include "symbols/demangle.h"
#include "symbols/module.h"
#include "symbols/variables.h"

#include <dwarf.h>

static struct symbol_module *module_of(struct symbolizer *symbolizer, const struct site_block *site)
{
	struct str build_id = site_block_name(site), path = site_block_file(site);
	uint32_t id = lvr_intern_add(&symbolizer->keys,
				     (struct str){ build_id.data, build_id.size + path.size });
	must(id != INTERN_NONE);
	if (id == symbolizer->modules.count) {
		AUTO_FREE char *name = format("%.*s", (int)path.size, path.data);
		VECTOR_PUSH(&symbolizer->modules,
			    module_load(name, build_id, symbolizer->built_before));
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

static bool is_in_nvtx(const char *file)
{
	return file && strstr(file, "/nvtx3/");
}

/** NVTX is all inline functions, and users want the line that called them. */
static void leave_nvtx(Dwarf_Die *unit, Dwarf_Addr address, const char **file, int *line)
{
	Dwarf_Files *files;
	AUTO_FREE Dwarf_Die *innermost = NULL;
	AUTO_FREE Dwarf_Die *scopes = NULL;
	if (dwarf_getsrcfiles(unit, &files, NULL) != 0 ||
	    dwarf_getscopes(unit, address, &innermost) < 1)
		return;
	int count = dwarf_getscopes_die(innermost, &scopes);
	for (int i = 0; i < count && is_in_nvtx(*file); i++) {
		Dwarf_Attribute attribute;
		Dwarf_Word index, number;
		if (dwarf_formudata(dwarf_attr(&scopes[i], DW_AT_call_file, &attribute), &index) ==
			    0 &&
		    dwarf_formudata(dwarf_attr(&scopes[i], DW_AT_call_line, &attribute), &number) ==
			    0) {
			*file = dwarf_filesrc(files, index, NULL, NULL);
			*line = (int)number;
		}
	}
}

static struct str demangle_text(struct resolver *resolver, struct str symbol)
{
	struct symbolizer *symbolizer = CONTAINER_OF(resolver, struct symbolizer, resolver);
	AUTO_FREE char *whole = format("%.*s", (int)symbol.size, symbol.data);
	free(symbolizer->name);
	symbolizer->name = demangle(whole);
	return str_from(symbolizer->name);
}

static bool resolve(struct resolver *resolver, const struct site_block *function,
		    struct site_text *ret)
{
	struct symbolizer *symbolizer = CONTAINER_OF(resolver, struct symbolizer, resolver);
	if (HOLDER_OF(function->position)) {
		free(symbolizer->name);
		symbolizer->name =
			variable_name(module_of(symbolizer, function), function->position);
		*ret = (struct site_text){ str_from(symbolizer->name), STR(""), 0 };
		return true;
	}
	const char *name = symbolizer_name(symbolizer, function);
	if (!name)
		return false;
	*ret = (struct site_text){ str_from(name), STR(""), 0 };

	struct symbol_module *module = module_of(symbolizer, function);
	const struct spans *units = module_units(module);
	Dwarf_Addr address = function->position - module->dwarf_bias;
	struct span *span = spans_find(units, address);
	Dwarf_Line *line = span ? unit_first_line(&span->unit, address) : NULL;
	const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
	int number;
	if (!file || dwarf_lineno(line, &number) != 0)
		return true;

	if (is_in_nvtx(file))
		leave_nvtx(&span->unit, address, &file, &number);
	if (!file || is_in_nvtx(file))
		return true;

	free(symbolizer->file);
	symbolizer->file = unit_path(&span->unit, file);
	ret->file = str_from(symbolizer->file);
	ret->line = (uint32_t)number;
	return true;
}

void symbolizer_init(struct symbolizer *symbolizer, time_t built_before)
{
	modules_bound_downloads();
	*symbolizer = (struct symbolizer){ .resolver = { resolve, demangle_text },
					   .built_before = built_before };
}

void symbolizer_deinit(struct symbolizer *symbolizer)
{
	for (size_t i = 0; i < symbolizer->modules.count; i++)
		module_deinit(&symbolizer->modules.items[i]);
	free(symbolizer->modules.items);
	lvr_intern_deinit(&symbolizer->keys);
	free(symbolizer->name);
	free(symbolizer->file);
}
