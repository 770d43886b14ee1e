/* Picks the calls and the device work out of a trace's events. */
#include "gpu/roles.h"
#include "trace/args.h"
#include "util/nomalloc/sort.h"

#define FILE_SCOPE (1ull << 32)
#define HANDLE_SHIFT 40 // The largest memory object has this many bits of offsets.

const char *const op_kind_names[OP_KINDS] = { "alloc", "h2d",	 "kernel", "d2h",
					      "d2d",   "memset", "free",   "other" };

enum value {
	ID,
	CAUSE,
	CORRELATION,
	BYTES,
	SIZE,
	DEVICE,
	STREAM,
	THREAD,
	BLOCKING,
	ENQUEUED,
	OFFSET,
	CALL,
	LINE,
	HASH_NS,
	HOST,
	ADDRESS,
	HASH,
	WAITER,
	AWAITED_QUEUE,
	QUEUE_FLAGS,
	EVENT,
	NODE,
	AFTER_NODE,
	MIGRATED,
	UNITS,
	UNIT_THREADS,
	UNIT_BLOCKS,
	ON_STREAM,
	ON_RECORD,
	ELEMENTS_IN,
	ELEMENTS_OUT,
	REGISTERS,
	THREAD_REGISTERS,
	SHARED,
	OCCUPANCY,
	SHAPE,
	VALUES = SHAPE + 12
};

static const char *const keys[VALUES] = {
	"id",
	"cause",
	"correlation",
	"bytes",
	"size",
	"device",
	"stream",
	"thread",
	"blocking",
	"enqueue time only",
	"offset",
	"call",
	"line",
	"hashing ns",
	"host address",
	"device address",
	"content hash",
	"waiter",
	"awaited stream",
	"stream flags",
	"event",
	"node",
	"after node",
	"migrated",
	"multiprocessors",
	"threads per multiprocessor",
	"blocks per multiprocessor",
	"wait_on_stream",
	"wait_on_cuda_event_record_corr_id",
	"In msg nelems",
	"Out msg nelems",
	"registers",
	"registers per thread",
	"shared memory",
	"est. achieved occupancy %",
	"grid x",
	"grid y",
	"grid z",
	"block x",
	"block y",
	"block z",
	"grid[0]",
	"grid[1]",
	"grid[2]",
	"block[0]",
	"block[1]",
	"block[2]",
};

struct values {
	const struct reading *reading;
	uint64_t present;
	uint32_t file, array; // In the catalog's strings.
	int64_t element_bytes;
	uint64_t of[VALUES];
};

struct open_zone {
	struct site_role role;
	uint32_t index; // Of its call or operation; in the second pass, of its region.
	uint32_t call; // The innermost, itself included.
	uint32_t site;
	int64_t start;
	bool has_args;
};

struct reading {
	struct sink sink;
	struct gpu_work *work;
	struct intern keys;
	VECTOR(struct site_role) roles;
	VECTOR(struct open_zone) open;
	VECTOR(uint32_t) by_thread; // This trace's calls, by thread and then by start.
	size_t next;
	uint32_t track, thread;
};

static struct site_role role_of(struct reading *reading, uint32_t id)
{
	const struct catalog *catalog = reading->work->catalog;
	while (reading->roles.count <= id)
		VECTOR_PUSH(&reading->roles, (struct site_role){ 0 });
	struct site_role *role = &reading->roles.items[id];
	if (!role->role)
		*role = gpu_classify(
			catalog_string(catalog, catalog_site(catalog, id)->category).data,
			catalog_site_name(catalog, id).data);
	return *role;
}

static void take_value(void *context, const struct arg *arg)
{
	struct values *values = context;
	if (arg->kind == ARG_TEXT && str_equal(arg->key, STR("file")))
		values->file = lvr_catalog_add_string(values->reading->work->catalog, arg->text);
	if (arg->kind == ARG_TEXT && str_equal(arg->key, STR("array")))
		values->array = lvr_catalog_add_string(values->reading->work->catalog, arg->text);
	if (arg->kind == ARG_TEXT && str_equal(arg->key, STR("dtype")))
		values->element_bytes = gpu_element_bytes(arg->text);
	uint32_t key = lvr_intern_find(&values->reading->keys, arg->key);
	if (key == INTERN_NONE)
		return;
	// Addresses are text, and so are sizes from ROCm.
	char digits[24] = { 0 }, *end = digits;
	if (arg->kind == ARG_TEXT && arg->text.size < sizeof(digits))
		values->of[key] = strtoull(memcpy(digits, arg->text.data, arg->text.size), &end, 0);
	else if (arg->kind == ARG_INTEGER)
		values->of[key] = (uint64_t)arg->integer;
	if (arg->kind == ARG_INTEGER || (end > digits && !*end))
		values->present |= 1ull << key;
}

static bool has(const struct values *values, enum value key)
{
	return values->present >> key & 1;
}

static struct values values_of(const struct reading *reading, const char *args)
{
	struct values values = { .reading = reading };
	args_visit(args, take_value, &values);
	add_to(&reading->work->hashing_ns, (int64_t)values.of[HASH_NS]);
	return values;
}

static struct work_id id_of(const struct reading *reading, const struct values *values,
			    enum value own)
{
	if (has(values, CORRELATION))
		return (struct work_id){ FILE_SCOPE + reading->work->traces,
					 values->of[CORRELATION] };
	return (struct work_id){ catalog_track(reading->work->catalog, reading->track)->process,
				 values->of[own] };
}

static int64_t bytes_of(const struct values *values)
{
	uint64_t bytes = values->of[has(values, BYTES) ? BYTES : SIZE];
	return (has(values, BYTES) || has(values, SIZE)) && bytes <= TIME_MAX ? (int64_t)bytes : -1;
}

/** In an export, a zone's own args have its line. */
static uint32_t site_with_line(struct catalog *catalog, uint32_t id, const struct values *values)
{
	struct site site = *catalog_site(catalog, id);
	if (!values->file || !has(values, LINE))
		return id;
	site.file = values->file;
	site.line = (uint32_t)values->of[LINE];
	return lvr_catalog_add_site(catalog, site);
}

static uint32_t thread_number(struct gpu_work *work, uint32_t track, const struct values *values)
{
	const struct track *own = catalog_track(work->catalog, track);
	int64_t key[] = { own->process,
			  values && has(values, THREAD) ? (int64_t)values->of[THREAD] : own->tid };
	return intern_number(&work->threads, STR_OF(key));
}

static uint32_t launch_number(struct gpu_work *work, const struct values *values)
{
	unsigned first = values->present >> (SHAPE + 6) ? SHAPE + 6 : SHAPE;
	struct gpu_launch launch = {
		.registers = (int64_t)(values->of[REGISTERS] | values->of[THREAD_REGISTERS]),
		.shared_bytes = (int64_t)values->of[SHARED],
		.occupancy_percent = has(values, OCCUPANCY) ? (int64_t)values->of[OCCUPANCY] : -1,
	};
	memcpy(launch.grid, &values->of[first], sizeof(launch.grid));
	memcpy(launch.block, &values->of[first + 3], sizeof(launch.block));
	return intern_number(&work->launches, STR_OF(launch)) + 1;
}

/** The queue that `key` names, on the device that the values name; or NONE. */
static uint32_t queue_number(struct reading *reading, const struct values *values, enum value key)
{
	struct gpu_work *work = reading->work;
	// PyTorch writes "none" as -1, in 32 bits or in 64.
	if (!has(values, key) || (has(values, CORRELATION) && (int32_t)values->of[key] == -1))
		return NONE;
	uint64_t name[] = { id_of(reading, values, ID).scope, values->of[DEVICE], values->of[key] };
	const uint8_t *flags = KEYED(&work->queue_flags, &work->queues, name);
	return (uint32_t)(flags - work->queue_flags.items);
}

static uint32_t node_number(struct reading *reading, const struct values *values, enum value key)
{
	struct work_id node = { id_of(reading, values, ID).scope, values->of[key] };
	return has(values, key) ? intern_number(&reading->work->nodes, STR_OF(node)) + 1 : 0;
}

/** A wait or an event, if the values are of one. `owner` is the key of its call. */
static void add_wait(struct reading *reading, const struct values *values, enum value owner)
{
	if (!has(values, WAITER) && !values->of[EVENT])
		return;
	struct gpu_wait wait = { .owner = id_of(reading, values, owner),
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
	struct gpu_wait wait = { .owner = id_of(reading, values, CAUSE),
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
	op->id = (struct work_id){ cause.scope, has(values, CORRELATION) ? 0 : values->of[ID] };
	op->cause = cause.id;
	op->site = site_with_line(work->catalog, op->site, values);
	op->bytes = bytes_of(values);
	op->device = (uint32_t)values->of[DEVICE];
	op->enqueued = values->of[ENQUEUED];
	op->on_queue = has(values, STREAM);
	op->host = values->of[HOST];
	op->hash = values->of[HASH];
	add_to(&op->hashing_ns, (int64_t)values->of[HASH_NS]);
	op->address = values->of[ADDRESS];
	if (has(values, OFFSET))
		op->address = ((uint64_t)(intern_number(&work->handles, STR_OF(op->address)) + 1)
			       << HANDLE_SHIFT) +
			      values->of[OFFSET];
	if (values->present >> REGISTERS)
		op->launch = launch_number(work, values);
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
	struct values values = values_of(reading, args);
	zone->has_args = true;
	if (zone->role.role == ROLE_OP) {
		describe_op(reading, &work->ops.items[zone->index], &values);
		return;
	}
	struct gpu_call *call = &work->calls.items[zone->index];
	call->id = id_of(reading, &values, ID);
	call->cause = values.of[CAUSE];
	call->bytes = bytes_of(&values);
	call->site = call->place = site_with_line(work->catalog, call->site, &values);
	call->thread = thread_number(work, reading->track, &values);
	call->blocking |= (uint8_t)LESSER(values.of[BLOCKING], BLOCKS_FOR_EARLIER_WORK);
	add_wait(reading, &values, ID);
	if (work->keep_args)
		call->args = lvr_catalog_add_string(work->catalog, str_from(args));
}

static void begin(struct reading *reading, const struct event *event)
{
	struct gpu_work *work = reading->work;
	struct open_zone zone = { .role = role_of(reading, event->site),
				  .call = reading->open.count ? VECTOR_LAST(&reading->open).call :
								NONE };
	work->uses_mpi |= zone.role.is_mpi;
	struct work_id unknown = { .scope = catalog_track(work->catalog, reading->track)->process };
	if (zone.role.role == ROLE_CALL) {
		VECTOR_PUSH(&work->calls,
			    (struct gpu_call){ .start = event->time,
					       .id = unknown,
					       .bytes = -1,
					       .site = event->site,
					       .place = event->site,
					       .region = NONE,
					       .thread = reading->thread,
					       .parent = zone.call,
					       .via = NONE,
					       .first_op = NONE,
					       .first_wait = NONE,
					       .is_openmp = zone.role.is_openmp,
					       .polls = zone.role.polls,
					       .may_wait = zone.role.may_wait,
					       .waits_for_event = zone.role.waits_for_event,
					       .never_stages = zone.role.never_stages,
					       .blocking = zone.role.blocking,
					       .is_directive = zone.role.is_directive,
					       .maps_data = zone.role.maps_data,
					       .exposes_memory = zone.role.exposes_memory });
		zone.call = zone.index = (uint32_t)work->calls.count - 1;
		VECTOR_PUSH(&reading->by_thread, zone.index);
	} else if (zone.role.role == ROLE_OP) {
		zone.index = (uint32_t)work->ops.count;
		VECTOR_PUSH(&work->ops, (struct gpu_op){ .start = event->time,
							 .id = unknown,
							 .bytes = -1,
							 .site = event->site,
							 .track = reading->track,
							 .queue = NONE,
							 .collective = zone.role.collective,
							 .kind = zone.role.kind });
	}
	if (event->args && (zone.role.role == ROLE_CALL || zone.role.role == ROLE_OP))
		describe(reading, &zone, event->args);
	VECTOR_PUSH(&reading->open, zone);
}

static void end(struct reading *reading, const struct event *event)
{
	struct gpu_work *work = reading->work;
	struct open_zone zone = reading->open.items[--reading->open.count];
	if (zone.role.role != ROLE_CALL && zone.role.role != ROLE_OP)
		return;
	if (event->args && !zone.has_args)
		describe(reading, &zone, event->args);
	if (zone.role.role == ROLE_OP) {
		struct gpu_op *op = &work->ops.items[zone.index];
		op->end = GREATER(event->time, op->start);
		return;
	}
	struct gpu_call *call = &work->calls.items[zone.index];
	call->end = GREATER(event->time, call->start);
	if (zone.role.kind != OP_OTHER && call->id.scope >= FILE_SCOPE)
		VECTOR_PUSH(&work->ops, (struct gpu_op){ .start = call->start,
							 .end = call->end,
							 .id.scope = call->id.scope,
							 .cause = call->id.id,
							 .bytes = call->bytes,
							 .site = call->site,
							 .track = reading->track,
							 .device = NONE,
							 .queue = NONE,
							 .kind = zone.role.kind });
}

static void take_mark(struct reading *reading, const struct event *event, enum role role)
{
	struct gpu_work *work = reading->work;
	struct values values = values_of(reading, event->args);
	const int64_t *of = (const int64_t *)values.of;
	uint32_t queue = role == ROLE_QUEUE ? queue_number(reading, &values, STREAM) : NONE;
	work->filtered |= role == ROLE_FILTERED;
	if (role == ROLE_ARRAY && values.of[HOST]) {
		uint32_t name = catalog_site(work->catalog, event->site)->name;
		bool takes_away =
			str_equal(catalog_string(work->catalog, name), STR(ARRAY_UNNAMED));
		if (name)
			VECTOR_PUSH(&work->arrays,
				    (struct gpu_array){ event->time, bytes_of(&values),
							values.of[HOST], takes_away ? 0 : name });
	}
	if (role == ROLE_COPY) {
		VECTOR_PUSH(&work->copies,
			    (struct gpu_copy){ id_of(reading, &values, CALL), values.of[HOST],
					       values.of[ADDRESS], values.of[HASH],
					       bytes_of(&values), of[HASH_NS] });
	} else if (role == ROLE_EVENT || (role == ROLE_WAIT && has(&values, WAITER))) {
		add_wait(reading, &values, has(&values, CALL) ? CALL : CAUSE);
	} else if (role == ROLE_PYTORCH_WAIT) {
		add_pytorch_wait(reading, &values);
	} else if (queue != NONE) {
		work->queue_flags.items[queue] = (uint8_t)of[QUEUE_FLAGS];
	} else if (role == ROLE_GRAPH_EDGE) {
		struct gpu_edge edge = { .node = node_number(reading, &values, NODE) };
		edge.after = node_number(reading, &values, AFTER_NODE);
		VECTOR_PUSH(&work->edges, edge);
	} else if (role == ROLE_GIVEN_OUT) {
		work->gave_out_at =
			work->gave_out ? LESSER(work->gave_out_at, event->time) : event->time;
		work->gave_out = true;
	} else if (role == ROLE_LIMITS) {
		VECTOR_PUSH(&work->limits,
			    (struct gpu_limits){ id_of(reading, &values, ID).scope, of[DEVICE],
						 of[UNITS], of[UNIT_THREADS], of[UNIT_BLOCKS],
						 of[REGISTERS], of[SHARED] });
	}
}

static void take_work(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct reading *reading = CONTAINER_OF(sink, struct reading, sink);
	reading->track = track;
	reading->thread = thread_number(reading->work, track, NULL);
	for (const struct event *event = events; event < events + count; event++) {
		if (event->kind == EVENT_BEGIN)
			begin(reading, event);
		else if (event->kind == EVENT_END && reading->open.count)
			end(reading, event);
		bool describes =
			event->kind == EVENT_MARK || (event->kind < EVENT_MARK && event->args);
		if (describes && role_of(reading, event->site).role >= ROLE_COPY)
			take_mark(reading, event, role_of(reading, event->site).role);
	}
}

static int by_thread(const void *left, const void *right, void *context)
{
	const struct gpu_call *calls = context, *a = &calls[*(const uint32_t *)left],
			      *b = &calls[*(const uint32_t *)right];
	return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->start, b->start);
}

static void seek_thread(struct reading *reading, uint32_t track, int64_t time)
{
	const struct gpu_call *calls = reading->work->calls.items;
	const uint32_t *order = reading->by_thread.items;
	uint32_t thread = thread_number(reading->work, track, NULL);
	reading->track = track;
	reading->thread = thread;
	reading->next =
		COUNT_LEADING(i, reading->by_thread.count,
			      calls[order[i]].thread != thread ? calls[order[i]].thread < thread :
								 calls[order[i]].start < time);
}

/** Give the calls that this thread began before `time` to its innermost zone. */
static void assign_until(struct reading *reading, int64_t time)
{
	struct gpu_work *work = reading->work;
	for (; reading->next < reading->by_thread.count; reading->next++) {
		struct gpu_call *call = &work->calls.items[reading->by_thread.items[reading->next]];
		if (call->thread != reading->thread || call->start >= time)
			return;
		if (!reading->open.count)
			continue;
		struct open_zone *zone = &VECTOR_LAST(&reading->open);
		if (zone->index == NONE) {
			zone->index = (uint32_t)work->regions.count;
			VECTOR_PUSH(&work->regions, (struct gpu_region){ .site = zone->site });
		}
		call->region = zone->index;
		if (!catalog_site(work->catalog, call->site)->file)
			call->place = zone->site;
	}
}

/** A pass of its own, as CUDA's calls are on a track apart from the zones of their thread. */
static void take_zones(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct reading *reading = CONTAINER_OF(sink, struct reading, sink);
	if (catalog_track(reading->work->catalog, track)->async)
		return;
	if (track != reading->track && count)
		seek_thread(reading, track, events->time);
	for (const struct event *event = events; event < events + count; event++) {
		if (event->kind > EVENT_END || role_of(reading, event->site).role != ROLE_ZONE)
			continue;
		assign_until(reading, event->time);
		if (event->kind == EVENT_BEGIN) {
			VECTOR_PUSH(&reading->open, (struct open_zone){ .index = NONE,
									.site = event->site,
									.start = event->time });
		} else if (reading->open.count) {
			struct open_zone zone = reading->open.items[--reading->open.count];
			if (zone.index != NONE)
				reading->work->regions.items[zone.index].ns =
					event->time - zone.start;
		}
	}
}

int gpu_work_add(struct gpu_work *work, struct source *source)
{
	struct reading reading = { .sink.take = take_work, .work = work };
	for (size_t i = 0; i < VALUES; i++)
		intern_number(&reading.keys, str_from(keys[i]));
	work->origin = work->traces++ ? LESSER(work->origin, source->start) : source->start;

	int error = source->replay(source, &reading.sink);
	if (!error && reading.by_thread.count) {
		qsort_r(reading.by_thread.items, reading.by_thread.count, sizeof(uint32_t),
			by_thread, work->calls.items);
		reading.sink.take = take_zones;
		reading.track = NONE;
		error = source->replay(source, &reading.sink);
	}
	must(!work->catalog->exhausted);
	lvr_intern_deinit(&reading.keys);
	free(reading.roles.items);
	free(reading.open.items);
	free(reading.by_thread.items);
	return error;
}
