/* An object is named by its symbol, or else by where it was first used. */
#include "profile/waits/state.h"
#include "util/path.h"

/** The variable that an object is, or is part of; to be freed. NULL if there is none. */
static char *find_symbol(struct waits *waits, const struct traced_process *process, uint64_t object,
			 uint64_t *ret_offset)
{
	uint64_t address = object_in(process, object);
	const struct log_mapping *mapping =
		object & OBJECT_SHARED ? NULL : process_mapping_at(process, address);
	struct code_module *module =
		mapping ? code_index_module(waits->log->code, mapping->module) : NULL;
	const struct span *variable =
		module ? module_variable_at(&module->symbols, address - mapping->bias) : NULL;
	if (!variable)
		return NULL;
	*ret_offset = address - mapping->bias - variable->start;
	return symbol_plain_name(variable->name);
}

static char *name_by_use(const struct code_index *code, const char *noun, const char *ending,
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

uint32_t object_name(struct waits *waits, const struct traced_process *process, uint64_t id,
		     const char *noun, struct known_stack stack)
{
	if (!id)
		return 0;
	struct object *object = objects_get(&waits->objects, id, waits->now);
	if (object->name || !noun)
		return object->name;
	uint64_t offset = 0;
	AUTO_FREE char *name = find_symbol(waits, process, id, &offset);
	if (!name)
		name = name_by_use(waits->log->code, noun, "", stack.own_place);
	else if (offset)
		format_append(&name, "+%lu", offset);
	return object->name = activity_writer_string(&waits->log->writer, name);
}

uint32_t objects_name(struct waits *waits, const struct traced_process *process, uint64_t object,
		      const char *noun, struct known_stack stack)
{
	uint64_t offset;
	AUTO_FREE char *name = find_symbol(waits, process, object, &offset);
	if (name)
		format_append(&name, "[]");
	else
		name = name_by_use(waits->log->code, noun, "s", stack.own_place);
	return activity_writer_string(&waits->log->writer, name);
}
