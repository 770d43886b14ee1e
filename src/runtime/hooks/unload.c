/* Tells the runtime when addresses may change their meaning. */
#include "runtime/functions.h"

#include <dlfcn.h>

LEVER_API int dlclose(void *handle)
{
	static int (*next)(void *);
	int (*call)(void *) = __atomic_load_n(&next, __ATOMIC_RELAXED);
	if (!call) {
		call = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");
		__atomic_store_n(&next, call, __ATOMIC_RELAXED);
	}
	int result = call ? call(handle) : -1;
	lever_private_functions_unloaded();
	return result;
}
