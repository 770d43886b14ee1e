/* CUPTI's records of what waits for what, and of the devices and streams themselves. */
#include "gpu/agents/cupti/library.h"

#define NO_ID ((uint32_t)CUPTI_SYNCHRONIZATION_INVALID_VALUE)

/** CUPTI counts events from 0, which in a trace is no event. */
static uint64_t event_number(uint32_t id)
{
	return (uint64_t)id + 1;
}

static void take_event(const CUpti_ActivityCudaEvent *event)
{
	struct work_queue queue = { context_device(event->contextId), event->streamId };
	if (queue.device != NOT_GIVEN && work_options() & KEEP_WAIT)
		work_mark_event(call_id(event->correlationId), queue, event_number(event->eventId));
}

static void take_stream(const CUpti_ActivityStream *stream)
{
	struct work_queue queue = { context_device(stream->contextId), stream->streamId };
	unsigned flag = stream->flag & CUPTI_ACTIVITY_STREAM_CREATE_MASK;
	if (queue.device != NOT_GIVEN && flag == CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT)
		work_mark_queue(queue, QUEUE_BLOCKING);
}

static void take_context(const CUpti_ActivityContext *context)
{
	work_mark_queue((struct work_queue){ context->deviceId, context->nullStreamId },
			QUEUE_LEGACY_DEFAULT);
}

static void take_device(const CUpti_ActivityDevice4 *device)
{
	struct fields fields;
	fields.size = 0;
	fields_put(&fields, FIELD_DEVICE, device->id);
	fields_put(&fields, FIELD_UNITS, device->numMultiprocessors);
	fields_put(&fields, FIELD_UNIT_THREADS,
		   (int64_t)device->maxWarpsPerMultiprocessor * device->numThreadsPerWarp);
	fields_put(&fields, FIELD_UNIT_BLOCKS, device->maxBlocksPerMultiprocessor);
	fields_put(&fields, FIELD_REGISTERS, device->maxRegistersPerMultiprocessor);
	fields_put(&fields, FIELD_SHARED, device->maxSharedMemoryPerMultiprocessor);
	// One that CUDA_VISIBLE_DEVICES hides may have the number of another.
	if (device->isCudaVisible)
		lever_private_mark(lever_private_label("CUDA device", MARK_DEVICE, NULL), &fields);
}

void order_take_record(const CUpti_Activity *record)
{
	if (record->kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT)
		take_event((const void *)record);
	else if (record->kind == CUPTI_ACTIVITY_KIND_STREAM)
		take_stream((const void *)record);
	else if (record->kind == CUPTI_ACTIVITY_KIND_CONTEXT)
		take_context((const void *)record);
	else if (record->kind == CUPTI_ACTIVITY_KIND_DEVICE)
		take_device((const void *)record);
}

void order_describe_wait(const CUpti_ActivitySynchronization *wait, struct fields *fields)
{
	int64_t device = context_device(wait->contextId);
	bool has_stream = wait->streamId != NO_ID, has_event = wait->cudaEventId != NO_ID;
	if (has_stream)
		fields_put(fields, FIELD_QUEUE, wait->streamId);
	if (device == NOT_GIVEN)
		return;
	fields_put(fields, FIELD_DEVICE, device);
	if (has_event)
		fields_put_hex(fields, FIELD_EVENT, event_number(wait->cudaEventId));

	if (wait->type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT) {
		if (has_stream && has_event)
			fields_put(fields, FIELD_WAITER, WAITER_QUEUE);
	} else if (wait->type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE) {
		if (has_stream) {
			fields_put(fields, FIELD_WAITER, WAITER_HOST);
			fields_put(fields, FIELD_AWAITED_QUEUE, wait->streamId);
		}
	} else if (has_event ||
		   wait->type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE) {
		fields_put(fields, FIELD_WAITER, WAITER_HOST);
	}
}
