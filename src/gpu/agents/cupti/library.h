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

/** Record what a buffer of activity records holds. */
void activity_decode(uint8_t *buffer, size_t size);

/** Activity records have no addresses, so copies' arguments are taken from callbacks. */
void copies_enable(CUpti_SubscriberHandle subscriber);
void copies_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
		     const void *data);

#endif
