#include "symbols/source_names.h"

#include "symbols/demangle.h"
#include "util/nomalloc/sort.h"
#include "util/path.h"

#include <dwarf.h>

#define NESTING_MAX 32 // Also of references, which damaged information could make a loop of.

struct source_line die_line(Dwarf_Die *die, unsigned file_attribute, unsigned line_attribute)
{
	// libdw's own helpers take DWARF 5's file 0 for none.
	Dwarf_Attribute file, line;
	Dwarf_Word index, number;
	Dwarf_Die unit;
	Dwarf_Files *files;
	if (dwarf_formudata(dwarf_attr_integrate(die, file_attribute, &file), &index) != 0 ||
	    dwarf_formudata(dwarf_attr_integrate(die, line_attribute, &line), &number) != 0 ||
	    !dwarf_cu_die(file.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL))
		return (struct source_line){ 0 };

	// A split unit's own table of files may be empty; its skeleton has them.
	uint8_t type = 0;
	Dwarf_Die skeleton;
	dwarf_cu_info(file.cu, NULL, &type, NULL, &skeleton, NULL, NULL, NULL);
	if (dwarf_getsrcfiles(type == DW_UT_split_compile ? &skeleton : &unit, &files, NULL) != 0)
		return (struct source_line){ 0 };
	return (struct source_line){ dwarf_filesrc(files, index, NULL, NULL), (uint32_t)number };
}

/** The DIE that stands where the source declares it. Copies and definitions refer to that. */
static Dwarf_Die declaration_of(Dwarf_Die *die)
{
	Dwarf_Die found = *die, next;
	Dwarf_Attribute link;
	for (int i = 0; i < NESTING_MAX &&
			(dwarf_attr(&found, DW_AT_abstract_origin, &link) ||
			 dwarf_attr(&found, DW_AT_specification, &link)) &&
			dwarf_formref_die(&link, &next);
	     i++)
		found = next;
	return found;
}

struct family {
	uint64_t parent; // Its address.
	VECTOR(Dwarf_Die) children;
};

void die_families_deinit(struct die_families *families)
{
	for (uint32_t i = 0; i < families->map.count; i++)
		free(MAP_ROWS(&families->map, struct family)[i].children.items);
	lvr_map_deinit(&families->map);
}

/** Valid until the next call. */
static const struct family *family_of(struct die_families *families, Dwarf_Die *parent)
{
	uint32_t known = families->map.count;
	struct family *family = MAP_ADD(&families->map, struct family, (uintptr_t)parent->addr);
	must(family);
	Dwarf_Die child;
	for (int end = families->map.count == known || dwarf_child(parent, &child); !end;
	     end = dwarf_siblingof(&child, &child))
		VECTOR_PUSH(&family->children, child);
	return family;
}

/** The innermost DIE around `die` that is no mere block. False at the top of a unit. */
static bool find_parent(struct die_families *families, Dwarf_Die *die, Dwarf_Die *ret)
{
	// DIEs do not point to their parents, but each lies between its parent and that one's
	// sibling.
	Dwarf_Die level;
	for (bool found = false, goes_on = dwarf_diecu(die, &level, NULL, NULL); goes_on;) {
		const struct family *family = family_of(families, &level);
		size_t before = COUNT_LEADING(i, family->children.count,
					      family->children.items[i].addr <= die->addr);
		if (!before)
			break;
		level = family->children.items[before - 1];
		if (level.addr == die->addr)
			return found;
		if (dwarf_tag(&level) != DW_TAG_lexical_block) {
			*ret = level;
			found = true;
		}
	}
	return false;
}

static int language_of(Dwarf_Die *die)
{
	Dwarf_Die unit;
	return dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
}

static bool is_fortran(int language)
{
	return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
	       language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
	       language == DW_LANG_Fortran08;
}

static bool is_c(int language)
{
	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11 || language == DW_LANG_Mips_Assembler;
}

static bool is_call_operator(const char *name)
{
	return name && strncmp(name, "operator()", strlen("operator()")) == 0;
}

static bool is_lambda_type(Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	Dwarf_Die member;
	if (name && strncmp(name, "<lambda", strlen("<lambda")) != 0)
		return false;
	for (int end = dwarf_child(die, &member); !end; end = dwarf_siblingof(&member, &member)) {
		if (is_call_operator(dwarf_diename(&member)))
			return true;
	}
	return false;
}

/** "{lambda at main.cpp:8:11}". */
static char *lambda_name(Dwarf_Die *type)
{
	struct source_line at = die_line(type, DW_AT_decl_file, DW_AT_decl_line);
	int column = 0;
	if (!at.file)
		return format("{lambda}");
	return dwarf_decl_column(type, &column) == 0 ?
		       format("{lambda at %s:%u:%d}", path_name(at.file), at.line, column) :
		       format("{lambda at %s:%u}", path_name(at.file), at.line);
}

static char *own_name(Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	int tag = dwarf_tag(die);
	if ((tag == DW_TAG_structure_type || tag == DW_TAG_class_type) && is_lambda_type(die))
		return lambda_name(die);
	return format("%s", name		    ? name :
			    tag == DW_TAG_namespace ? "(anonymous namespace)" :
						      "{unnamed type}");
}

static char *qualified_name(struct die_families *families, Dwarf_Die *die, int nesting)
{
	Dwarf_Die declaration = declaration_of(die), parent;
	if (nesting == NESTING_MAX || !find_parent(families, &declaration, &parent))
		return own_name(&declaration);
	AUTO_FREE char *outer = qualified_name(families, &parent, nesting + 1);
	AUTO_FREE char *own = own_name(&declaration);
	// gcc moves the body of a parallel region into a function that is named after a symbol.
	const char *region = strstr(own, "._omp_fn.");
	return region ? format("%s%s", outer, region) : format("%s::%s", outer, own);
}

struct source_line source_declaration(struct die_families *families, Dwarf_Die *function)
{
	struct source_line at = die_line(function, DW_AT_decl_file, DW_AT_decl_line);
	Dwarf_Die declaration = declaration_of(function), parent;
	if (!at.file && is_call_operator(dwarf_diename(function)) &&
	    find_parent(families, &declaration, &parent))
		return die_line(&parent, DW_AT_decl_file, DW_AT_decl_line);
	return at;
}

static const char *linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
	return name ? name :
		      dwarf_formstring(
			      dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
}

/** clang's symbols call a lambda "$_0", which is no help in finding it. */
static bool is_clang_lambda(struct die_families *families, Dwarf_Die *declaration,
			    const char *linkage)
{
	Dwarf_Die parent;
	return strstr(linkage, "$_") && is_call_operator(dwarf_diename(declaration)) &&
	       find_parent(families, declaration, &parent) && is_lambda_type(&parent);
}

char *source_name(struct die_families *families, Dwarf_Die *function, const char *symbol)
{
	Dwarf_Die declaration = declaration_of(function);
	const char *linkage = linkage_name(function), *name = dwarf_diename(function);
	int language = language_of(&declaration);
	if (name &&
	    (is_fortran(language) || (linkage && is_clang_lambda(families, &declaration, linkage))))
		return qualified_name(families, function, 0);

	// libc's functions are known by their aliases. gcc gives the same name to a template's
	// instances for different lambdas, and only their symbols tell them apart.
	const char *given = linkage ? linkage : name;
	if (symbol && dwarf_tag(function) == DW_TAG_subprogram &&
	    (!given || (is_c(language) && given[0] == '_') || strstr(given, "<lambda")))
		return symbol_plain_name(symbol);
	if (linkage || (name && (is_c(language) || strncmp(name, "_Z", 2) == 0)))
		return demangle(given);
	// gcc gives no linkage name to a function that is private to its file.
	return name ? qualified_name(families, function, 0) : NULL;
}
