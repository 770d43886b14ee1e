/*
 * A SPIR-V module, indexed. Its words may be anything at all: every access here is checked, and
 * gives 0 or NULL where the module has nothing.
 */
#ifndef LEVER_GPU_AGENTS_VULKAN_SPIRV_MODULE_H
#define LEVER_GPU_AGENTS_VULKAN_SPIRV_MODULE_H

#include <spirv/unified1/spirv.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SPIRV_HEADER_WORDS 5
#define SPIRV_BOUND_MAX 4194303u
#define SPIRV_VERSION(minor) (0x10000u | (minor) << 8)
#define SPIRV_NO_MEMORY "there was no memory"

/** An instruction is known by the index of its first word; 0 is none. */
struct module {
	const uint32_t *words;
	uint32_t size, version, bound;
	uint32_t *definitions; // The instruction that gives each id.
	uint32_t types, functions; // Where these sections start.
	uint32_t memory_model, entry; // The second is the OpEntryPoint that was asked for.
};

/**
 * Index borrowed words, for the compute entry point with this name. Returns NULL, or what is wrong.
 * Call module_deinit() in any case.
 */
const char *module_init(struct module *module, const uint32_t *words, size_t size,
			const char *entry);
void module_deinit(struct module *module);

static inline SpvOp opcode_at(const struct module *module, uint32_t at)
{
	return at ? (SpvOp)(module->words[at] & SpvOpCodeMask) : SpvOpNop;
}

static inline uint32_t length_at(const struct module *module, uint32_t at)
{
	return at ? module->words[at] >> SpvWordCountShift : 0;
}

static inline uint32_t word_at(const struct module *module, uint32_t at, uint32_t index)
{
	return index < length_at(module, at) ? module->words[at + index] : 0;
}

static inline uint32_t definition_of(const struct module *module, uint32_t id)
{
	return id < module->bound ? module->definitions[id] : 0;
}

#define EACH_INSTRUCTION(module, at, from, to) \
	for (uint32_t at = (from); (at) < (to); (at) += length_at(module, at))

/** The string that starts at a word of an instruction, or "" if it has no end there. */
const char *string_at(const struct module *module, uint32_t at, uint32_t index);

/** The index in the OpEntryPoint of the first variable that it lists. */
uint32_t module_interface(const struct module *module);

/** The type of a value. */
uint32_t module_type_of(const struct module *module, uint32_t id);

/** What OpName calls it, or "". */
const char *module_name_of(const struct module *module, uint32_t id);

/** The last part of the path in an OpString, or "". */
const char *module_file_name(const struct module *module, uint32_t id);

/** The file that the module was compiled from, or "". */
const char *module_source(const struct module *module);

/** The entry point's variable for a built-in, or 0. */
uint32_t module_built_in(const struct module *module, SpvBuiltIn built_in);

struct specializer {
	/** Replace `*value` if the pipeline gives one for this specialization constant. */
	void (*get)(const struct specializer *specializer, uint32_t id, uint32_t *value);
};

/** The size of a workgroup each way; 0 where that would have to be computed. */
void module_local_size(const struct module *module, const struct specializer *specializer,
		       uint32_t ret[3]);

#endif
