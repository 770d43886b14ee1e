#include "gpu/agents/vulkan/spirv/emit.h"

#include <stdlib.h>
#include <string.h>

void words_add(struct words *words, const uint32_t *items, size_t count)
{
	if (!words->failed && words->count + count > words->capacity) {
		size_t capacity = 2 * (words->count + count) + 64;
		uint32_t *grown = reallocarray(words->items, capacity, sizeof(uint32_t));
		words->failed = !grown;
		words->items = grown ? grown : words->items;
		words->capacity = grown ? capacity : words->capacity;
	}
	if (words->failed || !count)
		return;
	memcpy(words->items + words->count, items, count * sizeof(uint32_t));
	words->count += count;
}

static void start(struct words *words, SpvOp opcode, size_t operands)
{
	words_add(words, OPERANDS((uint32_t)(operands + 1) << SpvWordCountShift | opcode));
}

void words_instruction(struct words *words, SpvOp opcode, const uint32_t *operands, size_t count)
{
	start(words, opcode, count);
	words_add(words, operands, count);
}

void emitter_deinit(struct emitter *emitter)
{
	free(emitter->decorations.items);
	free(emitter->declarations.items);
	free(emitter->interface.items);
}

static uint32_t put_result(struct emitter *emitter, struct words *words, SpvOp opcode,
			   uint32_t type, const uint32_t *operands, size_t count)
{
	uint32_t id = emit_id(emitter);
	start(words, opcode, count + 1 + (type != 0));
	words_add(words, &type, type != 0);
	words_add(words, &id, 1);
	words_add(words, operands, count);
	return id;
}

/** The id of a like instruction among whole ones, or 0. */
static uint32_t find(const uint32_t *words, size_t size, SpvOp opcode, uint32_t type,
		     const uint32_t *operands, size_t count)
{
	size_t lead = 2 + (type != 0);
	uint32_t first = (uint32_t)(lead + count) << SpvWordCountShift | opcode;
	for (size_t at = 0; at < size; at += words[at] >> SpvWordCountShift) {
		if (words[at] == first && (!type || words[at + 1] == type) &&
		    (!count || memcmp(&words[at + lead], operands, count * sizeof(uint32_t)) == 0))
			return words[at + lead - 1];
	}
	return 0;
}

uint32_t emit_shared(struct emitter *emitter, SpvOp opcode, uint32_t type, const uint32_t *operands,
		     size_t count)
{
	const struct module *module = emitter->module;
	struct words *own = &emitter->declarations;
	uint32_t id = own->failed ? 0 : find(own->items, own->count, opcode, type, operands, count);
	// Constants and pointers may be repeated, and the module's may have decorations.
	if (!id && !type && opcode != SpvOpTypePointer)
		id = find(module->words + module->types, module->functions - module->types, opcode,
			  type, operands, count);
	return id ? id : put_result(emitter, own, opcode, type, operands, count);
}

uint32_t emit_value(struct emitter *emitter, SpvOp opcode, uint32_t type, const uint32_t *operands,
		    size_t count)
{
	return put_result(emitter, emitter->code, opcode, type, operands, count);
}

uint32_t emit_variable(struct emitter *emitter, SpvStorageClass storage, uint32_t type)
{
	bool is_private = storage == SpvStorageClassPrivate;
	uint32_t pointer = TYPE(emitter, Pointer, storage, type);
	uint32_t operands[] = {
		storage, is_private ? emit_shared(emitter, SpvOpConstantNull, type, NULL, 0) : 0
	};
	uint32_t id = put_result(emitter, &emitter->declarations, SpvOpVariable, pointer, operands,
				 1 + is_private);
	if (!is_private || emitter->module->version >= SPIRV_VERSION(4))
		words_add(&emitter->interface, &id, 1);
	return id;
}

uint32_t emit_built_in(struct emitter *emitter, SpvBuiltIn built_in, uint32_t type)
{
	const struct module *module = emitter->module;
	uint32_t variable = module_built_in(module, built_in);
	if (!variable) {
		variable = emit_variable(emitter, SpvStorageClassInput, type);
		PUT(&emitter->decorations, Decorate, variable, SpvDecorationBuiltIn, built_in);
		return VALUE(emitter, Load, type, variable);
	}
	// The module's own may be signed.
	uint32_t own = word_at(module, definition_of(module, module_type_of(module, variable)), 3);
	uint32_t value = VALUE(emitter, Load, own ? own : type, variable);
	return own == type ? value : VALUE(emitter, Bitcast, type, value);
}

uint32_t emit_if(struct emitter *emitter, uint32_t condition)
{
	uint32_t then = emit_id(emitter), merge = emit_id(emitter);
	PUT(emitter->code, SelectionMerge, merge, SpvSelectionControlMaskNone);
	PUT(emitter->code, BranchConditional, condition, then, merge);
	PUT(emitter->code, Label, then);
	return merge;
}

void emit_end_if(struct emitter *emitter, uint32_t label)
{
	PUT(emitter->code, Branch, label);
	PUT(emitter->code, Label, label);
}
