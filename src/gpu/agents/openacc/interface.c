/*
 * The standard profiling interface, for NVHPC and other runtimes. A shared libgomp is left to the
 * wrappers: through this it reports no line, and none of the user's copies.
 */
#include "gpu/agents/openacc/openacc.h"

#include <acc_prof.h>
#include <dlfcn.h>

#define DEPTH_MAX 8
#define HAS(info, member)               \
	((size_t)(info)->valid_bytes >= \
	 offsetof(__typeof__(*(info)), member) + sizeof((info)->member))

static __thread struct {
	unsigned depth;
	struct work_call open[DEPTH_MAX];
	uint64_t started_id; // For the correlator.
	const struct correlator *correlator;
	int64_t started; // The operation that is being enqueued.
} self;

/** Events outside any construct, such as an acc_* routine's, belong to the wrapper's call. */
static uint64_t current_id(void)
{
	for (unsigned depth = LESSER(self.depth, DEPTH_MAX); depth > 0; depth--) {
		if (self.open[depth - 1].id)
			return self.open[depth - 1].id;
	}
	return acc_thread.call ? acc_thread.call->work.id : 0;
}

static uint32_t label_at(const acc_prof_info *info, const char *name, const char *category)
{
	bool has_line = HAS(info, line_no) && info->line_no > 0;
	return lever_private_label_at(name, category, has_line ? info->src_file : NULL,
				      has_line ? (uint32_t)info->line_no : 0);
}

static const char *construct_name(acc_event_t event, acc_construct_t parent)
{
	if (event == acc_ev_device_init_start)
		return "acc init";
	if (event == acc_ev_wait_start)
		return "acc wait";
	if (event == acc_ev_update_start)
		return "acc update";
	if (event == acc_ev_compute_construct_start)
		return parent == acc_construct_kernels ? "acc kernels" :
		       parent == acc_construct_serial  ? "acc serial" :
							 "acc parallel";
	bool enters = event == acc_ev_enter_data_start;
	if (parent == acc_construct_host_data)
		return enters ? "acc host_data" : "acc end host_data";
	if (parent == acc_construct_enter_data || parent == acc_construct_exit_data)
		return enters ? "acc enter data" : "acc exit data";
	return enters ? "acc data" : "acc end data";
}

static void construct_start(acc_prof_info *info, acc_event_info *event, acc_api_info *api)
{
	(void)api;
	acc_event_t type = info->event_type;
	unsigned kinds = type == acc_ev_wait_start		? KEEP_WAIT :
			 type == acc_ev_device_init_start	? KEEP_OTHER :
			 type == acc_ev_compute_construct_start ? KEEP_LAUNCH | KEEP_DATA :
								  KEEP_DATA;
	static bool noted;
	if (!LOAD(&noted) && SWAP_IF(&noted, false, true))
		lever_private_note(
			"OpenACC was traced through its profiling interface, which has only what the runtime reports: "
			"no content hashes, and from a static libgomp no lines and no copies",
			0);
	if (self.depth++ >= DEPTH_MAX)
		return;
	const char *name = construct_name(type, event->other_event.parent_construct);
	self.open[self.depth - 1] = work_keeps(kinds) ?
					    work_begin(label_at(info, name, CALL_OPENACC)) :
					    (struct work_call){ 0 };
}

static void construct_end(acc_prof_info *info, acc_event_info *event, acc_api_info *api)
{
	(void)event, (void)api;
	if (!self.depth || --self.depth >= DEPTH_MAX)
		return;
	struct fields fields;
	fields.size = 0;
	if (info->async != ASYNC_NONE)
		fields_put(&fields, FIELD_ASYNC, info->async);
	if (info->event_type == acc_ev_wait_end)
		fields_put(&fields, FIELD_BLOCKING, BLOCKS_FOR_EARLIER_WORK);
	else if (info->async == ASYNC_NONE)
		fields_put(&fields, FIELD_BLOCKING, BLOCKS_FOR_OWN_WORK);
	work_end(&self.open[self.depth], &fields);
}

static void enqueue_start(acc_prof_info *info, acc_event_info *event, acc_api_info *api)
{
	static uint64_t last_id = 2 * AGENT_ID_LIMIT;
	(void)info, (void)event, (void)api;
	if (!self.correlator && (self.correlator = LOAD(&lever_private_correlator)))
		self.correlator->push(self.started_id = FETCH_ADD(&last_id, 1));
	self.started = lvr_monotonic_ns();
}

/** False if the filters leave it out. */
static bool describe_data(struct fields *fields, const acc_data_event_info *data)
{
	bool is_copy = data->event_type != acc_ev_alloc && data->event_type != acc_ev_free;
	if (!HAS(data, device_ptr) ||
	    !(is_copy ? work_keeps_copy(data->bytes) : work_keeps(KEEP_ALLOC)))
		return false;
	if (data->event_type != acc_ev_free)
		fields_put(fields, FIELD_BYTES, (int64_t)data->bytes);
	fields_put_hex(fields, FIELD_ADDRESS, (uintptr_t)data->device_ptr);
	// A download has not arrived yet, and a strided copy is not all at its address: no hash.
	if (is_copy)
		work_put_host(fields, data->host_ptr, data->bytes, false);
	if (data->var_name)
		fields_put_text(fields, FIELD_DETAIL, str_from(data->var_name));
	return true;
}

static void operation(acc_prof_info *info, acc_event_info *event, acc_api_info *api)
{
	(void)api;
	acc_event_t type = info->event_type;
	struct agent_span span = { .end = lvr_monotonic_ns(), .cause = current_id() };
	struct fields fields;
	fields.size = 0;
	span.start = span.end;
	if (type != acc_ev_alloc && type != acc_ev_free) {
		span.start = self.started ? self.started : span.end;
		span.id = self.started_id;
		if (self.correlator)
			self.correlator->pop();
		self.correlator = NULL;
		self.started = 0;
		self.started_id = 0;
		fields_put(&fields, FIELD_ENQUEUED, 1);
	}

	const acc_launch_event_info *launch = &event->launch_event;
	if (type == acc_ev_enqueue_launch_end) {
		if (!HAS(launch, vector_length) || !work_keeps(KEEP_LAUNCH))
			return;
		work_put_sizes(&fields, FIELD_GRID_X, (int64_t)launch->num_gangs, 0, 0);
		work_put_sizes(&fields, FIELD_BLOCK_X, (int64_t)launch->vector_length,
			       (int64_t)launch->num_workers, 0);
		span.label = label_at(info, launch->kernel_name ? launch->kernel_name : "kernel",
				      WORK_KERNEL);
	} else if (!describe_data(&fields, &event->data_event)) {
		return;
	} else if (type == acc_ev_alloc || type == acc_ev_free) {
		span.label = type == acc_ev_alloc ?
				     lever_private_label("allocate", WORK_ALLOC, NULL) :
				     lever_private_label("free", WORK_FREE, NULL);
	} else {
		span.label = type == acc_ev_enqueue_upload_end ?
				     lever_private_label("upload", WORK_H2D, NULL) :
				     lever_private_label("download", WORK_D2H, NULL);
	}
	fields_put(&fields, FIELD_DEVICE, info->device_number);
	span.lane = work_lane("OpenACC", info->device_number,
			      info->async != ASYNC_NONE ? "queue" : NULL, info->async);
	lever_private_span(&span, &fields);
}

EXPORTED void acc_register_library(acc_prof_reg add, acc_prof_reg remove,
				   acc_prof_lookup_func look_up)
{
	// Each of these is followed, in the enumeration, by its end.
	static const acc_event_t constructs[] = {
		acc_ev_device_init_start, acc_ev_enter_data_start,	  acc_ev_exit_data_start,
		acc_ev_update_start,	  acc_ev_compute_construct_start, acc_ev_wait_start
	};
	static const acc_event_t enqueues[] = { acc_ev_enqueue_launch_start,
						acc_ev_enqueue_upload_start,
						acc_ev_enqueue_download_start };
	static bool registered;
	(void)remove, (void)look_up;

	Dl_info runtime;
	if ((dladdr((void *)add, &runtime) && strstr(runtime.dli_fname, "libgomp")) ||
	    !SWAP_IF(&registered, false, true))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(constructs); i++) {
		add(constructs[i], construct_start, acc_reg);
		add(constructs[i] + 1, construct_end, acc_reg);
	}
	for (size_t i = 0; i < ARRAY_SIZE(enqueues); i++) {
		add(enqueues[i], enqueue_start, acc_reg);
		add(enqueues[i] + 1, operation, acc_reg);
	}
	add(acc_ev_alloc, operation, acc_reg);
	add(acc_ev_free, operation, acc_reg);
}
