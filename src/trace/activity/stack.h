/* Questions about the stacks in a catalog. A stack's number is that of its innermost frame. */
#ifndef LEVER_TRACE_ACTIVITY_STACK_H
#define LEVER_TRACE_ACTIVITY_STACK_H

#include "trace/nomalloc/catalog.h"

// Frames that are no code.
#define FUNCTION_UNKNOWN "[unknown]"
#define FUNCTION_KERNEL "[kernel]" // Time in the kernel, whose own frames were not seen.
#define FUNCTION_AGENT "[lever]" // Time in a library that lever preloaded.
#define FUNCTION_CUT "[cut]" // Frames were left out here.

/** Go through the frames of a stack, innermost first. */
// NOLINTBEGIN(bugprone-macro-parentheses): `frame` is a name.
#define FOR_EACH_FRAME(frame, catalog, stack)                                 \
	for (const struct stack_frame *frame = catalog_frame(catalog, stack); \
	     frame != catalog_frame(catalog, 0); frame = catalog_frame(catalog, frame->caller))
// NOLINTEND(bugprone-macro-parentheses)

/**
 * The stack from its innermost frame that is the program's own. If none is, it is the frame that
 * called into the innermost library, or failing that the stack as it is.
 */
uint32_t stack_own_part(const struct catalog *catalog, uint32_t stack);

/** The name of its innermost function, which is empty for no stack. */
static inline struct str stack_function_name(const struct catalog *catalog, uint32_t stack)
{
	return catalog_site_name(catalog, catalog_frame(catalog, stack)->function);
}

#endif
