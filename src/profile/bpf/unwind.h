/*
 * Walks the current task's own stack, by the same tables as the agents do. The engine that includes
 * it first defines:
 *
 *   CODE_TABLES   a struct with sampler_shm's members for chunks, their requests and their tables
 *   get_tables()  a pointer to one, or NULL
 *   ask_tool()    what to do once a table has been asked for
 */
#ifndef LEVER_PROFILE_BPF_UNWIND_H
#define LEVER_PROFILE_BPF_UNWIND_H

#include "profile/bpf/maps.h"
#include "profile/bpf/unwinding.h"

#define CHUNK_PROBES 16
// A walk holds an interrupt up. Beyond the first limit it leaps over recursion; at the second it
// ends.
#define STEPS_BEFORE_LEAPS 512
#define STEPS_MAX 2048
#define CYCLE_FRAMES_MAX 64
#define LEAPS_MAX 48
#define LEAP_BYTES_MAX (256u << 10) // A longer one might land in another thread's stack.
#define NOT_READY (-1)
#define NOWHERE (-2)

INLINE void *table_row(CODE_TABLES *tables, uint64_t offset)
{
	return tables->tables +
	       (WITHIN(offset, sizeof(tables->tables) - sizeof(struct rule)) & ~3ull);
}

// Functions that are not static are verified once, on their own, and so take no pointer but
// to a plain struct.

/** The offset in the tables of the last of `count` rows that starts at or before `offset`. */
__attribute__((noinline)) int find_row(uint32_t at, uint32_t count, uint32_t size, uint32_t offset)
{
	CODE_TABLES *tables = get_tables();
	for (int step = 0; tables && step < CHUNK_BITS; step++) {
		uint32_t half = count / 2;
		// Without a branch, or the verifier would follow every way through.
		int64_t beyond = (int64_t)offset - *(uint16_t *)table_row(tables, at + half * size);
		at += half * size & ~(uint32_t)(beyond >> 63);
		count -= half;
	}
	return (int)at;
}

/** The chunk's number, NOT_READY or NOWHERE. */
__attribute__((noinline)) int find_chunk(uint64_t key)
{
	uint32_t first = (uint32_t)(key * 0x9e3779b97f4a7c15ull >> 40);
	CODE_TABLES *tables = get_tables();
	for (uint32_t probe = 0; tables && probe < CHUNK_PROBES; probe++) {
		uint64_t slot = WITHIN(first + probe, CHUNKS_MAX), there = tables->chunk_keys[slot];
		if (there == key)
			return tables->chunks[slot].ready ? (int)slot : NOT_READY;
		if (there)
			continue;
		if (__sync_val_compare_and_swap(&tables->chunk_keys[slot], 0, key) == 0) {
			tables->requests[WITHIN(FETCH_ADD(&tables->request_count, 1), CHUNKS_MAX)] =
				(uint32_t)slot + 1;
			ask_tool();
		}
		return NOT_READY;
	}
	return NOWHERE;
}

/** The range that holds `address`, or NOWHERE. */
__attribute__((noinline)) int find_range(uint32_t space_number, uint64_t address)
{
	struct scope_shm *scope = get_scope();
	if (!scope)
		return NOWHERE;
	uint64_t table = LOAD(&scope->spaces[WITHIN(space_number, SPACES_MAX)].table);
	uint64_t at = table >> 32, count = (uint32_t)table;
	for (int step = 0; step < RANGE_BITS && count > 1; step++) {
		uint64_t half = count / 2;
		int64_t beyond =
			(int64_t)(address - scope->ranges[WITHIN(at + half, RANGES_MAX)].start);
		at += half & ~(uint64_t)(beyond >> 63);
		count -= half;
	}
	struct space_range *range = &scope->ranges[WITHIN(at, RANGES_MAX)];
	return count && address - range->start < range->end - range->start ? (int)at : NOWHERE;
}

/** A process that has just begun, or lost its slot to another, starts with no ranges. */
INLINE struct space_claim claim_space(struct space_claim *claim)
{
	struct scope_shm *scope = get_scope();
	if (scope &&
	    (!claim->key || scope->spaces[WITHIN(claim->number, SPACES_MAX)].key != claim->key)) {
		uint32_t key = FETCH_ADD(&scope->spaces_taken, 1) + 1;
		struct space *space = &scope->spaces[WITHIN(key, SPACES_MAX)];
		space->table = 0;
		space->wanted = 0;
		space->settled_until = 0;
		space->key = key;
		*claim = (struct space_claim){ key % SPACES_MAX, key };
	}
	return *claim;
}

INLINE void unwind_begin(struct unwinding *walk, struct pt_regs *registers, bool exact)
{
	walk->pc = REGISTER_PC(registers);
	walk->sp = REGISTER_SP(registers);
	walk->fp = REGISTER_FP(registers);
	walk->link = REGISTER_LINK(registers);
	walk->rule_pc = walk->flags = 0;
	walk->exact = exact;
	walk->whole = false;
}

/** An address within the frame's instruction. A return address may lie in the next function. */
INLINE uint64_t unwind_address(const struct unwinding *walk)
{
	return walk->pc - !walk->exact;
}

/**
 * Look the frame's code up, and ask for whatever table is missing. Returns the number of its chunk,
 * NOT_READY or NOWHERE.
 */
__attribute__((noinline)) int find_code(struct unwinding *walk, uint32_t space_number, uint32_t pid,
					int64_t now)
{
	struct scope_shm *scope = get_scope();
	CODE_TABLES *tables = get_tables();
	if (!walk || !scope || !tables)
		return NOWHERE;
	struct space *space = &scope->spaces[WITHIN(space_number, SPACES_MAX)];
	walk->rule_pc = unwind_address(walk);
	walk->rule = (struct rule){ .kind = RULE_UNKNOWN };
	walk->module = SLOT_NONE;
	int found = find_range(space_number, walk->rule_pc);
	if (found < 0 && now < space->settled_until)
		return NOWHERE;
	if (found < 0) {
		space->missing = walk->rule_pc;
		if (__sync_lock_test_and_set(&space->wanted, pid) == 0)
			ask_tool();
		return NOT_READY;
	}

	struct space_range *range = &scope->ranges[WITHIN(found, RANGES_MAX)];
	walk->module = range->module;
	walk->linked = walk->rule_pc - range->bias;
	found = find_chunk(chunk_key(walk->module, walk->linked));
	struct chunk *chunk = &tables->chunks[WITHIN(found, CHUNKS_MAX)];
	if (found >= 0 && chunk->rule_count)
		walk->rule = *(struct rule *)table_row(
			tables, (uint32_t)find_row(chunk->rules, chunk->rule_count,
						   sizeof(struct rule), (uint16_t)walk->linked));
	return found;
}

INLINE bool peek(uint64_t address, uint64_t *ret)
{
	return bpf_probe_read_user(ret, sizeof(*ret), (const void *)address) == 0;
}

INLINE bool step(struct unwinding *walk, struct rule rule)
{
	uint64_t cfa = (rule.kind == RULE_SP ? walk->sp : walk->fp) + rule.cfa;
	if (rule.kind == RULE_OUTERMOST || rule.kind == RULE_SIGNAL) {
		walk->whole = rule.kind == RULE_OUTERMOST;
		return false;
	}
	if (rule.kind == RULE_UNKNOWN) {
		cfa = walk->fp + 16;
		rule.fp = -16;
		rule.pc = -8;
	} else if (rule.kind == RULE_PLT) {
		cfa = walk->sp + (walk->pc % 16 < 11 ? 8 : 16);
	} else if (rule.kind == RULE_FP_INDIRECT &&
		   (!peek(cfa, &cfa) || !peek(walk->fp, &walk->fp))) {
		return false;
	}
	walk->pc = walk->link;
	if (cfa < walk->sp || (rule.pc && !peek(cfa + rule.pc, &walk->pc)) ||
	    (rule.fp && cfa + rule.fp >= walk->sp && !peek(cfa + rule.fp, &walk->fp)))
		return false;
#ifndef __TARGET_ARCH_x86
	walk->pc &= (1ull << 48) - 1;
#endif
	walk->sp = cfa;
	walk->link = 0;
	walk->exact = false;
	return walk->pc != 0;
}

/**
 * The walk is back at its mark's pc, one cycle of a recursion further out. Leap over more cycles,
 * by ever longer leaps, for as long as each lands on that same return address.
 */
__attribute__((noinline)) int leap_over_recursion(struct unwinding *walk)
{
	if (!walk)
		return 0;
	uint64_t cycle = walk->sp - walk->mark_sp, from = walk->sp, found;
	walk->mark_sp =
		4 * cycle; // The length of a leap. In the map, the verifier does not track it.
	for (int i = 0; i < LEAPS_MAX; i++) {
		uint64_t length = LOAD(&walk->mark_sp);
		if (!peek(walk->sp + length + walk->rule.pc, &found) || found != walk->pc)
			break;
		walk->sp += length;
		// Doubled while that is under the limit; without a branch, for the verifier.
		STORE(&walk->mark_sp, length << ((2 * length - LEAP_BYTES_MAX) >> 63));
	}
	walk->mark_sp = walk->sp;
	if (walk->sp == from)
		return 0;
	walk->flags |= SAMPLE_GAP;
	if (walk->rule.fp)
		peek(walk->sp + walk->rule.fp, &walk->fp);
	else if (walk->fp - from <= cycle)
		walk->fp += walk->sp - from;
	return 0;
}

/** Leave the walk's frame number `index`, by its `rule`. Returns 1 where the walk ends. */
__attribute__((noinline)) int unwind_to_caller(struct unwinding *walk, uint64_t index)
{
	if (!walk || !step(walk, walk->rule))
		return 1;
	if (index < STEPS_BEFORE_LEAPS)
		return 0;
	if (index % CYCLE_FRAMES_MAX == 0) {
		walk->mark_pc = walk->pc;
		walk->mark_sp = walk->sp;
	} else if (walk->pc == walk->mark_pc) {
		leap_over_recursion(walk);
	}
	if (index == STEPS_MAX - 1)
		walk->flags |= SAMPLE_GAP;
	return 0;
}

#endif
