#include "gpu/agents/opencl/calls.h"

#define KERNEL_NAME_MAX 1024

cl_icd_dispatch below;
__thread const void *program_caller;
static cl_icd_dispatch inner; // `below`, with the queues' functions in the place of its own.

struct traced {
	const struct shape *shape;
	word *args;
	struct work_call work;
	int64_t called, returned;
	word result;
	cl_int error;
	uint64_t bytes;
	bool blocking;
};

static uint64_t bytes_of(const struct shape *shape, const word *args)
{
	const size_t *region = shape->region ? POINTER(args[shape->region]) : NULL;
	size_t element = 1;
	if (!region)
		return shape->size ? args[shape->size] : 0;
	if (shape->image && args[shape->image])
		below.clGetImageInfo(POINTER(args[shape->image]), CL_IMAGE_ELEMENT_SIZE,
				     sizeof(element), &element, NULL);
	return element * region[0] * region[1] * region[2];
}

static uint32_t describe_launch(const struct traced *call, struct fields *fields)
{
	const word *args = call->args;
	char name[KERNEL_NAME_MAX];
	if (below.clGetKernelInfo(POINTER(args[1]), CL_KERNEL_FUNCTION_NAME, sizeof(name), name,
				  NULL))
		memcpy(name, "kernel", sizeof("kernel"));
	// clEnqueueTask has its event where clEnqueueNDRangeKernel has these.
	const size_t *global = call->shape->event > 5 ? POINTER(args[4]) : NULL,
		     *local = POINTER(args[5]);
	for (cl_uint i = 0; global && i < LESSER((cl_uint)args[2], 3); i++) {
		size_t group = local && local[i] ? local[i] : 1;
		fields_put(fields, FIELD_GRID_X + i, (int64_t)((global[i] + group - 1) / group));
		if (local)
			fields_put(fields, FIELD_BLOCK_X + i, (int64_t)local[i]);
	}
	return lever_private_label(name, WORK_KERNEL, NULL);
}

static void add_command(const struct traced *call, cl_event event)
{
	const struct shape *shape = call->shape;
	const word *args = call->args;
	struct fields fields;
	fields.size = 0;
	struct command command = {
		.event = event,
		.queue = queue_find(POINTER(args[0])),
		.label = shape->action == LAUNCHES ?
				 describe_launch(call, &fields) :
				 lever_private_label(shape->work, shape->category, NULL),
		.cause = call->work.id,
		.called = call->called,
		.returned = call->returned,
	};
	if (call->bytes)
		fields_put(&fields, FIELD_BYTES, (int64_t)call->bytes);
	if (shape->offset) {
		fields_put_hex(&fields, FIELD_ADDRESS, args[1]);
		fields_put(&fields, FIELD_OFFSET, (int64_t)args[shape->offset]);
	}
	// What an upload waits for may be what fills its memory.
	bool ready =
		call->blocking ||
		(strcmp(shape->category, WORK_H2D) == 0 && !(cl_uint)args[shape->event - 2] &&
		 !(shape->host && commands_will_fill(POINTER(args[shape->host]), call->bytes)));
	command.writes_anywhere =
		!call->blocking && (shape->action == RUNS_ON_HOST ||
				    (!shape->host && strcmp(shape->category, WORK_D2H) == 0) ||
				    strcmp(shape->category, WORK_OTHER) == 0);
	if (shape->host && !ready && strcmp(shape->category, WORK_D2H) == 0 &&
	    work_options() & OPTION_HASH) {
		command.arriving = POINTER(args[shape->host]);
		command.size = call->bytes;
	} else if (shape->host)
		work_put_host(&fields, POINTER(args[shape->host]), call->bytes, ready);
	commands_add(&command, &fields);
}

/** What the call makes the host or its queue wait for, and the event that it gives. */
static void add_order(const struct traced *call, const cl_event *given)
{
	const struct shape *shape = call->shape;
	const word *args = call->args;
	uint64_t id = call->work.id;
	size_t list = shape->event ? shape->event - 2u : shape->waits;
	cl_uint count = list || shape->on_events ? (cl_uint)args[list] : 0;
	if (!count && !given && shape->action != WAITS && shape->action != BARS)
		return;
	struct queue queue = shape->on_events ? (struct queue){ 0 } : queue_find(POINTER(args[0]));
	struct work_queue own = shape->on_events ? NO_QUEUE : queue_name(queue);
	// In a queue that keeps its order, a marker holds later work back, as a barrier does.
	bool bars = shape->action == BARS || (shape->action == MARKS && !queue.out_of_order);
	enum waiter waiter = shape->action == WAITS ? WAITER_HOST :
			     bars		    ? WAITER_QUEUE :
						      WAITER_WORK;
	const word *events = POINTER(args[list + 1]);
	for (cl_uint i = 0; i < count; i++)
		work_mark_event_wait(id, waiter, own, events[i]);
	if (!count && !shape->event && (shape->action == WAITS || queue.out_of_order))
		work_mark_queue_wait(id, waiter, own, own.number);
	if (given)
		work_mark_event(id, own, (uintptr_t)*given);
}

/** Work on a whole memory object that is over when its call returns. `size` is 0 for a free. */
static void add_span(const struct traced *call, uint32_t label, int device, word memory,
		     size_t size, const void *host)
{
	struct fields fields;
	fields.size = 0;
	if (size)
		fields_put(&fields, FIELD_BYTES, (int64_t)size);
	fields_put_hex(&fields, FIELD_ADDRESS, memory);
	fields_put(&fields, FIELD_OFFSET, 0);
	fields_put(&fields, FIELD_DEVICE, device);
	if (host)
		work_put_host(&fields, host, size, true);
	struct agent_span span = {
		.label = label,
		.lane = work_lane("OpenCL", device, NULL, 0),
		.start = call->called,
		.end = call->returned,
		.cause = call->work.id,
	};
	lever_private_span(&span, &fields);
}

static void add_memory(const struct traced *call)
{
	const struct shape *shape = call->shape;
	size_t size = call->bytes;
	int device = context_device(POINTER(call->args[0]));
	if (!shape->size)
		below.clGetMemObjectInfo(POINTER(call->result), CL_MEM_SIZE, sizeof(size), &size,
					 NULL);
	memory_add(POINTER(call->result), device);

	// Nothing says how a call that also uploads shared its time, so the upload gets it.
	bool uploads = shape->flags && call->args[shape->flags] & CL_MEM_COPY_HOST_PTR;
	struct traced allocating = *call, uploading = *call;
	uploading.called = allocating.returned = uploads ? call->called + 1 : call->returned;
	if (call->work.token)
		add_span(&allocating, lever_private_label("allocate", WORK_ALLOC, NULL), device,
			 call->result, size, NULL);
	if (uploads && work_keeps_copy(size))
		add_span(&uploading, lever_private_label("upload", WORK_H2D, NULL), device,
			 call->result, size, shape->host ? POINTER(call->args[shape->host]) : NULL);
}

static void add_frees(const struct traced *call)
{
	const word *memory = POINTER(call->args[2]);
	for (cl_uint i = 0; memory && i < (cl_uint)call->args[1]; i++) {
		int device = memory_release(POINTER(memory[i]));
		if (device >= 0 && call->work.token)
			add_span(call, lever_private_label("free", WORK_FREE, NULL), device,
				 memory[i], 0, NULL);
	}
}

/** Make the call, with our own place for an error and an event where the program has none. */
static cl_int perform(struct traced *call, any_function *real, cl_event *ret_event)
{
	const struct shape *shape = call->shape;
	word *a = call->args;
	cl_int error = CL_SUCCESS;
	bool wants_event = shape->event && call->work.token;
	bool timed = wants_event || shape->action >= ALLOCATES;
	if (shape->error && !a[shape->error])
		a[shape->error] = (word)&call->error;
	cl_event *theirs = wants_event ? POINTER(a[shape->event]) : NULL;
	if (wants_event && !theirs)
		memcpy(&a[shape->event], &ret_event, sizeof(*a));

	call->called = timed ? lvr_monotonic_ns() : 0;
	call->result = real(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
			    a[11], a[12], a[13]);
	call->returned = timed ? lvr_monotonic_ns() : 0;

	if (shape->error)
		error = *(cl_int *)POINTER(a[shape->error]);
	else if (!shape->no_status)
		error = (cl_int)call->result;
	if (!error && theirs)
		below.clRetainEvent(*ret_event = *theirs);
	return error;
}

static word trace(const char *name, const struct shape *shape, any_function *real, word *args,
		  const void *caller)
{
	struct traced call = { .shape = shape, .args = args, .bytes = bytes_of(shape, args) };
	call.blocking = shape->blocking && (cl_bool)args[shape->blocking];
	if (shape->kinds == KEEP_COPY && call.bytes ? work_keeps_copy(call.bytes) :
						      work_keeps(shape->kinds))
		call.work = work_begin(lever_private_label(name, CALL_OPENCL, caller));

	// Before the call, after which another thread may be given the same handle.
	word memory = shape->action == FREES_SHARED ? args[1] : args[0];
	int freed_on = shape->action == FREES || shape->action == FREES_SHARED ?
			       memory_release(POINTER(memory)) :
			       -1;
	if (shape->action == RUNS_ON_HOST)
		commands_distrust();
	if (shape->action == COLLECTS)
		commands_collect();
	cl_event event = NULL;
	size_t given_at = shape->event ? shape->event : shape->gives;
	const cl_event *given = given_at ? POINTER(args[given_at]) : NULL;
	cl_int error = perform(&call, real, &event);
	KEEP_ERRNO();

	if (!error && event)
		add_command(&call, event);
	if (!error && call.work.token)
		add_order(&call, given);
	if (!error && call.work.token && shape->action == MAKES_EVENT)
		work_mark_event(call.work.id, NO_QUEUE, call.result);
	if (shape->action == ALLOCATES && call.result)
		add_memory(&call);
	if (!error && shape->action == FREES_LATER)
		add_frees(&call);
	if (freed_on >= 0 && call.work.token)
		add_span(&call, lever_private_label("free", WORK_FREE, NULL), freed_on, memory, 0,
			 NULL);

	struct fields fields;
	fields.size = 0;
	fields_put(&fields, FIELD_RESULT, error);
	if (call.bytes)
		fields_put(&fields, FIELD_BYTES, (int64_t)call.bytes);
	if (shape->action == WAITS || call.blocking || shape->action >= ALLOCATES)
		fields_put(&fields, FIELD_BLOCKING,
			   shape->action == WAITS ? BLOCKS_FOR_EARLIER_WORK : BLOCKS_FOR_OWN_WORK);
	work_end(&call.work, &fields);
	if (shape->action == WAITS || call.blocking)
		commands_collect();
	return call.result;
}

#define THUNK(name, ...)                                                                         \
	static word name##_thunk(word a, word b, word c, word d, word e, word f, word g, word h, \
				 word i, word j, word k, word l, word m, word n)                 \
	{                                                                                        \
		static const struct shape shape = { __VA_ARGS__ };                               \
		return trace(#name, &shape, (any_function *)(void *)inner.name,                  \
			     (word[ARGUMENTS_MAX]){ a, b, c, d, e, f, g, h, i, j, k, l, m, n },  \
			     program_caller ? program_caller : CALLER());                        \
	}
CALLS(THUNK)

static cl_int get_event_info(cl_event event, cl_event_info name, size_t size, void *ret,
			     size_t *ret_size)
{
	if (name == CL_EVENT_COMMAND_EXECUTION_STATUS)
		commands_distrust();
	return below.clGetEventInfo(event, name, size, ret, ret_size);
}

static cl_int set_callback(cl_event event, cl_int status,
			   void (*callback)(cl_event, cl_int, void *), void *data)
{
	commands_distrust();
	return below.clSetEventCallback(event, status, callback, data);
}

static cl_int retain_memory(cl_mem memory)
{
	memory_retain(memory);
	return below.clRetainMemObject(memory);
}

const cl_icd_dispatch *layer_install(const cl_icd_dispatch *target, size_t entries)
{
	static cl_icd_dispatch ours;
	static bool installed;
	// A second loader in the process, or this layer named twice, would make us call ourselves.
	if (!lever_is_recording() || !SWAP_IF(&installed, false, true))
		return NULL;
	memcpy(&below, target, entries * sizeof(void *));
	inner = below;
	inner.clCreateCommandQueue = queue_create;
	inner.clCreateCommandQueueWithProperties = queue_create_with;
	ours.clGetCommandQueueInfo = queue_get_info;
	ours.clGetEventProfilingInfo = queue_get_profile;
	ours.clGetEventInfo = get_event_info;
	ours.clSetEventCallback = set_callback;
	ours.clRetainMemObject = retain_memory;
#define INSTALL(name, ...) ours.name = below.name ? (void *)name##_thunk : NULL;
	CALLS(INSTALL)
	return &ours;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

EXPORTED cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *ret, size_t *ret_size)
{
	const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
	if (name != CL_LAYER_API_VERSION || (ret && size < sizeof(version)))
		return CL_INVALID_VALUE;
	if (ret)
		memcpy(ret, &version, sizeof(version));
	if (ret_size)
		*ret_size = sizeof(version);
	return CL_SUCCESS;
}

/** The loader fills the entries that are left empty with those of the layer below. */
EXPORTED cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *ret_count,
			    const cl_icd_dispatch **ret)
{
	const size_t entries = LESSER(count, sizeof(*target) / sizeof(void *));
	const cl_icd_dispatch *ours =
		target && ret_count && ret ? layer_install(target, entries) : NULL;
	if (!ours)
		return CL_INVALID_VALUE;
	*ret_count = (cl_uint)entries;
	*ret = ours;
	return CL_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
