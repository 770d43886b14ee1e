#include "gpu/agents/next.h"
#include "runtime/agent.h"

#include <dlfcn.h>

/** The handle is kept, so that what is found through it stays loaded. */
void *next_in_library(const char *library, const char *name)
{
	KEEP_ERRNO();
	void *handle = library && *library ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	void *found = handle ? dlsym(handle, name) : NULL;
	Dl_info theirs, ours;
	bool is_ours = found && dladdr(found, &theirs) && dladdr((void *)next_in_library, &ours) &&
		       theirs.dli_fbase == ours.dli_fbase;
	dlerror();
	return is_ours ? NULL : found;
}

void *next_function(const char *name, const void *caller, const char *library)
{
	KEEP_ERRNO();
	void *next = dlsym(RTLD_NEXT, name);
	// The runtime may have come with a library that was opened RTLD_LOCAL, as Python does.
	Dl_info info;
	if (!next && dladdr(caller, &info))
		next = next_in_library(info.dli_fname, name);
	return next ? next : next_in_library(library, name);
}
