#include "symbols/variables.h"

#include "format/holder.h"
#include "symbols/demangle.h"

#include <dwarf.h>

#define DEPTH_MAX 256 // Of scopes, which a damaged file may nest without end.

/** gcc numbers a function's statics, as in "table.3", and starts its own names with a dot. */
static char *static_name(struct symbol_module *module, uint64_t address)
{
	GElf_Off offset;
	GElf_Sym symbol;
	const char *name =
		dwfl_module_addrinfo(module->module, address, &offset, &symbol, NULL, NULL, NULL);
	if (!name || GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || offset >= symbol.st_size)
		return NULL;
	AUTO_FREE char *plain = format("%.*s", (int)strcspn(name, ".@"), name);
	return demangle(plain);
}

/** Where a pointer is kept, or the address of an array that Fortran passed; or 0. */
static uint32_t holder_of(const Dwarf_Op *steps, size_t count, bool counts_from_cfa)
{
	unsigned atom = steps->atom;
	int64_t offset = (int64_t)steps->number;
	if (count == 1 && atom >= DW_OP_reg0 && atom <= DW_OP_reg31)
		return HOLDER_REGISTER + atom - DW_OP_reg0;
	if (count == 1 && atom >= DW_OP_breg0 && atom <= DW_OP_breg31 && !offset)
		return HOLDER_REGISTER + atom - DW_OP_breg0;
	bool is_slot = atom == DW_OP_fbreg && counts_from_cfa && offset < 0 &&
		       offset > -(int64_t)HOLDER_LIMIT * HOLDER_SLOT_BYTES &&
		       offset % HOLDER_SLOT_BYTES == 0;
	return is_slot && (count == 1 || (count == 2 && steps[1].atom == DW_OP_deref)) ?
		       HOLDER_SLOT + (uint32_t)(-offset / HOLDER_SLOT_BYTES) :
		       0;
}

/** The location that an attribute gives for this code. Returns its number of steps, or 0. */
static size_t location_at(Dwarf_Die *entry, unsigned name, Dwarf_Addr code, Dwarf_Op **ret)
{
	Dwarf_Attribute attribute;
	size_t count;
	return dwarf_getlocation_addr(dwarf_attr(entry, name, &attribute), code, ret, &count, 1) >
			       0 ?
		       count :
		       0;
}

static const char *find_in_scope(Dwarf_Die *scope, Dwarf_Addr code, uint32_t holder,
				 bool counts_from_cfa)
{
	Dwarf_Die entry;
	for (int done = dwarf_child(scope, &entry); !done; done = dwarf_siblingof(&entry, &entry)) {
		Dwarf_Op *steps;
		int tag = dwarf_tag(&entry);
		size_t count = tag == DW_TAG_variable || tag == DW_TAG_formal_parameter ?
				       location_at(&entry, DW_AT_location, code, &steps) :
				       0;
		if (count && holder_of(steps, count, counts_from_cfa) == holder &&
		    dwarf_diename(&entry) && !dwarf_hasattr_integrate(&entry, DW_AT_artificial))
			return dwarf_diename(&entry);
	}
	return NULL;
}

/** What is sought, and the innermost variable that fits so far. */
struct search {
	Dwarf_Addr code;
	uint32_t holder;
	bool counts_from_cfa;
	bool looks_within_functions; // For those nested in another, as Fortran's may be.
	const char *name;
};

/** Returns whether the code is in `scope`. libdw's own walk does not enter Fortran's modules. */
static bool search_scope(Dwarf_Die *scope, struct search *search, unsigned depth)
{
	int tag = dwarf_tag(scope);
	bool is_function = tag == DW_TAG_subprogram;
	bool is_code =
		is_function || tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine;
	bool has_code = is_code && dwarf_haspc(scope, search->code) > 0;
	bool may_hold_code = !depth || tag == DW_TAG_module || tag == DW_TAG_namespace ||
			     (is_code && search->looks_within_functions);
	if ((!has_code && !may_hold_code) || depth > DEPTH_MAX)
		return false;
	if (has_code) {
		Dwarf_Op *base;
		if (is_function)
			search->counts_from_cfa =
				location_at(scope, DW_AT_frame_base, search->code, &base) == 1 &&
				base->atom == DW_OP_call_frame_cfa;
		const char *name =
			find_in_scope(scope, search->code, search->holder, search->counts_from_cfa);
		search->name = name ? name : search->name;
	}
	Dwarf_Die entry;
	for (int done = dwarf_child(scope, &entry); !done; done = dwarf_siblingof(&entry, &entry)) {
		if (search_scope(&entry, search, depth + 1))
			return true;
	}
	return has_code;
}

static char *local_name(struct symbol_module *module, uint64_t address, uint32_t holder)
{
	const struct spans *units = module_units(module);
	struct search search = { .code = address - module->dwarf_bias, .holder = holder };
	struct span *unit = spans_find(units, search.code);
	if (unit && !search_scope(&unit->unit, &search, 0)) {
		search.looks_within_functions = true;
		search_scope(&unit->unit, &search, 0);
	}
	return search.name ? format("%s", search.name) : NULL;
}

char *variable_name(struct symbol_module *module, uint64_t position)
{
	if (!module->module)
		return NULL;
	return HOLDER_OF(position) == HOLDER_STATIC ?
		       static_name(module, WITHOUT_HOLDER(position)) :
		       local_name(module, WITHOUT_HOLDER(position), HOLDER_OF(position));
}
