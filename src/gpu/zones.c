#include "gpu/zones.h"

struct thread_call {
	int64_t start;
	uint32_t thread, call;
};

struct open_zone {
	int64_t start;
	uint32_t site;
	uint32_t index; // Of its region, or NONE.
};

struct reading {
	struct sink sink;
	struct gpu_work *work;
	struct site_roles *roles;
	VECTOR(struct open_zone) open;
	VECTOR(struct thread_call) by_thread; // And then by start.
	size_t next;
	uint32_t track, thread;
};

static int by_thread(const void *left, const void *right)
{
	const struct thread_call *a = left, *b = right;
	return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->start, b->start);
}

static void seek_thread(struct reading *reading, uint32_t track, int64_t time)
{
	const struct thread_call *order = reading->by_thread.items;
	const struct track *own = catalog_track(reading->work->catalog, track);
	int64_t key[] = { own->process, own->tid };
	uint32_t thread = intern_number(&reading->work->threads, STR_OF(key));
	reading->track = track;
	reading->thread = thread;
	reading->next = COUNT_LEADING(i, reading->by_thread.count,
				      order[i].thread != thread ? order[i].thread < thread :
								  order[i].start < time);
}

/** Give the calls that this thread began before `time` to its innermost zone. */
static void assign_until(struct reading *reading, int64_t time)
{
	struct gpu_work *work = reading->work;
	for (; reading->next < reading->by_thread.count; reading->next++) {
		struct gpu_call *call =
			&work->calls.items[reading->by_thread.items[reading->next].call];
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

static void take_zones(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct reading *reading = CONTAINER_OF(sink, struct reading, sink);
	if (catalog_track(reading->work->catalog, track)->async)
		return;
	if (track != reading->track && count)
		seek_thread(reading, track, events->time);
	for (const struct event *event = events; event < events + count; event++) {
		if (event->kind > EVENT_END ||
		    gpu_role_of(reading->roles, event->site)->role != ROLE_ZONE)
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

int gpu_find_zones(struct gpu_work *work, size_t first_call, struct site_roles *roles,
		   struct source *source)
{
	struct reading reading = { .sink = { .take = take_zones, .takes_stored_args = true },
				   .work = work,
				   .roles = roles,
				   .track = NONE };
	for (size_t i = first_call; i < work->calls.count; i++) {
		const struct gpu_call *call = &work->calls.items[i];
		VECTOR_PUSH(&reading.by_thread,
			    (struct thread_call){ call->start, call->thread, (uint32_t)i });
	}
	SORT_EVENTS(&reading.by_thread, by_thread);
	int error = source->replay(source, &reading.sink);
	free(reading.open.items);
	free(reading.by_thread.items);
	return error;
}
