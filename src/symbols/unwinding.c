#include "symbols/unwinding.h"

#include <dwarf.h>

#ifdef __x86_64__
enum { REGISTER_FP = 6, REGISTER_SP = 7 };
#else
enum { REGISTER_FP = 29, REGISTER_SP = 31 };
#endif

#define SAVED_NOWHERE INT64_MIN
#define ENTRY_BYTES 96 // The loader's first instructions have no call frame information.

/** How far from the CFA a register is saved; 0 if it is not. */
static int64_t saved_at(Dwarf_Frame *frame, int number)
{
	Dwarf_Op storage[3], *ops;
	size_t count;
	if (dwarf_frame_register(frame, number, storage, &ops, &count) != 0 || (!count && ops))
		return SAVED_NOWHERE;
	bool by_offset = count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
			 ops[1].atom == DW_OP_plus_uconst;
	return by_offset && (int64_t)ops[1].number == (int16_t)ops[1].number ?
		       (int64_t)ops[1].number :
		       0;
}

static struct rule rule_of(Dwarf_Frame *frame, Dwarf_Addr *ret_end)
{
	bool is_signal = false;
	int64_t pc = saved_at(frame, dwarf_frame_info(frame, NULL, ret_end, &is_signal));
	int64_t fp = saved_at(frame, REGISTER_FP);
	Dwarf_Op *ops;
	size_t count;
	if (is_signal || pc == SAVED_NOWHERE)
		return (struct rule){ .kind = is_signal ? RULE_SIGNAL : RULE_OUTERMOST };
	if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !count)
		return (struct rule){ .kind = RULE_UNKNOWN };

	struct rule rule = { .fp = (int16_t)(fp == SAVED_NOWHERE ? 0 : fp), .pc = (int16_t)pc };
	if (count == 1 && ops->atom == DW_OP_bregx &&
	    (ops->number == REGISTER_SP || ops->number == REGISTER_FP)) {
		rule.kind = ops->number == REGISTER_SP ? RULE_SP : RULE_FP;
		rule.cfa = (int32_t)ops->number2;
	} else if (count == 2 && ops->atom == DW_OP_breg0 + REGISTER_FP &&
		   ops[1].atom == DW_OP_deref) {
		rule.kind = RULE_FP_INDIRECT;
		rule.cfa = (int32_t)ops->number;
	} else if (count > 2 && ops->atom == DW_OP_breg7 && ops[1].atom == DW_OP_breg16) {
		rule.kind = RULE_PLT;
	} else {
		rule = (struct rule){ .kind = RULE_UNKNOWN };
	}
	return rule;
}

static bool find_rule(Dwarf_CFI *table, Dwarf_Addr bias, uint64_t address, struct rule *ret,
		      uint64_t *ret_end)
{
	Dwarf_Frame *frame;
	Dwarf_Addr end = 0;
	if (!table || dwarf_cfi_addrframe(table, address - bias, &frame) != 0)
		return false;
	*ret = rule_of(frame, &end);
	*ret_end = GREATER(address + 1, end + bias);
	free(frame);
	return true;
}

/** Where a rule may next apply, after an address that has none. */
static uint64_t end_of_gap(struct symbol_module *module, uint64_t address, uint64_t entry)
{
	uint64_t end;
	// With no table of the functions that have rules, any byte may start one.
	if (!unwinding_function(module, address, &end) && end == UINT64_MAX)
		return address + 1;
	end = LESSER(end, spans_next_start(&module->functions, address));
	return entry > address ? LESSER(end, entry) : end;
}

/** What is the same for all of a module's addresses. */
struct rule_source {
	struct symbol_module *module;
	bool deep;
	Dwarf_CFI *usual;
	Dwarf_Addr bias;
	GElf_Addr entry;
};

static struct rule_source rule_source_of(struct symbol_module *module, bool deep)
{
	struct rule_source source = { .module = module, .deep = deep };
	GElf_Addr unused;
	GElf_Ehdr header = { 0 };
	source.usual = dwfl_module_eh_cfi(module->module, &source.bias);
	gelf_getehdr(dwfl_module_getelf(module->module, &unused), &header);
	source.entry = header.e_entry;
	return source;
}

/** `*ret_end` is raised to where the rule ends, if that is known. */
static struct rule rule_at(const struct rule_source *source, uint64_t at, uint64_t *ret_end)
{
	bool is_entry = source->entry && at - source->entry < ENTRY_BYTES;
	struct rule rule = { .kind = is_entry ? RULE_OUTERMOST : RULE_UNKNOWN };
	bool is_found = find_rule(source->usual, source->bias, at, &rule, ret_end);
	// Only code built without unwind tables needs the debug information, which is slow to load.
	if (!is_found && source->deep && spans_find(&source->module->functions, at)) {
		Dwarf_Addr bias;
		Dwarf_CFI *debug = dwfl_module_dwarf_cfi(source->module->module, &bias);
		find_rule(debug, bias, at, &rule, ret_end);
	} else if (!is_found && !is_entry) {
		*ret_end = GREATER(*ret_end, end_of_gap(source->module, at, source->entry));
	}
	return rule;
}

struct rule unwinding_rule(struct symbol_module *module, uint64_t address, bool deep)
{
	struct rule_source source = rule_source_of(module, deep);
	return rule_at(&source, address, &(uint64_t){ 0 });
}

void unwinding_rules(struct symbol_module *module, uint64_t start, bool deep, struct rules *ret)
{
	if (!module->module)
		return;
	struct rule_source source = rule_source_of(module, deep);
	struct span code = module_code(module);
	for (uint64_t at = start, next; at < start + CHUNK_BYTES && at < code.end; at = next) {
		next = GREATER(at + 1, code.start);
		struct rule rule = rule_at(&source, at, &next);
		rule.offset = ret->count ? VECTOR_LAST(ret).offset : 0;
		if (!ret->count || memcmp(&rule, &VECTOR_LAST(ret), sizeof(rule)) != 0) {
			rule.offset = (uint16_t)(at - start);
			VECTOR_PUSH(ret, rule);
		}
	}
}

uint64_t unwinding_function(struct symbol_module *module, uint64_t address, uint64_t *ret_end)
{
	*ret_end = UINT64_MAX;
	// The search table that every linker writes; the LSB describes it, under .eh_frame_hdr.
	static const unsigned char usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					       DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	GElf_Addr bias;
	Elf *elf = module->module ? dwfl_module_getelf(module->module, &bias) : NULL;
	GElf_Phdr segment = { 0 };
	for (int i = 0; elf && segment.p_type != PT_GNU_EH_FRAME; i++) {
		if (!gelf_getphdr(elf, i, &segment))
			return 0;
	}
	size_t size = 0;
	const char *file = elf ? elf_rawfile(elf, &size) : NULL;
	if (!file || segment.p_offset > size || segment.p_filesz > size - segment.p_offset ||
	    segment.p_filesz < 12 || memcmp(file + segment.p_offset, usual, sizeof(usual)) != 0)
		return 0;

	uint64_t found = 0;
	for (size_t low = 0, high = (segment.p_filesz - 12) / 8; low < high;) {
		size_t middle = low + (high - low) / 2;
		int32_t offset;
		memcpy(&offset, file + segment.p_offset + 12 + middle * 8, sizeof(offset));
		if (segment.p_vaddr + offset <= address) {
			found = segment.p_vaddr + offset;
			low = middle + 1;
		} else {
			*ret_end = segment.p_vaddr + offset;
			high = middle;
		}
	}
	return found;
}
