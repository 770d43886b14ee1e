#include "symbols/instructions.h"

#include <string.h>

enum { RAX = 0, RDX = 2, RSP = 4, RBP = 5 };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_WIDE = 8 };

/** The eight operations that share an encoding. */
enum { ADD, OR, ADD_CARRY, SUBTRACT_CARRY, AND, SUBTRACT, XOR, COMPARE };

/** What an instruction does with the operands that its ModRM byte names. */
enum use {
	READS_REG = 1,
	WRITES_REG = 2,
	READS_RM = 4,
	WRITES_RM = 8,
	SETS_FLAGS = 16,
	IS_ATOMIC = 32,
	IS_WORK = 64,
	IS_COPY = 128,
	TAKES_BYTE = 256, // A constant follows.
	TAKES_WORD = 512,
	COMPARES = READS_RM | SETS_FLAGS,
	ADJUSTS = COMPARES | WRITES_RM,
};

/** The operands that a ModRM byte names, with the bytes that follow it. */
struct operands {
	size_t size;
	storage reg;
	storage rm; // 0 for memory other than the stack frame.
	storage address;
	int32_t offset;
	bool is_memory, has_index, is_relative;
};

static int32_t read_constant(const uint8_t *code, size_t size)
{
	int32_t value;
	memcpy(&value, code, sizeof(value));
	return !size ? 0 : size == 1 ? (int8_t)value : size == 2 ? (int16_t)value : value;
}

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
	size_t offset_size = mod == 1 ? 1 : mod == 2 || !has_base ? 4 : 0;
	int32_t offset = read_constant(code + operands.size, offset_size);
	operands.size += offset_size;
	operands.offset = offset;
	operands.has_index = index != RSP;
	operands.is_relative = (code[0] & 0xc7) == RBP;
	operands.address = (has_base ? REGISTER(base) : 0) | (index == RSP ? 0 : REGISTER(index));
	// Locals lie below a frame pointer. Above, rbp is more likely to point at a structure.
	if (operands.address == REGISTER(RSP) || (operands.address == REGISTER(RBP) && offset < 0))
		operands.rm = STACK_SLOT(offset);
	return operands;
}

/** By the opcode, and the three bits of the ModRM byte that extend some. 0 for all others. */
static unsigned use_of(unsigned opcode, unsigned extension)
{
	unsigned constant = opcode & 1 ? TAKES_WORD : TAKES_BYTE;
	if (opcode < 0x38 && !(opcode & 4)) // add, or, and, sub and xor, in either direction
		return COMPARES | READS_REG | (opcode & 2 ? WRITES_REG : WRITES_RM) |
		       (opcode >> 3 == OR || opcode >> 3 == AND ? 0 : IS_WORK);
	switch (opcode) {
	case 0x38 ... 0x3b: // cmp
	case 0x84 ... 0x85: // test
		return COMPARES | READS_REG;
	case 0x80 ... 0x83: // The same with a constant.
		return (extension == COMPARE ? COMPARES : ADJUSTS) |
		       (opcode == 0x81 ? TAKES_WORD : TAKES_BYTE);
	case 0x86 ... 0x87: // xchg
		return READS_REG | WRITES_REG | READS_RM | IS_ATOMIC;
	case 0x88 ... 0x89: // mov
		return READS_REG | WRITES_RM | IS_COPY;
	case 0x8a ... 0x8b: // mov
	case 0x63: // movsxd
	case 0x0fb6 ... 0x0fb7: // movzx
	case 0x0fbe ... 0x0fbf: // movsx
		return READS_RM | WRITES_REG | IS_COPY;
	case 0x69: // imul
	case 0x6b:
		return COMPARES | WRITES_REG | IS_WORK | (opcode & 2 ? TAKES_BYTE : TAKES_WORD);
	case 0x0faf: // imul
		return COMPARES | READS_REG | WRITES_REG | IS_WORK;
	case 0xc1: // Shifts.
	case 0xd1:
		return ADJUSTS | IS_WORK | (opcode == 0xc1 ? TAKES_BYTE : 0);
	case 0xf6 ... 0xf7: // test; div and idiv
		return !extension ? COMPARES | constant : extension >= 6 ? COMPARES | IS_WORK : 0;
	case 0x0f40 ... 0x0f4f: // cmov
		return READS_RM | READS_REG | WRITES_REG;
	case 0xff: // inc, dec
		return extension <= 1 ? ADJUSTS : 0;
	case 0xc6 ... 0xc7: // mov
		return WRITES_RM | constant;
	case 0x0f90 ... 0x0f9f: // setcc
		return WRITES_RM;
	case 0x0fb0 ... 0x0fb1: // cmpxchg
		return COMPARES | READS_REG | IS_ATOMIC;
	case 0x0fba: // bt, bts
		return extension == 4 ? COMPARES | TAKES_BYTE :
		       extension == 5 ? COMPARES | TAKES_BYTE | IS_ATOMIC :
					0;
	default:
		return 0;
	}
}

static void apply_constant(struct instruction *found, unsigned which, int32_t constant)
{
	bool subtracts = which == SUBTRACT || which == COMPARE;
	found->constant = subtracts ? (int32_t)(0u - (uint32_t)constant) : constant;
	found->operation = subtracts || which == ADD ? OPERATION_ADD :
			   which == AND		     ? OPERATION_AND :
			   which == XOR		     ? OPERATION_XOR :
						       OPERATION_OTHER;
}

static void set_operation(unsigned opcode, unsigned extension, unsigned use, int32_t constant,
			  struct instruction *found)
{
	if (use & IS_WORK) {
		storage dividend = opcode >> 1 == 0xf6 >> 1 ? REGISTER(RAX) | REGISTER(RDX) : 0;
		found->reads |= dividend;
		found->writes |= dividend;
		found->operation = OPERATION_WORK;
	} else if (use & IS_COPY) {
		found->operation = OPERATION_ADD;
	} else if (opcode >> 2 == 0x80 >> 2 || opcode >> 1 == 0xf6 >> 1) {
		apply_constant(found, opcode >= 0xf6 ? AND : extension, constant);
	} else if (opcode >> 1 == 0xc6 >> 1) {
		found->operation = OPERATION_SET;
		found->constant = constant;
	} else if (opcode >> 4 == 0x0f9 || opcode >> 4 == 0x0f4) {
		found->reads |= FLAGS;
	} else if (opcode >> 1 == 0x0fb0 >> 1) {
		found->reads |= REGISTER(RAX);
		found->writes |= REGISTER(RAX);
	}
}

// These fill in `found`, which starts zeroed, and return the operands' size; or 0, if no spin loop
// would have the instruction. `code` is what follows the opcode.

static size_t decode_with_modrm(unsigned opcode, const uint8_t *code, unsigned rex,
				size_t word_size, struct instruction *found)
{
	struct operands operands = read_modrm(code, rex);
	if (opcode == 0x0f1f || opcode == 0x0f1e) // nop, endbr64
		return operands.size;
	bool is_same = operands.reg == operands.rm, clears = opcode == 0x31 && is_same; // xor
	if (clears || opcode == 0x8d) { // lea
		found->reads = operands.address;
		found->writes = operands.reg | (clears ? FLAGS : 0);
		found->operation = clears	      ? OPERATION_SET :
				   operands.has_index ? OPERATION_WORK :
							OPERATION_OTHER;
		return operands.size;
	}
	unsigned extension = code[0] >> 3 & 7, use = use_of(opcode, extension);
	use |= opcode >> 1 == 0x84 >> 1 && is_same ? IS_COPY : 0; // test, which copies to the flags
	bool stores = use & WRITES_RM && !operands.rm;
	if (!use || (stores && use & READS_RM) || (use & IS_ATOMIC && !operands.is_memory))
		return 0;
	size_t constant_size = use & TAKES_BYTE ? 1 : use & TAKES_WORD ? word_size : 0;
	storage writes =
		(use & WRITES_REG ? operands.reg : 0) | (use & WRITES_RM ? operands.rm : 0);
	if (writes != REGISTER(RSP)) {
		found->reads =
			(use & READS_REG ? operands.reg : 0) | (use & READS_RM ? operands.rm : 0);
		found->writes = writes | (use & SETS_FLAGS ? FLAGS : 0);
		found->address = operands.address;
		found->offset = operands.offset;
		found->is_relative = operands.is_relative;
		found->loads = operands.is_memory && use & READS_RM;
		found->stores = stores;
		set_operation(opcode, extension, use,
			      read_constant(code + operands.size, constant_size), found);
	}
	return operands.size + constant_size;
}

static size_t decode_jump(enum flow flow, const uint8_t *code, size_t size,
			  struct instruction *found)
{
	found->flow = flow;
	found->distance = read_constant(code, size);
	return size;
}

static size_t decode_branch(unsigned opcode, const uint8_t *code, size_t size,
			    struct instruction *found)
{
	// By the condition's number, whose lowest bit negates it. Overflow and parity have none.
	static const unsigned signs[] = { 0,	       IF_NEGATIVE,
					  IF_ZERO,     IF_NEGATIVE | IF_ZERO,
					  IF_NEGATIVE, 0,
					  IF_NEGATIVE, IF_NEGATIVE | IF_ZERO };
	found->reads = FLAGS;
	found->jumps_if = signs[opcode >> 1 & 7] ^ (opcode & 1 ? IF_ANY : 0);
	found->operation = signs[opcode >> 1 & 7] ? OPERATION_ADD : OPERATION_OTHER;
	return decode_jump(FLOW_JUMPS, code, size, found);
}

static size_t decode_operands(unsigned opcode, const uint8_t *code, unsigned rex, size_t word_size,
			      struct instruction *found)
{
	bool tests = opcode >> 1 == 0xa8 >> 1;
	if (tests || (opcode < 0x40 && (opcode & 6) == 4)) { // rax with a constant
		size_t size = opcode & 1 ? word_size : 1;
		found->reads = REGISTER(RAX);
		found->writes = FLAGS | (tests || opcode >> 3 == COMPARE ? 0 : REGISTER(RAX));
		apply_constant(found, tests ? AND : opcode >> 3, read_constant(code, size));
		return size;
	}
	if (opcode == 0xff && (*code == 0x15 || *code == 0x25)) { // call or jmp, through the GOT
		found->writes = X86_SCRATCH;
		found->loads = found->leaves_file = true;
		found->flow = *code == 0x25 ? FLOW_RETURNS : FLOW_ON;
		return 5;
	}
	switch (opcode) {
	case 0x70 ... 0x7f:
		return decode_branch(opcode, code, 1, found);
	case 0x0f80 ... 0x0f8f:
		return decode_branch(opcode, code, 4, found);
	case 0xeb:
		return decode_jump(FLOW_JUMPS, code, 1, found);
	case 0xe8 ... 0xe9:
		return decode_jump(opcode & 1 ? FLOW_JUMPS : FLOW_CALLS, code, 4, found);
	case 0xb0 ... 0xbf: { // mov
		size_t size = opcode < 0xb8 ? 1 : word_size;
		found->writes = REGISTER((opcode & 7) | (rex & REX_B ? 8 : 0));
		found->operation = OPERATION_SET;
		found->constant = read_constant(code, size);
		return opcode >= 0xb8 && rex & REX_WIDE ? 8 : size;
	}
	default:
		return decode_with_modrm(opcode, code, rex, word_size, found);
	}
}

void decode_x86(const uint8_t *code, struct instruction *ret)
{
	const uint8_t lock = 0xf0, own_thread = 0x64, bounded = 0xf2, narrow = 0x66, repeat = 0xf3;
	const uint8_t escape = 0x0f, returns = 0xc3;
	const uint8_t *at = code + (*code == lock || *code == own_thread ||
				    (*code == bounded && code[1] == 0xff));
	size_t word_size = *at == narrow ? 2 : 4;
	at += *at == narrow || *at == repeat; // That makes `pause` and `endbr64`.
	unsigned rex = *at >> 4 == 4 ? *at++ : 0, opcode = *at++;
	*ret = (struct instruction){ .flow = opcode == returns ? FLOW_RETURNS : FLOW_ON };
	// nop; cdqe; push, pop and leave
	if (opcode == 0x90 || opcode == 0x98 || opcode >> 4 == 5 || opcode == 0xc9 ||
	    opcode == returns) {
		ret->size = (size_t)(at - code);
		return;
	}
	if (opcode == escape)
		opcode = opcode << 8 | *at++;
	size_t size = decode_operands(opcode, at, rex, word_size, ret);
	ret->size = size ? (size_t)(at - code) + size : 0;
	ret->distance += (int64_t)ret->size;
}
