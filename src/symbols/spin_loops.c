#include "symbols/spin_loops.h"

#include "runtime/shm/spinning.h"
#include "symbols/instructions.h"

#include <string.h>

#define LOOP_BYTES_MAX 64
#define MARGIN ((size_t)LOOP_BYTES_MAX + INSTRUCTION_BYTES_MAX)

typedef struct instruction decoder(const uint8_t *code);

/**
 * Whether the loop can be left by something that it loads, while no turn changes where that is or
 * what it is compared with. Only another thread can then end it. It may count its turns meanwhile.
 */
static bool only_waits(const struct instruction *loop, size_t count)
{
	storage varying = 0, loaded = 0;
	for (size_t i = 0; i < count; i++)
		varying |= loop[i].writes;
	bool waits = false;
	for (const struct instruction *at = loop; at < loop + count; at++) {
		if (at->address & varying)
			return false;
		bool varies = at->reads & varying, is_loaded = at->loads || at->reads & loaded;
		waits |= at->jumps && is_loaded && !varies;
		varying = varies ? varying | at->writes : varying & ~at->writes;
		loaded = is_loaded ? loaded | at->writes : loaded & ~at->writes;
	}
	return waits;
}

/** Where x86's instructions begin is not known, so the loop must come out even at `jump`. */
static bool is_spin_loop(decoder *decode, const uint8_t *start, const uint8_t *jump)
{
	struct instruction loop[LOOP_BYTES_MAX + 1];
	size_t count = 0;
	for (const uint8_t *at = start; at <= jump; at += loop[count++].size) {
		loop[count] = decode(at);
		if (at == jump)
			return only_waits(loop, count + 1);
		if (!loop[count].size || (loop[count].jumps && !loop[count].reads))
			break;
	}
	return false;
}

static ALWAYS_INLINE bool has_hint(unsigned machine, const uint8_t *next)
{
	const uint8_t last_of_pause = 0x90;
	if (machine != EM_AARCH64 && next[-1] != last_of_pause)
		return false;
	union code_around around;
	memcpy(&around, next - CODE_AROUND_BYTES, sizeof(around));
	return machine == EM_AARCH64 ? spins_on_arm64(&around) : spins_on_x86(&around);
}

static bool may_jump_back(unsigned machine, const uint8_t *code)
{
	return machine == EM_AARCH64 || ((code[0] >> 4 == 7 || code[0] == 0xeb) && code[1] >> 7);
}

void spin_loops_find_in(unsigned machine, const uint8_t *code, size_t size, bool *ret)
{
	decoder *decode = machine == EM_AARCH64 ? decode_arm64 : decode_x86;
	size_t step = machine == EM_AARCH64 ? 4 : 1;
	AUTO_FREE uint8_t *padded = allocate(size + 2 * MARGIN, 1);
	code = memcpy(padded + MARGIN, code, size);
	for (size_t at = 0; at + step <= size; at += step) {
		if (has_hint(machine, code + at))
			memset(ret + at, true, step);
		if (!may_jump_back(machine, code + at))
			continue;
		struct instruction jump = decode(code + at);
		size_t back = (size_t)-jump.distance;
		if (jump.jumps && back <= LESSER(at, LOOP_BYTES_MAX) && at + jump.size <= size &&
		    is_spin_loop(decode, code + at - back, code + at))
			memset(ret + at - back, true, back + jump.size);
	}
}

void spin_loops_find(const struct symbol_module *module, uint64_t start, size_t size, bool *ret)
{
	GElf_Addr bias;
	GElf_Ehdr header;
	GElf_Phdr segment;
	size_t file_size;
	Elf *elf = module->module ? dwfl_module_getelf(module->module, &bias) : NULL;
	const uint8_t *file = elf ? (const uint8_t *)elf_rawfile(elf, &file_size) : NULL;
	for (int i = 0; file && gelf_getehdr(elf, &header) && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) ||
		    segment.p_offset > file_size || segment.p_filesz > file_size - segment.p_offset)
			continue;
		// A loop may lie across either end.
		uint64_t from = GREATER(segment.p_vaddr, start - LESSER(start, MARGIN));
		uint64_t to = LESSER(segment.p_vaddr + segment.p_filesz, start + size + MARGIN);
		if (from >= to)
			continue;
		AUTO_FREE bool *spins = allocate(to - from, sizeof(*spins));
		spin_loops_find_in(header.e_machine,
				   file + segment.p_offset + (from - segment.p_vaddr), to - from,
				   spins);
		uint64_t first = GREATER(from, start), end = LESSER(to, start + size);
		if (first < end)
			memcpy(ret + (first - start), spins + (first - from), end - first);
	}
}
