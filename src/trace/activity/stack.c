#include "trace/activity/stack.h"

static uint32_t module_of(const struct catalog *catalog, const struct stack_frame *frame)
{
	return catalog_site(catalog, frame->function)->category;
}

uint32_t stack_own_part(const struct catalog *catalog, uint32_t stack)
{
	uint32_t library = 0, caller_of_library = 0;
	for (uint32_t at = stack; at; at = catalog_frame(catalog, at)->caller) {
		const struct stack_frame *frame = catalog_frame(catalog, at);
		if (frame->flags & FRAME_OWN)
			return at;
		if (frame->flags & FRAME_KERNEL)
			continue;
		if (!library)
			library = module_of(catalog, frame);
		else if (!caller_of_library && module_of(catalog, frame) &&
			 module_of(catalog, frame) != library)
			caller_of_library = at;
	}
	return caller_of_library ? caller_of_library : stack;
}
