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
static bool enabled[CUPTI_ACTIVITY_KIND_COUNT], watched[1024], by_tid;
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
	watched[id] |= domain == CUPTI_CB_DOMAIN_RUNTIME_API;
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

// NOLINTEND(readability-inconsistent-declaration-parameter-name,misc-unused-parameters)

void stand_in_start(void)
{
	static bool started;
	const char *path = getenv("CUDA_INJECTION64_PATH");
	void *agent = path && !started ? dlopen(path, RTLD_NOW) : NULL;
	started = true;
	if (agent)
		((int (*)(void))dlsym(agent, "InitializeInjection"))();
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

uint32_t stand_in_call(CUpti_ActivityKind kind, CUpti_CallbackId id, uint64_t start, uint64_t end,
		       const void *parameters)
{
	int result = 0;
	correlation++;
	if (parameters && watched[id])
		callback(NULL, CUPTI_CB_DOMAIN_RUNTIME_API, id,
			 &(CUpti_CallbackData){ .callbackSite = CUPTI_API_EXIT,
						.functionParams = parameters,
						.functionReturnValue = &result,
						.correlationId = correlation });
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
	uint32_t id = stand_in_call(CUPTI_ACTIVITY_KIND_DRIVER, calls[kind], now, now + 1, NULL);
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
