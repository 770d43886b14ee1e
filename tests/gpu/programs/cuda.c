/* What CUPTI would report of a CUDA program. Times are made up, in microseconds from a start. */
#include "cuda_stand_in.h"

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
	    .blockZ = 1, .correlationId = id, .graphId = graph,
	    .name = graph ? "node" : "_Z5scaleIfEvPT_i");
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
	uint32_t launch = CALL(__cudaLaunchKernel_v13000, 60, 65, NULL);
	uint32_t fill = CALL(cudaMemsetAsync_v3020, 70, 75, NULL);
	PUT(CUpti_ActivityMemset4, .kind = CUPTI_ACTIVITY_KIND_MEMSET, .bytes = 512, AT(80, 90),
	    .streamId = 8, .correlationId = fill);
	kernel(launch, 7, 72, 172, 0);
	uint32_t wait = CALL(cudaDeviceSynchronize_v3020, 80, 175, NULL);
	PUT(CUpti_ActivitySynchronization2, .kind = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
	    .type = CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE, AT(81, 174),
	    .correlationId = wait, .streamId = UINT32_MAX);
	upload(host, 180);
	uint32_t graph = CALL(cudaGraphLaunch_v10000, 200, 205, NULL);
	if (getenv("WHOLE")) {
		PUT(CUpti_ActivityGraphTrace2, .kind = CUPTI_ACTIVITY_KIND_GRAPH_TRACE,
		    AT(210, 230), .graphId = 2, .streamId = 7, .correlationId = graph);
	} else {
		kernel(graph, 7, 210, 220, 2);
		kernel(graph, 7, 220, 230, 2);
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

static void abrupt(void)
{
	uint32_t launch = CALL(cudaLaunchKernel_v7000, 0, 5, NULL);
	kernel(launch, 7, 10, 20, 0);
	PUT(CUpti_ActivityCdpKernel, .kind = CUPTI_ACTIVITY_KIND_CDP_KERNEL, AT(20, 30),
	    .streamId = 7, .correlationId = launch, .name = "child");
	sleep(1);
	_exit(0);
}

int main(int argc, char **argv)
{
	stand_in_start();
	LEVER_ZONE("solve"); // zone
	origin = stand_in_now() + 10000;
	if (argc < 2)
		every_kind();
	else if (strcmp(argv[1], "faults") == 0)
		faults();
	else if (strcmp(argv[1], "abrupt") == 0)
		abrupt();
	else if (strcmp(argv[1], "fatal") == 0)
		stand_in_fail();
	// Enough for many buffers.
	for (uint64_t i = 0; argc > 2 && i < strtoull(argv[2], NULL, 10); i++)
		kernel(CALL(cudaLaunchKernel_v7000, 10 * i, 10 * i + 6, NULL), 7, 10 * i + 7,
		       10 * i + 9, 0);
	usleep(1000);
	puts("done");
	return 0;
}
