/* Writes new instructions for a module, each into the section where it belongs. */
#ifndef LEVER_GPU_AGENTS_VULKAN_SPIRV_EMIT_H
#define LEVER_GPU_AGENTS_VULKAN_SPIRV_EMIT_H

#include "gpu/agents/vulkan/spirv/module.h"

/** Starts zeroed; free `items` when done. After a failure to grow, it takes no more. */
struct words {
	uint32_t *items;
	size_t count, capacity;
	bool failed;
};

void words_add(struct words *words, const uint32_t *items, size_t count);
void words_instruction(struct words *words, SpvOp opcode, const uint32_t *operands, size_t count);

#define OPERANDS(...)                      \
	(const uint32_t[]){ __VA_ARGS__ }, \
		sizeof((const uint32_t[]){ __VA_ARGS__ }) / sizeof(uint32_t)
#define PUT(words, opcode, ...) words_instruction(words, SpvOp##opcode, OPERANDS(__VA_ARGS__))

struct emitter {
	const struct module *module;
	uint32_t next_id;
	struct words decorations, declarations;
	struct words interface; // Ids that the entry point has to list too.
	struct words *code; // Where instructions go now.
};

void emitter_deinit(struct emitter *emitter);

static inline uint32_t emit_id(struct emitter *emitter)
{
	return emitter->next_id++;
}

/** A type or constant: the module's own or an earlier one if there is one, since types must be. */
uint32_t emit_shared(struct emitter *emitter, SpvOp opcode, uint32_t type, const uint32_t *operands,
		     size_t count);
#define TYPE(emitter, kind, ...) emit_shared(emitter, SpvOpType##kind, 0, OPERANDS(__VA_ARGS__))

/** An instruction with a type and a result, which is returned. */
uint32_t emit_value(struct emitter *emitter, SpvOp opcode, uint32_t type, const uint32_t *operands,
		    size_t count);
#define VALUE(emitter, opcode, type, ...) \
	emit_value(emitter, SpvOp##opcode, type, OPERANDS(__VA_ARGS__))

/** A variable outside any function. A private one starts as zeros. */
uint32_t emit_variable(struct emitter *emitter, SpvStorageClass storage, uint32_t type);

/** The value of a built-in, as `type`. Once for each, since it may have to declare it. */
uint32_t emit_built_in(struct emitter *emitter, SpvBuiltIn built_in, uint32_t type);

/** What follows runs only if `condition`, up to emit_end_if() of the label that this returns. */
uint32_t emit_if(struct emitter *emitter, uint32_t condition);
void emit_end_if(struct emitter *emitter, uint32_t label);

#endif
