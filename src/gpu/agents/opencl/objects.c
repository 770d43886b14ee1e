/* What the layer knows of the program's queues and memory objects. */
#include "gpu/agents/opencl/opencl.h"
#include "util/nomalloc/map.h"

#include <pthread.h>

#define PROPERTIES_MAX 16

/** A handle may be used again, so making an object overwrites what was known. */
struct object {
	uint64_t handle;
	struct queue queue;
	uint32_t references;
	bool forced; // Profiling is on only for us.
	size_t property_count;
	cl_queue_properties properties[PROPERTIES_MAX];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map objects;

static struct object *find(const void *handle)
{
	return MAP_FIND(&objects, struct object, (uintptr_t)handle);
}

static struct object copy_of(const void *handle)
{
	pthread_mutex_lock(&lock);
	const struct object *found = find(handle);
	struct object object = found ? *found : (struct object){ 0 };
	pthread_mutex_unlock(&lock);
	return object;
}

static void put(const struct object *object)
{
	pthread_mutex_lock(&lock);
	struct object *kept = MAP_ADD(&objects, struct object, object->handle);
	if (kept)
		*kept = *object;
	pthread_mutex_unlock(&lock);
}

static int device_number(cl_device_id device)
{
	static cl_device_id devices[DEVICES_MAX];
	int i = 0;
	while (i + 1 < DEVICES_MAX && !SWAP_IF(&devices[i], NULL, device) &&
	       LOAD(&devices[i]) != device)
		i++;
	return i;
}

int context_device(cl_context context)
{
	cl_device_id devices[DEVICES_MAX];
	return below.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(devices), devices, NULL) ?
		       0 :
		       device_number(devices[0]);
}

struct queue queue_find(cl_command_queue queue)
{
	pthread_mutex_lock(&lock);
	const struct object *found = find(queue);
	struct queue known = found ? found->queue : (struct queue){ 0 };
	pthread_mutex_unlock(&lock);
	return known;
}

static cl_command_queue add_queue(cl_command_queue queue, cl_device_id device,
				  struct object *object)
{
	static int queues;
	cl_command_queue_properties properties = 0;
	if (queue) {
		below.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof(properties),
					    &properties, NULL);
		object->handle = (uintptr_t)queue;
		object->queue =
			(struct queue){ device_number(device), FETCH_ADD(&queues, 1),
					properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE };
		if (object->queue.out_of_order)
			work_mark_queue(queue_name(object->queue), QUEUE_OUT_OF_ORDER);
		put(object);
	}
	return queue;
}

cl_command_queue queue_create(cl_context context, cl_device_id device,
			      cl_command_queue_properties wanted, cl_int *ret_error)
{
	struct object object = { .forced = !(wanted & CL_QUEUE_PROFILING_ENABLE) };
	return add_queue(below.clCreateCommandQueue(context, device,
						    wanted | CL_QUEUE_PROFILING_ENABLE, ret_error),
			 device, &object);
}

cl_command_queue queue_create_with(cl_context context, cl_device_id device,
				   const cl_queue_properties *wanted, cl_int *ret_error)
{
	struct object object = { 0 };
	cl_queue_properties ours[PROPERTIES_MAX + 2] = { 0 };
	size_t count = 0, at = SIZE_MAX;
	for (; wanted && wanted[count] && count + 2 < PROPERTIES_MAX; count += 2) {
		ours[count] = object.properties[count] = wanted[count];
		ours[count + 1] = object.properties[count + 1] = wanted[count + 1];
		at = wanted[count] == CL_QUEUE_PROPERTIES ? count : at;
	}
	object.property_count = wanted ? count + 1 : 0;
	at = LESSER(at, count);
	object.forced = !(wanted && wanted[count]) &&
			!(ours[at + 1] & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
	ours[at] = CL_QUEUE_PROPERTIES;
	ours[at + 1] |= CL_QUEUE_PROFILING_ENABLE;
	return add_queue(below.clCreateCommandQueueWithProperties(
				 context, device, object.forced ? ours : wanted, ret_error),
			 device, &object);
}

cl_int queue_get_info(cl_command_queue queue, cl_command_queue_info name, size_t size, void *ret,
		      size_t *ret_size)
{
	struct object object = copy_of(queue);
	if (object.forced && name == CL_QUEUE_PROPERTIES_ARRAY) {
		size_t needed = object.property_count * sizeof(*object.properties);
		cl_int error = below.clGetCommandQueueInfo(queue, name, 0, NULL, ret_size);
		if (error || (ret && size < needed))
			return error ? error : CL_INVALID_VALUE;
		if (ret)
			memcpy(ret, object.properties, needed);
		if (ret_size)
			*ret_size = needed;
		return CL_SUCCESS;
	}
	cl_int error = below.clGetCommandQueueInfo(queue, name, size, ret, ret_size);
	if (!error && ret && object.forced && name == CL_QUEUE_PROPERTIES)
		*(cl_command_queue_properties *)ret &=
			~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
	return error;
}

cl_int queue_get_profile(cl_event event, cl_profiling_info name, size_t size, void *ret,
			 size_t *ret_size)
{
	cl_command_queue queue = NULL;
	if (event)
		below.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(void *), &queue, NULL);
	return copy_of(queue).forced ?
		       CL_PROFILING_INFO_NOT_AVAILABLE :
		       below.clGetEventProfilingInfo(event, name, size, ret, ret_size);
}

void memory_add(void *memory, int device)
{
	put(&(struct object){
		.handle = (uintptr_t)memory, .queue.device = device, .references = 1 });
}

void memory_retain(void *memory)
{
	pthread_mutex_lock(&lock);
	struct object *object = find(memory);
	if (object)
		object->references++;
	pthread_mutex_unlock(&lock);
}

int memory_release(void *memory)
{
	int device = -1;
	pthread_mutex_lock(&lock);
	struct object *object = find(memory);
	if (object && object->references && !--object->references) {
		device = object->queue.device;
		MAP_REMOVE(&objects, struct object, (uintptr_t)memory);
	}
	pthread_mutex_unlock(&lock);
	return device;
}
