/* Where CUPTI is sought, by the CUDA agent and by `lever doctor` alike. */
#ifndef LEVER_FORMAT_CUPTI_LIBRARY_H
#define LEVER_FORMAT_CUPTI_LIBRARY_H

#include "util/nomalloc/sys.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define CUPTI_OLDEST 12
#define CUPTI_NEWEST 13
#define CUPTI_MISSING                                                                        \
	"there is no libcupti.so.12 or .13 that the driver can run; install CUPTI from the " \
	"CUDA toolkit, or add its folder to LD_LIBRARY_PATH"

static inline void *cupti_open_in(const char *root, const char *folder, int major, int flags)
{
	char path[PATH_MAX];
	int size =
		root ? snprintf(path, sizeof(path), "%s%slibcupti.so.%d", root, folder, major) : 0;
	return size > 0 && size < PATH_MAX ? dlopen(path, RTLD_LAZY | flags) : NULL;
}

/** A CUPTI works with the driver of its own major version, and with later ones. */
static inline int cupti_newest_usable(void)
{
	void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
	int (*get_version)(int *) = driver ? dlsym(driver, "cuDriverGetVersion") : NULL;
	int version = 0;
	if (!get_version || get_version(&version) != 0 || !version)
		return CUPTI_NEWEST;
	return LESSER(version / 1000, CUPTI_NEWEST);
}

/** A handle from dlopen(), or NULL. `built_with` is the folder of the build's own CUPTI. */
static inline void *cupti_open(const char *built_with)
{
	void *library = NULL;
	// A process has room for one, and PyTorch brings its own.
	for (int major = CUPTI_NEWEST; major >= CUPTI_OLDEST && !library; major--)
		library = cupti_open_in("", "", major, RTLD_NOLOAD);

	const char *const toolkits[] = { secure_getenv("CUDA_HOME"), secure_getenv("CUDA_PATH"),
					 "/usr/local/cuda", "/opt/cuda" };
	for (int major = cupti_newest_usable(); major >= CUPTI_OLDEST && !library; major--) {
		library = cupti_open_in("", "", major, 0);
		library = library ? library : cupti_open_in(built_with, "/", major, 0);
		for (size_t i = 0; i < ARRAY_SIZE(toolkits) && !library; i++) {
			library = cupti_open_in(toolkits[i], "/lib64/", major, 0);
			if (!library)
				library = cupti_open_in(toolkits[i], "/extras/CUPTI/lib64/", major,
							0);
		}
	}
	return library;
}

#endif
