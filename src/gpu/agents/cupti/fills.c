/*
 * Whether queued work may yet write to the host's memory. If so, an async upload is not hashed, as
 * what it sends may not be there yet. Plain downloads are not counted here: the trace has their
 * addresses and times, so its reader can tell exactly.
 */
#include "gpu/agents/cupti/library.h"

#include <pthread.h>

#define CALL_IDS_MAX 1024

enum effect {
	NO_EFFECT,
	FILLS, // It queues work that may write there, or holds a stream until the host has.
	LAUNCHES_GRAPH,
	MAPS, // From now on any kernel may write there.
	SETTLES, // It waits for all of a context's work.
};

static uint8_t effects[2][CALL_IDS_MAX]; // The driver's, then the runtime's.

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t queued, settled; // Counts of such work.
static CUcontext owner; // Of all that is not settled; NULL if there are several.
static bool is_mapped;

/** By name, since each release of CUDA has more variants of each call. */
static enum effect effect_of(const char *name)
{
	static const struct {
		const char *part;
		enum effect effect;
	} parts[] = {
		{ "LaunchHostFunc", FILLS },
		{ "StreamAddCallback", FILLS },
		{ "StreamWaitValue", FILLS },
		{ "StreamBatchMemOp", FILLS },
		{ "WaitExternalSemaphores", FILLS },
		{ "Memcpy2DAsync", FILLS },
		{ "Memcpy3DAsync", FILLS },
		{ "BatchAsync", FILLS },
		{ "FromArrayAsync", FILLS },
		{ "FromSymbolAsync", FILLS },
		{ "AtoHAsync", FILLS },
		{ "GraphLaunch", LAUNCHES_GRAPH },
		{ "cudaHostGetDevicePointer", MAPS },
		{ "cuMemHostGetDevicePointer", MAPS },
		{ "cudaDeviceSynchronize", SETTLES },
		{ "cuCtxSynchronize", SETTLES },
	};
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (strstr(name, parts[i].part))
			return parts[i].effect;
	}
	return NO_EFFECT;
}

void fills_enable(CUpti_SubscriberHandle subscriber)
{
	for (int is_runtime = 0; is_runtime < 2; is_runtime++) {
		for (CUpti_CallbackId id = 1; id < CALL_IDS_MAX; id++) {
			const char *name = NULL;
			if (cupti.GetCallbackName(api_domain(is_runtime), id, &name) ==
				    CUPTI_SUCCESS &&
			    name)
				effects[is_runtime][id] = (uint8_t)effect_of(name);
			if (effects[is_runtime][id])
				cupti.EnableCallback(1, subscriber, api_domain(is_runtime), id);
		}
	}
}

void fills_add(CUcontext context)
{
	pthread_mutex_lock(&lock);
	owner = queued == settled || owner == context ? context : NULL;
	queued++;
	pthread_mutex_unlock(&lock);
}

bool fills_are_pending(void)
{
	pthread_mutex_lock(&lock);
	bool pending = queued != settled;
	pthread_mutex_unlock(&lock);
	return pending || LOAD(&is_mapped);
}

/** A wait covers what was queued when it began. */
static void settle(const CUpti_CallbackData *call)
{
	pthread_mutex_lock(&lock);
	if (call->callbackSite == CUPTI_API_ENTER)
		*call->correlationData = queued;
	else if (call_succeeded(call) && owner && owner == call->context)
		settled = GREATER(settled, *call->correlationData);
	pthread_mutex_unlock(&lock);
}

void fills_callback(bool is_runtime, CUpti_CallbackId id, const CUpti_CallbackData *call)
{
	enum effect effect = id < CALL_IDS_MAX ? effects[is_runtime][id] : NO_EFFECT;
	if (effect == SETTLES)
		settle(call);
	else if (effect == MAPS)
		STORE(&is_mapped, true);
	else if (call_succeeded(call) &&
		 (effect == FILLS || (effect == LAUNCHES_GRAPH && graphs_may_write_host())))
		fills_add(call->context);
}
