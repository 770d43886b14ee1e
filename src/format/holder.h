/*
 * An address in a trace may ask for the name of a variable, and not of a function. Its top bits
 * then say where the variable is: its "holder". The name is empty if no variable is known there.
 */
#ifndef LEVER_FORMAT_HOLDER_H
#define LEVER_FORMAT_HOLDER_H

#include <stdint.h>

#define HOLDER_SHIFT 48
#define HOLDER_OF(address) ((uint32_t)((uint64_t)(address) >> HOLDER_SHIFT))
#define WITHOUT_HOLDER(address) ((uint64_t)(address) & ((1ull << HOLDER_SHIFT) - 1))

/** With all but the first, the address is of code, and the holder is in that function's frame. */
enum holder {
	HOLDER_STATIC = 1, // The address is within the variable.
	HOLDER_REGISTER, // Plus its number in DWARF.
	HOLDER_SLOT = 64, // Plus how many slots it lies below the frame's CFA.
	HOLDER_LIMIT = 0xffff,
};

#define HOLDER_SLOT_BYTES 8

#endif
