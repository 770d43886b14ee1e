#include "profile/object_names.h"

#include "util/path.h"

char *name_by_symbol(struct code_index *code, uint32_t module, uint64_t address,
		     uint64_t *ret_offset)
{
	struct code_module *loaded = code_index_module(code, module);
	const struct span *variable = loaded ? module_variable_at(&loaded->symbols, address) : NULL;
	if (!variable)
		return NULL;
	*ret_offset = address - variable->start;
	return symbol_plain_name(variable->name);
}

uint32_t find_own_place(const struct code_index *code, const uint32_t *places, size_t depth)
{
	for (size_t i = 0; i < depth; i++) {
		uint32_t number = places[i];
		for (struct place place; (place = code_index_place(code, number)).function;
		     number = place.outer) {
			if (code->targets.items[place.function].in_scope)
				return number;
		}
	}
	return depth ? places[0] : 0;
}

char *name_by_use(const struct code_index *code, const char *noun, const char *ending,
		  uint32_t own_place)
{
	struct place place = code_index_place(code, own_place);
	const struct code_target *line = &code->targets.items[place.line];
	if (place.line && line->file)
		return format("%s%s at %s:%u", noun, ending, path_name(line->file), line->line);
	if (place.function)
		return format("%s%s in %s", noun, ending, code->targets.items[place.function].name);
	return format("%s%s", noun, ending);
}
