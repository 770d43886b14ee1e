/* OMPT's callbacks. Each comes at the start and at the end of its event, on the thread that asked.
 */
#include "gpu/agents/openmp/openmp.h"

#include <limits.h>
#include <omp-tools.h>
#include <stdio.h>
#include <stdlib.h>

#define DEVICES_MAX 64
#define ARRIVALS_MAX 64
#define NOWAIT_OFFSET (ompt_target_nowait - ompt_target)
#define ASYNC_OFFSET (ompt_target_data_alloc_async - ompt_target_data_alloc)

/** A GPU's plugin only enqueues copies and kernels, and waits for them as the construct ends. */
static bool only_enqueues[DEVICES_MAX];
static uint64_t last_id = 3 * AGENT_ID_LIMIT;

static __thread struct {
	bool in_construct;
	struct work_call call;
	int device;
	struct agent_span span; // Of the operation that is under way.
	const struct correlator *correlator;
	size_t arrival_count;
	struct arrival {
		uint64_t id, address;
		const void *host;
		size_t size;
	} arrivals[ARRIVALS_MAX]; // Downloads to hash once the construct has waited for them.
} self;

static uint32_t label_here(const char *name, const char *category, const void *caller)
{
	const char *place = current_entry ? current_entry->place : NULL;
	struct str file = text_field(place, 0);
	if (!file.size)
		return lever_private_label(name, category,
					   current_entry ? current_entry->caller : caller);
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%.*s", (int)file.size, file.data);
	return lever_private_label_at(name, category, path,
				      (uint32_t)strtoul(text_field(place, 2).data, NULL, 10));
}

static void begin_call(const char *name, unsigned kinds, const void *caller)
{
	self.call = work_keeps(kinds) ? work_begin(label_here(name, CALL_OPENMP, caller)) :
					(struct work_call){ 0 };
}

static void end_call(void)
{
	for (size_t i = 0; i < self.arrival_count; i++) {
		const struct arrival *arrival = &self.arrivals[i];
		if (work_is_readable(arrival->host, arrival->size))
			work_mark_part(arrival->id, arrival->address, arrival->host, arrival->size);
	}
	self.arrival_count = 0;
	struct fields fields;
	fields.size = 0;
	fields_put(&fields, FIELD_BLOCKING, BLOCKS_FOR_OWN_WORK);
	work_end(&self.call, &fields);
	self.call = (struct work_call){ 0 };
}

static void on_construct(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
			 ompt_data_t *task, ompt_data_t *target_task, ompt_data_t *target,
			 const void *caller)
{
	(void)task, (void)target_task, (void)target;
	KEEP_ERRNO();
	self.in_construct = endpoint == ompt_scope_begin;
	if (!self.in_construct) {
		end_call();
		return;
	}
	if (current_entry)
		current_entry->reported = true;
	self.device = device;
	kind -= kind >= ompt_target_nowait ? NOWAIT_OFFSET : 0;
	if (kind == ompt_target)
		begin_call("omp target", KEEP_LAUNCH | KEEP_COPY | KEEP_ALLOC, caller);
	else if (kind == ompt_target_update)
		begin_call("omp target update", KEEP_COPY, caller);
	else
		begin_call(kind == ompt_target_enter_data ? "omp target enter data" :
							    "omp target exit data",
			   KEEP_COPY | KEEP_ALLOC, caller);
}

static void begin_operation(void)
{
	self.span = (struct agent_span){ .cause = self.call.id, .id = FETCH_ADD(&last_id, 1) };
	self.correlator = LOAD(&lever_private_correlator);
	if (self.correlator)
		self.correlator->push(self.span.id);
	self.span.start = lvr_monotonic_ns();
}

static void end_operation(void)
{
	self.span.end = lvr_monotonic_ns();
	if (self.correlator)
		self.correlator->pop();
}

static bool is_enqueued(int device)
{
	return device < 0 || device >= DEVICES_MAX || only_enqueues[device];
}

static void record(uint32_t label, int device, bool enqueued, struct fields *fields)
{
	fields_put(fields, FIELD_DEVICE, device);
	if (enqueued)
		fields_put(fields, FIELD_ENQUEUED, 1);
	self.span.label = label;
	self.span.lane = work_lane("OpenMP", device, NULL, 0);
	lever_private_span(&self.span, fields);
}

static void on_kernel(ompt_scope_endpoint_t endpoint, ompt_data_t *target, ompt_id_t *id,
		      unsigned teams) // NOLINT(readability-non-const-parameter)
{
	(void)target, (void)id;
	KEEP_ERRNO();
	if (endpoint == ompt_scope_begin) {
		begin_operation();
		return;
	}
	end_operation();
	if (!work_keeps(KEEP_LAUNCH))
		return;
	const char *place = current_entry ? current_entry->place : NULL;
	struct str function = text_field(place, 1), line = text_field(place, 2);
	char name[256] = "OpenMP target region";
	if (function.size)
		snprintf(name, sizeof(name), "%.*s, line %.*s", (int)function.size, function.data,
			 (int)line.size, line.data);
	struct fields fields;
	fields.size = 0;
	work_put_sizes(&fields, FIELD_GRID_X, GREATER((int)teams, 0), 0, 0);
	record(label_here(name, WORK_KERNEL, NULL), self.device, is_enqueued(self.device), &fields);
}

/** One side of a data operation. */
struct side {
	void *address;
	int device;
};

static void put_name(struct fields *fields, const void *host)
{
	struct str name = array_name(host);
	if (name.size)
		fields_put_text(fields, FIELD_ARRAY, name);
}

static int host_device = -1;

static void record_copy(bool up, struct side from, struct side to, size_t size)
{
	struct side host = up ? from : to, device = up ? to : from;
	bool enqueued = self.in_construct && is_enqueued(device.device);
	struct fields fields;
	fields.size = 0;
	fields_put(&fields, FIELD_BYTES, (int64_t)size);
	// The host has the number after the last device's.
	if (host.device >= 0 && host.device < LOAD(&host_device)) {
		record(lever_private_label("copy on device", WORK_D2D, NULL), to.device, enqueued,
		       &fields);
		return;
	}
	fields_put_hex(&fields, FIELD_ADDRESS, (uintptr_t)device.address);
	put_name(&fields, host.address);
	work_put_host(&fields, host.address, size, up || !enqueued);
	if (!up && enqueued && work_hashes(size) && self.arrival_count < ARRIVALS_MAX)
		self.arrivals[self.arrival_count++] =
			(struct arrival){ self.span.id, (uintptr_t)device.address, host.address,
					  size };
	record(lever_private_label(up ? "upload" : "download", up ? WORK_H2D : WORK_D2H, NULL),
	       device.device, enqueued, &fields);
}

static void record_data(ompt_target_data_op_t type, struct side from, struct side to, size_t size)
{
	struct fields fields;
	fields.size = 0;
	if (type == ompt_target_data_transfer_to_device ||
	    type == ompt_target_data_transfer_from_device) {
		if (work_keeps_copy(size))
			record_copy(type == ompt_target_data_transfer_to_device, from, to, size);
	} else if (type == ompt_target_data_alloc && to.address && work_keeps(KEEP_ALLOC)) {
		fields_put(&fields, FIELD_BYTES, (int64_t)size);
		fields_put_hex(&fields, FIELD_ADDRESS, (uintptr_t)to.address);
		put_name(&fields, from.address);
		record(lever_private_label("allocate", WORK_ALLOC, NULL), to.device, false,
		       &fields);
		if (!self.in_construct)
			work_mark_given_out((uintptr_t)to.address);
	} else if (type == ompt_target_data_delete && work_keeps(KEEP_ALLOC)) {
		fields_put_hex(&fields, FIELD_ADDRESS, (uintptr_t)from.address);
		record(lever_private_label("free", WORK_FREE, NULL), from.device, false, &fields);
	}
}

static void on_data(ompt_scope_endpoint_t endpoint, ompt_data_t *target_task, ompt_data_t *target,
		    ompt_id_t *id, // NOLINT(readability-non-const-parameter)
		    ompt_target_data_op_t type, void *from, int from_device, void *to,
		    int to_device, size_t size, const void *caller)
{
	(void)target_task, (void)target, (void)id;
	KEEP_ERRNO();
	type -= type >= ompt_target_data_alloc_async ? ASYNC_OFFSET : 0;
	if (type > ompt_target_data_delete)
		return;
	if (type == ompt_target_data_alloc)
		STORE(&host_device, from_device);
	if (endpoint == ompt_scope_begin) {
		// Outside a construct, it is one of the program's omp_target_* calls.
		if (!self.in_construct)
			begin_call(type == ompt_target_data_alloc  ? "omp_target_alloc" :
				   type == ompt_target_data_delete ? "omp_target_free" :
								     "omp_target_memcpy",
				   KEEP_COPY | KEEP_ALLOC, caller);
		begin_operation();
		return;
	}
	end_operation();
	record_data(type, (struct side){ from, from_device }, (struct side){ to, to_device }, size);
	if (!self.in_construct)
		end_call();
}

static void on_device(int number, const char *type, ompt_device_t *device,
		      ompt_function_lookup_t look_up, const char *documentation)
{
	(void)device, (void)look_up, (void)documentation;
	// The plugin that runs kernels on the host's own cores calls itself "generic-64bit".
	if (number >= 0 && number < DEVICES_MAX)
		only_enqueues[number] = !type || !strstr(type, "generic");
}

static int initialize(ompt_function_lookup_t look_up, int initial_device, ompt_data_t *data)
{
	(void)initial_device, (void)data;
	ompt_set_callback_t set = (ompt_set_callback_t)look_up("ompt_set_callback");
	if (!set)
		return 0;
	set(ompt_callback_device_initialize, (ompt_callback_t)on_device);
	set(ompt_callback_target_emi, (ompt_callback_t)on_construct);
	set(ompt_callback_target_data_op_emi, (ompt_callback_t)on_data);
	set(ompt_callback_target_submit_emi, (ompt_callback_t)on_kernel);
	return 1;
}

static void finalize(ompt_data_t *data)
{
	(void)data;
}

EXPORTED ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
	static ompt_start_tool_result_t tool = { .initialize = initialize, .finalize = finalize };
	(void)version, (void)runtime;
	return lever_is_recording() ? &tool : NULL;
}
