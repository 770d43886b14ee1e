/* The names of variables, from where they are kept. */
#ifndef LEVER_SYMBOLS_VARIABLES_H
#define LEVER_SYMBOLS_VARIABLES_H

#include "symbols/module.h"

/** For an address with a holder, as format/holder.h has it. To be freed; NULL if there is none. */
char *variable_name(struct symbol_module *module, uint64_t position);

#endif
