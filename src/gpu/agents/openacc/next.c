#include "gpu/agents/openacc/openacc.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

__thread struct acc_thread acc_thread;

/** The handle is kept, so that what is found through it stays loaded. */
static void *find_in(const char *library, const char *name)
{
	void *handle = library && *library ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	void *found = handle ? dlsym(handle, name) : NULL;
	Dl_info theirs, ours;
	bool is_ours = found && dladdr(found, &theirs) && dladdr((void *)find_in, &ours) &&
		       theirs.dli_fbase == ours.dli_fbase;
	return is_ours ? NULL : found;
}

void *acc_find(const char *name, const void *caller)
{
	KEEP_ERRNO();
	plugin_watch();
	void *next = dlsym(RTLD_NEXT, name);

	// The runtime may have come with a library that was opened RTLD_LOCAL, as Python does.
	Dl_info info;
	if (!next && dladdr(caller, &info))
		next = find_in(info.dli_fname, name);
	if (!next)
		next = find_in("libgomp.so.1", name);
	dlerror();
	return next;
}

void *acc_next_resolve(const char *name, const void *caller)
{
	void *next = acc_find(name, caller);
	if (!next) {
		// As the loader would have done without us.
		dprintf(STDERR_FILENO, "%s: symbol lookup error: undefined symbol: %s\n",
			program_invocation_name, name);
		_exit(127);
	}
	return next;
}

bool acc_is_runtime(const void *function)
{
	KEEP_ERRNO();
	Dl_info info;
	bool is_runtime = dladdr(function, &info) && find_in(info.dli_fname, "acc_get_device_type");
	dlerror();
	return is_runtime;
}
