#include "symbols/spin_loops.h"

#include "runtime/shm/spinning.h"
#include "symbols/instructions.h"

#include <string.h>

#define LOOP_BYTES_MAX 192
#define PATH_STEPS_MAX 128
// Of the search from one start:
#define TRIED_STEPS_MAX 256
#define STEPS_OF_LEAVING \
	64 // Ordinary code has many calls to libraries, and a spin loop one or two.
#define STEPS_OF_FAILING 48 // A loop that works on one way round mostly does on all.
#define JUNCTIONS 64

struct step {
	struct instruction instruction;
	int64_t at;
	unsigned depth; // Of calls.
	bool jumped, follows_store;
};

/** Tries the paths that change nothing: from a loop's head back to it, or through a function. */
struct explorer {
	const struct spin_search *search;
	int64_t start;
	int64_t jump; // The loop's last instruction; or 0 in a function.
	int steps_left;
	size_t count;
	struct junction {
		uint32_t key;
		bool leads_on; // To the loop's head, or to the function's end.
	} junctions[JUNCTIONS]; // Some of the places to which it has jumped before.
	struct step path[PATH_STEPS_MAX];
};

/** What is known of the registers and the frame, part of the way round a loop. */
struct values {
	storage varying; // It differs from one turn to the next.
	storage loaded; // It follows from memory.
	storage known;
	int32_t value[64];
};

static storage replace(storage set, storage part, bool is_in)
{
	return is_in ? set | part : set & ~part;
}

/** False if it does not follow from constants. */
static bool result_of(const struct values *values, const struct instruction *instruction,
		      int32_t *ret)
{
	*ret = instruction->constant;
	if (instruction->operation == OPERATION_SET)
		return true;
	if (__builtin_popcountll(instruction->reads) != 1 || !(instruction->reads & values->known))
		return false;
	int32_t value = values->value[__builtin_ctzll(instruction->reads)];
	switch (instruction->operation) {
	case OPERATION_ADD:
		return !__builtin_add_overflow(value, *ret, ret);
	case OPERATION_AND:
		*ret &= value;
		return true;
	case OPERATION_XOR:
		*ret ^= value;
		return true;
	default:
		return false;
	}
}

/** False if the step cannot go the way that the path does. */
static bool take_step(struct values *values, const struct step *step)
{
	const struct instruction *instruction = &step->instruction;
	storage writes = instruction->writes;
	int32_t result;
	bool is_known = result_of(values, instruction, &result);
	if (is_known && instruction->flow == FLOW_JUMPS) {
		unsigned sign = result < 0 ? IF_NEGATIVE : result ? IF_POSITIVE : IF_ZERO;
		return step->jumped == !!(instruction->jumps_if & sign);
	}
	bool is_loaded = !is_known && (instruction->loads || instruction->reads & values->loaded);
	values->varying = replace(values->varying, writes, instruction->reads & values->varying);
	values->loaded = replace(values->loaded, writes, is_loaded);
	values->known = replace(values->known, writes, is_known);
	for (; writes; writes &= writes - 1)
		values->value[__builtin_ctzll(writes)] = result;
	return true;
}

/** The caller has its own frame and registers back. */
static void return_to(struct values *caller, const struct values *callee, storage scratch)
{
	caller->varying = (caller->varying & ~scratch) | (callee->varying & scratch);
	caller->loaded = (caller->loaded & ~scratch) | (callee->loaded & scratch);
	caller->known = (caller->known & ~scratch) | (callee->known & scratch);
	for (; scratch; scratch &= scratch - 1)
		caller->value[__builtin_ctzll(scratch)] = callee->value[__builtin_ctzll(scratch)];
}

/**
 * Whether the loop can be left by something that it loads, while no turn changes where that is or
 * what it is compared with. Only another thread can then end it. It may count its turns meanwhile,
 * and a straight loop may also give up at some count.
 */
static bool only_waits(const struct explorer *explorer)
{
	const struct step *path = explorer->path, *last = path + explorer->count - 1;
	storage scratch = explorer->search->machine == EM_AARCH64 ? ARM64_SCRATCH : X86_SCRATCH;
	struct values frames[SPIN_CALLS_MAX + 1];
	frames[0] = (struct values){ 0 };
	bool is_straight = true, waits = false;
	for (const struct step *step = path; step <= last; step++) {
		frames[0].varying |= step->instruction.writes & (step->depth ? scratch : ~0ull);
		is_straight &= (!step->jumped || step == last) && !step->instruction.leaves_file;
	}
	for (const struct step *step = path; step <= last; step++) {
		const struct instruction *instruction = &step->instruction;
		struct values *values = &frames[step->depth];
		bool varies = instruction->reads & values->varying;
		bool branches = instruction->flow == FLOW_JUMPS;
		if (instruction->address & values->varying ||
		    (varies && (instruction->stores || instruction->operation == OPERATION_WORK)) ||
		    (varies && branches && !is_straight))
			return false;
		waits |= branches && !varies && instruction->reads & values->loaded;
		if (!take_step(values, step))
			return false;
		if (instruction->flow == FLOW_CALLS)
			values[1] = *values;
		else if (instruction->flow == FLOW_RETURNS)
			return_to(values - 1, values, scratch);
	}
	return waits;
}

static void mark(const struct spin_search *search, int64_t at, size_t size, enum spin_mark kind)
{
	int64_t end = LESSER(at + (int64_t)size - search->first, (int64_t)search->count);
	for (int64_t i = GREATER(at - search->first, 0); i < end; i++)
		search->marks[i] = GREATER(search->marks[i], kind);
}

static void mark_path(const struct explorer *explorer, enum spin_mark kind)
{
	for (const struct step *step = explorer->path; step < explorer->path + explorer->count;
	     step++) {
		if (!step->depth)
			mark(explorer->search, step->at, step->instruction.size, kind);
	}
}

/** Copy the bytes from `at` on, with zeros for any that lie outside the code. */
static void read_code(const struct spin_search *search, int64_t at, uint8_t *ret, size_t size)
{
	int64_t from = GREATER(at, 0), to = LESSER(at + (int64_t)size, (int64_t)search->size);
	memset(ret, 0, size);
	if (from < to)
		memcpy(ret + (from - at), search->code + from, (size_t)(to - from));
}

static void decode(const struct spin_search *search, int64_t at, struct instruction *ret)
{
	uint8_t padded[INSTRUCTION_BYTES_MAX];
	bool is_within = at >= 0 && (size_t)at + sizeof(padded) <= search->size;
	if (!is_within)
		read_code(search, at, padded, sizeof(padded));
	const uint8_t *code = is_within ? search->code + at : padded;
	(search->machine == EM_AARCH64 ? decode_arm64 : decode_x86)(code, ret);
}

/** Where the innermost call returns to. */
static int64_t return_address(const struct explorer *explorer, unsigned depth)
{
	const struct step *call = explorer->path + explorer->count - 1;
	while (call->depth >= depth)
		call--;
	return call->at + (int64_t)call->instruction.size;
}

/** What another file's function does is only known from where a sample finds it. */
static enum spin_mark mark_of_loop(const struct explorer *explorer)
{
	for (size_t i = 0; i < explorer->count; i++) {
		if (explorer->path[i].instruction.leaves_file)
			return SPIN_CALLS;
	}
	return SPIN_LOOP;
}

static bool has_come_round(const struct explorer *explorer, int64_t at, unsigned depth)
{
	for (size_t i = explorer->count; i-- > 0 && explorer->path[i].depth >= depth;) {
		if (explorer->path[i].at == at)
			return true;
	}
	return false;
}

static int64_t place_of(const struct step *step)
{
	const struct instruction *access = &step->instruction;
	return access->offset + (access->is_relative ? step->at + (int64_t)access->size : 0);
}

/**
 * A path may have one store, of what it never reads: that is the same on every turn. Places with
 * one offset are taken to be one place.
 */
static bool changes_nothing(const struct explorer *explorer, const struct step *next)
{
	const struct instruction *own = &next->instruction;
	for (const struct step *step = explorer->path;
	     (own->stores || (own->loads && next->follows_store)) && step < next; step++) {
		const struct instruction *other = &step->instruction;
		if ((own->stores && other->stores) ||
		    ((own->stores ? other->loads : other->stores) &&
		     place_of(step) == place_of(next)))
			return false;
	}
	return true;
}

static bool explore(struct explorer *explorer, int64_t at, unsigned depth);

/** explore(), for a place that other paths may reach too. */
static bool jump_to(struct explorer *explorer, int64_t at, unsigned depth)
{
	if (explorer->jump && at == explorer->start && !depth) {
		if (only_waits(explorer))
			mark_path(explorer, mark_of_loop(explorer));
		else
			explorer->steps_left -= STEPS_OF_FAILING;
		return true;
	}
	if (has_come_round(explorer, at, depth))
		return false;
	uint32_t key = (uint32_t)at * (SPIN_CALLS_MAX + 1) + depth + 1;
	struct junction *junction = &explorer->junctions[key % JUNCTIONS];
	if (junction->key == key && !junction->leads_on)
		return false;
	// A loop is judged whole, but the rest of a function has been marked already.
	if (junction->key == key && !explorer->jump && !depth) {
		mark_path(explorer, SPIN_LOOKS);
		return true;
	}
	bool leads_on = explore(explorer, at, depth);
	*junction = (struct junction){ key, leads_on };
	return leads_on;
}

/** Go on with the path. False if every way from here ends at something that a spin has not. */
static bool explore(struct explorer *explorer, int64_t at, unsigned depth)
{
	bool has_left = explorer->jump && !depth && (at < explorer->start || at > explorer->jump);
	if (has_left || explorer->steps_left <= 0 || explorer->count == PATH_STEPS_MAX)
		return false;
	struct step *step = &explorer->path[explorer->count];
	const struct instruction *instruction = &step->instruction;
	decode(explorer->search, at, &step->instruction);
	step->at = at;
	step->depth = depth;
	step->follows_store =
		explorer->count && (step[-1].follows_store || step[-1].instruction.stores);
	step->jumped = instruction->flow != FLOW_ON;
	explorer->steps_left -= instruction->leaves_file ? STEPS_OF_LEAVING : 1;
	if (!instruction->size || !changes_nothing(explorer, step))
		return false;

	explorer->count++;
	bool leads_on = false;
	if (instruction->flow == FLOW_JUMPS) {
		leads_on = jump_to(explorer, at + instruction->distance, depth);
	} else if (instruction->flow == FLOW_CALLS && depth < SPIN_CALLS_MAX) {
		leads_on = explore(explorer, at + instruction->distance, depth + 1);
	} else if (instruction->flow == FLOW_RETURNS && depth) {
		leads_on = explore(explorer, return_address(explorer, depth), depth - 1);
	} else if (instruction->flow == FLOW_RETURNS && !explorer->jump) {
		mark_path(explorer, SPIN_LOOKS);
		leads_on = true;
	}
	step->jumped = false;
	if (instruction->flow == FLOW_ON || (instruction->flow == FLOW_JUMPS && instruction->reads))
		leads_on |= explore(explorer, at + (int64_t)instruction->size, depth);
	explorer->count--;
	return leads_on;
}

static void explore_from(const struct spin_search *search, int64_t start, int64_t jump)
{
	struct explorer explorer; // Its path is large, and need not be cleared.
	explorer.search = search;
	explorer.jump = jump;
	explorer.start = start;
	explorer.steps_left = TRIED_STEPS_MAX;
	explorer.count = 0;
	memset(explorer.junctions, 0, sizeof(explorer.junctions));
	explore(&explorer, start, 0);
}

void spin_hints_mark(const struct spin_search *search)
{
	const uint8_t last_of_pause = 0x90;
	bool is_arm = search->machine == EM_AARCH64;
	int64_t end = LESSER(search->first + (int64_t)search->count, (int64_t)search->size);
	for (int64_t at = GREATER(search->first, !is_arm); at < end; at += is_arm ? 4 : 1) {
		if (!is_arm) {
			const uint8_t *last =
				memchr(search->code + at - 1, last_of_pause, (size_t)(end - at));
			if (!last)
				return;
			at = last + 1 - search->code;
		}
		union code_around around;
		read_code(search, at - CODE_AROUND_BYTES, around.bytes, sizeof(around));
		if (is_arm ? spins_on_arm64(&around) : spins_on_x86(&around))
			mark(search, at, is_arm ? 4 : 1, SPIN_LOOP);
	}
}

/** Where x86's instructions begin is not known, so any bytes that look like a jump are tried. */
static bool may_jump_back(const struct spin_search *search, int64_t at)
{
	const uint8_t *code = search->code + at;
	if (search->machine == EM_AARCH64 || (size_t)at + 4 > search->size)
		return true;
	return ((code[0] >> 4 == 7 || code[0] == 0xeb) && code[1] >> 7) ||
	       (code[0] == 0x0f && code[1] >> 4 == 8 && code[3] == 0xff) ||
	       (code[0] == 0xe9 && code[2] == 0xff);
}

void spin_loops_mark(const struct spin_search *search)
{
	int64_t step = search->machine == EM_AARCH64 ? 4 : 1;
	// A loop may lie across either end of the marks.
	int64_t end = LESSER(search->first + (int64_t)search->count + LOOP_BYTES_MAX,
			     (int64_t)search->size - 1);
	for (int64_t at = GREATER(search->first - INSTRUCTION_BYTES_MAX, 0); at < end; at += step) {
		if (!may_jump_back(search, at))
			continue;
		struct instruction jump;
		decode(search, at, &jump);
		if (jump.flow == FLOW_JUMPS && jump.distance < 0 &&
		    -jump.distance <= LESSER(at, LOOP_BYTES_MAX))
			explore_from(search, at + jump.distance, at);
	}
}

void spin_looks_mark(const struct spin_search *search, size_t entry)
{
	explore_from(search, search->first + (int64_t)entry, 0);
}

struct spin_search spin_search_module(const struct symbol_module *module, uint64_t start,
				      size_t count, uint8_t *marks)
{
	GElf_Addr bias;
	GElf_Ehdr header;
	GElf_Phdr segment;
	size_t file_size;
	Elf *elf = module->module ? dwfl_module_getelf(module->module, &bias) : NULL;
	const uint8_t *file = elf ? (const uint8_t *)elf_rawfile(elf, &file_size) : NULL;
	for (int i = 0; file && gelf_getehdr(elf, &header) && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    segment.p_offset <= file_size &&
		    segment.p_filesz <= file_size - segment.p_offset &&
		    segment.p_vaddr < start + count && start < segment.p_vaddr + segment.p_filesz)
			return (struct spin_search){ header.e_machine,
						     file + segment.p_offset,
						     segment.p_filesz,
						     (int64_t)(start - segment.p_vaddr),
						     count,
						     marks };
	}
	return (struct spin_search){ 0 };
}
