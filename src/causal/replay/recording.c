#include "causal/replay/recording.h"

#include "gpu/gpu.h"
#include "trace/activity/stack.h"
#include "util/nomalloc/sort.h"
#include "util/number.h"

enum progress_kind { PROGRESS_VISIT, PROGRESS_BEGIN, PROGRESS_END }; // A SYNC_PROGRESS's `limit`.

struct numbered {
	uint64_t key;
	uint32_t number;
};

struct reader {
	struct recording *recording;
	struct map objects; // struct numbered
};

static int64_t clamp(int64_t value, int64_t low, int64_t high)
{
	return GREATER(low, LESSER(value, high));
}

static uint32_t object_for(struct reader *reader, uint64_t key, uint32_t name, uint32_t stack)
{
	struct recording *recording = reader->recording;
	if (!key)
		return 0;
	struct numbered *row = MAP_ADD(&reader->objects, struct numbered, key);
	must(row);
	if (!row->number) {
		row->number = (uint32_t)recording->objects.count;
		VECTOR_PUSH(&recording->objects, (struct object){ 0 });
	}
	struct object *object = &recording->objects.items[row->number];
	object->name = object->name ? object->name : name;
	object->stack = object->stack ? object->stack : stack;
	return row->number;
}

/** Makes the thread's life cover the times. */
static uint32_t thread_for(struct recording *recording, uint32_t track, int64_t start, int64_t end)
{
	uint32_t *number = &recording->thread_of_track[track];
	if (*number == NONE) {
		*number = (uint32_t)recording->threads.count;
		VECTOR_PUSH(&recording->threads, (struct thread){ .created = start,
								  .start = start,
								  .track = track,
								  .creator = NONE,
								  .first_call = NONE,
								  .last_call = NONE });
	}
	struct thread *thread = &recording->threads.items[*number];
	thread->start = LESSER(thread->start, start);
	thread->created = LESSER(thread->created, start);
	thread->end = GREATER(thread->end, end);
	return *number;
}

static void add_pause(struct reader *reader, struct thread *thread, const struct activity *event,
		      int64_t start, int64_t end)
{
	const struct wait *wait = &event->wait;
	start = thread->pauses.count ? GREATER(start, VECTOR_LAST(&thread->pauses).end) : start;
	if (start >= end)
		return;
	VECTOR_PUSH(&thread->pauses,
		    (struct pause){
			    .start = start,
			    .woken = wait->kind == WAIT_CORE ?
					     start :
					     end - clamp(wait->in_line_ns, 0, end - start),
			    .end = end,
			    .object = object_for(reader, wait->object, wait->name, event->stack),
			    .stack = event->stack,
			    .waker = wait->waker,
			    .call = NONE,
			    .kind = wait->kind < WAIT_KINDS ? (uint8_t)wait->kind : WAIT_OTHER,
			    .unfinished = wait->unfinished,
			    .explained = wait->kind == WAIT_CORE,
		    });
}

static void add_passage(struct recording *recording, uint32_t thread, const struct sync *sync,
			int64_t time)
{
	struct passage passage = { PASSAGE_VISIT, sync->name, thread, time,
				   clamp(sync->amount, 1, AMOUNT_MAX) };
	if (sync->limit != PROGRESS_VISIT)
		passage.kind = sync->limit == PROGRESS_BEGIN ? PASSAGE_BEGIN : PASSAGE_END;
	// One that stands for many has no time of its own to measure a latency by.
	if (passage.kind == PASSAGE_VISIT || !sync->merged)
		VECTOR_PUSH(&recording->passages, passage);
}

static void add_call(struct reader *reader, uint32_t number, const struct activity *event,
		     int64_t start, int64_t end)
{
	struct recording *recording = reader->recording;
	struct thread *thread = &recording->threads.items[number];
	const struct sync *sync = &event->sync;
	uint32_t object = object_for(reader, sync->object, sync->name, event->stack);
	if (sync->merged) {
		recording->objects.items[object].summed = true;
		return;
	}
	struct call call = { .start = start,
			     .end = end,
			     .amount = clamp(sync->amount, 0, AMOUNT_MAX),
			     .limit = clamp(sync->limit, 0, RUN_NS_MAX),
			     .thread = number,
			     .stack = event->stack,
			     .object = object,
			     .peer = sync->peer,
			     .previous = thread->last_call,
			     .next = NONE,
			     .op = sync->op < SYNC_OPS ? (uint8_t)sync->op : SYNC_OTHER,
			     .failed = sync->failed };
	if (call.op == SYNC_CONDITION_WAIT)
		call.mutex = object_for(reader, sync->other, 0, event->stack);
	thread->last_call = (uint32_t)recording->calls.count;
	if (call.previous == NONE) {
		thread->first_call = thread->last_call;
	} else {
		recording->calls.items[call.previous].next = thread->last_call;
		call.start = GREATER(call.start, recording->calls.items[call.previous].end);
	}
	VECTOR_PUSH(&recording->calls, call);
}

static void add_lock_sum(struct reader *reader, const struct activity *event)
{
	uint32_t number = object_for(reader, event->lock.object, event->lock.name, event->stack);
	struct object *lock = &reader->recording->objects.items[number];
	lock->is_lock = true;
	lock->uses += clamp(event->lock.count, 0, AMOUNT_MAX);
	lock->wait_ns =
		LESSER(lock->wait_ns + clamp(event->lock.wait_ns, 0, RUN_NS_MAX), RUN_NS_MAX);
}

static void add_event(struct reader *reader, const struct activity *event)
{
	struct recording *recording = reader->recording;
	int64_t end = clamp(event->time - recording->origin, 0, RUN_NS_MAX);
	int64_t start = end - clamp(event->ns, 0, end);
	bool lasts = event->kind == ACTIVITY_WAIT || event->kind == ACTIVITY_SYNC;
	uint32_t number = thread_for(recording, event->track, lasts ? start : end, end);
	struct thread *thread = &recording->threads.items[number];
	switch (event->kind) {
	case ACTIVITY_THREAD_START:
		thread->created = LESSER(thread->created, start);
		thread->creator = event->start.creator;
		thread->creator_stack = event->stack;
		break;
	case ACTIVITY_THREAD_END:
		thread->finished = !event->end.unfinished;
		thread->cpu_ns = clamp(event->end.cpu_ns, 0, RUN_NS_MAX);
		break;
	case ACTIVITY_SAMPLE:
		VECTOR_PUSH(&thread->samples,
			    (struct thread_sample){ .time = end,
						    .ns = clamp(event->ns, 1, AMOUNT_MAX),
						    .stack = event->stack,
						    .zones = 0 });
		break;
	case ACTIVITY_WAIT:
		add_pause(reader, thread, event, start, end);
		break;
	case ACTIVITY_SYNC:
		if (event->sync.op == SYNC_PROGRESS)
			add_passage(recording, number, &event->sync, end);
		else
			add_call(reader, number, event, start, end);
		break;
	default:
		add_lock_sum(reader, event);
	}
}

static uint32_t thread_of(const struct recording *recording, uint32_t track)
{
	return track < recording->tracks ? recording->thread_of_track[track] : NONE;
}

/** An exec keeps the pid, but an MPI job's trace numbers its processes anew. */
static bool is_exec(const struct catalog *catalog, const struct thread *creator,
		    const struct thread *thread)
{
	const struct track *old = catalog_track(catalog, creator->track);
	const struct track *new = catalog_track(catalog, thread->track);
	return old->tid == new->tid || catalog_process(catalog, old->process)->pid ==
					       catalog_process(catalog, new->process)->pid;
}

/** Threads come in order of their first events, so a creator comes before what it creates. */
static void find_families(struct recording *recording)
{
	const struct catalog *catalog = recording->catalog;
	CLEANUP(lvr_intern_deinit) struct intern roles = { 0 };
	AUTO_FREE uint32_t *firsts = allocate(catalog_process_count(catalog) + 1, sizeof(*firsts));
	for (uint32_t i = 0; i < recording->threads.count; i++) {
		struct thread *thread = &recording->threads.items[i];
		uint32_t creator = thread_of(recording, thread->creator);
		uint32_t *first = &firsts[catalog_track(catalog, thread->track)->process];
		thread->creator = creator == i ? NONE : creator;
		if (!*first && creator < i &&
		    is_exec(catalog, &recording->threads.items[creator], thread))
			*first = recording->threads.items[creator].process + 1;
		*first = *first ? *first : i + 1;
		thread->process = *first - 1;

		const struct stack_frame *origin =
			catalog_frame(catalog, stack_own_part(catalog, thread->creator_stack));
		const struct call *call = call_at(recording, thread->first_call);
		uint32_t role[] = { thread->creator == NONE, origin->function, origin->line,
				    call ? call->stack : 0, call ? call->op : 0 };
		thread->role = intern_number(&roles, STR_OF(role));
	}
}

static void place_pauses(struct recording *recording, struct thread *thread)
{
	const struct call *call = call_at(recording, thread->first_call);
	for (size_t i = 0; i < thread->pauses.count; i++) {
		struct pause *pause = &thread->pauses.items[i];
		int64_t middle = pause->start + (pause->end - pause->start) / 2;
		pause->waker = thread_of(recording, pause->waker);
		struct object *object = &recording->objects.items[pause->object];
		if (pause->kind == WAIT_LOCK && pause->object) {
			object->is_lock = true;
			object->blocked_ns = LESSER(
				object->blocked_ns + pause->woken - pause->start, RUN_NS_MAX);
		}
		while (call && call->end <= middle)
			call = call_at(recording, call->next);
		if (call && call->start <= middle)
			pause->call = call_number(recording, call);
	}
}

static void index_calls(struct recording *recording)
{
	struct object *objects = recording->objects.items;
	AUTO_FREE int64_t *logged = allocate(recording->objects.count, sizeof(*logged));
	for (size_t i = 0; i < recording->calls.count; i++) {
		struct call *call = &recording->calls.items[i];
		objects[call->object].call_count++;
		objects[call->object].ops |= 1u << call->op;
		recording->threads.items[call->thread].ops |= 1u << call->op;
		if (call->op == SYNC_CONDITION_WAIT) {
			logged[call->mutex]++;
			continue;
		}
		logged[call->object] += call->op == SYNC_LOCK || call->op == SYNC_READ_LOCK;
		call->peer = thread_of(recording, call->peer);
	}
	for (uint32_t i = 0, first = 0; i < recording->objects.count; i++) {
		objects[i].summed |= objects[i].uses > logged[i];
		objects[i].first_call = first;
		first += objects[i].call_count;
		objects[i].call_count = 0;
	}
	recording->calls_by_object = allocate(recording->calls.count + 1, sizeof(uint32_t));
	for (uint32_t i = 0; i < recording->calls.count; i++) {
		struct object *object = &objects[recording->calls.items[i].object];
		recording->calls_by_object[object->first_call + object->call_count++] = i;
	}
}

void recording_read(struct recording *recording, const struct catalog *catalog,
		    struct activity_source *source)
{
	const struct run_facts *facts = &source->facts;
	bool has_span = facts->end > facts->start;
	*recording = (struct recording){
		.catalog = catalog,
		.origin = has_span ? LESSER(facts->start, source->first) : source->start,
		.cores = clamp(facts->cores, 0, AMOUNT_MAX),
		.tool_ns = (double)facts->tool_ns,
		.unevenness = (double)LESSER(facts->unevenness, 500) / 1000,
	};
	size_t tracks = recording->tracks = catalog_track_count(catalog);
	recording->thread_of_track = allocate(tracks + 1, sizeof(uint32_t));
	memset(recording->thread_of_track, 0xff, tracks * sizeof(uint32_t));
	VECTOR_PUSH(&recording->objects, (struct object){ 0 });
	struct open_zones no_zones = { 0 };
	intern_number(&recording->zones, STR_OF(no_zones));

	struct reader reader = { .recording = recording };
	FOR_EACH_ACTIVITY(event, source, ACTIVITY_ALL & ~ACTIVITY_BIT(ACTIVITY_ALLOCATION))
	{
		if (event->track < tracks)
			add_event(&reader, event);
	}
	lvr_map_deinit(&reader.objects);

	recording->wall_ns = has_span ? clamp(facts->end - recording->origin, 0, RUN_NS_MAX) : 0;
	for (size_t i = 0; i < recording->threads.count; i++) {
		place_pauses(recording, &recording->threads.items[i]);
		if (!has_span)
			recording->wall_ns =
				GREATER(recording->wall_ns, recording->threads.items[i].end);
	}
	find_families(recording);
	index_calls(recording);
}

int recording_add_devices(struct recording *recording, struct catalog *catalog,
			  struct source *source)
{
	if (!gpu_may_have_work(catalog))
		return 0;
	recording->gpu = allocate(1, sizeof(*recording->gpu));
	recording->gpu->catalog = catalog;
	int error = gpu_work_add(recording->gpu, source);
	if (!error)
		gpu_work_link(recording->gpu);
	return error;
}

void recording_deinit(struct recording *recording)
{
	if (recording->gpu)
		gpu_work_deinit(recording->gpu);
	free(recording->gpu);
	for (size_t i = 0; i < recording->threads.count; i++) {
		free(recording->threads.items[i].pauses.items);
		free(recording->threads.items[i].samples.items);
	}
	free(recording->threads.items);
	free(recording->calls.items);
	free(recording->objects.items);
	free(recording->passages.items);
	free(recording->mpi_calls.items);
	free(recording->mpi_sides.items);
	lvr_intern_deinit(&recording->zones);
	free(recording->calls_by_object);
	free(recording->thread_of_track);
}

size_t thread_pause_after(const struct thread *thread, int64_t time)
{
	return COUNT_LEADING(i, thread->pauses.count, thread->pauses.items[i].end <= time);
}

bool call_blocked(const struct recording *recording, const struct call *call)
{
	const struct thread *thread = &recording->threads.items[call->thread];
	for (size_t i = thread_pause_after(thread, call->start);
	     i < thread->pauses.count && thread->pauses.items[i].start < call->end; i++) {
		if (thread->pauses.items[i].kind != WAIT_CORE)
			return true;
	}
	return false;
}

int64_t thread_last_work(const struct thread *thread)
{
	const struct pause *last = thread->pauses.count ? &VECTOR_LAST(&thread->pauses) : NULL;
	return last && last->unfinished && last->kind != WAIT_CORE ? last->start : thread->end;
}

int64_t thread_running_ns(const struct thread *thread)
{
	int64_t ns = thread->end - thread->start;
	for (size_t i = 0; i < thread->pauses.count; i++)
		ns -= thread->pauses.items[i].end - thread->pauses.items[i].start;
	return ns;
}
