/* Names the objects in the agent's log. */
#include "profile/object_names.h"
#include "profile/waits/state.h"

/** The variable that an object is, or is part of; to be freed. NULL if there is none. */
static char *find_symbol(struct waits *waits, const struct traced_process *process, uint64_t object,
			 uint64_t *ret_offset)
{
	uint64_t address = object_in(process, object);
	const struct log_mapping *mapping =
		object & OBJECT_SHARED ? NULL : process_mapping_at(process, address);
	return mapping ? name_by_symbol(waits->log->code, mapping->module, address - mapping->bias,
					ret_offset) :
			 NULL;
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

uint32_t point_name(struct waits *waits, uint64_t number)
{
	char name[LABEL_MAX] = "";
	if (number - 1 < POINTS_MAX)
		memcpy(name, waits->log->code->shm->experiments.point_names[number - 1].text,
		       sizeof(name) - 1);
	return activity_writer_string(&waits->log->writer, name);
}
