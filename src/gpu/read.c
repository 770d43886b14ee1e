/* Picks the calls and the device work out of a trace's events. */
#include "gpu/roles.h"
#include "gpu/values.h"
#include "gpu/zones.h"

#define HANDLE_SHIFT 40 // The largest memory object has this many bits of offsets.

struct open_zone {
	uint32_t index; // Of its call or operation.
	uint32_t call; // The innermost, itself included.
	uint8_t role, kind; // Of its site.
	bool has_args;
};

/** The key that was last given a number, which the next event often has too. */
struct recent {
	uint64_t key[sizeof(struct gpu_launch) / sizeof(uint64_t)];
	uint32_t number; // Plus 1.
};

struct reading {
	struct sink sink;
	struct gpu_work *work;
	struct value_keys keys;
	struct values values;
	struct gpu_op blank_op; // What each of this track's begins as.
	struct site_roles roles;
	VECTOR(struct open_zone) open;
	uint32_t track, process, thread;
	struct recent last_thread, last_queue, last_launch;
	bool has_zones; // Of the program's own.
};

static inline uint32_t number_of(struct intern *numbers, struct recent *recent, struct str key)
{
	if (!recent->number || memcmp(recent->key, key.data, key.size) != 0) {
		memcpy(recent->key, key.data, key.size);
		recent->number = intern_number(numbers, key) + 1;
	}
	return recent->number - 1;
}

/** They are valid until the next call. */
static const struct values *read_values(struct reading *reading, const char *args)
{
	values_read(&reading->keys, args, &reading->values);
	add_to(&reading->work->hashing_ns, (int64_t)reading->values.of[HASH_NS]);
	return &reading->values;
}

static struct work_id id_of(const struct reading *reading, const struct values *values,
			    enum value own)
{
	if (has(values, CORRELATION))
		return (struct work_id){ values->of[CORRELATION],
					 scope_of_file(reading->work->traces), 0 };
	return (struct work_id){ values->of[own], scope_of_process(reading->process), 0 };
}

static int64_t bytes_of(const struct values *values)
{
	uint64_t bytes = values->of[has(values, BYTES) ? BYTES : SIZE];
	return (has(values, BYTES) || has(values, SIZE)) && bytes <= TIME_MAX ? (int64_t)bytes : -1;
}

/** In an export, a zone's own args have its line. */
static uint32_t site_with_line(struct catalog *catalog, uint32_t id, const struct values *values)
{
	if (!values->file || !has(values, LINE))
		return id;
	struct site site = *catalog_site(catalog, id);
	site.file = values->file;
	site.line = (uint32_t)values->of[LINE];
	return lvr_catalog_add_site(catalog, site);
}

static uint32_t thread_number(struct reading *reading, int64_t tid)
{
	int64_t key[] = { reading->process, tid };
	return number_of(&reading->work->threads, &reading->last_thread, STR_OF(key));
}

static uint32_t launch_number(struct reading *reading, const struct values *values)
{
	unsigned first = values->present >> (SHAPE + 6) ? SHAPE + 6 : SHAPE;
	struct gpu_launch launch = {
		.registers = (int64_t)(values->of[REGISTERS] | values->of[THREAD_REGISTERS]),
		.shared_bytes = (int64_t)values->of[SHARED],
		.occupancy_percent = has(values, OCCUPANCY) ? (int64_t)values->of[OCCUPANCY] : -1,
	};
	memcpy(launch.grid, &values->of[first], sizeof(launch.grid));
	memcpy(launch.block, &values->of[first + 3], sizeof(launch.block));
	return number_of(&reading->work->launches, &reading->last_launch, STR_OF(launch)) + 1;
}

/** The queue that `key` names, on the device that the values name; or NONE. */
static uint32_t queue_number(struct reading *reading, const struct values *values, enum value key)
{
	struct gpu_work *work = reading->work;
	// PyTorch writes "none" as -1, in 32 bits or in 64.
	if (!has(values, key) || (has(values, CORRELATION) && (int32_t)values->of[key] == -1))
		return NONE;
	uint64_t name[] = { id_of(reading, values, ID).scope, values->of[DEVICE], values->of[key] };
	uint32_t number = number_of(&work->queues, &reading->last_queue, STR_OF(name));
	if (number == work->queue_flags.count)
		VECTOR_PUSH(&work->queue_flags, 0);
	return number;
}

static uint32_t node_number(struct reading *reading, const struct values *values, enum value key)
{
	struct work_id node = { values->of[key], id_of(reading, values, ID).scope, 0 };
	return has(values, key) ? intern_number(&reading->work->nodes, STR_OF(node)) + 1 : 0;
}

/** A wait or an event, if the values are of one. `owner` is the key of its call. */
static void add_wait(struct reading *reading, const struct values *values, enum value owner)
{
	if (!has(values, WAITER) && !values->of[EVENT])
		return;
	struct gpu_wait wait = { .owner = id_of(reading, values, owner).id,
				 .scope = id_of(reading, values, owner).scope,
				 .by_event = values->of[EVENT] != 0,
				 .event = values->of[EVENT],
				 .queue = queue_number(reading, values, STREAM),
				 .awaited_queue = queue_number(reading, values, AWAITED_QUEUE),
				 .waiter = (uint8_t)LESSER(values->of[WAITER], WAITER_QUEUE) };
	VECTOR_PUSH(&reading->work->waits, wait);
}

/** Its `stream` is what waits if it names an event, and otherwise what the host waits for. */
static void add_pytorch_wait(struct reading *reading, const struct values *values)
{
	uint32_t stream = queue_number(reading, values, STREAM);
	struct gpu_wait wait = { .owner = values->of[CORRELATION],
				 .scope = id_of(reading, values, CAUSE).scope,
				 .queue = NONE,
				 .awaited_queue = stream,
				 .waiter = WAITER_HOST };
	if (has(values, ON_STREAM)) {
		wait.queue = stream;
		wait.waiter = stream == NONE ? WAITER_HOST : WAITER_QUEUE;
		wait.awaited_queue = queue_number(reading, values, ON_STREAM);
		wait.before_call = values->of[ON_RECORD];
	}
	if (wait.awaited_queue != NONE)
		VECTOR_PUSH(&reading->work->waits, wait);
}

static void add_array(struct gpu_work *work, const struct values *values, int64_t time)
{
	if (values->array && values->of[HOST])
		VECTOR_PUSH(&work->arrays, (struct gpu_array){ time, bytes_of(values),
							       values->of[HOST], values->array });
}

static void describe_op(struct reading *reading, struct gpu_op *op, const struct values *values)
{
	struct gpu_work *work = reading->work;
	struct work_id cause = id_of(reading, values, CAUSE);
	op->has_id = values->of[ID] && !has(values, CORRELATION);
	if (op->has_id)
		VECTOR_PUSH(&work->op_ids, (struct work_id){ values->of[ID], cause.scope,
							     (uint32_t)(op - work->ops.items) });
	op->scope = cause.scope;
	op->cause = cause.id;
	op->site = site_with_line(work->catalog, op->site, values);
	op->bytes = bytes_of(values);
	op->device = (uint32_t)values->of[DEVICE];
	op->enqueued = values->of[ENQUEUED];
	op->on_queue = has(values, STREAM);
	op->host = values->of[HOST];
	op->hash = values->of[HASH];
	add_hashing(&op->hashing_ns, values->of[HASH_NS]);
	op->address = values->of[ADDRESS];
	if (has(values, OFFSET))
		op->address = ((uint64_t)(intern_number(&work->handles, STR_OF(op->address)) + 1)
			       << HANDLE_SHIFT) +
			      values->of[OFFSET];
	if (op->kind == OP_KERNEL && values->present >> REGISTERS)
		op->launch = launch_number(reading, values);
	op->queue = queue_number(reading, values, STREAM);
	op->node = node_number(reading, values, NODE);
	op->migrated = values->of[MIGRATED];
	uint64_t elements = GREATER(values->of[ELEMENTS_IN], values->of[ELEMENTS_OUT]);
	if (op->collective && values->element_bytes && elements < 1ull << HANDLE_SHIFT)
		op->bytes = (int64_t)elements * values->element_bytes;
	add_array(work, values, op->start);
}

static void describe(struct reading *reading, struct open_zone *zone, const char *args)
{
	struct gpu_work *work = reading->work;
	const struct values *values = read_values(reading, args);
	zone->has_args = true;
	if (zone->role == ROLE_OP) {
		describe_op(reading, &work->ops.items[zone->index], values);
		return;
	}
	struct gpu_call *call = &work->calls.items[zone->index];
	struct work_id id = id_of(reading, values, ID);
	call->id = id.id;
	call->scope = id.scope;
	add_hashing(&call->hashing_ns, values->of[HASH_NS]);
	if (values->of[CAUSE])
		VECTOR_PUSH(&work->call_causes,
			    (struct work_id){ values->of[CAUSE], id.scope, zone->index });
	call->bytes = bytes_of(values);
	call->site = call->place = site_with_line(work->catalog, call->site, values);
	if (has(values, THREAD))
		call->thread = thread_number(reading, (int64_t)values->of[THREAD]);
	call->blocking |= (uint8_t)LESSER(values->of[BLOCKING], BLOCKS_FOR_EARLIER_WORK);
	add_wait(reading, values, ID);
	if (work->keep_args)
		work->args.items[zone->index] =
			lvr_catalog_add_string(work->catalog, str_from(args));
}

static void add_call(struct reading *reading, const struct event *event,
		     const struct site_role *role, uint32_t parent)
{
	struct gpu_work *work = reading->work;
	VECTOR_PUSH(&work->calls, (struct gpu_call){ .start = event->time,
						     .scope = scope_of_process(reading->process),
						     .bytes = -1,
						     .site = event->site,
						     .place = event->site,
						     .region = NONE,
						     .thread = reading->thread,
						     .parent = parent,
						     .first_op = NONE,
						     .names_waits = role->names_waits,
						     .records_event = role->records_event,
						     .opens_data = role->opens_data,
						     .waits_for_all = role->waits_for_all,
						     .launches_graph = role->launches_graph,
						     .is_openmp = role->is_openmp,
						     .polls = role->polls,
						     .may_wait = role->may_wait,
						     .waits_for_event = role->waits_for_event,
						     .never_stages = role->never_stages,
						     .blocking = role->blocking,
						     .is_directive = role->is_directive,
						     .maps_data = role->maps_data,
						     .exposes_memory = role->exposes_memory });
	if (work->keep_args)
		VECTOR_PUSH(&work->args, 0);
}

static void add_op(struct reading *reading, const struct event *event, const struct site_role *role)
{
	VECTOR_PUSH(&reading->work->ops, reading->blank_op);
	struct gpu_op *op = &VECTOR_LAST(&reading->work->ops);
	op->start = event->time;
	op->site = event->site;
	op->kind = role->kind;
	op->collective = role->collective;
}

static void begin(struct reading *reading, const struct event *event)
{
	struct gpu_work *work = reading->work;
	const struct site_role *role = gpu_role_of(&reading->roles, event->site);
	uint32_t within = reading->open.count ? VECTOR_LAST(&reading->open).call : NONE;
	VECTOR_PUSH(&reading->open,
		    (struct open_zone){ .call = within, .role = role->role, .kind = role->kind });
	struct open_zone *zone = &VECTOR_LAST(&reading->open);
	work->uses_mpi |= role->is_mpi;
	reading->has_zones |= role->role == ROLE_ZONE;
	if (role->role == ROLE_CALL) {
		zone->call = zone->index = (uint32_t)work->calls.count;
		add_call(reading, event, role, within);
	} else if (role->role == ROLE_OP) {
		zone->index = (uint32_t)work->ops.count;
		add_op(reading, event, role);
	} else {
		return;
	}
	if (event->args)
		describe(reading, zone, event->args);
}

static void end(struct reading *reading, const struct event *event)
{
	struct gpu_work *work = reading->work;
	struct open_zone *zone = &reading->open.items[--reading->open.count];
	if (zone->role != ROLE_CALL && zone->role != ROLE_OP)
		return;
	if (event->args && !zone->has_args)
		describe(reading, zone, event->args);
	if (zone->role == ROLE_OP) {
		struct gpu_op *op = &work->ops.items[zone->index];
		op->end = GREATER(event->time, op->start);
		return;
	}
	struct gpu_call *call = &work->calls.items[zone->index];
	call->end = GREATER(event->time, call->start);
	if (zone->kind != OP_OTHER && scope_is_file(call->scope))
		VECTOR_PUSH(&work->ops, (struct gpu_op){ .start = call->start,
							 .end = call->end,
							 .scope = call->scope,
							 .cause = call->id,
							 .bytes = call->bytes,
							 .site = call->site,
							 .track = reading->track,
							 .device = NONE,
							 .queue = NONE,
							 .kind = zone->kind });
}

static void take_mark(struct reading *reading, const struct event *event, enum role role)
{
	struct gpu_work *work = reading->work;
	const struct values *values = read_values(reading, event->args);
	const int64_t *of = (const int64_t *)values->of;
	uint32_t queue = role == ROLE_QUEUE ? queue_number(reading, values, STREAM) : NONE;
	work->filtered |= role == ROLE_FILTERED;
	if (role == ROLE_ARRAY && values->of[HOST]) {
		uint32_t name = catalog_site(work->catalog, event->site)->name;
		bool takes_away =
			str_equal(catalog_string(work->catalog, name), STR(ARRAY_UNNAMED));
		if (name)
			VECTOR_PUSH(&work->arrays,
				    (struct gpu_array){ event->time, bytes_of(values),
							values->of[HOST], takes_away ? 0 : name });
	}
	if (role == ROLE_COPY) {
		// An async download is hashed in a later call than its own.
		uint32_t within = reading->open.count ? VECTOR_LAST(&reading->open).call : NONE,
			 hashing_ns = 0;
		add_hashing(within == NONE ? &hashing_ns : &work->calls.items[within].hashing_ns,
			    values->of[HASH_NS]);
		VECTOR_PUSH(&work->copies,
			    (struct gpu_copy){ id_of(reading, values, CALL), values->of[HOST],
					       values->of[ADDRESS], values->of[HASH],
					       bytes_of(values), hashing_ns });
	} else if (role == ROLE_EVENT || (role == ROLE_WAIT && has(values, WAITER))) {
		add_wait(reading, values, has(values, CALL) ? CALL : CAUSE);
	} else if (role == ROLE_PYTORCH_WAIT) {
		add_pytorch_wait(reading, values);
	} else if (queue != NONE) {
		work->queue_flags.items[queue] = (uint8_t)of[QUEUE_FLAGS];
	} else if (role == ROLE_GRAPH_EDGE) {
		struct gpu_edge edge = { .node = node_number(reading, values, NODE) };
		edge.after = node_number(reading, values, AFTER_NODE);
		VECTOR_PUSH(&work->edges, edge);
	} else if (role == ROLE_GIVEN_OUT) {
		work->gave_out_at =
			work->gave_out ? LESSER(work->gave_out_at, event->time) : event->time;
		work->gave_out = true;
	} else if (role == ROLE_LIMITS) {
		VECTOR_PUSH(&work->limits,
			    (struct gpu_limits){ id_of(reading, values, ID).scope, of[DEVICE],
						 of[UNITS], of[UNIT_THREADS], of[UNIT_BLOCKS],
						 of[REGISTERS], of[SHARED] });
	}
}

static void take_work(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct reading *reading = CONTAINER_OF(sink, struct reading, sink);
	reading->track = track;
	reading->process = catalog_track(reading->work->catalog, track)->process;
	reading->thread = thread_number(reading, catalog_track(reading->work->catalog, track)->tid);
	reading->blank_op = (struct gpu_op){ .scope = scope_of_process(reading->process),
					     .bytes = -1,
					     .track = track,
					     .queue = NONE };
	for (const struct event *event = events; event < events + count; event++) {
		if (event->kind == EVENT_BEGIN)
			begin(reading, event);
		else if (event->kind == EVENT_END && reading->open.count)
			end(reading, event);
		bool describes =
			event->kind == EVENT_MARK || (event->kind < EVENT_MARK && event->args);
		if (describes && gpu_role_of(&reading->roles, event->site)->role >= ROLE_COPY)
			take_mark(reading, event, gpu_role_of(&reading->roles, event->site)->role);
	}
}

int gpu_work_add(struct gpu_work *work, struct source *source)
{
	struct reading reading = { .sink = { .take = take_work,
					     .takes_stored_args = !work->keep_args,
					     .uses_up_lanes = work->sole_reader },
				   .work = work,
				   .roles.catalog = work->catalog };
	value_keys_init(&reading.keys, work->catalog);
	work->origin = work->traces++ ? LESSER(work->origin, source->start) : source->start;

	size_t first_call = work->calls.count;
	int error = source->replay(source, &reading.sink);
	if (!error && reading.has_zones && work->calls.count > first_call)
		error = gpu_find_zones(work, first_call, &reading.roles, source);
	must(!work->catalog->exhausted);
	work->scopes = GREATER(scope_of_file(work->traces),
			       scope_of_process((uint32_t)catalog_process_count(work->catalog))) +
		       1;
	value_keys_deinit(&reading.keys);
	free(reading.roles.items);
	free(reading.open.items);
	return error;
}
