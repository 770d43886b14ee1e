/* What CUPTI's records refer to only by number: contexts, and the nodes of graphs. */
#include "gpu/agents/cupti/library.h"
#include "util/nomalloc/map.h"

#include <pthread.h>

struct context {
	uint64_t id;
	int64_t device;
};

/** A graph is cloned to be launched. The records then name the clone's nodes. */
struct clone {
	uint64_t node, original;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map contexts, clones;
static bool sees_migrations, graphs_write_host;

int64_t context_device(uint32_t id)
{
	pthread_mutex_lock(&lock);
	const struct context *context = MAP_FIND(&contexts, struct context, id);
	int64_t device = context ? context->device : NOT_GIVEN;
	pthread_mutex_unlock(&lock);
	return device;
}

uint64_t original_node(uint64_t node)
{
	pthread_mutex_lock(&lock);
	const struct clone *clone = MAP_FIND(&clones, struct clone, node);
	uint64_t original = clone ? clone->original : node;
	pthread_mutex_unlock(&lock);
	return original;
}

bool migrations_are_recorded(void)
{
	return LOAD(&sees_migrations);
}

bool graphs_may_write_host(void)
{
	return LOAD(&graphs_write_host);
}

/** CUPTI refuses this until the driver has started, which is after it has loaded the agent. */
static void watch_migrations(void)
{
	const CUpti_ActivityUnifiedMemoryCounterScope scope =
		CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES;
	CUpti_ActivityUnifiedMemoryCounterConfig counters[] = {
		{ scope, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD, 0, 1 },
		{ scope, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH, 0, 1 },
		{ scope, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD, 0, 1 },
	};
	if (!migrations_are_recorded() &&
	    cupti.ActivityConfigureUnifiedMemoryCounter(counters, ARRAY_SIZE(counters)) ==
		    CUPTI_SUCCESS &&
	    cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) == CUPTI_SUCCESS)
		STORE(&sees_migrations, true);
}

static void add_context(CUcontext handle)
{
	uint32_t id, device;
	if (cupti.GetContextId(handle, &id) != CUPTI_SUCCESS ||
	    cupti.GetDeviceId(handle, &device) != CUPTI_SUCCESS)
		return;
	pthread_mutex_lock(&lock);
	struct context *context = MAP_ADD(&contexts, struct context, id);
	if (context)
		context->device = device;
	pthread_mutex_unlock(&lock);
}

/** 0 if it has none. */
static uint64_t id_of_node(CUgraphNode node)
{
	uint64_t id;
	return node && cupti.GetGraphNodeId(node, &id) == CUPTI_SUCCESS ? id : 0;
}

static void add_clone(const CUpti_GraphData *graph)
{
	uint64_t node = id_of_node(graph->node);
	uint64_t original = original_node(id_of_node(graph->originalNode));
	pthread_mutex_lock(&lock);
	struct clone *clone = node && original ? MAP_ADD(&clones, struct clone, node) : NULL;
	if (clone)
		clone->original = original;
	pthread_mutex_unlock(&lock);
}

static void mark_edge(uint64_t node, uint64_t after)
{
	struct fields fields;
	fields.size = 0;
	fields_put_hex(&fields, FIELD_NODE, node);
	fields_put_hex(&fields, FIELD_AFTER_NODE, after);
	lever_private_mark(lever_private_label("graph edge", MARK_GRAPH_EDGE, NULL), &fields);
}

/**
 * CUPTI's header calls `dependency` "the dependent node", which leaves open which of the two waits.
 * So both are marked. The reverse edge is true too, of the graph's previous launch.
 */
static void add_edge(const CUpti_GraphData *graph)
{
	uint64_t one = original_node(id_of_node(graph->node));
	uint64_t other = original_node(id_of_node(graph->dependency));
	if (!one || !other || work_options() & OPTION_WHOLE_GRAPHS)
		return;
	mark_edge(one, other);
	mark_edge(other, one);
}

void resources_enable(CUpti_SubscriberHandle subscriber)
{
	static const CUpti_CallbackId ids[] = {
		CUPTI_CBID_RESOURCE_CU_INIT_FINISHED,
		CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
		CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
		CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
		CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED,
	};
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, ids[i]);
}

void resources_callback(CUpti_CallbackId id, const CUpti_ResourceData *resource)
{
	const CUpti_GraphData *graph = resource ? resource->resourceDescriptor : NULL;
	if (id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED) {
		watch_migrations();
	} else if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED && resource) {
		watch_migrations();
		add_context(resource->context);
	} else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED && graph) {
		add_clone(graph);
	} else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED && graph) {
		add_edge(graph);
	} else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED && graph &&
		   (graph->nodeType == CU_GRAPH_NODE_TYPE_HOST ||
		    graph->nodeType == CU_GRAPH_NODE_TYPE_MEMCPY)) {
		STORE(&graphs_write_host, true);
	}
}
