#include "gpu/agents/vulkan/device.h"

#define ALIGNMENT 128
#define BUDGET_LEAST (256u << 20) // For each kind, so that the program keeps its memory.
#define QUERIES_BUDGET (1u << 20)

static const uint64_t chunk_sizes[HEAP_KINDS] = {
	[HEAP_QUERIES] = 1024,
	[HEAP_CONTROLS] = 64 << 10,
	[HEAP_TICKS] = 4 << 20,
	[HEAP_HOST] = 4 << 20,
};

static bool allocate(struct device *device, struct heap_chunk *chunk, bool for_host)
{
	const VkMemoryPropertyFlags reachable =
		VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
	const VkMemoryPropertyFlags known = reachable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT |
					    VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
	const VkMemoryPropertyFlags choices[] = {
		for_host ? reachable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT :
			   VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
		for_host ? reachable : 0,
	};
	VkMemoryRequirements needs;
	device->GetBufferMemoryRequirements(device->handle, chunk->buffer, &needs);
	VkMemoryAllocateFlagsInfo addressed = { VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
						.flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT };
	VkMemoryAllocateInfo info = { VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
				      .pNext = for_host ? NULL : &addressed,
				      .allocationSize = needs.size };
	for (size_t choice = 0; choice < ARRAY_SIZE(choices); choice++) {
		for (uint32_t i = 0; i < device->memory.memoryTypeCount; i++) {
			VkMemoryPropertyFlags flags = device->memory.memoryTypes[i].propertyFlags;
			info.memoryTypeIndex = i;
			if (needs.memoryTypeBits >> i & 1 && !(flags & ~known) &&
			    (flags & choices[choice]) == choices[choice] &&
			    device->AllocateMemory(device->handle, &info, NULL, &chunk->memory) ==
				    VK_SUCCESS)
				return true;
		}
	}
	chunk->memory = VK_NULL_HANDLE;
	return false;
}

static bool make_buffer(struct device *device, struct heap_chunk *chunk, bool for_host)
{
	VkBuffer buffer;
	VkBufferCreateInfo info = {
		VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
		.size = chunk->size,
		.usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT |
			 (for_host ? 0 :
				     VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
					     VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
					     VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT),
		.sharingMode = device->used_family_count > 1 ? VK_SHARING_MODE_CONCURRENT :
							       VK_SHARING_MODE_EXCLUSIVE,
		.queueFamilyIndexCount = device->used_family_count,
		.pQueueFamilyIndices = device->used_families,
	};
	if (device->CreateBuffer(device->handle, &info, NULL, &buffer) != VK_SUCCESS)
		return false;
	chunk->buffer = buffer;
	if (!allocate(device, chunk, for_host) ||
	    device->BindBufferMemory(device->handle, buffer, chunk->memory, 0) != VK_SUCCESS)
		return false;
	if (for_host)
		return device->MapMemory(device->handle, chunk->memory, 0, VK_WHOLE_SIZE, 0,
					 (void **)&chunk->data) == VK_SUCCESS;
	VkBufferDeviceAddressInfo query = { VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
					    .buffer = buffer };
	chunk->address = device->GetBufferDeviceAddress(device->handle, &query);
	return chunk->address;
}

static bool make_queries(struct device *device, struct heap_chunk *chunk)
{
	VkQueryPool pool;
	VkQueryPoolCreateInfo info = { VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
				       .queryType = VK_QUERY_TYPE_TIMESTAMP,
				       .queryCount = (uint32_t)chunk->size };
	if (device->CreateQueryPool(device->handle, &info, NULL, &pool) != VK_SUCCESS)
		return false;
	chunk->queries = pool;
	return true;
}

static void destroy_chunk(struct device *device, struct heap_chunk *chunk)
{
	device->DestroyQueryPool(device->handle, chunk->queries, NULL);
	device->DestroyBuffer(device->handle, chunk->buffer, NULL);
	device->FreeMemory(device->handle, chunk->memory, NULL);
	free(chunk);
}

static struct heap_chunk *add_chunk(struct device *device, enum heap_kind kind, uint64_t size,
				    uint64_t held)
{
	// The host's has to hold a copy of all ticks, and timestamps besides.
	uint64_t budget = kind == HEAP_QUERIES ? QUERIES_BUDGET :
						 GREATER(BUDGET_LEAST, 4 * device->buffer_limit) *
							 (kind == HEAP_HOST ? 2 : 1);
	// Rounded up, so that a chunk also fits the next, slightly larger request.
	uint64_t whole = (size + chunk_sizes[kind] - 1) / chunk_sizes[kind] * chunk_sizes[kind];
	struct heap_chunk *chunk = held + whole <= budget ? calloc(1, sizeof(*chunk)) : NULL;
	if (!chunk)
		return NULL;
	chunk->size = whole;
	if (kind == HEAP_QUERIES ? make_queries(device, chunk) :
				   make_buffer(device, chunk, kind == HEAP_HOST))
		return chunk;
	destroy_chunk(device, chunk);
	return NULL;
}

struct slice heap_take(struct device *device, enum heap_kind kind, uint64_t size)
{
	uint64_t room = kind == HEAP_QUERIES ? size : (size + ALIGNMENT - 1) & ~(ALIGNMENT - 1ull);
	uint64_t held = 0;
	struct heap_chunk **link = &device->heaps[kind], *chunk;
	while ((chunk = *link) && room > chunk->size - chunk->used) {
		// No shader has the address of the host's, so one that has been outgrown can go.
		if (kind == HEAP_HOST && !chunk->slices) {
			*link = chunk->next;
			destroy_chunk(device, chunk);
		} else {
			held += chunk->size;
			link = &chunk->next;
		}
	}
	if (chunk)
		*link = chunk->next;
	else if (!(chunk = add_chunk(device, kind, room, held)))
		return (struct slice){ 0 };
	// To the front, where the next search ends at once.
	chunk->next = device->heaps[kind];
	device->heaps[kind] = chunk;
	chunk->slices++;
	chunk->used += room;
	return (struct slice){ chunk, chunk->used - room, size };
}

void heap_give(struct slice *slice)
{
	if (slice->chunk && !--slice->chunk->slices)
		slice->chunk->used = 0;
	*slice = (struct slice){ 0 };
}

void heaps_destroy(struct device *device)
{
	for (size_t kind = 0; kind < HEAP_KINDS; kind++) {
		for (struct heap_chunk *chunk = device->heaps[kind], *next; chunk; chunk = next) {
			next = chunk->next;
			destroy_chunk(device, chunk);
		}
	}
}
