#include "causal/replay/libraries.h"

#include "trace/activity/stack.h"

static bool has_any(struct str name, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (strstr(name.data, words[i]))
			return true;
	}
	return false;
}

/** Whether a library's frame, between the innermost and the program's own, has one of the words. */
static bool calls_into(const struct catalog *catalog, uint32_t stack, const char *const *words,
		       size_t count)
{
	FOR_EACH_FRAME(frame, catalog, stack)
	{
		if (frame->flags & FRAME_OWN)
			return false;
		if (has_any(catalog_site_name(catalog, frame->function), words, count))
			return true;
	}
	return false;
}

bool stack_is_locking(const struct catalog *catalog, uint32_t stack)
{
	static const char *const words[] = { "mutex_lock", "mutex_unlock", "rwlock_", "lll_lock" };
	return calls_into(catalog, stack, words, ARRAY_SIZE(words));
}

static struct str module_of(const struct catalog *catalog, const struct stack_frame *frame)
{
	return catalog_string(catalog, catalog_site(catalog, frame->function)->category);
}

bool stack_is_in_driver(const struct catalog *catalog, uint32_t stack)
{
	static const char *const drivers[] = { "/libcuda.",   "/libcupti.", "/libnvidia-",
					       "/libOpenCL.", "/libpocl",   "/libvulkan",
					       "/libamdhip",  "/libhsa-",   "/libze_" };
	FOR_EACH_FRAME(frame, catalog, stack)
	{
		if (has_any(module_of(catalog, frame), drivers, ARRAY_SIZE(drivers)))
			return true;
		if (frame->flags & FRAME_OWN)
			break;
	}
	return false;
}

static enum spin spin_of(const struct catalog *catalog, uint32_t stack)
{
	static const char *const for_threads[] = { "sched_yield", "spin_lock" };
	static const char *const for_others[] = { "MPI_",	"Synchronize", "cuMemcpy",
						  "cudaMemcpy", "clFinish",    "clWaitForEvents",
						  "vkWaitFor",	"WaitIdle" };
	// These do little but wait, and are often stripped of their names.
	static const char *const runtimes[] = { "/libgomp.", "/libomp.",      "/libiomp",
						"/libtbb.",  "/libopen-pal.", "/libmpi" };
	// The kernel's own spin locks are none of the program's.
	while (stack && catalog_frame(catalog, stack)->flags & FRAME_KERNEL)
		stack = catalog_frame(catalog, stack)->caller;
	const struct stack_frame *frame = catalog_frame(catalog, stack);
	if (calls_into(catalog, stack, for_others, ARRAY_SIZE(for_others)))
		return SPIN_FOR_UNKNOWN;
	if (frame->flags & FRAME_SPINNING ||
	    calls_into(catalog, stack, for_threads, ARRAY_SIZE(for_threads)))
		return stack_is_in_driver(catalog, stack) ? SPIN_FOR_UNKNOWN : SPIN_FOR_THREAD;
	return has_any(module_of(catalog, frame), runtimes, ARRAY_SIZE(runtimes)) ?
		       SPIN_FOR_UNKNOWN :
		       SPIN_NONE;
}

uint8_t *stacks_find_spins(const struct catalog *catalog)
{
	uint8_t *spins = allocate(catalog_stack_count(catalog), sizeof(*spins));
	for (uint32_t i = 1; i < catalog_stack_count(catalog); i++)
		spins[i] = spin_of(catalog, i);
	return spins;
}
