/* Call frame information, boiled down to rules that a signal handler or a BPF program can follow.
 */
#ifndef LEVER_SYMBOLS_UNWINDING_H
#define LEVER_SYMBOLS_UNWINDING_H

#include "runtime/shm/code_tables.h"
#include "symbols/module.h"

struct rules {
	struct rule *items;
	size_t count, capacity;
};

/** The rules for the chunk that begins at `start`. `ret` starts zeroed. */
void unwinding_rules(struct symbol_module *module, uint64_t start, bool deep, struct rules *ret);

/** The rule for one address of a module that can be used. */
struct rule unwinding_rule(struct symbol_module *module, uint64_t address, bool deep);

/** Where the function around `address` begins, by its call frame information; or 0. */
uint64_t unwinding_function(struct symbol_module *module, uint64_t address, uint64_t *ret_end);

#endif
