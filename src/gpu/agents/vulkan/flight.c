#include "gpu/agents/vulkan/flight.h"

#include "gpu/agents/vulkan/twins.h"

#define ANCHOR_LIFE_NS (100 * NS_PER_MS)
#define ANCHOR_DOUBT_NS 20000
#define ANCHOR_TRIES 3

static void calibrate(struct device *device, int64_t now)
{
	const VkStructureType type = VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT;
	const VkCalibratedTimestampInfoEXT domains[] = {
		{ type, NULL, VK_TIME_DOMAIN_DEVICE_EXT },
		{ type, NULL, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT },
	};
	if (!device->calibrated || (device->anchor.ns && now - device->anchor.ns < ANCHOR_LIFE_NS))
		return;
	uint64_t best = UINT64_MAX;
	for (int i = 0; i < ANCHOR_TRIES && best > ANCHOR_DOUBT_NS; i++) {
		uint64_t readings[2], doubt;
		if (device->GetCalibratedTimestampsEXT(device->handle, 2, domains, readings,
						       &doubt) == VK_SUCCESS &&
		    doubt < best) {
			best = doubt;
			device->anchor = (struct anchor){ readings[0], (int64_t)readings[1] };
		}
	}
}

static bool make_pool(const struct device *device, struct queue *queue)
{
	VkCommandPool pool;
	VkCommandPoolCreateInfo info = { VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
					 .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
					 .queueFamilyIndex = queue->family };
	if (!queue->pool &&
	    device->CreateCommandPool(device->handle, &info, NULL, &pool) == VK_SUCCESS)
		queue->pool = pool;
	return queue->pool;
}

static struct flight *take_spare(const struct device *device, struct queue *queue)
{
	struct flight *flight = queue->spare;
	if (flight) {
		queue->spare = flight->next;
		return flight;
	}
	if (!make_pool(device, queue) || !(flight = calloc(1, sizeof(*flight))))
		return NULL;
	VkCommandBuffer buffers[2];
	VkCommandBufferAllocateInfo wanted = { VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
					       .commandPool = queue->pool,
					       .commandBufferCount = 2 };
	VkFenceCreateInfo fence = { .sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO };
	if (device->CreateFence(device->handle, &fence, NULL, &flight->fence) == VK_SUCCESS) {
		if (device->AllocateCommandBuffers(device->handle, &wanted, buffers) ==
		    VK_SUCCESS) {
			// The loader does this for the program's, and the layers below count on it.
			device->adopt(device->handle, flight->before = buffers[0]);
			device->adopt(device->handle, flight->after = buffers[1]);
			return flight;
		}
		device->DestroyFence(device->handle, flight->fence, NULL);
	}
	free(flight);
	return NULL;
}

static void make_spare(struct queue *queue, struct flight *flight)
{
	heap_give(&flight->queries);
	heap_give(&flight->results);
	flight->next = queue->spare;
	queue->spare = flight;
}

static bool gather(struct flight *flight, struct commands *const *buffers, uint32_t count)
{
	size_t total = 0;
	for (uint32_t i = 0; i < count; i++)
		total += buffers[i] ? buffers[i]->count : 0;
	if (total > flight->capacity) {
		free(flight->dispatches);
		flight->dispatches = calloc(total, sizeof(*flight->dispatches));
		flight->capacity = flight->dispatches ? total : 0;
	}
	flight->count = 0;
	for (uint32_t i = 0; i < count && total <= flight->capacity; i++) {
		for (size_t k = 0; buffers[i] && k < buffers[i]->count; k++)
			flight->dispatches[flight->count++] = buffers[i]->dispatches[k];
	}
	return flight->count == total;
}

static bool take_slices(struct device *device, struct flight *flight)
{
	uint64_t ticks = 0;
	for (size_t i = 0; i < flight->count; i++)
		ticks += flight->dispatches[i].ticks.size;
	flight->queries = heap_take(device, HEAP_QUERIES, 2);
	flight->results = heap_take(device, HEAP_HOST, flight_ticks_offset(flight) + ticks);
	flight->has_ticks = ticks && flight->results.chunk;
	if (ticks && !flight->has_ticks)
		flight->results = heap_take(device, HEAP_HOST, flight_ticks_offset(flight));
	return flight->queries.chunk && flight->results.chunk;
}

static void copy_timestamps(const struct device *device, const struct flight *flight,
			    const struct slice *queries, size_t pairs, size_t index)
{
	device->CmdCopyQueryPoolResults(
		flight->after, queries->chunk->queries, (uint32_t)queries->offset,
		(uint32_t)(2 * pairs), flight->results.chunk->buffer,
		flight->results.offset + sizeof(struct flight_results) +
			index * 2 * sizeof(uint64_t),
		sizeof(uint64_t), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
}

static void copy_results(const struct device *device, const struct flight *flight)
{
	const struct dispatch *dispatches = flight->dispatches;
	const VkPipelineStageFlags copying = VK_PIPELINE_STAGE_TRANSFER_BIT;
	const struct slice *results = &flight->results;
	copy_timestamps(device, flight, &flight->queries, 1, 0);
	for (size_t first = 0, end = 0; first < flight->count; first = end) {
		const struct slice *queries = &dispatches[first].queries;
		while (end < flight->count && dispatches[end].queries.chunk == queries->chunk &&
		       dispatches[end].queries.offset == queries->offset + 2 * (end - first))
			end++;
		copy_timestamps(device, flight, queries, end - first, first + 1);
	}

	if (flight->has_ticks)
		device_barrier(device, flight->after,
			       VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | copying,
			       VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT, copying,
			       VK_ACCESS_TRANSFER_READ_BIT);
	uint64_t offset = results->offset + flight_ticks_offset(flight);
	for (size_t i = 0; flight->has_ticks && i < flight->count; i++) {
		const struct slice *ticks = &dispatches[i].ticks;
		if (ticks->chunk)
			device->CmdCopyBuffer(
				flight->after, ticks->chunk->buffer, results->chunk->buffer, 1,
				&(VkBufferCopy){ ticks->offset, offset, ticks->size });
		offset += ticks->size;
	}

	device_barrier(device, flight->after, copying, VK_ACCESS_TRANSFER_WRITE_BIT,
		       copying | VK_PIPELINE_STAGE_HOST_BIT,
		       VK_ACCESS_TRANSFER_WRITE_BIT | VK_ACCESS_HOST_READ_BIT);
	device->CmdFillBuffer(flight->after, results->chunk->buffer, results->offset,
			      sizeof(uint32_t), 1);
	device_barrier(device, flight->after, copying, VK_ACCESS_TRANSFER_WRITE_BIT,
		       VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
}

static bool fill_buffers(const struct device *device, const struct flight *flight)
{
	const VkCommandBufferBeginInfo once = {
		VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
		.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
	};
	VkQueryPool pool = flight->queries.chunk->queries;
	uint32_t query = (uint32_t)flight->queries.offset;
	if (device->BeginCommandBuffer(flight->before, &once) != VK_SUCCESS)
		return false;
	device->CmdResetQueryPool(flight->before, pool, query, 2);
	device->CmdWriteTimestamp(flight->before, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool,
				  query);
	if (device->EndCommandBuffer(flight->before) != VK_SUCCESS ||
	    device->BeginCommandBuffer(flight->after, &once) != VK_SUCCESS)
		return false;
	device->CmdWriteTimestamp(flight->after, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool,
				  query + 1);
	copy_results(device, flight);
	return device->EndCommandBuffer(flight->after) == VK_SUCCESS;
}

struct flight *flight_create(struct device *device, struct queue *queue,
			     struct commands *const *buffers, uint32_t count, uint64_t cause)
{
	struct flight *flight = take_spare(device, queue);
	if (!flight)
		return NULL;
	if (!gather(flight, buffers, count) || !take_slices(device, flight) ||
	    !fill_buffers(device, flight)) {
		make_spare(queue, flight);
		return NULL;
	}
	flight_results(flight)->finished = 0;
	flight->next = NULL;
	flight->fenced = flight->collected = false;
	flight->buffers = count;
	flight->number = ++device->flight_count;
	flight->cause = cause;
	flight->submitted = lvr_monotonic_ns();
	calibrate(device, flight->submitted);
	flight->anchor = device->anchor;
	twins_claim(queue, flight);
	*(queue->oldest ? &queue->newest->next : &queue->oldest) = flight;
	queue->newest = flight;
	return flight;
}

void flights_cancel(struct queue *queue, struct flight *first)
{
	struct flight **link = &queue->oldest;
	for (; *link != first; link = &(*link)->next)
		queue->newest = *link;
	*link = NULL;
	for (struct flight *next; first; first = next) {
		next = first->next;
		twins_release(first);
		make_spare(queue, first);
	}
}

struct collection {
	struct device *device;
	uint64_t oldest_pending; // A flight's number.
};

static void collect_queue(struct entry *entry, void *context)
{
	struct collection *collection = context;
	struct queue *queue = (struct queue *)entry;
	for (struct flight *flight = queue->oldest; flight; flight = flight->next) {
		if (flight->collected)
			continue;
		if (!LOAD(&flight_results(flight)->finished)) {
			collection->oldest_pending =
				LESSER(collection->oldest_pending, flight->number);
			break;
		}
		flight_record(collection->device, queue, flight);
		twins_release(flight);
	}
}

void flights_collect(struct device *device)
{
	struct collection collection = { device, UINT64_MAX };
	handles_visit(&device->queues, collect_queue, &collection);
	twins_give_retired(device, collection.oldest_pending);
}

static void abandon_queue(struct entry *entry, void *context)
{
	(void)context;
	for (struct flight *flight = ((struct queue *)entry)->oldest; flight;
	     flight = flight->next) {
		miss_count(MISS_UNFINISHED, !flight->collected);
		twins_release(flight);
	}
}

void flights_abandon(struct device *device)
{
	handles_visit(&device->queues, abandon_queue, NULL);
}

void flights_recycle(struct device *device, struct queue *queue)
{
	for (struct flight *flight = queue->oldest, *next; flight && flight->collected;
	     flight = next) {
		next = flight->next;
		if (!flight->fenced)
			continue;
		if (device->GetFenceStatus(device->handle, flight->fence) != VK_SUCCESS ||
		    device->ResetFences(device->handle, 1, &flight->fence) != VK_SUCCESS)
			return;
		while (queue->oldest != next) {
			struct flight *over = queue->oldest;
			queue->oldest = over->next;
			make_spare(queue, over);
		}
	}
}

void flights_destroy(struct device *device, struct queue *queue)
{
	struct flight *const lists[] = { queue->oldest, queue->spare };
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (struct flight *flight = lists[i], *next; flight; flight = next) {
			next = flight->next;
			device->DestroyFence(device->handle, flight->fence, NULL);
			free(flight->dispatches);
			free(flight);
		}
	}
	device->DestroyCommandPool(device->handle, queue->pool, NULL);
}
