/*
 * What the tool makes of a file's debug information, so that a sampler needs no DWARF: for each
 * address, how to find the caller's frame, and which line and functions it belongs to.
 */
#ifndef LEVER_RUNTIME_SHM_CODE_TABLES_H
#define LEVER_RUNTIME_SHM_CODE_TABLES_H

#include <stdint.h>

/** Tables are made when a sample first needs them, for this many bits of addresses as linked. */
#define CHUNK_BITS 16
#define CHUNK_BYTES (1u << CHUNK_BITS)

/** Where the canonical frame address (CFA) is, which was the caller's stack pointer. */
enum rule_kind {
	RULE_UNKNOWN, // The frame pointer is worth a try.
	RULE_SP,
	RULE_FP,
	RULE_FP_INDIRECT, // A realigned stack: it is stored at the offset from the frame pointer.
	RULE_PLT, // x86-64: a push lies 11 bytes into each entry.
	RULE_SIGNAL, // The stack holds a ucontext_t.
	RULE_OUTERMOST,
};

/** Both kinds of row start with an offset in the chunk, and hold until the next row's. */
struct rule {
	uint16_t offset;
	uint16_t kind;
	int32_t cfa;
	int16_t fp, pc; // Saved this far from the CFA. 0: still in its register.
};

struct place_row {
	uint16_t offset;
	uint32_t place;
};

struct chunk {
	uint32_t ready;
	uint32_t rules, rule_count; // Where in the shared memory's tables.
	uint32_t rows, row_count;
};

/** How many calls make up a context's hash, and how many contexts a thread remembers. */
#define HASHED_FRAMES 6
#define MEMOS 16

/** Where a stack had its return addresses, so that knowing it again needs no tables. */
struct memo {
	uint64_t returns; // Their sum, as mixed.
	uint64_t hash;
	uint16_t slots[HASHED_FRAMES]; // Words above the stack pointer plus 1, up to a 0.
};

/** Lines and functions are targets, numbered from 1. Place 0 is unknown. */
struct place {
	uint32_t line; // 0 if it is out of scope.
	uint32_t function;
	uint32_t outer; // The place that this one is inlined into, which has a lower number; or 0.
};

#endif
