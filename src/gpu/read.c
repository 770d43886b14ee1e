/* Picks the calls and the device work out of a trace's events. */
#include "gpu/work.h"
#include "trace/args.h"
#include "util/nomalloc/sort.h"

#define FILE_SCOPE (1ull << 32)
#define HANDLE_SHIFT 40 // The largest memory object has this many bits of offsets.

const char *const op_kind_names[OP_KINDS] = { "alloc", "h2d",	 "kernel", "d2h",
					      "d2d",   "memset", "free",   "other" };

enum role { ROLE_UNKNOWN, ROLE_ZONE, ROLE_CALL, ROLE_OP, ROLE_COPY, ROLE_FILTERED, ROLE_IGNORED };

struct site_role {
	uint8_t role, kind, blocking;
	bool is_openacc, maps_data, exposes_memory;
};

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
	SHAPE,
	VALUES = SHAPE + 12
};

static const char *const keys[VALUES] = {
	"id",		"cause",
	"correlation",	"bytes",
	"size",		"device",
	"stream",	"thread",
	"blocking",	"enqueue time only",
	"offset",	"call",
	"line",		"hashing ns",
	"host address", "device address",
	"content hash", "grid x",
	"grid y",	"grid z",
	"block x",	"block y",
	"block z",	"grid[0]",
	"grid[1]",	"grid[2]",
	"block[0]",	"block[1]",
	"block[2]",
};

struct values {
	const struct reading *reading;
	uint32_t present;
	uint32_t file;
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

static enum op_kind kind_of_copy(const char *name)
{
	if (strstr(name, "HtoD") || strstr(name, "HtoA"))
		return OP_H2D;
	if (strstr(name, "DtoH") || strstr(name, "AtoH"))
		return OP_D2H;
	return strstr(name, "Dto") || strstr(name, "Ato") || strstr(name, "PtoP") ? OP_D2D :
										    OP_OTHER;
}

static bool is_one_of(const char *text, const char *const *list)
{
	while (*list && strcmp(text, *list) != 0)
		list++;
	return *list;
}

#define IS_ONE_OF(text, ...) is_one_of(text, (const char *const[]){ __VA_ARGS__, NULL })

/** CUDA's and HIP's records do not say whether a call waits, or in PyTorch's what it allocates. */
static struct site_role role_of_cuda_call(const char *name)
{
	struct site_role role = { .role = ROLE_CALL, .kind = OP_OTHER };
	if (IS_ONE_OF(name, "cudaMalloc", "cudaMallocAsync", "cudaMallocManaged", "hipMalloc",
		      "hipMallocAsync"))
		role.kind = OP_ALLOC;
	if (IS_ONE_OF(name, "cudaFree", "cudaFreeAsync", "hipFree", "hipFreeAsync"))
		role.kind = OP_FREE;
	if (strstr(name, "Synchronize") || IS_ONE_OF(name, "cudaFree", "hipFree", "cuMemFree"))
		role.blocking = BLOCKS_FOR_EARLIER_WORK;
	else if ((strstr(name, "Memcpy") || strstr(name, "lloc")) && !strstr(name, "Async"))
		role.blocking = BLOCKS_FOR_OWN_WORK;
	return role;
}

static struct site_role classify(const char *category, const char *name)
{
	static const char *const work[OP_KINDS] = {
		WORK_ALLOC, WORK_H2D,	 WORK_KERNEL, WORK_D2H,
		WORK_D2D,   WORK_MEMSET, WORK_FREE,   WORK_OTHER
	};
	for (enum op_kind kind = 0; kind < OP_KINDS; kind++) {
		if (strcmp(category, work[kind]) == 0)
			return (struct site_role){ .role = ROLE_OP, .kind = kind };
	}
	// PyTorch's, and those that it had before version 1.13.
	if (IS_ONE_OF(category, "kernel", "Kernel"))
		return (struct site_role){ .role = ROLE_OP, .kind = OP_KERNEL };
	if (IS_ONE_OF(category, "gpu_memcpy", "Memcpy"))
		return (struct site_role){ .role = ROLE_OP, .kind = kind_of_copy(name) };
	if (IS_ONE_OF(category, "gpu_memset", "Memset"))
		return (struct site_role){ .role = ROLE_OP, .kind = OP_MEMSET };
	if (IS_ONE_OF(category, CALL_CUDA_RUNTIME, CALL_CUDA_DRIVER, "Runtime"))
		return role_of_cuda_call(name);

	if (IS_ONE_OF(category, CALL_OPENACC, CALL_OPENMP, CALL_OPENCL, CALL_VULKAN))
		return (struct site_role){
			.role = ROLE_CALL,
			.kind = OP_OTHER,
			.is_openacc = strcmp(category, CALL_OPENACC) == 0,
			.maps_data = strcmp(category, CALL_OPENACC) == 0 &&
				     !strstr(name, "update") && !strstr(name, "memcpy"),
			.exposes_memory =
				IS_ONE_OF(name, "acc host_data", "acc_deviceptr", "acc_malloc",
					  "acc_map_data", "acc_get_cuda_stream",
					  "clCreateSubBuffer", "clCreateImage")
		};
	if (IS_ONE_OF(category, MARK_COPY, MARK_PART, MARK_FILTERED))
		return (struct site_role){ .role = strcmp(category, MARK_FILTERED) != 0 ?
							   ROLE_COPY :
							   ROLE_FILTERED };
	return (struct site_role){ .role = strcmp(category, WORK_WAIT) == 0 ? ROLE_IGNORED :
									      ROLE_ZONE };
}

static struct site_role role_of(struct reading *reading, uint32_t id)
{
	const struct catalog *catalog = reading->work->catalog;
	while (reading->roles.count <= id)
		VECTOR_PUSH(&reading->roles, (struct site_role){ 0 });
	struct site_role *role = &reading->roles.items[id];
	if (!role->role)
		*role = classify(catalog_string(catalog, catalog_site(catalog, id)->category).data,
				 catalog_site_name(catalog, id).data);
	return *role;
}

static void take_value(void *context, const struct arg *arg)
{
	struct values *values = context;
	if (arg->kind == ARG_TEXT && str_equal(arg->key, STR("file")))
		values->file = lvr_catalog_add_string(values->reading->work->catalog, arg->text);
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
		values->present |= 1u << key;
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

static uint32_t shape_of(struct catalog *catalog, const struct values *values)
{
	unsigned first = values->present >> (SHAPE + 6) ? SHAPE + 6 : SHAPE;
	char *parts[2];
	for (unsigned i = 0; i < 2; i++) {
		const long long *sizes = (const long long *)&values->of[first + 3 * i];
		parts[i] = sizes[2] > 1 ? format("%lldx%lldx%lld", sizes[0], sizes[1], sizes[2]) :
			   sizes[1] > 1 ? format("%lldx%lld", sizes[0], sizes[1]) :
			   sizes[0]	? format("%lld", sizes[0]) :
					  format("?");
	}
	AUTO_FREE char *shape = values->of[first + 3] ? format("%s of %s", parts[0], parts[1]) :
							format("%s in all", parts[0]);
	free(parts[0]);
	free(parts[1]);
	return lvr_catalog_add_string(catalog, str_from(shape));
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
	if (values->present >> SHAPE)
		op->shape = shape_of(work->catalog, values);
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
	if (work->keep_args)
		call->args = lvr_catalog_add_string(work->catalog, str_from(args));
}

static void begin(struct reading *reading, const struct event *event)
{
	struct gpu_work *work = reading->work;
	struct open_zone zone = { .role = role_of(reading, event->site),
				  .call = reading->open.count ? VECTOR_LAST(&reading->open).call :
								NONE };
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
					       .blocking = zone.role.blocking,
					       .is_openacc = zone.role.is_openacc,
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
							 .kind = zone.role.kind });
}

static void take_mark(struct reading *reading, const struct event *event)
{
	enum role role = role_of(reading, event->site).role;
	reading->work->filtered |= role == ROLE_FILTERED;
	if (role != ROLE_COPY)
		return;
	struct values values = values_of(reading, event->args);
	VECTOR_PUSH(&reading->work->copies,
		    (struct gpu_copy){ id_of(reading, &values, CALL), values.of[HOST],
				       values.of[ADDRESS], values.of[HASH], bytes_of(&values),
				       (int64_t)values.of[HASH_NS] });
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
		else if (event->kind == EVENT_MARK)
			take_mark(reading, event);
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
