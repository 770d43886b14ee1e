#include "symbols/instructions.h"

#include <string.h>

enum { RAX = 0, RSP = 4, RBP = 5 };
enum { REX_B = 1, REX_X = 2, REX_R = 4 };

/** What an x86 instruction does with the operands that its ModRM byte names. */
enum use {
	READS_REG = 1,
	WRITES_REG = 2,
	READS_RM = 4,
	WRITES_RM = 8,
	SETS_FLAGS = 16,
	IS_ATOMIC = 32,
	COMPARES = READS_RM | SETS_FLAGS,
};

/** The operands that a ModRM byte names, with the bytes that follow it. */
struct operands {
	size_t size;
	storage reg;
	storage rm; // 0 for memory other than the stack frame.
	storage address;
	bool is_memory;
};

static struct operands read_modrm(const uint8_t *code, unsigned rex)
{
	unsigned mod = code[0] >> 6, base = code[0] & 7, index = RSP;
	struct operands operands = { .size = 1, .is_memory = mod != 3 };
	operands.reg = REGISTER((code[0] >> 3 & 7) | (rex & REX_R ? 8 : 0));
	if (operands.is_memory && base == RSP) {
		index = (code[1] >> 3 & 7) | (rex & REX_X ? 8 : 0);
		base = code[operands.size++] & 7;
	}
	bool has_base = mod || base != RBP;
	base |= rex & REX_B ? 8 : 0;
	if (!operands.is_memory) {
		operands.rm = REGISTER(base);
		return operands;
	}
	int32_t offset = mod == 1 ? (int8_t)code[operands.size] : 0;
	if (mod == 2)
		memcpy(&offset, code + operands.size, sizeof(offset));
	operands.size += mod == 1 ? 1 : mod == 2 || !has_base ? 4 : 0;
	operands.address = (has_base ? REGISTER(base) : 0) | (index == RSP ? 0 : REGISTER(index));
	if (operands.address == REGISTER(RSP) || operands.address == REGISTER(RBP))
		operands.rm = STACK_SLOT(offset);
	return operands;
}

/** By the opcode, and the three bits of the ModRM byte that extend some. 0 for all others. */
static unsigned use_of(unsigned opcode, unsigned extension)
{
	const unsigned adjusts = COMPARES | WRITES_RM;
	switch (opcode) {
	case 0x08 ... 0x09: // or
	case 0x20 ... 0x21: // and
		return adjusts | READS_REG;
	case 0x38 ... 0x3b: // cmp
	case 0x84 ... 0x85: // test
		return COMPARES | READS_REG;
	case 0x80 ... 0x83: // With a constant: add, and, sub, xor; cmp.
		return extension == 7 ? COMPARES : !extension || extension >= 4 ? adjusts : 0;
	case 0x86 ... 0x87: // xchg
		return READS_REG | WRITES_REG | READS_RM | IS_ATOMIC;
	case 0x88 ... 0x89: // mov
		return READS_REG | WRITES_RM;
	case 0x8a ... 0x8b: // mov
	case 0x63: // movsxd
	case 0x0fb6 ... 0x0fb7: // movzx
	case 0x0fbe ... 0x0fbf: // movsx
		return READS_RM | WRITES_REG;
	case 0xf6 ... 0xf7: // test
		return extension ? 0 : COMPARES;
	case 0xff: // inc, dec
		return extension <= 1 ? adjusts : 0;
	case 0xc6 ... 0xc7: // mov
	case 0x0f90 ... 0x0f9f: // setcc
		return WRITES_RM;
	case 0x0fb0 ... 0x0fb1: // cmpxchg
		return COMPARES | READS_REG | IS_ATOMIC;
	case 0x0fba: // bt, bts
		return extension == 4 ? COMPARES : extension == 5 ? COMPARES | IS_ATOMIC : 0;
	default:
		return 0;
	}
}

static struct instruction decode_with_modrm(unsigned opcode, const uint8_t *code, unsigned rex,
					    size_t word_size)
{
	struct operands operands = read_modrm(code, rex);
	struct instruction found = { .size = operands.size };
	if (opcode == 0x0f1f) // nop
		return found;
	bool clears = opcode == 0x31 && operands.reg == operands.rm; // xor
	if (clears || opcode == 0x8d) { // lea
		found.reads = operands.address;
		found.writes = operands.reg | (clears ? FLAGS : 0);
		return found;
	}
	unsigned use = use_of(opcode, code[0] >> 3 & 7);
	if (!use || (use & WRITES_RM && !operands.rm))
		return (struct instruction){ 0 };
	bool has_byte = opcode == 0x80 || opcode == 0x83 || opcode == 0xc6 || opcode == 0xf6 ||
			opcode == 0x0fba;
	bool has_word = opcode == 0x81 || opcode == 0xc7 || opcode == 0xf7;
	found.size += has_byte ? 1 : has_word ? word_size : 0;
	found.reads = (use & READS_REG ? operands.reg : 0) | (use & READS_RM ? operands.rm : 0);
	found.writes = (use & WRITES_REG ? operands.reg : 0) | (use & WRITES_RM ? operands.rm : 0) |
		       (use & SETS_FLAGS ? FLAGS : 0);
	found.address = operands.address;
	found.loads = operands.is_memory && use & READS_RM;
	if (opcode >> 4 == 0x0f9)
		found.reads |= FLAGS;
	if (opcode >> 1 == 0x0fb0 >> 1) {
		found.reads |= REGISTER(RAX);
		found.writes |= REGISTER(RAX);
	}
	return use & IS_ATOMIC && !operands.is_memory ? (struct instruction){ 0 } : found;
}

/** `code` is what follows the opcode, and the size and distance count from there. */
static struct instruction decode_operands(unsigned opcode, const uint8_t *code, unsigned rex,
					  size_t word_size)
{
	const unsigned wide = 8;
	switch (opcode) {
	case 0x3c: // cmp
	case 0xa8: // test
	case 0x3d:
	case 0xa9:
		return (struct instruction){ .size = opcode & 1 ? word_size : 1,
					     .reads = REGISTER(RAX),
					     .writes = FLAGS };
	case 0x70 ... 0x7f: // jcc
	case 0xeb: // jmp
		return (struct instruction){ .size = 1,
					     .reads = opcode == 0xeb ? 0 : FLAGS,
					     .jumps = true,
					     .distance = 1 + (int8_t)code[0] };
	case 0x0f80 ... 0x0f8f: // jcc, to somewhere too far off to be the loop's start.
		return (struct instruction){ .size = 4, .reads = FLAGS, .jumps = true };
	case 0xb0 ... 0xbf: // mov
		return (struct instruction){ .size = opcode < 0xb8 ? 1 :
						     rex & wide	   ? 8 :
								     word_size,
					     .writes = REGISTER((opcode & 7) |
								(rex & REX_B ? 8 : 0)) };
	default:
		return decode_with_modrm(opcode, code, rex, word_size);
	}
}

struct instruction decode_x86(const uint8_t *code)
{
	const uint8_t lock = 0xf0, narrow = 0x66, repeat = 0xf3, escape = 0x0f, nop = 0x90;
	const uint8_t *at = code + (*code == lock);
	size_t word_size = *at == narrow ? 2 : 4;
	at += *at == narrow || (*at == repeat && at[1] == nop); // That is `pause`.
	if (*at == nop)
		return (struct instruction){ .size = (size_t)(at + 1 - code) };
	unsigned rex = *at >> 4 == 4 ? *at++ : 0, opcode = *at++;
	if (opcode == escape)
		opcode = opcode << 8 | *at++;
	struct instruction found = decode_operands(opcode, at, rex, word_size);
	found.size += found.size ? (size_t)(at - code) : 0;
	found.distance += at - code;
	return found;
}

enum { FRAME_POINTER = 29, STACK_POINTER = 31 };

static uint32_t bits(uint32_t word, unsigned first, unsigned count)
{
	return word >> first & ((1u << count) - 1);
}

/** Number 31 is zero or the stack pointer, and neither changes in a spin loop. */
static storage arm64_register(uint32_t word, unsigned first)
{
	return REGISTER(bits(word, first, 5)) & ~FLAGS;
}

static struct instruction arm64_jump(uint32_t word, unsigned first, unsigned count, storage reads)
{
	int64_t words = bits(word, first, count);
	words -= words >> (count - 1) << count;
	return (struct instruction){
		.size = 4, .reads = reads, .jumps = true, .distance = 4 * words
	};
}

static struct instruction arm64_access(uint32_t word)
{
	storage value = arm64_register(word, 0), other = arm64_register(word, 16);
	struct instruction found = {
		.size = 4, .writes = value, .address = arm64_register(word, 5), .loads = true
	};
	if ((word & 0x3f000000) == 0x39000000) { // ldr and str, with an offset
		uint32_t base = bits(word, 5, 5), offset = bits(word, 10, 12) << bits(word, 30, 2);
		storage slot =
			base == STACK_POINTER || base == FRAME_POINTER ? STACK_SLOT(offset) : 0;
		if (!bits(word, 22, 2))
			return (struct instruction){ .size = slot ? 4 : 0,
						     .reads = value,
						     .writes = slot };
		found.reads = slot;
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

struct instruction decode_arm64(const uint8_t *code)
{
	uint32_t word;
	memcpy(&word, code, sizeof(word));
	storage result = arm64_register(word, 0), first = arm64_register(word, 5);
	storage both = first | arm64_register(word, 16);
	storage sum = result | (bits(word, 29, 1) ? FLAGS : 0);
	storage logic = result | (bits(word, 29, 2) == 3 ? FLAGS : 0);
	if ((word & 0xffffe01f) == 0xd503201f) // Hints and barriers.
		return (struct instruction){ .size = 4 };
	if ((word & 0xfc000000) == 0x14000000) // b
		return arm64_jump(word, 0, 26, 0);
	if ((word & 0xff000010) == 0x54000000) // b.cond
		return arm64_jump(word, 5, 19, FLAGS);
	if ((word & 0x7c000000) == 0x34000000) // cbz, cbnz, tbz, tbnz
		return arm64_jump(word, 5, bits(word, 25, 1) ? 14 : 19, result);
	if ((word & 0x1f800000) == 0x11000000) // add, sub, cmp, with a constant
		return (struct instruction){ .size = 4, .reads = first, .writes = sum };
	if ((word & 0x7f000000) == 0x6b000000) // cmp
		return (struct instruction){ .size = 4, .reads = both, .writes = sum };
	if ((word & 0x1f800000) == 0x12000000) // and, orr, eor, tst, with a constant
		return (struct instruction){ .size = 4, .reads = first, .writes = logic };
	if ((word & 0x1f00fc00) == 0x0a000000) // The same with a register, and mov.
		return (struct instruction){ .size = 4, .reads = both, .writes = logic };
	if ((word & 0x7f800000) == 0x52800000 || (word & 0x1f000000) == 0x10000000) // movz, adrp
		return (struct instruction){ .size = 4, .writes = result };
	return arm64_access(word);
}
