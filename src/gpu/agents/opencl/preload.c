/*
 * For loaders without layers, such as NVIDIA's, the agent has OpenCL's functions itself, and puts
 * the layer over the loader's. Where the loader does take the layer, these only pass calls on.
 */
#include "gpu/agents/next.h"
#include "gpu/agents/opencl/calls.h"

#include <dlfcn.h>
#include <pthread.h>

#define LOADER "libOpenCL.so.1"

/** Those that the layer takes over without tracing them, and those that it only calls. */
#define ANSWERED(X)                  \
	X(clGetCommandQueueInfo, )   \
	X(clGetEventInfo, )          \
	X(clGetEventProfilingInfo, ) \
	X(clRetainMemObject, )       \
	X(clSetEventCallback, )
#define USED(X)                 \
	X(clGetContextInfo, )   \
	X(clGetImageInfo, )     \
	X(clGetKernelInfo, )    \
	X(clGetMemObjectInfo, ) \
	X(clGetPlatformIDs, )   \
	X(clReleaseEvent, )     \
	X(clRetainEvent, )

static cl_icd_dispatch loader;
static const cl_icd_dispatch *layer; // NULL unless it was put in place from here.
static bool was_called;

static void install(void)
{
	KEEP_ERRNO();
#define FIND(name, ...) loader.name = next_function(#name, program_caller, LOADER);
	CALLS(FIND)
	ANSWERED(FIND)
	USED(FIND)
	// A loader that has layers starts them on its first call.
	cl_uint platforms;
	if (loader.clGetPlatformIDs) {
		loader.clGetPlatformIDs(0, NULL, &platforms);
		layer = layer_install(&loader, sizeof(loader) / sizeof(void *));
	}
	STORE(&was_called, true);
}

/** `offset` is the function's in a cl_icd_dispatch. */
static word enter(const char *name, size_t offset, const word *a, const void *caller)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	// Drivers and other layers may call these too, and so may the program's callbacks.
	const void *outer = program_caller;
	program_caller = caller;
	if (!outer)
		pthread_once(&once, install);
	any_function *next = NULL;
	if (LOAD(&was_called))
		memcpy(&next, (const char *)(layer ? layer : &loader) + offset, sizeof(next));
	next = next ? next : (any_function *)next_function(name, caller, LOADER);
	word result = next ? next(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
				  a[11], a[12], a[13]) :
			     (word)CL_INVALID_OPERATION;
	program_caller = outer;
	return result;
}

// The label gives it OpenCL's name, under which CL/cl.h declares other arguments.
#define WRAP(name, ...)                                                                       \
	EXPORTED any_function preloaded_##name __asm__(#name);                                \
	word preloaded_##name(word a, word b, word c, word d, word e, word f, word g, word h, \
			      word i, word j, word k, word l, word m, word n)                 \
	{                                                                                     \
		return enter(#name, offsetof(cl_icd_dispatch, name),                          \
			     (const word[]){ a, b, c, d, e, f, g, h, i, j, k, l, m, n },      \
			     CALLER());                                                       \
	}
CALLS(WRAP)
ANSWERED(WRAP)

/** A program that finds the loader's functions with dlsym() passes by those here. */
__attribute__((destructor)) static void explain_silence(void)
{
	if (!below.clGetPlatformIDs && !LOAD(&was_called) &&
	    !dlsym(RTLD_NEXT, "clGetPlatformIDs") && next_in_library(LOADER, "clGetPlatformIDs"))
		lever_private_note(
			"a program opened an OpenCL loader, but no call was seen; if the loader has no layers, as NVIDIA's has not, put ocl-icd's " LOADER
			" first in LD_LIBRARY_PATH",
			0);
}
