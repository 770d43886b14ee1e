/*
 * Finds the code in which a thread does nothing but wait for another. That is wherever it tells the
 * processor so, as with `pause`, and any short loop that can go round without changing anything,
 * reading the same memory until another thread changes it.
 */
#ifndef LEVER_SYMBOLS_SPIN_LOOPS_H
#define LEVER_SYMBOLS_SPIN_LOOPS_H

#include "symbols/module.h"

/** Some code of EM_X86_64 or EM_AARCH64, and the part of it that is to be marked. */
struct spin_search {
	unsigned machine;
	const uint8_t *code;
	size_t size;
	int64_t first; // The offset in `code` of the first mark. The marks may reach past its ends.
	size_t count;
	uint8_t *marks; // enum spin_mark, for each byte
};

/** For the `count` addresses from `start`. It has no code if none of them is in the file. */
struct spin_search spin_search_module(const struct symbol_module *module, uint64_t start,
				      size_t count, uint8_t *marks);

/** Mark where it tells the processor that it waits; and the loops that do not, which takes longer.
 */
void spin_hints_mark(const struct spin_search *search);
void spin_loops_mark(const struct spin_search *search);

/** Mark what only looks, of the function that begins at mark number `entry`. */
void spin_looks_mark(const struct spin_search *search, size_t entry);

#endif
