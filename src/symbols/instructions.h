/* Decodes the few instructions that a spin loop is made of, as far as what they read and write. */
#ifndef LEVER_SYMBOLS_INSTRUCTIONS_H
#define LEVER_SYMBOLS_INSTRUCTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** A set of places that hold values: 31 registers, the flags, and 32 slots of the stack frame. */
typedef uint64_t storage;

#define REGISTER(number) (1ull << (number))
#define FLAGS (1ull << 31)
#define STACK_SLOT(offset) (1ull << (32 + ((uint64_t)(offset) >> 2 & 31)))

#define INSTRUCTION_BYTES_MAX 16

struct instruction {
	size_t size; // 0 if no spin loop would have it.
	storage reads, writes;
	storage address; // The registers that say where in memory it reads.
	bool loads; // From memory, which another thread could change.
	bool jumps; // Always, or by what it `reads`.
	int64_t distance; // Of a jump, from its own first byte.
};

// These may look at INSTRUCTION_BYTES_MAX bytes.
struct instruction decode_x86(const uint8_t *code);
struct instruction decode_arm64(const uint8_t *code);

#endif
