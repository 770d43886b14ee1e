/*
 * Finds the code in which a thread does nothing but wait for another. That is wherever it tells the
 * processor so, as with `pause`, and any short loop that reads the same memory until it changes.
 */
#ifndef LEVER_SYMBOLS_SPIN_LOOPS_H
#define LEVER_SYMBOLS_SPIN_LOOPS_H

#include "symbols/module.h"

/** Set `ret[i]` for each of the `size` addresses from `start` that is in a spin loop. */
void spin_loops_find(const struct symbol_module *module, uint64_t start, size_t size, bool *ret);

/** The same for some code of EM_X86_64 or EM_AARCH64. */
void spin_loops_find_in(unsigned machine, const uint8_t *code, size_t size, bool *ret);

#endif
