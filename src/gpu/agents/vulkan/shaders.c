#include "gpu/agents/vulkan/shaders.h"

#include "gpu/agents/vulkan/spirv/loops.h"
#include "gpu/agents/vulkan/spirv/rewrite.h"
#include "util/nomalloc/identity.h"

#include <stdio.h>

struct shader_module {
	struct entry entry;
	char name[SHADER_NAME_MAX];
	size_t size;
	uint32_t words[];
};

/** Which code first had a name. */
struct name_use {
	struct entry entry;
	uint64_t hash;
};

struct specialization {
	struct specializer specializer;
	const VkSpecializationInfo *info;
};

static uint64_t mix(uint64_t hash, const void *data, size_t size)
{
	return size ? hash_identity(data, size, hash) : hash;
}

static void set_name(char name[SHADER_NAME_MAX], const char *text, size_t limit)
{
	size_t size = lvr_utf8_shorten(str_from(text), limit);
	memcpy(name, text, size);
	name[size] = '\0';
}

static bool computes(const uint32_t *words, size_t size)
{
	for (size_t at = SPIRV_HEADER_WORDS; at + 1 < size && words[at] >> SpvWordCountShift;
	     at += words[at] >> SpvWordCountShift) {
		SpvOp opcode = words[at] & SpvOpCodeMask;
		if (opcode == SpvOpFunction)
			break;
		if (opcode == SpvOpEntryPoint && words[at + 1] == SpvExecutionModelGLCompute)
			return true;
	}
	return false;
}

static VkResult create_module(VkDevice handle, const VkShaderModuleCreateInfo *info,
			      const VkAllocationCallbacks *allocator, VkShaderModule *ret)
{
	KEEP_ERRNO();
	struct device *device = device_of(handle);
	VkResult result = device->CreateShaderModule(handle, info, allocator, ret);
	if (result != VK_SUCCESS || !computes(info->pCode, info->codeSize / 4))
		return result;
	struct shader_module *module = calloc(1, sizeof(*module) + info->codeSize);
	if (module) {
		module->size = info->codeSize / 4;
		memcpy(module->words, info->pCode, info->codeSize);
		handles_add(&device->modules, &module->entry, HANDLE(*ret));
	}
	return result;
}

static void destroy_module(VkDevice handle, VkShaderModule module,
			   const VkAllocationCallbacks *allocator)
{
	struct device *device = device_of(handle);
	free(handles_take(&device->modules, HANDLE(module)));
	device->DestroyShaderModule(handle, module, allocator);
}

static void specialize(const struct specializer *specializer, uint32_t id, uint32_t *value)
{
	const VkSpecializationInfo *info = ((const struct specialization *)specializer)->info;
	for (uint32_t i = 0; info && i < info->mapEntryCount; i++) {
		const VkSpecializationMapEntry *entry = &info->pMapEntries[i];
		if (entry->constantID == id && entry->size == sizeof(*value) &&
		    entry->offset + sizeof(*value) <= info->dataSize)
			memcpy(value, (const char *)info->pData + entry->offset, sizeof(*value));
	}
}

/** Constants make another kernel of the same code. What lies between them may be anything. */
static uint64_t hash_stage(const VkPipelineShaderStageCreateInfo *stage, const uint32_t *words,
			   size_t size)
{
	const VkSpecializationInfo *info = stage->pSpecializationInfo;
	uint64_t hash =
		mix(mix(0, words, size * sizeof(*words)), stage->pName, strlen(stage->pName));
	for (uint32_t i = 0; info && i < info->mapEntryCount; i++) {
		const VkSpecializationMapEntry *entry = &info->pMapEntries[i];
		if (entry->offset + entry->size <= info->dataSize)
			hash = mix(hash + entry->constantID,
				   (const char *)info->pData + entry->offset, entry->size);
	}
	return hash;
}

/** The hash goes in only where it is needed, so that a name can outlast an edit. */
static void name_shader(struct device *device, struct shader *shader, const char *origin,
			const char *entry, uint64_t hash)
{
	char first[SHADER_NAME_MAX], second[SHADER_NAME_MAX];
	bool is_usual = *origin && strcmp(entry, "main") == 0;
	set_name(first, origin, 120);
	set_name(second, is_usual ? "" : entry, 120);
	char *end =
		stpcpy(stpcpy(stpcpy(shader->name, first), *first && *second ? ":" : ""), second);

	uint64_t key = mix(0, shader->name, strlen(shader->name));
	struct name_use *use = handles_find(&device->names, key);
	if (!use && (use = malloc(sizeof(*use)))) {
		use->hash = hash;
		handles_add(&device->names, &use->entry, key);
	}
	if (!use || use->hash != hash || strcmp(shader->name, "main") == 0)
		snprintf(end, 10, " %08x", (uint32_t)hash);
}

/** Whether a twin can be made with all that the program's pipeline was given. */
static bool can_copy(const VkComputePipelineCreateInfo *info)
{
	// VkPipelineCreateFlags2CreateInfo, which may be newer than the headers, overrides `flags`.
	const struct {
		VkBaseInStructure base;
		uint64_t flags;
	} *wide = chain_find(info->pNext, (VkStructureType)1000470005);
	for (const VkBaseInStructure *link = info->stage.pNext; link && !info->stage.module;
	     link = link->pNext) {
		if (link->sType != VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO &&
		    link->sType != VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT &&
		    link->sType !=
			    VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO)
			return false;
	}
	return !wide || !(wide->flags & VK_PIPELINE_CREATE_DERIVATIVE_BIT);
}

static const char *compile_twin(struct device *device, struct shader *shader,
				const VkComputePipelineCreateInfo *original,
				const struct rewritten *code)
{
	VkShaderModuleCreateInfo source = { VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
					    .codeSize = code->size * sizeof(uint32_t),
					    .pCode = code->words };
	VkComputePipelineCreateInfo info = *original;
	info.flags &= ~(VK_PIPELINE_CREATE_DERIVATIVE_BIT |
			VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT);
	info.basePipelineHandle = VK_NULL_HANDLE;
	info.basePipelineIndex = -1;
	// Code or an identifier in the chain would stand beside the module. Only this much may
	// stay.
	const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *required = chain_find(
		info.stage.pNext,
		VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
	VkPipelineShaderStageRequiredSubgroupSizeCreateInfo alone;
	if (!info.stage.module && required) {
		alone = *required;
		alone.pNext = NULL;
	}
	if (!info.stage.module)
		info.stage.pNext = required ? &alone : NULL;

	VkPipeline twin;
	if (device->CreateShaderModule(device->handle, &source, NULL, &info.stage.module) !=
	    VK_SUCCESS)
		return "the driver refused the instrumented code";
	// Not into the program's cache, which it may save.
	if (device->CreateComputePipelines(device->handle, VK_NULL_HANDLE, 1, &info, NULL, &twin) ==
	    VK_SUCCESS)
		shader->twin = twin;
	device->DestroyShaderModule(device->handle, info.stage.module, NULL);
	return shader->twin ? NULL : "the driver did not compile the instrumented code";
}

static const char *make_twin(struct device *device, struct shader *shader,
			     const VkComputePipelineCreateInfo *info, const struct module *module)
{
	if (!can_copy(info))
		return "its pipeline has options that lever cannot give to a copy";
	pthread_mutex_lock(&device->lock);
	shader->control = heap_take(device, HEAP_CONTROLS, sizeof(struct probe_control));
	pthread_mutex_unlock(&device->lock);
	if (!shader->control.chunk)
		return SPIRV_NO_MEMORY;

	struct rewritten code;
	const char *why =
		spirv_rewrite(module, shader->control.chunk->address + shader->control.offset,
			      device->steady, &code);
	if (!why)
		why = compile_twin(device, shader, info, &code);
	if (!why) {
		shader->regions = code.regions;
		shader->region_count = code.region_count;
		shader->untimed_loops = code.untimed_loops;
		code.regions = NULL;
	}
	rewritten_deinit(&code);
	return why;
}

static struct shader *create_shader(struct device *device, const VkComputePipelineCreateInfo *info)
{
	struct shader *shader = calloc(1, sizeof(*shader));
	if (!shader)
		return NULL;
	const VkPipelineShaderStageCreateInfo *stage = &info->stage;
	const struct shader_module *kept = handles_find(&device->modules, HANDLE(stage->module));
	const VkShaderModuleCreateInfo *given =
		stage->module ?
			NULL :
			chain_find(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
	const uint32_t *words = kept ? kept->words : given ? given->pCode : NULL;
	size_t size = kept ? kept->size : given ? given->codeSize / 4 : 0;

	struct module module;
	const char *why = module_init(&module, words, size, stage->pName);
	if (!why)
		module_local_size(
			&module,
			&(struct specialization){ { specialize }, stage->pSpecializationInfo }
				 .specializer,
			shader->size);
	uint64_t hash = hash_stage(stage, words, size);
	pthread_mutex_lock(&device->lock);
	name_shader(device, shader,
		    kept && *kept->name ? kept->name :
		    why			? "" :
					  module_source(&module),
		    stage->pName, hash);
	shader->older = device->shaders;
	device->shaders = shader;
	pthread_mutex_unlock(&device->lock);

	if (device->buffer_limit)
		shader->why_plain = !words ? "its pipeline was made without SPIR-V" :
				    why	   ? why :
					     make_twin(device, shader, info, &module);
	module_deinit(&module);
	return shader;
}

static void drop_twin(struct device *device, struct shader *shader)
{
	device->DestroyPipeline(device->handle, shader->twin, NULL);
	shader->twin = VK_NULL_HANDLE;
	pthread_mutex_lock(&device->lock);
	heap_give(&shader->control);
	pthread_mutex_unlock(&device->lock);
}

static VkResult create_pipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
				 const VkComputePipelineCreateInfo *infos,
				 const VkAllocationCallbacks *allocator, VkPipeline *ret)
{
	KEEP_ERRNO();
	struct device *device = device_of(handle);
	// Twins first, so that the feedback which the program may ask for is on its own pipelines.
	struct shader **shaders = calloc(count + 1, sizeof(struct shader *));
	for (uint32_t i = 0; shaders && i < count; i++)
		shaders[i] = create_shader(device, &infos[i]);
	VkResult result =
		device->CreateComputePipelines(handle, cache, count, infos, allocator, ret);
	for (uint32_t i = 0; shaders && i < count; i++) {
		if (shaders[i] && ret[i]) {
			shaders[i]->pipeline = ret[i];
			handles_add(&device->pipelines, &shaders[i]->entry, HANDLE(ret[i]));
		} else if (shaders[i]) {
			drop_twin(device, shaders[i]);
		}
	}
	free(shaders);
	return result;
}

static void destroy_pipeline(VkDevice handle, VkPipeline pipeline,
			     const VkAllocationCallbacks *allocator)
{
	KEEP_ERRNO();
	struct device *device = device_of(handle);
	struct shader *shader = handles_take(&device->pipelines, HANDLE(pipeline));
	if (shader)
		drop_twin(device, shader);
	device->DestroyPipeline(handle, pipeline, allocator);
}

static VkResult name_object(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT *info)
{
	struct device *device = device_of(handle);
	struct shader *shader = info->objectType == VK_OBJECT_TYPE_PIPELINE ?
					handles_find(&device->pipelines, info->objectHandle) :
					NULL;
	struct shader_module *module = info->objectType == VK_OBJECT_TYPE_SHADER_MODULE ?
					       handles_find(&device->modules, info->objectHandle) :
					       NULL;
	if ((shader || module) && info->pObjectName && *info->pObjectName) {
		pthread_mutex_lock(&device->lock);
		set_name(shader ? shader->name : module->name, info->pObjectName,
			 SHADER_NAME_MAX - 1);
		pthread_mutex_unlock(&device->lock);
	}
	return device->SetDebugUtilsObjectNameEXT ?
		       device->SetDebugUtilsObjectNameEXT(handle, info) :
		       VK_SUCCESS;
}

void shader_explain(struct shader *shader)
{
	if (shader->explained)
		return;
	shader->explained = true;
	if (shader->why_plain)
		note_once("Vulkan: shader '%s' was left as it is, and has no ticks: %s",
			  shader->name, shader->why_plain);
	if (shader->untimed_loops)
		note_once(
			"Vulkan: in shader '%s', %u of the outermost loops count only as a part of "
			"the entry point: their function is called from two places (spirv-opt -O "
			"inlines it), they come after the first %d, or one's exit is another's header",
			shader->name, shader->untimed_loops, LOOPS_MAX);
}

static void free_entry(struct entry *entry, void *context)
{
	(void)context;
	free(entry);
}

static void drop_entry(struct entry *entry, void *device)
{
	drop_twin(device, (struct shader *)entry);
}

void shaders_destroy_all(struct device *device)
{
	handles_deinit(&device->modules, free_entry, NULL);
	handles_deinit(&device->names, free_entry, NULL);
	handles_deinit(&device->pipelines, drop_entry, device);
	for (struct shader *shader = device->shaders, *older; shader; shader = older) {
		older = shader->older;
		free(shader->regions);
		free(shader);
	}
}

const struct hook_entry shader_hooks[] = {
	HOOK(CreateShaderModule, create_module),	HOOK(DestroyShaderModule, destroy_module),
	HOOK(CreateComputePipelines, create_pipelines), HOOK(DestroyPipeline, destroy_pipeline),
	HOOK(SetDebugUtilsObjectNameEXT, name_object),	{ 0 },
};
