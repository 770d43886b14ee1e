/*
 * What the tool makes of a file's debug information, so that a sampler needs no DWARF: for each
 * address, how to find the caller's frame, and which line and functions it belongs to.
 */
#ifndef LEVER_RUNTIME_SHM_CODE_TABLES_H
#define LEVER_RUNTIME_SHM_CODE_TABLES_H

#include <stdint.h>

/** A file's code is cut into chunks, whose tables are made when a sample first needs them. */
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
	uint32_t rules, rule_count; // An offset in sampler_shm's `tables`, and a number of rows.
	uint32_t rows, row_count;
};

/** How many calls make up a context's hash, and how many contexts a thread remembers. */
#define HASHED_FRAMES 6
#define MEMOS 16

/** A cached stack hash. It holds while the same return addresses lie in the same stack slots. */
struct memo {
	uint64_t returns; // A hash of those addresses.
	uint64_t hash;
	uint16_t slots[HASHED_FRAMES]; // In words above the stack pointer, plus 1; 0 ends them.
};

enum spin_mark {
	SPIN_LOOKS =
		1, // On a way through its function that changes nothing. A spin loop may call it.
	SPIN_CALLS, // In a loop that only waits, if the function of another file that it calls only
		    // looks.
	SPIN_LOOP, // In a loop that only waits for another thread.
};

/** A line within a function, each by its number as a target. Place 0 is unknown code. */
struct place {
	uint32_t line; // 0 if it is out of scope.
	uint32_t function;
	uint32_t outer; // The place that this one is inlined into, which has a lower number; or 0.
	uint32_t spin; // enum spin_mark, or 0
};

#endif
