/* How a preloaded wrapper finds the function that it hides. Both keep errno. */
#ifndef LEVER_GPU_AGENTS_NEXT_H
#define LEVER_GPU_AGENTS_NEXT_H

/** The definition in `library` or in one that it needs, if that is loaded and is not this agent. */
void *next_in_library(const char *library, const char *name);

/**
 * The definition that `caller` would have reached without this agent, or else that of `library`,
 * which may be NULL. NULL if there is none.
 */
void *next_function(const char *name, const void *caller, const char *library);

#endif
