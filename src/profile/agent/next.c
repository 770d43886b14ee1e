#include "profile/agent/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker defines them.
extern struct next __start_lever_next[], __stop_lever_next[];

static __thread bool resolving __attribute__((tls_model("initial-exec")));

static long succeed(void)
{
	return 0;
}

static long unavailable(void)
{
	errno = ENOSYS;
	return -1;
}

void *lvr_next_resolve(struct next *next)
{
	// An older dlsym() allocates, and allocators lock. There is only one thread this early.
	if (resolving)
		return strncmp(next->name, "pthread_", 8) == 0 ? (void *)succeed :
								 (void *)unavailable;

	int saved = errno;
	void *call = NULL;
	resolving = true;
#ifdef __x86_64__
	// Before glibc 2.36, dlsym() gives the versions that are kept for programs from 2002.
	if (strncmp(next->name, "pthread_cond_", 13) == 0 && !strstr(next->name, "clock"))
		call = dlvsym(RTLD_NEXT, next->name, "GLIBC_2.3.2");
	if (strcmp(next->name, "timer_create") == 0)
		call = dlvsym(RTLD_NEXT, next->name, "GLIBC_2.3.3");
	if (strncmp(next->name, "lio_listio", 10) == 0)
		call = dlvsym(RTLD_NEXT, next->name, "GLIBC_2.4");
#endif
	if (!call)
		call = dlsym(RTLD_NEXT, next->name);
	if (!call) {
		dlerror();
		call = (void *)unavailable;
	}
	resolving = false;
	errno = saved;
	STORE(&next->call, call);
	return call;
}

void lvr_next_resolve_all(void)
{
	for (struct next *next = __start_lever_next; next != __stop_lever_next; next++) {
		if (!next->call)
			lvr_next_resolve(next);
	}
}
