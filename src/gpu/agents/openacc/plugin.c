/* What libgomp asks of a device. Arguments are as in its libgomp-plugin.h, and are passed on whole.
 */
#include "gpu/agents/openacc/openacc.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define PLUGINS_MAX 2 // GCC has nvptx and gcn.
#define DEVICE_TYPE_HOST 2

// clang-format off
#define ENTRIES(X, plugin) \
	X(plugin, alloc) X(plugin, free) X(plugin, host2dev) X(plugin, dev2host) X(plugin, dev2dev) \
	X(plugin, run) X(plugin, openacc_exec) X(plugin, openacc_async_exec) \
	X(plugin, openacc_async_host2dev) X(plugin, openacc_async_dev2host) \
	X(plugin, openacc_async_test) X(plugin, openacc_async_synchronize) X(plugin, openacc_async_serialize) \
	X(plugin, openacc_async_queue_callback) X(plugin, openacc_create_thread_data)
// clang-format on

#define ENTRY_NUMBER(plugin, name) ENTRY_##name,
enum entry { ENTRIES(ENTRY_NUMBER, ) ENTRY_COUNT };

static struct plugin {
	const void *identity;
	any_function *real[ENTRY_COUNT];
} plugins[PLUGINS_MAX];

static uint64_t last_id = AGENT_ID_LIMIT;
static bool device_seen;
static __thread int thread_device;

/** An operation that is under way. */
struct operation {
	struct agent_span span;
	int device;
	word queue; // The plugin's handle, if it is async.
	struct queued_work *later;
	struct fields fields;
};

static word call(any_function *real, const word *a)
{
	return real(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
}

/** Make the call, and time it. One with a `queue` has only been asked for when that returns. */
static word perform(struct operation *operation, const struct plugin *plugin, enum entry entry,
		    const word *args, int device, word queue)
{
	any_function *real = plugin->real[entry];
	const struct correlator *correlator = LOAD(&lever_private_correlator);
	operation->span =
		(struct agent_span){ .cause = acc_thread.call ? acc_thread.call->work.id : 0 };
	operation->device = device;
	operation->queue = queue;
	operation->later =
		queue ? queued_work_begin(plugin->real[ENTRY_openacc_async_queue_callback], queue) :
			NULL;
	operation->fields.size = 0;
	if (correlator)
		correlator->push(operation->span.id = FETCH_ADD(&last_id, 1));
	operation->span.start = lvr_monotonic_ns();
	word result = call(real, args);
	operation->span.end = lvr_monotonic_ns();
	if (correlator)
		correlator->pop();
	return result;
}

static void record(struct operation *operation, const char *name, const char *category,
		   const void *place)
{
	int async = acc_thread.call ? acc_thread.call->async : ASYNC_NONE;
	fields_put(&operation->fields, FIELD_DEVICE, operation->device);
	struct queued_work *later = operation->later;
	if (operation->queue) {
		queue_set_name(operation->queue, (struct work_queue){ operation->device, async });
		fields_put(&operation->fields, FIELD_QUEUE, async);
		if (!later || !later->is_timed)
			fields_put(&operation->fields, FIELD_ENQUEUED, 1);
	}
	operation->span.label = lever_private_label(name, category, place);
	operation->span.lane =
		work_lane("OpenACC", operation->device, operation->queue ? "queue" : NULL, async);
	if (!later) {
		lever_private_span(&operation->span, &operation->fields);
		return;
	}
	later->span = operation->span;
	later->fields = operation->fields;
	queued_work_end(later);
}

/** (device, size) returns the address; (device, address) frees it. */
static word manage(const struct plugin *plugin, const word *args, enum entry entry)
{
	bool is_alloc = entry == ENTRY_alloc;
	if (is_alloc && acc_thread.call)
		acc_thread.call->allocated = true;
	if (!work_keeps(KEEP_ALLOC))
		return call(plugin->real[entry], args);
	struct operation operation;
	word result = perform(&operation, plugin, entry, args, (int)args[0], 0);
	if (is_alloc ? !result : !(uint8_t)result)
		return result;
	if (is_alloc)
		fields_put(&operation.fields, FIELD_BYTES, (int64_t)args[1]);
	fields_put_hex(&operation.fields, FIELD_ADDRESS, is_alloc ? result : args[1]);
	record(&operation, is_alloc ? "allocate" : "free", is_alloc ? WORK_ALLOC : WORK_FREE, NULL);
	return result;
}

/** An operation gets an id only once something refers to it. */
static uint64_t id_of(struct operation *operation)
{
	if (!operation->span.id)
		operation->span.id = FETCH_ADD(&last_id, 1);
	return operation->span.id;
}

/** For an upload of libgomp's own buffer: say which variables it holds. They are in order there. */
static void mark_parts(struct operation *operation, word device_address, const char *buffer,
		       size_t size)
{
	const struct gathered *gathered = acc_thread.call->gathered;
	for (size_t i = 0, at = 0; i < gathered->count; i++) {
		struct str variable = gathered->variables[i];
		const char *found = memmem(buffer + at, size - at, variable.data, variable.size);
		if (!found)
			continue;
		at = (size_t)(found - buffer) + variable.size;
		work_mark_part(id_of(operation), device_address + (size_t)(found - buffer),
			       variable.data, variable.size);
	}
}

static void name_gathered(void)
{
	const struct gathered *gathered = acc_thread.call->gathered;
	for (size_t i = 0; i < gathered->count; i++)
		names_mark(gathered->variables[i].data, gathered->variables[i].size);
}

/** Whether a copy is straight from one of the construct's variables. */
static bool is_direct(const void *host)
{
	const struct gathered *gathered = acc_thread.call ? acc_thread.call->gathered : NULL;
	for (size_t i = 0; gathered && gathered->count && i < gathered->clause_count; i++) {
		if (gathered->addresses[i] == host)
			return true;
	}
	return !gathered || !gathered->count;
}

/** (device, to, from, size), and if it is async, the queue. */
static word copy(const struct plugin *plugin, const word *args, enum entry entry)
{
	any_function *real = plugin->real[entry];
	bool up = entry == ENTRY_host2dev || entry == ENTRY_openacc_async_host2dev;
	bool queued =
		entry == ENTRY_openacc_async_host2dev || entry == ENTRY_openacc_async_dev2host;
	if (!work_keeps_copy(args[3]))
		return call(real, args);
	bool is_gathered = entry == ENTRY_host2dev && !is_direct(POINTER(args[2]));
	if (is_gathered)
		name_gathered();
	else if (entry != ENTRY_dev2dev)
		names_mark(POINTER(args[up ? 2 : 1]), args[3]);
	struct operation operation;
	word result = perform(&operation, plugin, entry, args, (int)args[0], queued ? args[4] : 0);
	if (!(uint8_t)result) {
		queued_work_end(operation.later);
		return result;
	}
	fields_put(&operation.fields, FIELD_BYTES, (int64_t)args[3]);
	if (entry == ENTRY_dev2dev) {
		record(&operation, "copy on device", WORK_D2D, NULL);
		return result;
	}
	fields_put_hex(&operation.fields, FIELD_ADDRESS, args[up ? 1 : 2]);
	const void *host = POINTER(args[up ? 2 : 1]);
	if (operation.later) {
		operation.later->host = host;
		operation.later->size = args[3];
	} else {
		work_put_host(&operation.fields, host, args[3], !queued);
	}
	if (is_gathered)
		mark_parts(&operation, args[1], POINTER(args[2]), args[3]);
	record(&operation, up ? "upload" : "download", up ? WORK_H2D : WORK_D2H, NULL);
	return result;
}

/** (kernel, count, host addresses, device addresses, dimensions, mapping, queue); for OpenMP
 * (device, ...) */
static word launch(const struct plugin *plugin, const word *args, enum entry entry)
{
	if (acc_thread.call)
		acc_thread.call->launched = true;
	if (!work_keeps(KEEP_LAUNCH))
		return call(plugin->real[entry], args);
	struct operation operation;
	bool is_openmp = entry == ENTRY_run;
	const char *kernel = acc_thread.call ? acc_thread.call->kernel : NULL;
	word result =
		perform(&operation, plugin, entry, args, is_openmp ? (int)args[0] : thread_device,
			entry == ENTRY_openacc_async_exec ? args[6] : 0);
	// Gangs, workers and vector length, in which the plugin has filled in its defaults.
	const unsigned *sizes = is_openmp ? NULL : POINTER(args[4]);
	if (sizes) {
		work_put_sizes(&operation.fields, FIELD_GRID_X, sizes[0], 0, 0);
		work_put_sizes(&operation.fields, FIELD_BLOCK_X, sizes[2], sizes[1], 0);
	}
	record(&operation,
	       kernel	 ? "" :
	       is_openmp ? "OpenMP target region" :
			   "kernel",
	       WORK_KERNEL, kernel ? kernel + 1 : NULL);
	return result;
}

/** An async directive's memory is freed later, on some other thread, which this tells for whom. */
struct deferred {
	void (*function)(void *);
	void *data;
	uint64_t cause;
};

static void run_deferred(void *argument)
{
	struct deferred deferred = *(struct deferred *)argument;
	struct acc_call owner = { .work.id = deferred.cause, .async = ASYNC_NONE },
			*outer = acc_thread.call;
	free(argument);
	acc_thread.call = &owner;
	deferred.function(deferred.data);
	acc_thread.call = outer;
}

/** (queue, function, data) */
static word defer(any_function *real, const word *args)
{
	int saved_errno = errno; // Not KEEP_ERRNO(), since the plugin may set it below.
	struct deferred *deferred = acc_thread.call ? malloc(sizeof(*deferred)) : NULL;
	errno = saved_errno;
	if (!deferred)
		return call(real, args);
	*deferred =
		(struct deferred){ POINTER(args[1]), POINTER(args[2]), acc_thread.call->work.id };
	return real(args[0], (word)run_deferred, (word)deferred, args[3], args[4], args[5], args[6],
		    args[7]);
}

/** (queue). libgomp drops a wait for a queue that is idle, though in another run it may not be. */
static word test(any_function *real, const word *args)
{
	word is_idle = call(real, args);
	const struct acc_call *current = acc_thread.call;
	if ((int)is_idle != 1 || !current || !current->waits)
		return is_idle;
	if (current->async == ASYNC_NONE)
		queue_mark_wait(args[0], WAITER_HOST, NOT_GIVEN);
	else
		queue_mark_wait(args[0], WAITER_QUEUE, current->async);
	return is_idle;
}

static word dispatch(unsigned plugin, enum entry entry, const word *args)
{
	any_function *real = plugins[plugin].real[entry];
	switch (entry) {
	case ENTRY_alloc:
	case ENTRY_free:
		return manage(&plugins[plugin], args, entry);
	case ENTRY_run:
	case ENTRY_openacc_exec:
	case ENTRY_openacc_async_exec:
		return launch(&plugins[plugin], args, entry);
	case ENTRY_openacc_async_test:
		return test(real, args);
	case ENTRY_openacc_async_synchronize: // (queue)
		queue_mark_wait(args[0], WAITER_HOST, NOT_GIVEN);
		return call(real, args);
	case ENTRY_openacc_async_serialize: // (awaited queue, waiting queue)
		if (acc_thread.call) {
			queue_set_name(args[1], (struct work_queue){ thread_device,
								     acc_thread.call->async });
			queue_mark_wait(args[0], WAITER_QUEUE, acc_thread.call->async);
		}
		return call(real, args);
	case ENTRY_openacc_async_queue_callback:
		return defer(real, args);
	case ENTRY_openacc_create_thread_data:
		// A launch does not say which device, but a thread gets new data when it changes
		// it.
		thread_device = (int)args[0];
		STORE(&device_seen, true);
		return call(real, args);
	default:
		return copy(&plugins[plugin], args, entry);
	}
}

#define THUNK(plugin, name)                                                                      \
	static word name##_##plugin(word a, word b, word c, word d, word e, word f, word g,      \
				    word h)                                                      \
	{                                                                                        \
		return dispatch(plugin, ENTRY_##name, (const word[]){ a, b, c, d, e, f, g, h }); \
	}
ENTRIES(THUNK, 0)
ENTRIES(THUNK, 1)

#define ENTRY_ROW(plugin, name) { #name, { name##_0, name##_1 } },
static const struct {
	const char *name;
	any_function *thunks[PLUGINS_MAX];
} entries[] = { ENTRIES(ENTRY_ROW, ) };

/** libgomp loads its plugins once, on one thread. */
void *plugin_wrap(const void *library, const char *name, void *real)
{
	for (enum entry entry = 0; entry < ENTRY_COUNT; entry++) {
		for (size_t i = 0; i < PLUGINS_MAX && strcmp(name, entries[entry].name) == 0; i++) {
			if (plugins[i].identity && plugins[i].identity != library)
				continue;
			plugins[i].identity = library;
			plugins[i].real[entry] = real;
			return (void *)entries[entry].thunks[i];
		}
	}
	return real;
}

static const char *why_on_host(void)
{
	const char *wanted = getenv("ACC_DEVICE_TYPE");
	if (wanted && strcasecmp(wanted, "host") == 0)
		return "ACC_DEVICE_TYPE is host";
	if (plugins[0].identity)
		return "libgomp's plugin found no device, or the program chose the host";
	return "libgomp has no device plugin; on Debian and Ubuntu: apt install libgomp-plugin-nvptx1";
}

void plugin_explain(const void *caller)
{
	static bool explained;
	if (LIKELY(LOAD(&device_seen)) || LOAD(&explained) || !SWAP_IF(&explained, false, true))
		return;
	KEEP_ERRNO();
	// Other runtimes have the same routines, but report through the profiling interface.
	Dl_info runtime;
	int (*device_type)(void) = acc_find("acc_get_device_type", caller);
	if (device_type && dladdr((void *)device_type, &runtime) &&
	    strstr(runtime.dli_fname, "libgomp")) {
		char text[256];
		snprintf(text, sizeof(text),
			 "OpenACC ran on the host, so nothing was transferred: %s", why_on_host());
		lever_private_note(
			device_type() == DEVICE_TYPE_HOST ?
				text :
				"OpenACC used a device whose work is not in the trace: libgomp had loaded its plugin before lever could see that",
			0);
	}
}
