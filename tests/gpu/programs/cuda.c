/* What CUPTI would report of a CUDA program. Times are made up, in microseconds from a start. */
#include "cuda_stand_in.h"

#include <dlfcn.h>
#include <lever/lever.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEVICE_ADDRESS ((void *)0x7000000)
#define AT(from, to) .start = at(from), .end = at(to)

static uint64_t origin;
static char host[1 << 16];

static uint64_t at(uint64_t us)
{
	return origin + us * 1000;
}

#define CALL(name, from, to, parameters)                                                      \
	stand_in_call(CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_##name, at(from), \
		      at(to), parameters)

static void memory(uint32_t id, CUpti_ActivityMemoryOperationType type,
		   CUpti_ActivityMemoryKind kind, uint64_t us)
{
	PUT(MEMORY_RECORD, .kind = CUPTI_ACTIVITY_KIND_MEMORY2, .memoryOperationType = type,
	    .memoryKind = kind, .address = (uintptr_t)DEVICE_ADDRESS, .bytes = 1 << 20,
	    .timestamp = at(us), .correlationId = id);
}

static void copy(uint32_t id, CUpti_ActivityMemcpyKind kind, uint64_t from, uint64_t to)
{
	PUT(COPY_RECORD, .kind = CUPTI_ACTIVITY_KIND_MEMCPY, .copyKind = (uint8_t)kind,
	    .bytes = sizeof(host), AT(from, to), .streamId = 7, .correlationId = id + 1000,
	    .runtimeCorrelationId = id);
}

static void upload(const void *from, uint64_t us)
{
	cudaMemcpy_v3020_params parameters = { DEVICE_ADDRESS, from, sizeof(host),
					       cudaMemcpyHostToDevice };
	copy(CALL(cudaMemcpy_v3020, us, us + 20, &parameters), CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
	     us + 5, us + 15);
}

static void kernel(uint32_t id, uint32_t stream, uint64_t from, uint64_t to, uint32_t graph)
{
	PUT(KERNEL_RECORD, .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, AT(from, to),
	    .streamId = stream, .gridX = 128, .gridY = 2, .gridZ = 1, .blockX = 256, .blockY = 1,
	    .blockZ = 1, .registersPerThread = 64, .staticSharedMemory = 1024, .correlationId = id,
	    .graphId = graph, .name = graph ? "node" : "_Z5scaleIfEvPT_i");
}

static void every_kind(void)
{
	memory(CALL(cudaMalloc_v3020, 0, 30, NULL), CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
	       CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, 20);
	memory(CALL(cudaMallocHost_v3020, 30, 40, NULL),
	       CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION, CUPTI_ACTIVITY_MEMORY_KIND_PINNED,
	       35);
	upload(host, 40);
	// The kernel runs during the next call, which a join by time would blame.
	uint32_t scale = CALL(__cudaLaunchKernel_v13000, 60, 65, NULL);
	uint32_t fill = CALL(cudaMemsetAsync_v3020, 70, 75, NULL);
	PUT(CUpti_ActivityMemset4, .kind = CUPTI_ACTIVITY_KIND_MEMSET, .bytes = 512, AT(80, 90),
	    .streamId = 8, .correlationId = fill);
	kernel(scale, 7, 72, 172, 0);
	uint32_t wait = CALL(cudaDeviceSynchronize_v3020, 80, 175, NULL);
	PUT(WAIT_RECORD, .kind = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
	    .type = CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE, AT(81, 174),
	    .correlationId = wait, .contextId = CONTEXT_ID, .streamId = UINT32_MAX,
	    .cudaEventId = UINT32_MAX);
	upload(host, 180);
	uint32_t whole = CALL(cudaGraphLaunch_v10000, 200, 205, NULL);
	if (getenv("WHOLE")) {
		PUT(GRAPH_RECORD, .kind = CUPTI_ACTIVITY_KIND_GRAPH_TRACE, AT(210, 230),
		    .graphId = 2, .streamId = 7, .correlationId = whole);
	} else {
		kernel(whole, 7, 210, 220, 2);
		kernel(whole, 7, 220, 230, 2);
	}
	copy(CALL(cudaMemcpy_v3020, 210, 245, NULL), CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, 230, 240);
	copy(CALL(cudaMemcpy_v3020, 250, 260, NULL), CUPTI_ACTIVITY_MEMCPY_KIND_DTOD, 252, 256);
	copy(CALL(cudaMemcpy_v3020, 260, 270, NULL), CUPTI_ACTIVITY_MEMCPY_KIND_HTOH, 262, 266);
	uint32_t peer = CALL(cudaMemcpyPeer_v4000, 270, 280, NULL);
	PUT(CUpti_ActivityMemcpyPtoP4, .kind = CUPTI_ACTIVITY_KIND_MEMCPY2, .bytes = 100,
	    AT(272, 278), .streamId = 7, .correlationId = peer);
	memory(CALL(cudaFree_v3020, 280, 300, NULL), CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE,
	       CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, 290);
}

static void faults(void)
{
	kernel(5555, 7, 10, 20, 0);
	PUT(KERNEL_RECORD, .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
	    .correlationId = CALL(cudaLaunchKernel_v7000, 20, 25, NULL));
	upload(DEVICE_ADDRESS, 30);
	stand_in_drop(42);
}

static void launch(const char *name, uint32_t id, uint32_t stream, uint64_t from, uint64_t to,
		   uint64_t node)
{
	PUT(KERNEL_RECORD, .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, AT(from, to),
	    .name = name, .streamId = stream, .correlationId = id, .graphId = node != 0,
	    .graphNodeId = node);
}

#define WAIT(what, call, from, to, stream, event)                                        \
	PUT(WAIT_RECORD, .kind = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, AT(from, to),      \
	    .type = CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_##what, .contextId = CONTEXT_ID, \
	    .correlationId = CALL(call, from, to, NULL), .streamId = (uint32_t)(stream), \
	    .cudaEventId = (uint32_t)(event))

/** "second" waits for "first" by an event, though "bystander" ends just before it starts. */
static void events(void)
{
	launch("first", CALL(cudaLaunchKernel_v7000, 0, 5, NULL), 8, 10, 1010, 0);
	PUT(EVENT_RECORD, .kind = CUPTI_ACTIVITY_KIND_CUDA_EVENT, .contextId = CONTEXT_ID,
	    .streamId = 8, .eventId = 0, .correlationId = CALL(cudaEventRecord_v3020, 5, 10, NULL));
	launch("bystander", CALL(cudaLaunchKernel_v7000, 10, 15, NULL), 10, 20, 900, 0);
	WAIT(STREAM_WAIT_EVENT, cudaStreamWaitEvent_v3020, 15, 20, 9, 0);
	launch("second", CALL(cudaLaunchKernel_v7000, 20, 25, NULL), 9, 1010, 2010, 0);
	WAIT(STREAM_SYNCHRONIZE, cudaStreamSynchronize_v3020, 25, 2010, 9, -1);
	PUT(CUpti_ActivityStream, .kind = CUPTI_ACTIVITY_KIND_STREAM, .contextId = CONTEXT_ID,
	    .streamId = 8, .flag = CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT);
	PUT(CUpti_ActivityStream, .kind = CUPTI_ACTIVITY_KIND_STREAM, .contextId = CONTEXT_ID,
	    .streamId = 9, .flag = CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING);
}

#define NODE(id) ((CUgraphNode)(id)) // NOLINT(performance-no-int-to-ptr)

/** "join" needs "long" and "short". What runs is a clone, whose nodes have other ids. */
static void graph(void)
{
	for (uintptr_t node = 1; node <= 2; node++)
		stand_in_graph(CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED,
			       (CUpti_GraphData){ .node = NODE(3), .dependency = NODE(node) });
	for (uintptr_t node = 1; node <= 3; node++)
		stand_in_graph(
			CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
			(CUpti_GraphData){ .node = NODE(10 + node), .originalNode = NODE(node) });
	uint32_t id = CALL(cudaGraphLaunch_v10000, 0, 5, NULL);
	launch("long", id, 8, 10, 1010, 11);
	launch("short", id, 9, 10, 810, 12);
	launch("join", id, 10, 1010, 1110, 13);
	WAIT(CONTEXT_SYNCHRONIZE, cudaDeviceSynchronize_v3020, 5, 1110, -1, -1);
}

static void managed(void)
{
	memory(CALL(cudaMallocManaged_v6000, 0, 5, NULL),
	       CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED,
	       2);
	kernel(CALL(cudaLaunchKernel_v7000, 5, 10, NULL), 7, 10, 100, 0);
	for (uint64_t i = 0; i < 3; i++)
		PUT(MIGRATION_RECORD, .kind = CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER,
		    .counterKind =
			    i < 2 ? CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD :
				    CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
		    .value = 65536, AT(20 + 50 * i, 30 + 50 * i));
}

static void upload_async(uint64_t us)
{
	cudaMemcpyAsync_v3020_params parameters = { DEVICE_ADDRESS, host, sizeof(host),
						    cudaMemcpyHostToDevice, NULL };
	copy(CALL(cudaMemcpyAsync_v3020, us, us + 5, &parameters), CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
	     us + 5, us + 8);
}

/** A function that is queued on a stream may be what fills the next upload. */
static void filled_late(void)
{
	upload_async(0);
	CALL(cudaLaunchHostFunc_v10000, 10, 15, "");
	upload_async(20);
	CALL(cudaDeviceSynchronize_v3020, 30, 35, "");
	upload_async(40);
}

/** No kernel reads the first upload, but something else may. */
static void overwritten(void)
{
	if (getenv("SHARED"))
		CALL(cudaIpcOpenMemHandle_v4010, 0, 5, NULL);
	upload(host, 10);
	host[0]++;
	usleep(100);
	upload(host, (stand_in_now() - origin) / 1000); // After what the agent marked just now.
}

static void collectives(void)
{
	ncclAllGather(host, host, 1000, NCCL_FLOAT, host, NULL);
	ncclGroupStart();
	ncclSend(host, 100, NCCL_HALF, 1, host, NULL);
	ncclSend(host, 200, NCCL_HALF, 2, host, NULL);
	ncclRecv(host, 250, NCCL_HALF, 1, host, NULL);
	ncclGroupEnd();
}

static void abrupt(void)
{
	uint32_t parent = CALL(cudaLaunchKernel_v7000, 0, 5, NULL);
	kernel(parent, 7, 10, 20, 0);
	PUT(CUpti_ActivityCdpKernel, .kind = CUPTI_ACTIVITY_KIND_CDP_KERNEL, AT(20, 30),
	    .streamId = 7, .correlationId = parent, .name = "child");
	sleep(1);
	_exit(0);
}

/** Usage: gpu_cuda [CASE [MORE_KERNELS [LIBRARY_TO_LOAD]]] */
int main(int argc, char **argv)
{
	if (argc > 3 && !dlopen(argv[3], RTLD_NOW))
		return 1;
	stand_in_start();
	LEVER_ZONE("solve"); // zone
	origin = stand_in_now() + 10000;
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "", every_kind },
		{ "faults", faults },
		{ "abrupt", abrupt },
		{ "fatal", stand_in_fail },
		{ "events", events },
		{ "graph", graph },
		{ "managed", managed },
		{ "filled_late", filled_late },
		{ "overwritten", overwritten },
		{ "collectives", collectives },
	};
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		if (strcmp(argc < 2 ? "" : argv[1], cases[i].name) == 0)
			cases[i].run();
	}
	// Enough for many buffers.
	for (uint64_t i = 0; argc > 2 && i < strtoull(argv[2], NULL, 10); i++)
		kernel(CALL(cudaLaunchKernel_v7000, 10 * i, 10 * i + 6, NULL), 7, 10 * i + 7,
		       10 * i + 9, 0);
	usleep(1000);
	puts("done");
	return 0;
}
