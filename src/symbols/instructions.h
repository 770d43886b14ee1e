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

// What a function may leave changed for its caller.
#define X86_SCRATCH (0xfc7 | FLAGS)
#define ARM64_SCRATCH (0x7ffff | FLAGS)

#define INSTRUCTION_BYTES_MAX 20

enum flow { FLOW_ON, FLOW_JUMPS, FLOW_CALLS, FLOW_RETURNS };

/** How the value that is written, or that a jump tests, follows from the one that is read. */
enum operation {
	OPERATION_OTHER,
	OPERATION_SET, // To the constant.
	OPERATION_ADD, // The constant. With 0 it is a copy.
	OPERATION_AND,
	OPERATION_XOR,
	OPERATION_WORK, // Arithmetic that a count of turns does not need.
};

enum sign { IF_NEGATIVE = 1, IF_ZERO = 2, IF_POSITIVE = 4, IF_NOT_ZERO = 5, IF_ANY = 7 };

struct instruction {
	size_t size; // 0 if no spin loop would have it.
	storage reads, writes;
	storage address; // The registers that say where in memory it reads or writes.
	bool loads; // From memory, which another thread could change.
	bool stores; // To memory other than the stack frame.
	bool is_relative; // Its `offset` counts from the next instruction.
	int32_t offset; // From the registers of `address`.
	bool leaves_file; // It stands for the whole call of a function of another file.
	enum operation operation;
	int32_t constant;
	enum flow flow;
	unsigned jumps_if; // enum sign, of the operation's result. One that `reads` nothing always
			   // does.
	int64_t distance; // Of a jump or a call, from its own first byte.
};

// These may look at INSTRUCTION_BYTES_MAX bytes. What only makes or leaves a frame does nothing.
void decode_x86(const uint8_t *code, struct instruction *ret);
void decode_arm64(const uint8_t *code, struct instruction *ret);

#endif
