#include "gpu/agents/next.h"
#include "gpu/agents/openacc/openacc.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

__thread struct acc_thread acc_thread;

void *acc_find(const char *name, const void *caller)
{
	plugin_watch();
	return next_function(name, caller, "libgomp.so.1");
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
	return dladdr(function, &info) && next_in_library(info.dli_fname, "acc_get_device_type");
}
