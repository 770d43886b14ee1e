#include "gpu/roles.h"

static enum op_kind kind_of_copy(const char *name)
{
	if (strstr(name, "HtoD") || strstr(name, "HtoA"))
		return OP_H2D;
	if (strstr(name, "DtoH") || strstr(name, "AtoH"))
		return OP_D2H;
	return strstr(name, "Dto") || strstr(name, "Ato") || strstr(name, "PtoP") ? OP_D2D :
										    OP_OTHER;
}

static bool is_one_of(const char *text, const char *const *list)
{
	while (*list && strcmp(text, *list) != 0)
		list++;
	return *list;
}

#define IS_ONE_OF(text, ...) is_one_of(text, (const char *const[]){ __VA_ARGS__, NULL })

/** CUDA's and HIP's records do not say whether a call waits, or in PyTorch's what it allocates. */
static struct site_role role_of_cuda_call(const char *name)
{
	struct site_role role = { .role = ROLE_CALL, .kind = OP_OTHER };
	if (IS_ONE_OF(name, "cudaMalloc", "cudaMallocAsync", "cudaMallocManaged", "hipMalloc",
		      "hipMallocAsync"))
		role.kind = OP_ALLOC;
	if (IS_ONE_OF(name, "cudaFree", "cudaFreeAsync", "hipFree", "hipFreeAsync"))
		role.kind = OP_FREE;
	if (strstr(name, "Synchronize") || IS_ONE_OF(name, "cudaFree", "hipFree", "cuMemFree"))
		role.blocking = BLOCKS_FOR_EARLIER_WORK;
	else if ((strstr(name, "Memcpy") || strstr(name, "lloc")) && !strstr(name, "Async"))
		role.blocking = BLOCKS_FOR_OWN_WORK;
	role.polls = strstr(name, "EventQuery") || strstr(name, "StreamQuery");
	role.waits_for_event = strstr(name, "StreamWaitEvent") || strstr(name, "EventSynchronize");
	role.records_event = strstr(name, "EventRecord");
	role.may_wait =
		!strstr(name, "Async") &&
		(strstr(name, "lloc") || strstr(name, "Free") || strstr(name, "egister") ||
		 strstr(name, "Module") || strstr(name, "Destroy") || strstr(name, "Reset"));
	role.waits_for_all = !strstr(name, "Stream") && !strstr(name, "Event");
	role.launches_graph = strstr(name, "GraphLaunch");
	role.exposes_memory = strstr(name, "MemHandle") || strstr(name, "Export") ||
			      strstr(name, "Import") || strstr(name, "Graphics");
	return role;
}

static struct site_role role_of_call(const char *category, const char *name)
{
	bool is_openmp = strcmp(category, CALL_OPENMP) == 0;
	bool is_directive = is_openmp || strcmp(category, CALL_OPENACC) == 0;
	return (struct site_role){
		.role = ROLE_CALL,
		.kind = OP_OTHER,
		.is_directive = is_directive,
		.is_openmp = is_openmp,
		.opens_data = IS_ONE_OF(name, "acc data", "acc enter data", "omp target data",
					"omp target enter data"),
		.maps_data = is_directive && !strstr(name, "update") && !strstr(name, "memcpy"),
		.exposes_memory = IS_ONE_OF(name, "acc host_data", "acc_deviceptr", "acc_malloc",
					    "acc_map_data", "acc_get_cuda_stream",
					    "clCreateSubBuffer", "clCreateImage"),
		.polls = IS_ONE_OF(name, "acc_async_test", "acc_async_test_all"),
		.never_stages = true,
		.waits_for_all = is_directive || !strstr(name, "WaitFor"),
		.names_waits = strcmp(category, CALL_VULKAN) != 0,
	};
}

static enum role role_of_mark(const char *category)
{
	static const char *const categories[] = {
		[ROLE_IGNORED] = "Trace", // PyTorch's span of its own profiling.
		[ROLE_COPY] = MARK_COPY,
		[ROLE_FILTERED] = MARK_FILTERED,
		[ROLE_WAIT] = MARK_WAIT,
		[ROLE_EVENT] = MARK_EVENT,
		[ROLE_PYTORCH_WAIT] = "cuda_sync",
		[ROLE_QUEUE] = MARK_QUEUE,
		[ROLE_GRAPH_EDGE] = MARK_GRAPH_EDGE,
		[ROLE_ARRAY] = MARK_ARRAY,
		[ROLE_GIVEN_OUT] = MARK_GIVEN_OUT,
		[ROLE_LIMITS] = MARK_DEVICE,
	};
	for (enum role role = ROLE_IGNORED; role < ARRAY_SIZE(categories); role++) {
		if (strcmp(category, categories[role]) == 0)
			return role;
	}
	if (strcmp(category, MARK_PART) == 0)
		return ROLE_COPY;
	return strcmp(category, WORK_WAIT) == 0 ? ROLE_WAIT : ROLE_ZONE;
}

static struct site_role classify(const char *category, const char *name)
{
	static const char *const work[OP_KINDS] = {
		WORK_ALLOC, WORK_H2D,	 WORK_KERNEL, WORK_D2H,
		WORK_D2D,   WORK_MEMSET, WORK_FREE,   WORK_OTHER
	};
	bool collective = strncmp(name, "nccl", 4) == 0 || strncmp(name, "rccl", 4) == 0;
	for (enum op_kind kind = 0; kind < OP_KINDS; kind++) {
		if (strcmp(category, work[kind]) == 0)
			return (struct site_role){ .role = ROLE_OP,
						   .kind = kind,
						   .collective = collective };
	}
	// PyTorch's, and those that it had before version 1.13.
	if (IS_ONE_OF(category, "kernel", "Kernel"))
		return (struct site_role){ .role = ROLE_OP,
					   .kind = OP_KERNEL,
					   .collective = collective };
	if (IS_ONE_OF(category, "gpu_memcpy", "Memcpy"))
		return (struct site_role){ .role = ROLE_OP, .kind = kind_of_copy(name) };
	if (IS_ONE_OF(category, "gpu_memset", "Memset"))
		return (struct site_role){ .role = ROLE_OP, .kind = OP_MEMSET };
	if (IS_ONE_OF(category, CALL_CUDA_RUNTIME, CALL_CUDA_DRIVER, "Runtime"))
		return role_of_cuda_call(name);

	if (IS_ONE_OF(category, CALL_OPENACC, CALL_OPENMP, CALL_OPENCL, CALL_VULKAN))
		return role_of_call(category, name);
	return (struct site_role){ .role = role_of_mark(category),
				   .is_mpi = strncmp(name, "MPI_", 4) == 0 };
}

void gpu_classify_until(struct site_roles *roles, uint32_t site)
{
	const struct catalog *catalog = roles->catalog;
	for (uint32_t id = (uint32_t)roles->count; id <= site; id++)
		VECTOR_PUSH(
			roles,
			classify(catalog_string(catalog, catalog_site(catalog, id)->category).data,
				 catalog_site_name(catalog, id).data));
}

int64_t gpu_element_bytes(struct str type)
{
	static const struct {
		const char *name;
		int64_t bytes;
	} types[] = { { "Byte", 1 },	      { "Char", 1 },	      { "Bool", 1 },
		      { "Float8_e4m3fn", 1 }, { "Float8_e5m2", 1 },   { "Half", 2 },
		      { "BFloat16", 2 },      { "Short", 2 },	      { "Float", 4 },
		      { "Int", 4 },	      { "Double", 8 },	      { "Long", 8 },
		      { "ComplexFloat", 8 },  { "ComplexDouble", 16 } };
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (str_equal(type, str_from(types[i].name)))
			return types[i].bytes;
	}
	return 0;
}
