/* What the -finstrument-functions agent calls. Exported for it alone; this is not public API. */
#ifndef LEVER_RUNTIME_FUNCTIONS_H
#define LEVER_RUNTIME_FUNCTIONS_H

#include <lever/lever.h>

/** `hook` is where the hook was called from, and `frame` the stack pointer there. */
LEVER_CALL_ void lever_private_function_enter(void *function, void *caller, void *hook,
					      void *frame);
LEVER_CALL_ void lever_private_function_exit(void *function, void *caller);

/** Call after dlclose(): the next library may put other functions at the same addresses. */
LEVER_CALL_ void lever_private_functions_unloaded(void);

#endif
