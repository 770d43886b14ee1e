/*
 * A layer of the OpenCL loader, which finds it by OPENCL_LAYERS. It is also preloaded, for loaders
 * that have no layers.
 */
#ifndef LEVER_GPU_AGENTS_OPENCL_OPENCL_H
#define LEVER_GPU_AGENTS_OPENCL_OPENCL_H

#include "gpu/agents/work.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_layer.h>

/** The layer below, or without layers the loader. */
extern cl_icd_dispatch below;

/**
 * Put the layer over the first `entries` functions of `target`. Returns its own, with NULL for
 * those that it leaves alone; or NULL if it is in place already, or nothing is recording.
 */
const cl_icd_dispatch *layer_install(const cl_icd_dispatch *target, size_t entries);

/** Where the program called the preloaded function that this thread is in, or NULL. */
extern __thread const void *program_caller;

typedef word any_function(word, word, word, word, word, word, word, word, word, word, word, word,
			  word, word);

struct queue {
	int device; // Both are numbered in the order that the program first used them.
	int number;
	bool out_of_order;
};

static inline struct work_queue queue_name(struct queue queue)
{
	return (struct work_queue){ queue.device, queue.number };
}

struct queue queue_find(cl_command_queue queue);

/** These make queues with profiling on, and answer as if it were as the program asked. */
cl_command_queue queue_create(cl_context context, cl_device_id device,
			      cl_command_queue_properties wanted, cl_int *ret_error);
cl_command_queue queue_create_with(cl_context context, cl_device_id device,
				   const cl_queue_properties *wanted, cl_int *ret_error);
cl_int queue_get_info(cl_command_queue queue, cl_command_queue_info name, size_t size, void *ret,
		      size_t *ret_size);
cl_int queue_get_profile(cl_event event, cl_profiling_info name, size_t size, void *ret,
			 size_t *ret_size);

#define DEVICES_MAX 64

/** The number of a context's first device. */
int context_device(cl_context context);

/** The program's own references to memory objects: OpenCL's count includes the runtime's. */
void memory_add(void *memory, int device);
void memory_retain(void *memory);
/** The device, if that was the last; otherwise -1. */
int memory_release(void *memory);

/** Work that has been enqueued. */
struct command {
	cl_event event;
	struct queue queue;
	uint32_t label;
	uint64_t cause;
	int64_t called, returned; // Between these, the runtime read its "queued" time.
	const void *arriving; // The memory of a download that is not over when its call returns.
	size_t size;
	bool writes_anywhere; // It may write to the host's memory, and where is not known.
};

/** Takes a reference to the event. The work is recorded once it is seen to be over. */
void commands_add(const struct command *command, const struct fields *fields);

/** Whether a command that is not over yet may write to this memory. */
bool commands_will_fill(const void *host, size_t size);

/** Record all that is over. */
void commands_collect(void);

/** From now on the program may learn that a download is over, and reuse its memory, before we do.
 */
void commands_distrust(void);

#endif
