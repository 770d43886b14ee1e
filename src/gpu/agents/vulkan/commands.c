#include "gpu/agents/vulkan/commands.h"

#include "format/kernel_ticks.h"
#include "gpu/agents/vulkan/spirv/rewrite.h"
#include "gpu/agents/vulkan/twins.h"

#define WORKGROUP_GUESS 1024
#define INDIRECT_SHARE 16 // Its size is unknown, so it gets this part of the limit.

struct command_pool {
	struct entry entry;
	bool timed;
	struct commands *first;
};

static void empty(struct device *device, struct commands *commands)
{
	pthread_mutex_lock(&device->lock);
	for (size_t i = 0; i < commands->count; i++) {
		if (commands->dispatches[i].lender)
			continue;
		heap_give(&commands->dispatches[i].queries);
		twins_give_ticks(device, &commands->dispatches[i]);
	}
	pthread_mutex_unlock(&device->lock);
	commands->count = 0;
	commands->bound = NULL;
	commands->may_overlap = false;
	memset(commands->misses, 0, sizeof(commands->misses));
}

static void forget(struct device *device, uint64_t key)
{
	struct commands *commands = handles_take(&device->commands, key);
	if (!commands)
		return;
	empty(device, commands);
	*commands->previous = commands->next;
	if (commands->next)
		commands->next->previous = commands->previous;
	free(commands->dispatches);
	free(commands);
}

static VkResult create_pool(VkDevice handle, const VkCommandPoolCreateInfo *info,
			    const VkAllocationCallbacks *allocator, VkCommandPool *ret)
{
	struct device *device = device_of(handle);
	VkResult result = device->CreateCommandPool(handle, info, allocator, ret);
	struct command_pool *pool = result == VK_SUCCESS ? calloc(1, sizeof(*pool)) : NULL;
	if (pool) {
		pool->timed = device_timestamp_bits(device, info->queueFamilyIndex) &&
			      !(info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT);
		handles_add(&device->pools, &pool->entry, HANDLE(*ret));
	}
	return result;
}

static void free_pool(struct entry *entry, void *device)
{
	struct command_pool *pool = (struct command_pool *)entry;
	while (pool && pool->first)
		forget(device, pool->first->entry.key);
	free(pool);
}

static void destroy_pool(VkDevice handle, VkCommandPool pool,
			 const VkAllocationCallbacks *allocator)
{
	struct device *device = device_of(handle);
	free_pool(handles_take(&device->pools, HANDLE(pool)), device);
	device->DestroyCommandPool(handle, pool, allocator);
}

void commands_destroy_all(struct device *device)
{
	handles_deinit(&device->pools, free_pool, device);
	lvr_map_deinit(&device->commands.map);
}

static VkResult allocate_commands(VkDevice handle, const VkCommandBufferAllocateInfo *info,
				  VkCommandBuffer *ret)
{
	struct device *device = device_of(handle);
	struct command_pool *pool = handles_find(&device->pools, HANDLE(info->commandPool));
	VkResult result = device->AllocateCommandBuffers(handle, info, ret);
	for (uint32_t i = 0; pool && result == VK_SUCCESS && i < info->commandBufferCount; i++) {
		struct commands *commands = calloc(1, sizeof(*commands));
		if (!commands)
			break;
		*commands = (struct commands){ .next = pool->first,
					       .previous = &pool->first,
					       .can_be_timed = pool->timed };
		if (pool->first)
			pool->first->previous = &commands->next;
		pool->first = commands;
		handles_add(&device->commands, &commands->entry, HANDLE(ret[i]));
	}
	return result;
}

static void free_commands(VkDevice handle, VkCommandPool pool, uint32_t count,
			  const VkCommandBuffer *buffers)
{
	struct device *device = device_of(handle);
	for (uint32_t i = 0; i < count; i++)
		forget(device, HANDLE(buffers[i]));
	device->FreeCommandBuffers(handle, pool, count, buffers);
}

/** However it was reset, it is begun before it is used again. */
static VkResult begin_commands(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info)
{
	struct device *device = device_of(handle);
	struct commands *commands = handles_find(&device->commands, HANDLE(handle));
	if (commands) {
		empty(device, commands);
		// Two queues would reset and write its queries at once.
		commands->timed = commands->can_be_timed &&
				  (device->compute_queues < 2 ||
				   !(info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT));
	}
	return device->BeginCommandBuffer(handle, info);
}

static void set_bound(struct device *device, VkCommandBuffer handle, VkPipeline pipeline)
{
	struct commands *commands = handles_find(&device->commands, HANDLE(handle));
	if (commands)
		commands->bound = handles_find(&device->pipelines, HANDLE(pipeline));
}

static void bind_pipeline(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline pipeline)
{
	struct device *device = device_of(handle);
	if (point == VK_PIPELINE_BIND_POINT_COMPUTE)
		set_bound(device, handle, pipeline);
	device->CmdBindPipeline(handle, point, pipeline);
}

static void bind_shaders(VkCommandBuffer handle, uint32_t count,
			 const VkShaderStageFlagBits *stages, const void *shaders)
{
	struct device *device = device_of(handle);
	for (uint32_t i = 0; i < count; i++) {
		if (stages[i] != VK_SHADER_STAGE_COMPUTE_BIT)
			continue;
		set_bound(device, handle, VK_NULL_HANDLE);
		if (device->buffer_limit)
			note_once("Vulkan: shader objects, unlike pipelines, are not instrumented");
	}
	device->CmdBindShaders(handle, count, stages, shaders);
}

static bool reserve(struct commands *commands, size_t more)
{
	if (commands->count + more <= commands->capacity)
		return true;
	size_t capacity = 2 * (commands->count + more);
	struct dispatch *grown = reallocarray(commands->dispatches, capacity, sizeof(*grown));
	commands->dispatches = grown ? grown : commands->dispatches;
	commands->capacity = grown ? capacity : commands->capacity;
	return grown;
}

static double subgroups_each(const struct device *device, const struct shader *shader)
{
	uint64_t row = shader->size[0], rows = (uint64_t)shader->size[1] * shader->size[2];
	if (!row || !rows) {
		row = WORKGROUP_GUESS;
		rows = 1;
	}
	// lavapipe starts a new subgroup with each row.
	if (device->properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU) {
		row *= rows;
		rows = 1;
	}
	uint64_t subgroups = (row + device->least_subgroup - 1) / device->least_subgroup;
	return (double)subgroups * (double)rows;
}

/**
 * Each subgroup gets a fixed place, its "home", for the record of each region. A small shared pool
 * takes the extra records of lanes that ended apart from their subgroup.
 */
static void size_ticks(const struct device *device, struct dispatch *dispatch, bool indirect)
{
	const uint32_t regions = dispatch->shader->region_count, *grid = dispatch->grid;
	uint64_t limit =
		GREATER(device->buffer_limit / (indirect ? INDIRECT_SHARE : 1), SHADER_BUFFER_MIN);
	uint32_t places = (uint32_t)((limit - LAUNCH_HEADER_BYTES) / RECORD_BYTES);
	double wanted =
		subgroups_each(device, dispatch->shader) * grid[0] * grid[1] * grid[2] * regions;
	uint32_t most = places - places / 8;
	dispatch->home = indirect || wanted > most ? most / regions * regions : (uint32_t)wanted;
	dispatch->pool = LESSER(places - dispatch->home, dispatch->home + 64);
}

static void bind_twin(const struct device *device, VkCommandBuffer handle,
		      const struct dispatch *dispatch, const uint32_t base[3])
{
	const struct slice *ticks = &dispatch->ticks, *control = &dispatch->shader->control;
	const VkPipelineStageFlags shading = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
	const VkPipelineStageFlags copying = VK_PIPELINE_STAGE_TRANSFER_BIT;
	struct probe_control value = { .buffer = ticks->chunk->address + ticks->offset,
				       .base = { base[0], base[1], base[2] } };
	const uint32_t sizes[] = {
		[LEVER_AT_HOME] = dispatch->home, [LEVER_AT_POOL] = dispatch->pool
	};
	device_barrier(device, handle, shading | copying,
		       VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT, copying,
		       VK_ACCESS_TRANSFER_WRITE_BIT);
	device->CmdUpdateBuffer(handle, ticks->chunk->buffer, ticks->offset, sizeof(sizes), sizes);
	device->CmdFillBuffer(handle, ticks->chunk->buffer, ticks->offset + sizeof(sizes),
			      ticks->size - sizeof(sizes), 0);
	device->CmdUpdateBuffer(handle, control->chunk->buffer, control->offset, sizeof(value),
				&value);
	device_barrier(device, handle, copying, VK_ACCESS_TRANSFER_WRITE_BIT, shading,
		       VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
	device->CmdBindPipeline(handle, VK_PIPELINE_BIND_POINT_COMPUTE, dispatch->shader->twin);
}

/** Each is written when all earlier work has ended, so waiting for that is not counted. */
static void write_timestamp(const struct device *device, VkCommandBuffer handle,
			    const struct slice *queries, uint32_t which)
{
	device->CmdWriteTimestamp(handle, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
				  queries->chunk->queries, (uint32_t)queries->offset + which);
}

/** `grid` is NULL for an indirect one. Returns NULL if it is not timed. */
static const struct dispatch *before_dispatch(struct device *device, VkCommandBuffer handle,
					      const uint32_t base[3], const uint32_t grid[3])
{
	KEEP_ERRNO();
	struct commands *commands = handles_find(&device->commands, HANDLE(handle));
	if (!commands)
		return NULL;
	struct dispatch dispatch = { .shader = commands->bound };
	if (grid)
		memcpy(dispatch.grid, grid, sizeof(dispatch.grid));
	bool twinned = dispatch.shader && dispatch.shader->twin &&
		       (!grid || (grid[0] && grid[1] && grid[2]));
	if (twinned)
		size_ticks(device, &dispatch, !grid);

	pthread_mutex_lock(&device->lock);
	if (commands->timed && reserve(commands, 1))
		dispatch.queries = heap_take(device, HEAP_QUERIES, 2);
	if (twinned && dispatch.queries.chunk)
		dispatch.ticks =
			heap_take(device, HEAP_TICKS,
				  LAUNCH_HEADER_BYTES +
					  (uint64_t)(dispatch.home + dispatch.pool) * RECORD_BYTES);
	pthread_mutex_unlock(&device->lock);
	if (!dispatch.queries.chunk) {
		commands->misses[MISS_DISPATCH]++;
		return NULL;
	}

	device->CmdResetQueryPool(handle, dispatch.queries.chunk->queries,
				  (uint32_t)dispatch.queries.offset, 2);
	if (dispatch.ticks.chunk)
		bind_twin(device, handle, &dispatch, base);
	else
		commands->misses[MISS_TICKS_NO_ROOM] += twinned;
	// No timestamp can tell apart dispatches that run at once, so each waits for earlier work.
	device->CmdPipelineBarrier(handle, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
				   VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 0, NULL, 0, NULL, 0,
				   NULL);
	commands->misses[MISS_OVERLAP] += commands->may_overlap;
	commands->may_overlap = true;
	write_timestamp(device, handle, &dispatch.queries, 0);
	commands->dispatches[commands->count] = dispatch;
	return &commands->dispatches[commands->count++];
}

static void after_dispatch(const struct device *device, VkCommandBuffer handle,
			   const struct dispatch *dispatch)
{
	if (dispatch)
		write_timestamp(device, handle, &dispatch->queries, 1);
	if (dispatch && dispatch->ticks.chunk)
		device->CmdBindPipeline(handle, VK_PIPELINE_BIND_POINT_COMPUTE,
					dispatch->shader->pipeline);
}

static const uint32_t origin[3];

static void dispatch_plain(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z)
{
	struct device *device = device_of(handle);
	const struct dispatch *dispatch =
		before_dispatch(device, handle, origin, (const uint32_t[]){ x, y, z });
	device->CmdDispatch(handle, x, y, z);
	after_dispatch(device, handle, dispatch);
}

static void dispatch_base(VkCommandBuffer handle, uint32_t base_x, uint32_t base_y, uint32_t base_z,
			  uint32_t x, uint32_t y, uint32_t z)
{
	struct device *device = device_of(handle);
	const struct dispatch *dispatch =
		before_dispatch(device, handle, (const uint32_t[]){ base_x, base_y, base_z },
				(const uint32_t[]){ x, y, z });
	device->CmdDispatchBase(handle, base_x, base_y, base_z, x, y, z);
	after_dispatch(device, handle, dispatch);
}

static void dispatch_indirect(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset)
{
	struct device *device = device_of(handle);
	const struct dispatch *dispatch = before_dispatch(device, handle, origin, NULL);
	device->CmdDispatchIndirect(handle, buffer, offset);
	after_dispatch(device, handle, dispatch);
}

static void borrow(struct commands *primary, struct commands *secondary)
{
	for (size_t kind = 0; kind < MISS_KINDS; kind++)
		primary->misses[kind] += secondary->misses[kind];
	if (!secondary->count)
		return;
	// Several threads may be recording primaries that run it, so it is searched for, not
	// marked.
	for (size_t i = 0; i < primary->count; i++) {
		const struct slice *a = &primary->dispatches[i].queries;
		const struct slice *b = &secondary->dispatches[0].queries;
		if (a->chunk == b->chunk && a->offset == b->offset) {
			primary->misses[MISS_REPEATED] += secondary->count;
			return;
		}
	}
	if (!reserve(primary, secondary->count)) {
		primary->misses[MISS_DISPATCH] += secondary->count;
		return;
	}
	for (size_t i = 0; i < secondary->count; i++) {
		primary->dispatches[primary->count] = secondary->dispatches[i];
		primary->dispatches[primary->count++].lender = secondary;
	}
}

static void execute_commands(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer *buffers)
{
	struct device *device = device_of(handle);
	struct commands *primary = handles_find(&device->commands, HANDLE(handle));
	for (uint32_t i = 0; primary && i < count; i++) {
		struct commands *secondary = handles_find(&device->commands, HANDLE(buffers[i]));
		if (secondary)
			borrow(primary, secondary);
		primary->bound = NULL;
	}
	device->CmdExecuteCommands(handle, count, buffers);
}

const struct hook_entry command_hooks[] = {
	HOOK(CreateCommandPool, create_pool),
	HOOK(DestroyCommandPool, destroy_pool),
	HOOK(AllocateCommandBuffers, allocate_commands),
	HOOK(FreeCommandBuffers, free_commands),
	HOOK(BeginCommandBuffer, begin_commands),
	HOOK(CmdBindPipeline, bind_pipeline),
	{ "vkCmdBindShadersEXT", (PFN_vkVoidFunction)bind_shaders },
	HOOK(CmdDispatch, dispatch_plain),
	HOOK(CmdDispatchBase, dispatch_base),
	HOOK(CmdDispatchBaseKHR, dispatch_base),
	HOOK(CmdDispatchIndirect, dispatch_indirect),
	HOOK(CmdExecuteCommands, execute_commands),
	{ 0 },
};
