#include "gpu/agents/vulkan/spirv/rewrite.h"

#include "gpu/agents/vulkan/spirv/probe.h"
#include "util/nomalloc/sys.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PART_MAX 80 // Of a function's or a file's name.
#define REGION_NAME_MAX (2 * PART_MAX + 40)

struct rewriter {
	const struct module *module;
	struct emitter emitter;
	struct words functions, out;
	uint32_t entry; // The new function's id.
};

static void copy(struct words *to, const struct module *module, uint32_t from, uint32_t end)
{
	words_add(to, module->words + from, end - from);
}

static void put_extension(struct words *out, const char *name)
{
	uint32_t words[16] = { 0 };
	memcpy(words, name, strlen(name) + 1);
	words_instruction(out, SpvOpExtension, words, strlen(name) / 4 + 1);
}

static void put_entry_point(struct rewriter *rewriter)
{
	const struct module *module = rewriter->module;
	const struct words *added = &rewriter->emitter.interface;
	uint32_t at = module->entry, length = length_at(module, at);
	words_add(&rewriter->out,
		  OPERANDS((length + (uint32_t)added->count) << SpvWordCountShift | SpvOpEntryPoint,
			   SpvExecutionModelGLCompute, rewriter->entry));
	copy(&rewriter->out, module, at + 3, at + length);
	words_add(&rewriter->out, added->items, added->count);
}

/** All that comes before the types. Capabilities and extensions may be repeated. */
static void put_preamble(struct rewriter *rewriter)
{
	static const SpvCapability capabilities[] = {
		SpvCapabilityGroupNonUniform,
		SpvCapabilityGroupNonUniformBallot,
		SpvCapabilityGroupNonUniformArithmetic,
		SpvCapabilityShaderClockKHR,
		SpvCapabilityPhysicalStorageBufferAddresses,
	};
	const struct module *module = rewriter->module;
	struct words *out = &rewriter->out;
	words_add(out, OPERANDS(SpvMagicNumber, GREATER(module->version, SPIRV_VERSION(3)),
				module->words[2], rewriter->emitter.next_id, 0));
	uint32_t rest = SPIRV_HEADER_WORDS;
	while (opcode_at(module, rest) == SpvOpCapability)
		rest += length_at(module, rest);
	copy(out, module, SPIRV_HEADER_WORDS, rest);
	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++)
		PUT(out, Capability, capabilities[i]);
	put_extension(out, "SPV_KHR_shader_clock");
	put_extension(out, "SPV_KHR_physical_storage_buffer");

	EACH_INSTRUCTION(module, at, rest, module->types)
	{
		SpvOp opcode = opcode_at(module, at);
		uint32_t end = at + length_at(module, at);
		if (at == module->memory_model) {
			PUT(out, MemoryModel, SpvAddressingModelPhysicalStorageBuffer64,
			    word_at(module, at, 2));
		} else if (at == module->entry) {
			put_entry_point(rewriter);
		} else if (opcode == SpvOpExecutionMode || opcode == SpvOpExecutionModeId) {
			if (word_at(module, at, 1) != word_at(module, module->entry, 2))
				continue;
			words_add(out, OPERANDS(module->words[at], rewriter->entry));
			copy(out, module, at + 2, end);
		} else if (opcode != SpvOpEntryPoint) {
			copy(out, module, at, end);
		}
	}
}

static const char *check(const struct module *module)
{
	if (module->version < SPIRV_VERSION(0) || module->version > SPIRV_VERSION(6))
		return "its version of SPIR-V is not from 1.0 to 1.6";
	uint32_t addressing = word_at(module, module->memory_model, 1);
	if (addressing != SpvAddressingModelLogical &&
	    addressing != SpvAddressingModelPhysicalStorageBuffer64)
		return "its addressing model is not Vulkan's";
	EACH_INSTRUCTION(module, at, SPIRV_HEADER_WORDS, module->types)
	{
		// A built-in could hide in one, and must not be declared twice.
		if (opcode_at(module, at) == SpvOpDecorationGroup)
			return "it has decoration groups, which spirv-opt --flatten-decorations removes";
	}
	return NULL;
}

static const char *instrument(struct rewriter *rewriter, const struct loops *loops,
			      uint64_t control, bool steady)
{
	const struct module *module = rewriter->module;
	struct emitter *emitter = &rewriter->emitter;
	struct words *out = &rewriter->out;
	struct probe probe;
	probe_init(&probe, emitter, loops->count, steady);
	uint32_t done = module->functions;
	for (const struct hook *hook = loops->hooks; hook < loops->hooks + loops->hook_count;
	     hook++) {
		copy(emitter->code, module, done, hook->before);
		done = hook->before;
		probe_hook(&probe, hook);
	}
	copy(emitter->code, module, done, module->size);
	rewriter->entry = emit_id(emitter);
	probe_entry(&probe, rewriter->entry, word_at(module, module->entry, 2), control);
	if (emitter->next_id > SPIRV_BOUND_MAX ||
	    length_at(module, module->entry) + emitter->interface.count > SpvOpCodeMask)
		return "it is too large";

	put_preamble(rewriter);
	words_add(out, emitter->decorations.items, emitter->decorations.count);
	copy(out, module, module->types, module->functions);
	words_add(out, emitter->declarations.items, emitter->declarations.count);
	words_add(out, rewriter->functions.items, rewriter->functions.count);
	return out->failed || emitter->decorations.failed || emitter->declarations.failed ||
			       emitter->interface.failed || rewriter->functions.failed ?
		       SPIRV_NO_MEMORY :
		       NULL;
}

/** Up to a character of `stops`, and with no comma. */
static char *put_part(char *to, const char *text, const char *stops)
{
	size_t size = strcspn(text, stops);
	for (size_t i = 0; i < LESSER(size, PART_MAX); i++)
		*to++ = (char)(text[i] == ',' ? ';' : text[i]);
	return to;
}

/** "loop 2 in solve at step.comp:17", as far as the module tells. */
static char *name_regions(const struct module *module, const struct loops *loops)
{
	char *names = calloc(loops->count + 1, REGION_NAME_MAX), *to = names;
	if (!names)
		return NULL;
	to = put_part(to, string_at(module, module->entry, 3), "");
	for (uint32_t i = 0; i < loops->count; i++) {
		const struct loop *loop = &loops->list[i];
		const char *function = module_name_of(module, loop->function);
		to += sprintf(to, ",loop %u", i + 1);
		// glslang's names go on with the types of the parameters.
		if (*function && loop->function != word_at(module, module->entry, 2))
			to = put_part(stpcpy(to, " in "), function, "(");
		if (loop->line) {
			to = put_part(stpcpy(to, " at "),
				      module_file_name(module, word_at(module, loop->line, 1)), "");
			to += sprintf(to, ":%u", word_at(module, loop->line, 2));
		}
	}
	return names;
}

const char *spirv_rewrite(const struct module *module, uint64_t control, bool steady,
			  struct rewritten *ret)
{
	struct loops loops = { 0 };
	struct rewriter rewriter = {
		.module = module,
		.emitter = { .module = module,
			     .next_id = module->bound,
			     .code = &rewriter.functions },
	};
	const char *why = check(module);
	if (!why)
		why = loops_find(module, &loops);
	if (!why)
		why = instrument(&rewriter, &loops, control, steady);
	*ret = (struct rewritten){ .words = rewriter.out.items,
				   .size = rewriter.out.count,
				   .regions = why ? NULL : name_regions(module, &loops),
				   .region_count = loops.count + 1,
				   .untimed_loops = loops.untimed };
	emitter_deinit(&rewriter.emitter);
	free(rewriter.functions.items);
	free(loops.hooks);
	return why || ret->regions ? why : SPIRV_NO_MEMORY;
}

void rewritten_deinit(struct rewritten *rewritten)
{
	free(rewritten->words);
	free(rewritten->regions);
}
