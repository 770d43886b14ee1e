/*
 * A stand-in for the NVIDIA driver and the live half of CUPTI; it is loaded under both names. It
 * fills the agent's buffers with the toolkit's newest records, and the real CUPTI walks them.
 */
#include "cuda_stand_in.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_TimestampCallbackFunc clock_callback;
static CUpti_CallbackFunc callback;
static bool enabled[CUPTI_ACTIVITY_KIND_COUNT], watched[CUPTI_CB_DOMAIN_SIZE][1024], by_tid;
static bool has_driver, counts_migrations;
static uint8_t *buffer;
static size_t capacity, used, dropped, depth;
static uint64_t externals[8];
static uint32_t correlation;
static pthread_mutex_t buffer_lock = PTHREAD_MUTEX_INITIALIZER;

#define REAL(function) ((__typeof__(&(function)))dlsym(dlopen(REAL_CUPTI, RTLD_NOW), #function))

CUptiResult cuptiActivityGetNextRecord(uint8_t *data, size_t size, CUpti_Activity **record)
{
	static __typeof__(&cuptiActivityGetNextRecord) real;
	real = real ? real : REAL(cuptiActivityGetNextRecord);
	return real(data, size, record);
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
	return REAL(cuptiGetCallbackName)(domain, id, name);
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
	return REAL(cuptiGetResultString)(result, text);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc function,
			   void *data)
{
	callback = function;
	*subscriber = (CUpti_SubscriberHandle)(void *)&callback;
	return getenv("CUPTI_TAKEN") ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED :
				       CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
	return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityFlushPeriod(uint32_t ms)
{
	return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle subscriber,
				CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
	watched[domain][id] = on;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type)
{
	by_tid = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc function)
{
	clock_callback = function;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc get,
					   CUpti_BuffersCallbackCompleteFunc put)
{
	request = get;
	complete = put;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
	if (kind == CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER && !counts_migrations)
		return CUPTI_ERROR_NOT_READY;
	enabled[kind] = true;
	enabled[CUPTI_ACTIVITY_KIND_CDP_KERNEL] = enabled[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL];
	return clock_callback && request && kind != CUPTI_ACTIVITY_KIND_KERNEL ?
		       CUPTI_SUCCESS :
		       CUPTI_ERROR_NOT_COMPATIBLE;
}

static void hand_over(void)
{
	if (buffer)
		complete(NULL, 0, buffer, capacity, used);
	buffer = NULL;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
	pthread_mutex_lock(&buffer_lock);
	hand_over();
	pthread_mutex_unlock(&buffer_lock);
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *ret)
{
	*ret = dropped;
	dropped = 0;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPushExternalCorrelationId(CUpti_ExternalCorrelationKind kind, uint64_t id)
{
	externals[depth++] = id;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPopExternalCorrelationId(CUpti_ExternalCorrelationKind kind, uint64_t *ret)
{
	if (!depth)
		abort();
	*ret = externals[--depth];
	return CUPTI_SUCCESS;
}

CUptiResult
cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig *counters,
					   uint32_t count)
{
	counts_migrations = has_driver && !getenv("NO_MIGRATIONS");
	return counts_migrations ? CUPTI_SUCCESS : CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED;
}

CUptiResult cuptiGetContextId(CUcontext context, uint32_t *ret)
{
	*ret = CONTEXT_ID;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *ret)
{
	*ret = 0;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *ret)
{
	*ret = (uintptr_t)node;
	return CUPTI_SUCCESS;
}

CUresult cuDriverGetVersion(int *ret)
{
	const char *version = getenv("DRIVER_VERSION");
	*ret = version ? (int)strtol(version, NULL, 10) : CUDA_VERSION;
	return CUDA_SUCCESS;
}

#define THE_CONTEXT ((CUcontext)(void *)&correlation)

static void announce(CUpti_CallbackId id, void *descriptor)
{
	if (watched[CUPTI_CB_DOMAIN_RESOURCE][id])
		callback(NULL, CUPTI_CB_DOMAIN_RESOURCE, id,
			 &(CUpti_ResourceData){ THE_CONTEXT, .resourceDescriptor = descriptor });
}

void stand_in_graph(CUpti_CallbackId id, CUpti_GraphData data)
{
	announce(id, &data);
}

void stand_in_start(void)
{
	static bool started;
	const char *path = getenv("CUDA_INJECTION64_PATH");
	void *agent = path && !started ? dlopen(path, RTLD_NOW) : NULL;
	started = true;
	if (!agent)
		return;
	((int (*)(void))dlsym(agent, "InitializeInjection"))();
	has_driver = true;
	announce(CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, NULL);
	announce(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, NULL);
	PUT(CUpti_ActivityDevice5, .kind = CUPTI_ACTIVITY_KIND_DEVICE, .isCudaVisible = 1,
	    .numMultiprocessors = 4, .numThreadsPerWarp = 32, .maxWarpsPerMultiprocessor = 64,
	    .maxBlocksPerMultiprocessor = 32, .maxRegistersPerMultiprocessor = 65536,
	    .maxSharedMemoryPerMultiprocessor = 65536);
	PUT(CONTEXT_RECORD, .kind = CUPTI_ACTIVITY_KIND_CONTEXT, .contextId = CONTEXT_ID,
	    .nullStreamId = DEFAULT_STREAM);
}

uint64_t stand_in_now(void)
{
	return clock_callback ? clock_callback() : 1;
}

void stand_in_drop(size_t count)
{
	dropped += count;
}

void stand_in_put(const void *record, size_t size)
{
	size_t most;
	if (!enabled[((const CUpti_Activity *)record)->kind])
		return;
	pthread_mutex_lock(&buffer_lock);
	if (used + size > capacity)
		hand_over();
	if (!buffer) {
		request(&buffer, &capacity, &most);
		used = 0;
	}
	memcpy(buffer + used, record, size);
	used += size;
	pthread_mutex_unlock(&buffer_lock);
}

void stand_in_fail(void)
{
	callback(NULL, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR,
		 &(CUpti_StateData){ .notification.result = CUPTI_ERROR_OUT_OF_MEMORY });
}

static void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, CUpti_ApiCallbackSite site,
		      const void *parameters)
{
	static uint64_t kept[CUPTI_CB_DOMAIN_SIZE];
	int result = 0;
	if (parameters && watched[domain][id])
		callback(NULL, domain, id,
			 &(CUpti_CallbackData){ .callbackSite = site,
						.functionParams = parameters,
						.functionReturnValue = &result,
						.context = THE_CONTEXT,
						.correlationData = &kept[domain],
						.correlationId = correlation });
}

/** The driver's call within a call of the runtime, or 0. Their parameters start alike. */
static CUpti_CallbackId inner_call(CUpti_CallbackId id, const cudaMemcpy_v3020_params *copy)
{
	if (id == CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000)
		return CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel;
	return id == CUPTI_RUNTIME_TRACE_CBID_cudaMemcpy_v3020 && copy &&
			       copy->kind == cudaMemcpyHostToDevice ?
		       CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2 :
		       0;
}

uint32_t stand_in_call(CUpti_ActivityKind kind, CUpti_CallbackId id, uint64_t start, uint64_t end,
		       const void *parameters)
{
	bool is_runtime = kind == CUPTI_ACTIVITY_KIND_RUNTIME;
	CUpti_CallbackDomain domain =
		is_runtime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
	CUpti_CallbackId inner = is_runtime ? inner_call(id, parameters) : 0;
	correlation++;
	call_back(domain, id, CUPTI_API_ENTER, parameters);
	call_back(CUPTI_CB_DOMAIN_DRIVER_API, inner, CUPTI_API_ENTER, parameters);
	call_back(CUPTI_CB_DOMAIN_DRIVER_API, inner, CUPTI_API_EXIT, parameters);
	call_back(domain, id, CUPTI_API_EXIT, parameters);
	if (depth)
		PUT(CUpti_ActivityExternalCorrelation,
		    .kind = CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION,
		    .externalKind = CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2,
		    .externalId = externals[depth - 1], .correlationId = correlation);
	PUT(CUpti_ActivityAPI, .kind = kind, .cbid = id, .start = start, .end = end,
	    .threadId = by_tid ? (uint32_t)gettid() : 1, .correlationId = correlation);
	return correlation;
}

void stand_in_work(int kind, size_t size)
{
	static const CUpti_CallbackId calls[] = { CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2,
						  CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2,
						  CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
						  CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2,
						  CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2 };
	static uint64_t busy_until;
	uint64_t now = stand_in_now(), start = now > busy_until ? now : busy_until;
	static const char source[1 << 16];
	cuMemcpyHtoDAsync_v2_params upload = { 1, source, size, NULL };
	uint32_t id = stand_in_call(CUPTI_ACTIVITY_KIND_DRIVER, calls[kind], now, now + 1,
				    kind == 1 && size <= sizeof(source) ? &upload : NULL);
	if (kind == 2)
		PUT(KERNEL_RECORD, .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .start = start,
		    .end = busy_until = start + 5000, .streamId = 13, .gridX = 80, .blockX = 32,
		    .correlationId = id, .name = "queues$_omp_fn$0");
	else if (kind % 2)
		PUT(COPY_RECORD, .kind = CUPTI_ACTIVITY_KIND_MEMCPY,
		    .copyKind = kind == 1 ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD :
					    CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
		    .bytes = size, .start = start, .end = busy_until = start + 1000, .streamId = 13,
		    .correlationId = id);
	else
		PUT(MEMORY_RECORD, .kind = CUPTI_ACTIVITY_KIND_MEMORY2,
		    .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, .bytes = size,
		    .timestamp = now,
		    .memoryOperationType = kind ? CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE :
						  CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
		    .correlationId = id);
}

/* NCCL, with communicators of four ranks. A group has one kernel, whose call takes no time. */

static int group_depth;

static int launch_collective(void)
{
	uint64_t now = stand_in_now();
	if (!group_depth)
		PUT(KERNEL_RECORD, .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .start = now + 1,
		    .end = now + 2, .streamId = 20, .name = "ncclDevKernel",
		    .correlationId = stand_in_call(CUPTI_ACTIVITY_KIND_RUNTIME,
						   CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000,
						   now, now + 1, ""));
	return 0;
}

int ncclGroupStart(void)
{
	group_depth++;
	return 0;
}

int ncclGroupEnd(void)
{
	group_depth--;
	return launch_collective();
}

int ncclCommCount(const void *communicator, int *ret)
{
	*ret = 4;
	return 0;
}

int ncclAllGather(const void *from, void *to, size_t count, int type, void *communicator,
		  void *stream)
{
	return launch_collective();
}

int ncclSend(const void *from, size_t count, int type, int peer, void *communicator, void *stream)
{
	return launch_collective();
}

int ncclRecv(void *to, size_t count, int type, int peer, void *communicator, void *stream)
{
	return launch_collective();
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,misc-unused-parameters)
