/* Between the audit library, which sees libgomp's dlsym() calls, and the agent. */
#ifndef LEVER_GPU_AGENTS_OPENACC_HOOK_H
#define LEVER_GPU_AGENTS_OPENACC_HOOK_H

#include <stdint.h>

#define HOOK_NAME "lever_private_wrap_plugin"

/** Returns what libgomp is to call. `plugin` tells plugins apart; `name` lacks "GOMP_OFFLOAD_". */
typedef uintptr_t plugin_hook(const void *plugin, const char *name, uintptr_t real);

#endif
