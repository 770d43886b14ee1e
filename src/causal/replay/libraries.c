#include "causal/replay/libraries.h"

#include "trace/activity/stack.h"

#include <math.h>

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

static bool is_spinning(const struct catalog *catalog, uint32_t stack)
{
	static const char *const functions[] = { "sched_yield", "spin_lock",	   "MPI_",
						 "Synchronize", "cuMemcpy",	   "cudaMemcpy",
						 "clFinish",	"clWaitForEvents", "vkWaitFor",
						 "WaitIdle" };
	// These do little but wait, and are often stripped of their names.
	static const char *const runtimes[] = { "/libgomp.", "/libomp.",      "/libiomp",
						"/libtbb.",  "/libopen-pal.", "/libmpi" };
	// The kernel's own spin locks are none of the program's.
	while (stack && catalog_frame(catalog, stack)->flags & FRAME_KERNEL)
		stack = catalog_frame(catalog, stack)->caller;
	uint32_t module = catalog_site(catalog, catalog_frame(catalog, stack)->function)->category;
	return has_any(catalog_string(catalog, module), runtimes, ARRAY_SIZE(runtimes)) ||
	       calls_into(catalog, stack, functions, ARRAY_SIZE(functions));
}

double model_spinning_ns(const struct model *model)
{
	AUTO_FREE bool *spins = allocate(model->context_ns.count + 1, sizeof(*spins));
	for (uint32_t i = 0; i < model->context_ns.count; i++)
		spins[i] = is_spinning(model->recording.catalog, model_context(model, i)->stack);
	double most = 0;
	for (size_t i = 0; i < model->recording.threads.count; i++) {
		const struct thread *thread = &model->recording.threads.items[i];
		double ns = 0;
		for (size_t j = 0; j < thread->samples.count; j++) {
			const struct thread_sample *sample = &thread->samples.items[j];
			ns += sample->context != NONE && spins[sample->context] ?
				      (double)sample->ns :
				      0;
		}
		most = fmax(most, ns);
	}
	return most;
}
