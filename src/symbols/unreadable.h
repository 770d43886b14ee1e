/* Why a file's names or lines cannot be had, and what its user can do about it. */
#ifndef LEVER_SYMBOLS_UNREADABLE_H
#define LEVER_SYMBOLS_UNREADABLE_H

#include "symbols/module.h"

/** If it has debug information that was wanted and could not be read; else NULL. To be freed. */
char *module_why_unreadable(const struct symbol_module *module);

/** How to get names for a file that has been stripped of them. To be freed. */
char *module_stripped_remedy(const struct symbol_module *module, bool is_system);

#endif
