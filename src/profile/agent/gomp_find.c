#include "profile/agent/gomp_find.h"

#include "profile/agent/mapped.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#define RUNTIMES_MAX 16
#define USERS_MAX 256

__thread const struct gomp_runtime *lvr_gomp_current;

static struct gomp_runtime runtimes[RUNTIMES_MAX];
static uint32_t runtimes_taken;
static const struct gomp_runtime *latest;

/**
 * The files that calls have come from, and the libgomp of each. A file seems to call without having
 * one when the real caller made a tail call.
 */
static struct user {
	uintptr_t start, size;
	const struct gomp_runtime *runtime;
	uint32_t unloads;
	const char *path;
} users[USERS_MAX];
static uint32_t users_taken;

static int find_file(struct dl_phdr_info *file, size_t size, void *argument)
{
	struct user *user = argument;
	(void)size;
	for (int i = 0; i < file->dlpi_phnum; i++) {
		uintptr_t start = file->dlpi_addr + file->dlpi_phdr[i].p_vaddr;
		if (file->dlpi_phdr[i].p_type == PT_LOAD &&
		    user->start - start < file->dlpi_phdr[i].p_memsz) {
			*user = (struct user){ start, file->dlpi_phdr[i].p_memsz,
					       .path = file->dlpi_name };
			return 1;
		}
	}
	return 0;
}

static const struct gomp_runtime *runtime_in(void *library)
{
	void *first = dlsym(library, __start_lever_gomp[0]);
	uint32_t known = LESSER(LOAD(&runtimes_taken), RUNTIMES_MAX);
	for (uint32_t i = 0; first && i < known; i++) {
		if (LOAD(&runtimes[i].calls[0]) == first)
			return &runtimes[i];
	}
	Dl_info info;
	if (!first || !dladdr(first, &info) || known == RUNTIMES_MAX)
		return NULL;
	// It stays loaded, since its addresses are kept.
	dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	struct gomp_runtime *runtime = &runtimes[FETCH_ADD(&runtimes_taken, 1) % RUNTIMES_MAX];
	size_t count =
		((uintptr_t)__stop_lever_gomp - (uintptr_t)__start_lever_gomp) / sizeof(char *);
	for (size_t i = 1; i < LESSER(count, GOMP_CALLS_MAX); i++)
		runtime->calls[i] = dlsym(library, __start_lever_gomp[i]);
	STORE(&runtime->calls[0], first);
	STORE(&latest, runtime);
	return runtime;
}

static const struct gomp_runtime *add_user(const void *code)
{
	int saved = errno;
	struct user user = { .start = (uintptr_t)code };
	uint32_t unloads = lvr_unloads();
	dl_iterate_phdr(find_file, &user);
	if ((uintptr_t)add_user - user.start >= user.size) {
		// As the loader would bind it: everyone's libraries first, then its own.
		user.runtime = runtime_in(RTLD_NEXT);
		void *library = !user.runtime && user.path && *user.path ?
					dlopen(user.path, RTLD_LAZY | RTLD_NOLOAD) :
					NULL;
		if (library) {
			user.runtime = runtime_in(library);
			lvr_close_quietly(library);
		}
		dlerror();
	}
	struct user *slot = &users[FETCH_ADD(&users_taken, 1) % USERS_MAX];
	STORE(&slot->size, 0);
	slot->start = user.start;
	slot->runtime = user.runtime;
	slot->unloads = unloads;
	STORE(&slot->size, user.size);
	errno = saved;
	return user.runtime;
}

const struct gomp_runtime *lvr_gomp_runtime(const void *code)
{
	const struct user *user = users, *end = users + LESSER(LOAD(&users_taken), USERS_MAX);
	while (user < end && ((uintptr_t)code - user->start >= LOAD(&user->size) ||
			      user->unloads != lvr_unloads()))
		user++;
	const struct gomp_runtime *runtime = user < end ? user->runtime : add_user(code);
	runtime = runtime ? runtime : lvr_gomp_current ? lvr_gomp_current : LOAD(&latest);
	if (UNLIKELY(!runtime)) {
		void *library = dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD);
		runtime = library ? runtime_in(library) : NULL;
	}
	return runtime;
}
