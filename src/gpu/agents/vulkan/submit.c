/* Submissions, which get the layer's command buffers round the program's, and waits. */
#include "format/device_work.h"
#include "gpu/agents/vulkan/flight.h"

/** One call of either generation, while it is rewritten. */
struct submission {
	struct device *device;
	struct queue *queue;
	bool second; // It is vkQueueSubmit2.
	uint64_t zone, cause;
	struct flight *first, *last;
	// Room for all batches' command buffers, each with two of ours; and for one batch's.
	VkCommandBuffer *handles;
	VkCommandBufferSubmitInfo *infos;
	size_t used;
	struct commands **buffers;
};

static void end_call(uint64_t zone, uint64_t id, VkResult result, bool blocking)
{
	struct fields fields;
	fields.size = 0;
	if (result != VK_SUCCESS)
		fields_put(&fields, FIELD_RESULT, result);
	if (blocking)
		fields_put(&fields, FIELD_BLOCKING, BLOCKS_FOR_EARLIER_WORK);
	lever_private_end(zone, id, &fields);
}

/** Protected and device-group submissions cannot take extra command buffers of ours. */
static bool is_special(const void *chain)
{
	const VkProtectedSubmitInfo *protection =
		chain_find(chain, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
	return (protection && protection->protectedSubmit) ||
	       chain_find(chain, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
}

static void put_own(struct submission *submission, VkCommandBuffer handle)
{
	submission->infos[submission->used] =
		(VkCommandBufferSubmitInfo){ .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
					     .commandBuffer = handle };
	submission->handles[submission->used++] = handle;
}

/** A batch's command buffers, as one of the two arrays. */
struct batch {
	const VkCommandBuffer *handles;
	const VkCommandBufferSubmitInfo *infos;
	uint32_t count;
};

static VkCommandBuffer handle_in(const struct batch *batch, uint32_t index)
{
	return batch->handles ? batch->handles[index] : batch->infos[index].commandBuffer;
}

/** Mark it as part of the flight `serial`. False if it, or a secondary that it runs, already is. */
static bool join_flight(struct commands *commands, uint64_t serial)
{
	for (size_t i = 0; i < commands->count; i++) {
		const struct commands *lender = commands->dispatches[i].lender;
		if ((lender ? lender : commands)->last_flight == serial)
			return false;
	}
	for (size_t i = 0; i < commands->count; i++) {
		struct commands *lender = commands->dispatches[i].lender;
		(lender ? lender : commands)->last_flight = serial;
	}
	return true;
}

/** A buffer that runs again would overwrite its results, so a new flight starts there. */
static uint32_t end_of_flight(struct submission *submission, const struct batch *batch,
			      uint32_t first)
{
	static uint64_t flights;
	uint64_t serial = FETCH_ADD(&flights, 1) + 1;
	uint32_t end = first;
	for (; end < batch->count; end++) {
		struct commands *commands =
			handles_find(&submission->device->commands, HANDLE(handle_in(batch, end)));
		if (commands && !join_flight(commands, serial))
			break;
		submission->buffers[end] = commands;
		if (!commands)
			continue;
		for (enum miss kind = 0; kind < MISS_KINDS; kind++) {
			if (commands->misses[kind])
				miss_count(kind, commands->misses[kind]);
		}
	}
	return end;
}

/** Returns how many command buffers it added to the submission's arrays. */
static uint32_t wrap(struct submission *submission, const struct batch *batch)
{
	size_t start = submission->used;
	for (uint32_t first = 0, end; first < batch->count; first = end) {
		end = end_of_flight(submission, batch, first);
		struct flight *flight =
			flight_create(submission->device, submission->queue,
				      submission->buffers + first, end - first, submission->cause);
		if (flight)
			put_own(submission, flight->before);
		for (uint32_t i = first; i < end; i++) {
			put_own(submission, handle_in(batch, i));
			if (batch->infos)
				submission->infos[submission->used - 1] = batch->infos[i];
		}
		if (!flight) {
			miss_count(MISS_BATCH, 1);
			continue;
		}
		put_own(submission, flight->after);
		submission->first = submission->first ? submission->first : flight;
		submission->last = flight;
	}
	return (uint32_t)(submission->used - start);
}

static void wrap_batch(struct submission *submission, void *info)
{
	VkSubmitInfo *old = submission->second ? NULL : info;
	VkSubmitInfo2 *next = submission->second ? info : NULL;
	size_t start = submission->used;
	if (old ? is_special(old->pNext) : next->flags & VK_SUBMIT_PROTECTED_BIT) {
		miss_count(MISS_BATCH, 1);
	} else if (old) {
		old->commandBufferCount =
			wrap(submission, &(struct batch){ old->pCommandBuffers, NULL,
							  old->commandBufferCount });
		old->pCommandBuffers = submission->handles + start;
	} else {
		next->commandBufferInfoCount =
			wrap(submission, &(struct batch){ NULL, next->pCommandBufferInfos,
							  next->commandBufferInfoCount });
		next->pCommandBufferInfos = submission->infos + start;
	}
}

/** A copy of the batches, with flights in them; or NULL. To be freed. */
static void *wrap_all(struct submission *submission, const void *batches, uint32_t count)
{
	struct device *device = submission->device;
	size_t size = submission->second ? sizeof(VkSubmitInfo2) : sizeof(VkSubmitInfo), total = 0;
	for (uint32_t i = 0; i < count; i++)
		total += submission->second ?
				 ((const VkSubmitInfo2 *)batches)[i].commandBufferInfoCount :
				 ((const VkSubmitInfo *)batches)[i].commandBufferCount;
	if (!total)
		return NULL;
	char *copy = NULL;
	if (submission->queue && device_timestamp_bits(device, submission->queue->family))
		copy = malloc(count * size +
			      total * (3 * sizeof(VkCommandBufferSubmitInfo) +
				       3 * sizeof(VkCommandBuffer) + sizeof(void *)));
	if (!copy) {
		miss_count(MISS_BATCH, 1);
		return NULL;
	}
	submission->infos = mempcpy(copy, batches, count * size);
	submission->handles = (VkCommandBuffer *)(submission->infos + 3 * total);
	submission->buffers = (struct commands **)(submission->handles + 3 * total);

	pthread_mutex_lock(&device->lock);
	flights_collect(device);
	flights_recycle(device, submission->queue);
	for (uint32_t i = 0; i < count; i++)
		wrap_batch(submission, copy + i * size);
	pthread_mutex_unlock(&device->lock);
	return copy;
}

static VkResult submit_any(VkQueue handle, uint32_t count, const void *batches, VkFence fence,
			   bool second, const void *caller)
{
	KEEP_ERRNO();
	struct device *device = device_of(handle);
	struct submission submission = { .device = device,
					 .queue = handles_find(&device->queues, HANDLE(handle)),
					 .second = second };
	submission.zone = lever_private_begin(lever_private_label(
		second ? "vkQueueSubmit2" : "vkQueueSubmit", CALL_VULKAN, caller));
	submission.cause = lever_private_cause();
	void *wrapped = wrap_all(&submission, batches, count);

	struct flight *last = submission.last;
	VkFence used = last && !fence ? last->fence : fence;
	batches = wrapped ? wrapped : batches;
	VkResult result = second ? device->QueueSubmit2(handle, count, batches, used) :
				   device->QueueSubmit(handle, count, batches, used);
	if (last && result == VK_SUCCESS) {
		last->fenced =
			!fence || device->QueueSubmit(handle, 0, NULL, last->fence) == VK_SUCCESS;
	} else if (last && result != VK_ERROR_DEVICE_LOST) {
		pthread_mutex_lock(&device->lock);
		flights_cancel(submission.queue, submission.first);
		pthread_mutex_unlock(&device->lock);
	}
	free(wrapped);
	end_call(submission.zone, submission.cause, result, false);
	return result;
}

static VkResult submit(VkQueue handle, uint32_t count, const VkSubmitInfo *batches, VkFence fence)
{
	return submit_any(handle, count, batches, fence, false, CALLER());
}

static VkResult submit2(VkQueue handle, uint32_t count, const VkSubmitInfo2 *batches, VkFence fence)
{
	return submit_any(handle, count, batches, fence, true, CALLER());
}

static void collect(struct device *device)
{
	KEEP_ERRNO();
	pthread_mutex_lock(&device->lock);
	flights_collect(device);
	pthread_mutex_unlock(&device->lock);
	misses_flush();
}

#define WAIT(name, handle, ...)                                                              \
	struct device *device = device_of(handle);                                           \
	uint64_t zone =                                                                      \
		lever_private_begin(lever_private_label("vk" #name, CALL_VULKAN, CALLER())); \
	uint64_t id = lever_private_cause();                                                 \
	VkResult result = device->name(handle, ##__VA_ARGS__);                               \
	end_call(zone, id, result, true);                                                    \
	collect(device);                                                                     \
	return result

static VkResult wait_for_queue(VkQueue handle)
{
	WAIT(QueueWaitIdle, handle);
}

static VkResult wait_for_device(VkDevice handle)
{
	WAIT(DeviceWaitIdle, handle);
}

static VkResult wait_for_fences(VkDevice handle, uint32_t count, const VkFence *fences,
				VkBool32 all, uint64_t timeout)
{
	WAIT(WaitForFences, handle, count, fences, all, timeout);
}

static VkResult wait_for_semaphores(VkDevice handle, const VkSemaphoreWaitInfo *info,
				    uint64_t timeout)
{
	WAIT(WaitSemaphores, handle, info, timeout);
}

static VkResult poll_fence(VkDevice handle, VkFence fence)
{
	struct device *device = device_of(handle);
	VkResult result = device->GetFenceStatus(handle, fence);
	if (result == VK_SUCCESS)
		collect(device);
	return result;
}

const struct hook_entry submit_hooks[] = {
	HOOK(QueueSubmit, submit),
	HOOK(QueueSubmit2, submit2),
	HOOK(QueueSubmit2KHR, submit2),
	HOOK(QueueWaitIdle, wait_for_queue),
	HOOK(DeviceWaitIdle, wait_for_device),
	HOOK(WaitForFences, wait_for_fences),
	HOOK(WaitSemaphores, wait_for_semaphores),
	HOOK(WaitSemaphoresKHR, wait_for_semaphores),
	HOOK(GetFenceStatus, poll_fence),
	{ 0 },
};
