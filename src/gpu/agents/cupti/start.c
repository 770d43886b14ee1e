/* Starts and stops CUPTI. The driver loads this, by CUDA_INJECTION64_PATH, when CUDA is first used.
 */
#include "format/cupti_library.h"
#include "gpu/agents/cupti/library.h"
#include "gpu/agents/ticker.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// CUPTI keeps a buffer while any of its work is running, so small ones lose less in a crash.
#define BUFFER_BYTES (256u << 10)
#define FLUSH_PERIOD_MS 100

struct cupti cupti;
static CUpti_SubscriberHandle subscriber;
static pid_t owner;
static uint64_t buffers_out;
static bool has_failed; // CUPTI has then finalised itself.

static bool load(void)
{
	void *library = cupti_open(LEVER_CUPTI_FOLDER);
	bool whole = library;
#define CUPTI_FIND(name) whole = whole && (cupti.name = dlsym(library, "cupti" #name));
	CUPTI_FUNCTIONS(CUPTI_FIND)
	dlerror();
	return whole;
}

static bool check(CUptiResult result, const char *lost)
{
	if (result == CUPTI_SUCCESS)
		return true;
	const char *name = "an unknown error";
	char text[256];
	cupti.GetResultString(result, &name);
	if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
		snprintf(text, sizeof(text),
			 "%s: another profiler, such as Nsight or PyTorch's, holds CUPTI", lost);
	else if (result == CUPTI_ERROR_UNKNOWN || result == CUPTI_ERROR_NOT_INITIALIZED)
		snprintf(text, sizeof(text),
			 "%s: CUPTI found no NVIDIA driver, or one too old for it (%s)", lost,
			 name);
	else
		snprintf(text, sizeof(text), "%s: CUPTI answered %s", lost, name);
	lever_private_note(text, 0);
	return false;
}

static void count_dropped(CUcontext context, uint32_t stream)
{
	size_t dropped = 0;
	if (cupti.ActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS &&
	    dropped)
		lever_private_note("CUPTI dropped {} record{s}, so the totals are too low",
				   dropped);
}

static void give_buffer(uint8_t **ret, size_t *ret_size, size_t *ret_most_records)
{
	KEEP_ERRNO();
	*ret = malloc(BUFFER_BYTES);
	*ret_size = *ret ? BUFFER_BYTES : 0;
	*ret_most_records = 0;
	FETCH_ADD(&buffers_out, *ret != NULL);
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
			size_t used)
{
	KEEP_ERRNO();
	(void)size;
	if (buffer && used)
		activity_decode(buffer, used);
	FETCH_SUB(&buffers_out, buffer != NULL);
	free(buffer);
	count_dropped(context, stream);
}

static uint64_t now(void)
{
	return (uint64_t)lvr_monotonic_ns();
}

CUpti_SubscriberHandle cupti_subscriber(void)
{
	return LOAD(&owner) && !LOAD(&has_failed) ? subscriber : NULL;
}

/** A bit for each id that this thread has pushed, the latest lowest: set if it is an operation's.
 */
static __thread uint64_t pushed_operations;

bool in_traced_operation(void)
{
	return pushed_operations & 1;
}

static void push(uint64_t id)
{
	pushed_operations = pushed_operations << 1 | (id >= AGENT_ID_LIMIT);
	if (cupti_subscriber())
		cupti.ActivityPushExternalCorrelationId(EXTERNAL_KIND, id);
}

static void pop(void)
{
	uint64_t id;
	pushed_operations >>= 1;
	if (cupti_subscriber())
		cupti.ActivityPopExternalCorrelationId(EXTERNAL_KIND, &id);
}

static void flush(void)
{
	if (!LOAD(&has_failed))
		cupti.ActivityFlushAll(0);
}

static void on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
			const void *data)
{
	KEEP_ERRNO();
	(void)unused;
	if (!cupti_subscriber())
		return;
#if CUPTI_API_VERSION >= 22 // CUDA 12.4
	if (domain == CUPTI_CB_DOMAIN_STATE && id == CUPTI_CBID_STATE_FATAL_ERROR) {
		const CUpti_StateData *state = data;
		STORE(&has_failed, true);
		check(state->notification.result, "CUDA's recording stopped early");
		return;
	}
#endif
	bool is_runtime = domain == CUPTI_CB_DOMAIN_RUNTIME_API;
	if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
		resources_callback(id, data);
	} else if (is_runtime || domain == CUPTI_CB_DOMAIN_DRIVER_API) {
		fills_callback(is_runtime, id, data);
		copies_callback(is_runtime, id, data);
		nccl_callback(is_runtime, id, data);
	}
}

/** Work that is still running gets no times. Waiting for it could hold the exit up for good. */
static void finish(void)
{
	if (owner != getpid())
		return;
	ticker_stop();
	if (LOAD(&has_failed))
		return;
	check(cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED),
	      "the last CUDA records are lost");
	count_dropped(NULL, 0);
	if (LOAD(&buffers_out))
		lever_private_note(
			"CUPTI kept {} buffer{s} of records, which are lost; the program may have started a profiler of its own",
			LOAD(&buffers_out));
}

static void forked(void)
{
	owner = 0;
}

static void enable(void)
{
	static const struct {
		CUpti_ActivityKind kind;
		const char *lost;
	} kinds[] = {
		{ CUPTI_ACTIVITY_KIND_RUNTIME, "CUDA's runtime calls are not recorded" },
		{ CUPTI_ACTIVITY_KIND_DRIVER, "CUDA's driver calls are not recorded" },
		// KIND_KERNEL would make kernels run one at a time.
		{ CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, "CUDA's kernels are not recorded" },
		{ CUPTI_ACTIVITY_KIND_MEMCPY, "CUDA's copies are not recorded" },
		{ CUPTI_ACTIVITY_KIND_MEMCPY2, "CUDA's copies between devices are not recorded" },
		{ CUPTI_ACTIVITY_KIND_MEMSET, "CUDA's memsets are not recorded" },
		{ CUPTI_ACTIVITY_KIND_MEMORY2, "CUDA's allocations are not recorded" },
		{ CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, "CUDA's synchronisation is not recorded" },
		{ CUPTI_ACTIVITY_KIND_CUDA_EVENT, "CUDA's events are not recorded" },
		{ CUPTI_ACTIVITY_KIND_STREAM, "the flags of CUDA's streams are not recorded" },
		{ CUPTI_ACTIVITY_KIND_CONTEXT, "CUDA's default streams are not recorded" },
		{ CUPTI_ACTIVITY_KIND_DEVICE, "the limits of CUDA's devices are not recorded" },
		{ CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION,
		  "CUDA calls are not linked to directives" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		check(cupti.ActivityEnable(kinds[i].kind), kinds[i].lost);
	// With it, CUPTI no longer reports what is inside a graph.
	if (work_options() & OPTION_WHOLE_GRAPHS)
		check(cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE),
		      "graphs are not recorded whole");
}

static void start(void)
{
	static const char lost[] = "CUDA is not recorded";
	static const struct correlator correlator = { push, pop };
	if (!load()) {
		lever_private_note("CUDA is not recorded: " CUPTI_MISSING, 0);
		return;
	}
	// First, as it is what fails if another profiler is there, whose settings must then stay.
	if (!check(cupti.Subscribe(&subscriber, on_callback, NULL), lost))
		return;
	if (!check(cupti.ActivityRegisterTimestampCallback(now), lost) ||
	    !check(cupti.SetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM), lost) ||
	    !check(cupti.ActivityRegisterCallbacks(give_buffer, take_buffer), lost)) {
		cupti.Unsubscribe(subscriber);
		return;
	}
	STORE(&owner, getpid());
	enable();
	resources_enable(subscriber);
	copies_enable(subscriber);
	if (work_options() & OPTION_HASH)
		fills_enable(subscriber);
	cupti.ActivityFlushPeriod(FLUSH_PERIOD_MS);
	pthread_atfork(NULL, NULL, forked);
	atexit(finish);
#if CUPTI_API_VERSION >= 22
	cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
#endif
	ticker_start(
		flush,
		"{} CUDA program{s} ended without exit(), so the last of the device work is missing");
	STORE(&lever_private_correlator, &correlator);
}

EXPORTED int InitializeInjection(void)
{
	static bool started;
	KEEP_ERRNO();
	if (lever_is_recording() && SWAP_IF(&started, false, true))
		start();
	return 1;
}
