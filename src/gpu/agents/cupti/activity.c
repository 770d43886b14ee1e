/*
 * Turns CUPTI's records into spans. It reads them as the oldest structures that have what it needs:
 * later toolkits add to the ends of these.
 */
#include "gpu/agents/cupti/library.h"

#include <stdio.h>

#define EXTERNALS 65536

/** Which of our ids a call was made under. CUPTI reports that just before the call itself. */
static struct external {
	uint32_t correlation;
	uint64_t id;
} externals[EXTERNALS];

struct decoder {
	struct fields fields;
	uint64_t untimed;
	uint32_t thread, thread_lane;
};

static void emit(struct decoder *decoder, struct agent_span span, uint64_t start, uint64_t end)
{
	span.start = (int64_t)start;
	span.end = (int64_t)end;
	if (!start || end < start)
		decoder->untimed++;
	else
		lever_private_span(&span, &decoder->fields);
}

struct place {
	uint32_t device, stream, correlation;
	uint64_t start, end;
};

#define PLACE(record, id)                                                             \
	((struct place){ (record)->deviceId, (record)->streamId, id, (record)->start, \
			 (record)->end })

static void emit_work(struct decoder *decoder, const char *name, const char *category,
		      struct place place)
{
	fields_put(&decoder->fields, FIELD_DEVICE, place.device);
	fields_put(&decoder->fields, FIELD_QUEUE, place.stream);
	struct agent_span span = { .label = lever_private_label(name, category, NULL),
				   .lane = work_lane("CUDA", (int)place.device, "stream",
						     place.stream),
				   .cause = call_id(place.correlation) };
	emit(decoder, span, place.start, place.end);
}

static void put_node(struct decoder *decoder, uint32_t graph, uint64_t node)
{
	if (graph)
		fields_put(&decoder->fields, FIELD_GRAPH, graph);
	if (node)
		fields_put_hex(&decoder->fields, FIELD_NODE, original_node(node));
}

static unsigned kind_of_call(const char *name)
{
	if (strstr(name, "Memcpy") || strstr(name, "Memset"))
		return KEEP_COPY;
	if (strstr(name, "Launch"))
		return KEEP_LAUNCH;
	if (strstr(name, "Synchronize") || strstr(name, "Wait"))
		return KEEP_WAIT;
	return strstr(name, "alloc") || strstr(name, "Alloc") || strstr(name, "Free") ? KEEP_ALLOC :
											KEEP_OTHER;
}

/** The label and kinds of a call, in one word. "__cudaLaunchKernel_v13000" loses both its ends.
 */
static uint64_t describe_call(bool is_runtime, uint32_t number)
{
	static uint64_t known[2][1024];
	uint64_t *slot = number < ARRAY_SIZE(known[0]) ? &known[is_runtime][number] : NULL;
	if (slot && LOAD(slot))
		return LOAD(slot);

	const char *full = NULL;
	char name[96];
	if (cupti.GetCallbackName(api_domain(is_runtime), number, &full) == CUPTI_SUCCESS && full)
		snprintf(name, sizeof(name), "%.*s", (int)strcspn(full + strspn(full, "_"), "_"),
			 full + strspn(full, "_"));
	else
		snprintf(name, sizeof(name), "CUDA call %u", number);
	uint64_t described =
		(uint64_t)kind_of_call(name) << 32 |
		lever_private_label(name, is_runtime ? CALL_CUDA_RUNTIME : CALL_CUDA_DRIVER, NULL);
	if (slot)
		STORE(slot, described);
	return described;
}

static void take_call(struct decoder *decoder, const CUpti_ActivityAPI *call)
{
	uint64_t described = describe_call(call->kind == CUPTI_ACTIVITY_KIND_RUNTIME, call->cbid);
	if (!work_keeps((unsigned)(described >> 32)))
		return;
	if (!decoder->thread_lane || decoder->thread != call->threadId) {
		char name[48];
		snprintf(name, sizeof(name), "CUDA calls of thread %u", call->threadId);
		decoder->thread = call->threadId;
		decoder->thread_lane = lever_private_lane(name, LANE_NESTS);
	}
	struct external *external = &externals[call->correlationId % EXTERNALS];
	struct agent_span span = {
		.label = (uint32_t)described,
		.lane = decoder->thread_lane,
		.id = call_id(call->correlationId),
		.cause = LOAD(&external->correlation) == call->correlationId ? LOAD(&external->id) :
									       0,
	};
	fields_put(&decoder->fields, FIELD_THREAD, call->threadId);
	fields_put(&decoder->fields, FIELD_RESULT, call->returnValue);
	emit(decoder, span, call->start, call->end);
}

static void take_kernel(struct decoder *decoder, const CUpti_ActivityKernel9 *kernel)
{
	if (!work_keeps(KEEP_LAUNCH))
		return;
	work_put_sizes(&decoder->fields, FIELD_GRID_X, kernel->gridX, kernel->gridY, kernel->gridZ);
	work_put_sizes(&decoder->fields, FIELD_BLOCK_X, kernel->blockX, kernel->blockY,
		       kernel->blockZ);
	if (kernel->registersPerThread) {
		fields_put(&decoder->fields, FIELD_REGISTERS, kernel->registersPerThread);
		fields_put(&decoder->fields, FIELD_SHARED,
			   (int64_t)kernel->staticSharedMemory + kernel->dynamicSharedMemory);
	}
	put_node(decoder, kernel->graphId, kernel->graphNodeId);
	emit_work(decoder, kernel->name && *kernel->name ? kernel->name : "kernel", WORK_KERNEL,
		  PLACE(kernel, kernel->correlationId));
}

/** One of dynamic parallelism. */
static void take_nested_kernel(struct decoder *decoder, const CUpti_ActivityCdpKernel *kernel)
{
	if (!work_keeps(KEEP_LAUNCH))
		return;
	work_put_sizes(&decoder->fields, FIELD_GRID_X, kernel->gridX, kernel->gridY, kernel->gridZ);
	work_put_sizes(&decoder->fields, FIELD_BLOCK_X, kernel->blockX, kernel->blockY,
		       kernel->blockZ);
	emit_work(decoder, kernel->name && *kernel->name ? kernel->name : "kernel", WORK_KERNEL,
		  PLACE(kernel, kernel->correlationId));
}

static void take_graph(struct decoder *decoder, const CUpti_ActivityGraphTrace *graph)
{
	char name[32];
	snprintf(name, sizeof(name), "graph %u", graph->graphId);
	fields_put(&decoder->fields, FIELD_GRAPH, graph->graphId);
	if (work_keeps(KEEP_LAUNCH))
		emit_work(decoder, name, WORK_KERNEL, PLACE(graph, graph->correlationId));
}

static void take_bytes(struct decoder *decoder, const char *name, const char *category,
		       uint64_t bytes, struct place place)
{
	fields_put(&decoder->fields, FIELD_BYTES, (int64_t)bytes);
	if (work_keeps_copy(bytes))
		emit_work(decoder, name, category, place);
}

static void take_copy(struct decoder *decoder, const CUpti_ActivityMemcpy5 *copy)
{
	struct place place = PLACE(copy, copy->runtimeCorrelationId ? copy->runtimeCorrelationId :
								      copy->correlationId);
	if (copy->srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
	    copy->dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE)
		fields_put_text(&decoder->fields, FIELD_DETAIL, STR("pageable"));
	put_node(decoder, copy->graphId, copy->graphNodeId);
	switch (copy->copyKind) {
	case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
	case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
		take_bytes(decoder, "upload", WORK_H2D, copy->bytes, place);
		break;
	case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
	case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
		take_bytes(decoder, "download", WORK_D2H, copy->bytes, place);
		break;
	case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
	case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
	case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
	case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
	case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
		take_bytes(decoder, "copy on device", WORK_D2D, copy->bytes, place);
		break;
	default:
		take_bytes(decoder,
			   copy->copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOH ? "copy on host" :
									       "copy",
			   WORK_OTHER, copy->bytes, place);
	}
}

/** The record has a moment, not a duration. Readers take that from its call. */
static void take_memory(struct decoder *decoder, const CUpti_ActivityMemory3 *memory)
{
	bool is_alloc =
		memory->memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION;
	bool on_device = memory->memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE ||
			 memory->memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_ARRAY ||
			 memory->memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED;
	if (memory->memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED && !migrations_are_recorded())
		lever_private_note(
			"the program uses unified memory, whose migrations CUPTI cannot record on this system, so the bytes moved are too low",
			0);
	if (!on_device || !work_keeps(KEEP_ALLOC))
		return;
	fields_put(&decoder->fields, FIELD_BYTES, (int64_t)memory->bytes);
	fields_put_hex(&decoder->fields, FIELD_ADDRESS, memory->address);
	fields_put(&decoder->fields, FIELD_DEVICE, memory->deviceId);
	struct agent_span span = {
		.label = lever_private_label(is_alloc ? "allocate" : "free",
					     is_alloc ? WORK_ALLOC : WORK_FREE, NULL),
		.lane = work_lane("CUDA", (int)memory->deviceId, NULL, 0),
		.cause = call_id(memory->correlationId),
	};
	emit(decoder, span, memory->timestamp, memory->timestamp);
}

static void take_migration(struct decoder *decoder,
			   const CUpti_ActivityUnifiedMemoryCounter2 *moved)
{
	const char *name = "migration between devices", *category = WORK_D2D;
	uint32_t device = moved->dstId;
	if (moved->counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD) {
		name = "migration to device";
		category = WORK_H2D;
	} else if (moved->counterKind ==
		   CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH) {
		name = "migration to host";
		category = WORK_D2H;
		device = moved->srcId;
	} else if (moved->counterKind !=
		   CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD) {
		return;
	}
	fields_put(&decoder->fields, FIELD_BYTES, (int64_t)moved->value);
	fields_put(&decoder->fields, FIELD_DEVICE, device);
	fields_put(&decoder->fields, FIELD_MIGRATED, 1);
	struct agent_span span = { .label = lever_private_label(name, category, NULL),
				   .lane = work_lane("CUDA", (int)device, NULL, 0) };
	if (work_keeps_copy(moved->value))
		emit(decoder, span, moved->start, moved->end);
}

static void take_wait(struct decoder *decoder, const CUpti_ActivitySynchronization *wait)
{
	static const char *const names[] = { "wait", "wait for event", "stream waits for event",
					     "wait for stream", "wait for device" };
	if (!work_keeps(KEEP_WAIT))
		return;
	order_describe_wait(wait, &decoder->fields);
	struct agent_span span = {
		.label = lever_private_label(names[wait->type < ARRAY_SIZE(names) ? wait->type : 0],
					     WORK_WAIT, NULL),
		.lane = lever_private_lane("CUDA synchronisation", 0),
		.cause = call_id(wait->correlationId),
	};
	emit(decoder, span, wait->start, wait->end);
}

static void take_record(struct decoder *decoder, const CUpti_Activity *record)
{
	const CUpti_ActivityMemcpyPtoP4 *peer = (const void *)record;
	const CUpti_ActivityMemset4 *fill = (const void *)record;
	const CUpti_ActivityExternalCorrelation *external = (const void *)record;
	decoder->fields.size = 0;

	switch (record->kind) {
	case CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION:
		if (external->externalKind == EXTERNAL_KIND) {
			STORE(&externals[external->correlationId % EXTERNALS].id,
			      external->externalId);
			STORE(&externals[external->correlationId % EXTERNALS].correlation,
			      external->correlationId);
		}
		break;
	case CUPTI_ACTIVITY_KIND_RUNTIME:
	case CUPTI_ACTIVITY_KIND_DRIVER:
		take_call(decoder, (const void *)record);
		break;
	case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
	case CUPTI_ACTIVITY_KIND_KERNEL:
		take_kernel(decoder, (const void *)record);
		break;
	case CUPTI_ACTIVITY_KIND_CDP_KERNEL:
		take_nested_kernel(decoder, (const void *)record);
		break;
	case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
		take_graph(decoder, (const void *)record);
		break;
	case CUPTI_ACTIVITY_KIND_MEMCPY:
		take_copy(decoder, (const void *)record);
		break;
	case CUPTI_ACTIVITY_KIND_MEMCPY2:
		put_node(decoder, peer->graphId, peer->graphNodeId);
		take_bytes(decoder, "copy between devices", WORK_D2D, peer->bytes,
			   PLACE(peer, peer->correlationId));
		break;
	case CUPTI_ACTIVITY_KIND_MEMSET:
		put_node(decoder, fill->graphId, fill->graphNodeId);
		take_bytes(decoder, "memset", WORK_MEMSET, fill->bytes,
			   PLACE(fill, fill->correlationId));
		break;
	case CUPTI_ACTIVITY_KIND_MEMORY2:
		take_memory(decoder, (const void *)record);
		break;
	case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
		take_wait(decoder, (const void *)record);
		break;
	case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
		take_migration(decoder, (const void *)record);
		break;
	default:
		order_take_record(record);
	}
}

void activity_decode(uint8_t *buffer, size_t size)
{
	struct decoder decoder = { 0 };
	CUpti_Activity *record = NULL;
	CUptiResult result;
	while ((result = cupti.ActivityGetNextRecord(buffer, size, &record)) == CUPTI_SUCCESS)
		take_record(&decoder, record);
	if (result != CUPTI_ERROR_MAX_LIMIT_REACHED)
		lever_private_note(
			"{} buffer{s} from CUPTI ended in a record that is not whole, which is left out",
			1);
	if (decoder.untimed)
		lever_private_note(
			"left out {} CUDA record{s} with no timestamps; work that is still running at exit has none",
			decoder.untimed);
}
