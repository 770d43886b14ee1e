/* CUPTI, loaded at run time so that lever starts without it. */
#ifndef LEVER_GPU_AGENTS_CUPTI_LIBRARY_H
#define LEVER_GPU_AGENTS_CUPTI_LIBRARY_H

#include "gpu/agents/work.h"

#include <cupti.h>

// clang-format off
#define CUPTI_FUNCTIONS(X) \
	X(ActivityEnable) X(ActivityFlushAll) X(ActivityFlushPeriod) X(ActivityGetNextRecord) \
	X(ActivityGetNumDroppedRecords) X(ActivityPopExternalCorrelationId) \
	X(ActivityPushExternalCorrelationId) X(ActivityRegisterCallbacks) \
	X(ActivityRegisterTimestampCallback) X(EnableCallback) X(GetCallbackName) \
	X(ActivityConfigureUnifiedMemoryCounter) X(GetContextId) X(GetDeviceId) X(GetGraphNodeId) \
	X(GetResultString) X(SetThreadIdType) X(Subscribe) X(Unsubscribe)
// clang-format on

#define CUPTI_MEMBER(name) __typeof__(&cupti##name) name; // NOLINT(bugprone-macro-parentheses)
extern struct cupti {
	CUPTI_FUNCTIONS(CUPTI_MEMBER)
} cupti;

#define EXTERNAL_KIND CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2

/** The id of the call with this correlation id. */
static inline uint64_t call_id(uint32_t correlation)
{
	return correlation ? 4 * AGENT_ID_LIMIT + correlation : 0;
}

static inline CUpti_CallbackDomain api_domain(bool is_runtime)
{
	return is_runtime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
}

/** Whether this is the callback at the end of a call, and that went well. */
static inline bool call_succeeded(const CUpti_CallbackData *call)
{
	return call->callbackSite == CUPTI_API_EXIT && !*(const int *)call->functionReturnValue;
}

/** NULL unless this process is being recorded through CUPTI. */
CUpti_SubscriberHandle cupti_subscriber(void);

/** Whether another agent is recording this thread's call to CUDA, as an operation of its own. */
bool in_traced_operation(void);

/** Record what a buffer of activity records holds. */
void activity_decode(uint8_t *buffer, size_t size);

/** Mark an event, a stream, a context or a device. Other kinds of record are ignored. */
void order_take_record(const CUpti_Activity *record);

/** Put the fields that say what waits, and for what. */
void order_describe_wait(const CUpti_ActivitySynchronization *wait, struct fields *fields);

/** Activity records have no addresses, so copies' arguments are taken from callbacks. */
void copies_enable(CUpti_SubscriberHandle subscriber);
void copies_callback(bool is_runtime, CUpti_CallbackId id, const CUpti_CallbackData *call);

void fills_enable(CUpti_SubscriberHandle subscriber);
void fills_callback(bool is_runtime, CUpti_CallbackId id, const CUpti_CallbackData *call);
/** Work that may write to the host's memory has been queued. */
void fills_add(CUcontext context);
bool fills_are_pending(void);

void nccl_callback(bool is_runtime, CUpti_CallbackId id, const CUpti_CallbackData *call);

void resources_enable(CUpti_SubscriberHandle subscriber);
void resources_callback(CUpti_CallbackId id, const CUpti_ResourceData *resource);
/** NOT_GIVEN if the context is unknown. */
int64_t context_device(uint32_t id);
/** The node that this one is a clone of, or else itself. */
uint64_t original_node(uint64_t node);
bool graphs_may_write_host(void);
bool migrations_are_recorded(void);

#endif
