/* What to call a function that debug information describes. */
#ifndef LEVER_SYMBOLS_SOURCE_NAMES_H
#define LEVER_SYMBOLS_SOURCE_NAMES_H

#include "symbols/lines.h"

/** A file and a line from two of a DIE's attributes. The file is libdw's own string, or NULL. */
struct source_line die_line(Dwarf_Die *die, unsigned file_attribute, unsigned line_attribute);

/** The children of the DIEs that have been searched, as a unit may have very many. Starts zeroed.
 */
struct die_families {
	struct map map;
};

void die_families_deinit(struct die_families *families);

/** Where a function is declared. For a lambda, that is where its type is. */
struct source_line source_declaration(struct die_families *families, Dwarf_Die *function);

/**
 * The name of a function or of an inlined call, with the namespaces, classes and modules around it.
 * `symbol` is the ELF symbol at its address, or NULL. To be freed; NULL if it has no name.
 */
char *source_name(struct die_families *families, Dwarf_Die *function, const char *symbol);

#endif
