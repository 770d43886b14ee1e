/*
 * The sizes of NCCL's messages, which its kernels' records lack. Its calls are wrapped, with the
 * arguments of nccl.h. The kernels are launched when the outermost call or group ends.
 */
#include "gpu/agents/cupti/library.h"
#include "gpu/agents/next.h"

#define NCCL_LIBRARY "libnccl.so.2"
#define NCCL_SYSTEM_ERROR 2
#define LAUNCHES_MAX 64

typedef int nccl_function(word, word, word, word, word, word, word, word);

/** The outermost call or group that this thread is in. */
static __thread struct group {
	unsigned depth;
	uint64_t operations, sent, received;
	uint64_t first_bytes;
	bool is_mixed, is_unsized;
	unsigned launch_depth; // A launch by the runtime has one by the driver within it.
	size_t launch_count;
	uint32_t launches[LAUNCHES_MAX]; // Their correlation ids.
} group;

enum side { SENDS = 1, RECEIVES = 2, BOTH = SENDS | RECEIVES };

struct message {
	word count, type;
	enum side side;
	word communicator; // If the count is for each of its ranks.
};

static const struct {
	bool is_runtime;
	CUpti_CallbackId id;
} launch_calls[] = {
	{ true, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000 },
	{ true, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernelExC_v11060 },
	{ false, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel },
	{ false, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx },
};

/** Only now, so that programs without NCCL pay nothing at each launch. */
static void watch_launches(void)
{
	static bool watching;
	CUpti_SubscriberHandle subscriber = LOAD(&watching) ? NULL : cupti_subscriber();
	for (size_t i = 0; subscriber && i < ARRAY_SIZE(launch_calls); i++)
		cupti.EnableCallback(1, subscriber, api_domain(launch_calls[i].is_runtime),
				     launch_calls[i].id);
	if (subscriber)
		STORE(&watching, true);
}

void nccl_callback(bool is_runtime, CUpti_CallbackId id, const CUpti_CallbackData *call)
{
	for (size_t i = 0; group.depth && i < ARRAY_SIZE(launch_calls); i++) {
		if (launch_calls[i].id != id || launch_calls[i].is_runtime != is_runtime)
			continue;
		if (call->callbackSite == CUPTI_API_ENTER)
			group.launch_depth++;
		else if (group.launch_depth && !--group.launch_depth &&
			 group.launch_count++ < LAUNCHES_MAX)
			group.launches[group.launch_count - 1] = call->correlationId;
	}
}

/** The larger of its two buffers, as in PyTorch's traces. */
static void add_message(struct message message, const void *caller)
{
	// By ncclDataType_t.
	static const uint8_t element_bytes[] = { 1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1 };
	static int (*count_ranks)(word communicator, int *ret);
	int ranks = 1;
	if (message.communicator && !LOAD(&count_ranks))
		STORE(&count_ranks, next_function("ncclCommCount", caller, NCCL_LIBRARY));
	if ((uint32_t)message.type >= ARRAY_SIZE(element_bytes) ||
	    (message.communicator &&
	     (!LOAD(&count_ranks) || LOAD(&count_ranks)(message.communicator, &ranks) != 0))) {
		group.is_unsized = true;
		return;
	}
	uint64_t bytes = message.count * element_bytes[(uint32_t)message.type] * (unsigned)ranks;
	group.first_bytes = group.operations++ ? group.first_bytes : bytes;
	group.is_mixed |= bytes != group.first_bytes || message.side != BOTH;
	group.sent += message.side & SENDS ? bytes : 0;
	group.received += message.side & RECEIVES ? bytes : 0;
}

/** With several kernels, a size is known only if each has one of the same collectives. */
static void end_group(void)
{
	bool is_alone = group.launch_count == 1;
	bool is_known = !group.is_unsized && group.operations &&
			group.launch_count <= LAUNCHES_MAX &&
			(is_alone || (group.launch_count == group.operations && !group.is_mixed));
	uint64_t bytes = is_alone ? GREATER(group.sent, group.received) : group.first_bytes;
	for (size_t i = 0; is_known && i < group.launch_count; i++) {
		struct fields fields;
		fields.size = 0;
		fields_put(&fields, FIELD_CALL, (int64_t)call_id(group.launches[i]));
		fields_put(&fields, FIELD_BYTES, (int64_t)bytes);
		lever_private_mark(lever_private_label("NCCL message", MARK_COPY, NULL), &fields);
	}
	group = (struct group){ 0 };
}

struct wrapped {
	const char *name;
	nccl_function *next;
	int opens; // 1 if it starts a group, and -1 if it ends one.
};

static int trace(struct wrapped *wrapped, const word *a, struct message message, const void *caller)
{
	static __thread bool is_within; // NCCL may call its own functions.
	if (!LOAD(&wrapped->next))
		STORE(&wrapped->next, next_function(wrapped->name, caller, NCCL_LIBRARY));
	nccl_function *next = LOAD(&wrapped->next);
	if (!next)
		return NCCL_SYSTEM_ERROR;
	if (is_within)
		return next(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);

	watch_launches();
	group.depth += wrapped->opens >= 0;
	is_within = true;
	int result = next(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
	is_within = false;
	KEEP_ERRNO();
	group.is_unsized |= result != 0;
	if (message.side && !result)
		add_message(message, caller);
	if (wrapped->opens <= 0 && group.depth && !--group.depth)
		end_group();
	return result;
}

#define WRAP(function, opens, ...)                                                            \
	EXPORTED int function(word a, word b, word c, word d, word e, word f, word g, word h) \
	{                                                                                     \
		static struct wrapped wrapped = { #function, NULL, opens };                   \
		return trace(&wrapped, (const word[]){ a, b, c, d, e, f, g, h },              \
			     (struct message){ __VA_ARGS__ }, CALLER());                      \
	}

WRAP(ncclGroupStart, 1, 0, 0, 0, 0)
WRAP(ncclGroupEnd, -1, 0, 0, 0, 0)
WRAP(ncclGroupSimulateEnd, -1, 0, 0, 0, 0)
WRAP(ncclAllReduce, 0, c, d, BOTH, 0)
WRAP(ncclReduce, 0, c, d, BOTH, 0)
WRAP(ncclBroadcast, 0, c, d, BOTH, 0)
WRAP(ncclBcast, 0, b, c, BOTH, 0)
WRAP(ncclReduceScatter, 0, c, d, BOTH, f)
WRAP(ncclAllGather, 0, c, d, BOTH, e)
WRAP(ncclAlltoAll, 0, c, d, BOTH, e)
WRAP(ncclGather, 0, c, d, BOTH, f)
WRAP(ncclScatter, 0, c, d, BOTH, f)
WRAP(ncclSend, 0, b, c, SENDS, 0)
WRAP(ncclRecv, 0, b, c, RECEIVES, 0)
