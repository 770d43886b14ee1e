#include "symbols/instructions.h"

#include <string.h>

enum { FRAME_POINTER = 29, STACK_POINTER = 31 };

static uint32_t bits(uint32_t word, unsigned first, unsigned count)
{
	return word >> first & ((1u << count) - 1);
}

static int32_t signed_bits(uint32_t word, unsigned first, unsigned count)
{
	int32_t value = (int32_t)bits(word, first, count);
	return value - (value >> (count - 1) << count);
}

/** Number 31 is zero or the stack pointer, and neither changes in a spin loop. */
static storage register_at(uint32_t word, unsigned first)
{
	return REGISTER(bits(word, first, 5)) & ~FLAGS;
}

static struct instruction computes(storage reads, storage writes, enum operation operation,
				   int32_t constant)
{
	return (struct instruction){ .size = 4,
				     .reads = reads,
				     .writes = writes,
				     .operation = operation,
				     .constant = constant };
}

static struct instruction decode_branch(uint32_t word)
{
	// By the condition's number, whose lowest bit negates it. Overflow and "always" have none.
	static const unsigned signs[] = { IF_ZERO,     IF_ZERO | IF_POSITIVE, IF_NEGATIVE, 0,
					  IF_POSITIVE, IF_ZERO | IF_POSITIVE, IF_POSITIVE, 0 };
	bool by_flags = bits(word, 30, 1), tests_bit = bits(word, 25, 1);
	unsigned sign = by_flags ? signs[bits(word, 1, 3)] : IF_ZERO;
	struct instruction found = computes(by_flags ? FLAGS : register_at(word, 0), 0,
					    !sign     ? OPERATION_OTHER :
					    tests_bit ? OPERATION_AND :
							OPERATION_ADD,
					    tests_bit ? (int32_t)(1u << bits(word, 19, 5)) : 0);
	found.flow = FLOW_JUMPS;
	found.jumps_if = sign ^ (bits(word, by_flags ? 0 : 24, 1) ? IF_ANY : 0);
	found.distance = 4 * (int64_t)signed_bits(word, 5, tests_bit ? 14 : 19);
	return found;
}

static struct instruction decode_access(uint32_t word)
{
	storage value = register_at(word, 0), other = register_at(word, 16);
	uint32_t base = bits(word, 5, 5);
	bool is_scaled = (word & 0x3f000000) == 0x39000000, is_load = bits(word, 22, 2);
	struct instruction found = {
		.size = 4, .writes = value, .address = register_at(word, 5), .loads = true
	};
	if (is_scaled || (word & 0x3f200c00) == 0x38000000) { // ldr, str, ldur and stur
		int32_t offset = is_scaled ? (int32_t)(bits(word, 10, 12) << bits(word, 30, 2)) :
					     signed_bits(word, 12, 9);
		storage slot =
			base == STACK_POINTER || base == FRAME_POINTER ? STACK_SLOT(offset) : 0;
		if (!is_load && !slot)
			return (struct instruction){ .size = 4,
						     .reads = value,
						     .address = found.address,
						     .stores = true,
						     .offset = offset };
		if (!is_load)
			return computes(value, slot, value ? OPERATION_ADD : OPERATION_SET, 0);
		found.reads = slot;
		found.offset = offset;
		found.operation = OPERATION_ADD;
	} else if ((word & 0x3f200c00) == 0x38200800 && is_load) { // ldr, with an index
		found.address |= other;
	} else if (((word & 0x3e000000) == 0x28000000 || (word & 0x3f200400) == 0x38000400) &&
		   base == STACK_POINTER) { // Registers are saved or restored.
		return (struct instruction){ .size = 4 };
	} else if ((word & 0x3fa07c00) == 0x08a07c00) { // cas
		found.reads = value | other;
		found.writes = other;
	} else if ((word & 0x3fe07c00) == 0x08007c00) { // stxr
		return (struct instruction){ .size = 4, .writes = other, .address = found.address };
	} else if ((word & 0x3f20fc00) == 0x38208000) { // swp
		found.reads = other;
	} else if ((word & 0x3f7f7c00) != 0x085f7c00 && // ldxr, ldaxr, ldar
		   (word & 0x3ffffc00) != 0x38bfc000) { // ldapr
		found.size = 0;
	}
	return found;
}

/** and, orr, eor or tst, with a constant. Only a run of ones from bit 0 is worked out. */
static struct instruction decode_mask(uint32_t word, storage reads, storage writes)
{
	static const enum operation operations[] = { OPERATION_AND, OPERATION_OTHER, OPERATION_XOR,
						     OPERATION_AND };
	uint32_t ones = bits(word, 10, 12) + 1;
	return ones < 32 ? computes(reads, writes, operations[bits(word, 29, 2)],
				    (int32_t)((1u << ones) - 1)) :
			   computes(reads, writes, OPERATION_OTHER, 0);
}

static struct instruction decode_word(uint32_t word)
{
	storage result = register_at(word, 0), first = register_at(word, 5);
	storage both = first | register_at(word, 16);
	storage sum = result | (bits(word, 29, 1) ? FLAGS : 0);
	storage logic = result | (bits(word, 29, 2) == 3 ? FLAGS : 0);
	if ((word & 0xffffe01f) == 0xd503201f) // Hints and barriers.
		return (struct instruction){ .size = 4 };
	if (word == 0xd61f0220) // br x17, which ends a stub of the PLT
		return (struct instruction){ .size = 4,
					     .writes = ARM64_SCRATCH,
					     .loads = true,
					     .leaves_file = true,
					     .flow = FLOW_RETURNS };
	if (word == 0xd65f03c0) // ret
		return (struct instruction){ .size = 4, .flow = FLOW_RETURNS };
	if ((word & 0x7c000000) == 0x14000000) // b, bl
		return (struct instruction){ .size = 4,
					     .flow = word >> 31 ? FLOW_CALLS : FLOW_JUMPS,
					     .distance = 4 * (int64_t)signed_bits(word, 0, 26) };
	// b.cond; cbz, cbnz, tbz and tbnz
	if ((word & 0xff000010) == 0x54000000 || (word & 0x7c000000) == 0x34000000)
		return decode_branch(word);
	if ((word & 0x1f800000) == 0x11000000) // add, sub, cmp, with a constant
		return computes(first, sum, OPERATION_ADD,
				(int32_t)(bits(word, 10, 12) << 12 * bits(word, 22, 1)) *
					(bits(word, 30, 1) ? -1 : 1));
	if ((word & 0x1f000000) == 0x0b000000) // The same with a register.
		return computes(both, sum, result ? OPERATION_WORK : OPERATION_OTHER, 0);
	if ((word & 0x1f800000) == 0x12000000)
		return decode_mask(word, first, logic);
	if ((word & 0x7fe0ffe0) == 0x2a0003e0) // mov
		return computes(both, result, both ? OPERATION_ADD : OPERATION_SET, 0);
	if ((word & 0x1f00fc00) == 0x0a000000) // and, orr, eor, tst, with a register
		return computes(both, logic, OPERATION_OTHER, 0);
	if ((word & 0x3fe00000) == 0x12800000) // movz, movn
		return computes(0, result, OPERATION_SET,
				(int32_t)bits(word, 5, 16) ^ (bits(word, 30, 1) ? 0 : -1));
	if ((word & 0x7f800000) == 0x52800000 || (word & 0x1f000000) == 0x10000000) // movz, adrp
		return computes(0, result, OPERATION_OTHER, 0);
	if ((word & 0x3fe00800) == 0x1a800000) // csel, cset
		return computes(both | FLAGS, result, OPERATION_OTHER, 0);
	if ((word & 0x7f000000) == 0x1b000000) // Multiplications.
		return computes(both | register_at(word, 10), result, OPERATION_WORK, 0);
	if ((word & 0x7fe0f800) == 0x1ac00800) // Divisions.
		return computes(both, result, OPERATION_WORK, 0);
	if ((word & 0xffffffe0) == 0xd53bd040) // mrs, of the thread's pointer
		return computes(0, result, OPERATION_OTHER, 0);
	if ((word & 0x3f800000) == 0x13000000) // Shifts and extensions.
		return computes(first, result, OPERATION_WORK, 0);
	return decode_access(word);
}

void decode_arm64(const uint8_t *code, struct instruction *ret)
{
	uint32_t word;
	memcpy(&word, code, sizeof(word));
	*ret = decode_word(word);
}
