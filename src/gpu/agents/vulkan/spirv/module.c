#define SPV_ENABLE_UTILITY_CODE
#include "gpu/agents/vulkan/spirv/module.h"

#include <stdlib.h>
#include <string.h>

#define WORDS_MAX (1u << 28)
#define MALFORMED "it is not well-formed SPIR-V"

// The header has only an inline definition, which C does not emit.
extern inline void SpvHasResultAndType(SpvOp opcode, bool *hasResult, bool *hasResultType);

static bool comes_before_types(SpvOp opcode)
{
	switch (opcode) {
	case SpvOpNop:
	case SpvOpCapability:
	case SpvOpExtension:
	case SpvOpExtInstImport:
	case SpvOpMemoryModel:
	case SpvOpEntryPoint:
	case SpvOpExecutionMode:
	case SpvOpExecutionModeId:
	case SpvOpString:
	case SpvOpSource:
	case SpvOpSourceContinued:
	case SpvOpSourceExtension:
	case SpvOpName:
	case SpvOpMemberName:
	case SpvOpModuleProcessed:
	case SpvOpDecorate:
	case SpvOpMemberDecorate:
	case SpvOpDecorationGroup:
	case SpvOpGroupDecorate:
	case SpvOpGroupMemberDecorate:
	case SpvOpDecorateId:
	case SpvOpDecorateString:
	case SpvOpMemberDecorateString:
		return true;
	default:
		return false;
	}
}

static bool index_instruction(struct module *module, uint32_t at, const char *entry)
{
	SpvOp opcode = opcode_at(module, at);
	bool has_result, has_type;
	SpvHasResultAndType(opcode, &has_result, &has_type);
	if (has_result) {
		uint32_t id = word_at(module, at, 1 + has_type);
		if (!id || id >= module->bound || module->definitions[id])
			return false;
		module->definitions[id] = at;
	}
	if (!module->types && !comes_before_types(opcode))
		module->types = at;
	if (!module->functions && opcode == SpvOpFunction)
		module->functions = at;
	if (!module->types && opcode == SpvOpMemoryModel && length_at(module, at) == 3)
		module->memory_model = at;
	if (!module->types && opcode == SpvOpEntryPoint &&
	    word_at(module, at, 1) == SpvExecutionModelGLCompute &&
	    strcmp(string_at(module, at, 3), entry) == 0 && length_at(module, at) > 3)
		module->entry = at;
	return true;
}

const char *module_init(struct module *module, const uint32_t *words, size_t size,
			const char *entry)
{
	*module = (struct module){ .words = words };
	if (size <= SPIRV_HEADER_WORDS || words[0] != SpvMagicNumber)
		return "it is not SPIR-V";
	if (size > WORDS_MAX || words[3] > SPIRV_BOUND_MAX)
		return "it is too large";
	module->definitions = calloc(words[3] + 1, sizeof(uint32_t));
	if (!module->definitions)
		return SPIRV_NO_MEMORY;
	module->size = (uint32_t)size;
	module->version = words[1];
	module->bound = words[3];

	EACH_INSTRUCTION(module, at, SPIRV_HEADER_WORDS, module->size)
	{
		uint32_t length = length_at(module, at);
		if (!length || length > size - at || !index_instruction(module, at, entry))
			return MALFORMED;
	}
	if (!module->memory_model || !module->functions)
		return MALFORMED;
	if (!module->entry)
		return "it has no compute entry point of that name";
	uint32_t function = definition_of(module, word_at(module, module->entry, 2));
	return opcode_at(module, function) == SpvOpFunction ? NULL : MALFORMED;
}

void module_deinit(struct module *module)
{
	free(module->definitions);
}

const char *string_at(const struct module *module, uint32_t at, uint32_t index)
{
	uint32_t length = length_at(module, at);
	if (index >= length)
		return "";
	const char *text = (const char *)&module->words[at + index];
	return memchr(text, 0, (length - index) * sizeof(uint32_t)) ? text : "";
}

uint32_t module_interface(const struct module *module)
{
	return 4 + (uint32_t)strlen(string_at(module, module->entry, 3)) / 4;
}

uint32_t module_type_of(const struct module *module, uint32_t id)
{
	uint32_t at = definition_of(module, id);
	bool has_result, has_type;
	SpvHasResultAndType(opcode_at(module, at), &has_result, &has_type);
	return has_type ? word_at(module, at, 1) : 0;
}

const char *module_name_of(const struct module *module, uint32_t id)
{
	EACH_INSTRUCTION(module, at, SPIRV_HEADER_WORDS, module->types)
	{
		if (opcode_at(module, at) == SpvOpName && word_at(module, at, 1) == id)
			return string_at(module, at, 2);
	}
	return "";
}

const char *module_file_name(const struct module *module, uint32_t id)
{
	uint32_t at = definition_of(module, id);
	const char *path = opcode_at(module, at) == SpvOpString ? string_at(module, at, 2) : "";
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

const char *module_source(const struct module *module)
{
	EACH_INSTRUCTION(module, at, SPIRV_HEADER_WORDS, module->types)
	{
		if (opcode_at(module, at) == SpvOpSource && word_at(module, at, 3))
			return module_file_name(module, word_at(module, at, 3));
	}
	return "";
}

static bool decorates(const struct module *module, uint32_t at, SpvDecoration decoration)
{
	return opcode_at(module, at) == SpvOpDecorate && word_at(module, at, 2) == decoration;
}

uint32_t module_built_in(const struct module *module, SpvBuiltIn built_in)
{
	EACH_INSTRUCTION(module, at, SPIRV_HEADER_WORDS, module->types)
	{
		if (!decorates(module, at, SpvDecorationBuiltIn) ||
		    word_at(module, at, 3) != built_in)
			continue;
		for (uint32_t i = module_interface(module); i < length_at(module, module->entry);
		     i++) {
			if (word_at(module, module->entry, i) == word_at(module, at, 1))
				return word_at(module, at, 1);
		}
	}
	return 0;
}

static uint32_t value_of(const struct module *module, const struct specializer *specializer,
			 uint32_t id)
{
	uint32_t constant = definition_of(module, id), value = word_at(module, constant, 3);
	if (opcode_at(module, constant) != SpvOpSpecConstant)
		return opcode_at(module, constant) == SpvOpConstant ? value : 0;
	EACH_INSTRUCTION(module, at, SPIRV_HEADER_WORDS, module->types)
	{
		if (decorates(module, at, SpvDecorationSpecId) && word_at(module, at, 1) == id)
			specializer->get(specializer, word_at(module, at, 3), &value);
	}
	return value;
}

void module_local_size(const struct module *module, const struct specializer *specializer,
		       uint32_t ret[3])
{
	// A constant with the built-in comes later than the modes, and overrides them.
	uint32_t source = 0;
	bool literal = false;
	EACH_INSTRUCTION(module, at, SPIRV_HEADER_WORDS, module->types)
	{
		SpvOp opcode = opcode_at(module, at);
		uint32_t target = word_at(module, at, 1), mode = word_at(module, at, 2);
		if ((opcode == SpvOpExecutionMode || opcode == SpvOpExecutionModeId) &&
		    target == word_at(module, module->entry, 2) &&
		    (mode == SpvExecutionModeLocalSize || mode == SpvExecutionModeLocalSizeId)) {
			source = at;
			literal = mode == SpvExecutionModeLocalSize;
		} else if (decorates(module, at, SpvDecorationBuiltIn) &&
			   word_at(module, at, 3) == SpvBuiltInWorkgroupSize) {
			source = definition_of(module, target);
			literal = false;
		}
	}
	for (uint32_t i = 0; i < 3; i++) {
		uint32_t word = word_at(module, source, 3 + i);
		ret[i] = literal ? word : value_of(module, specializer, word);
	}
}
