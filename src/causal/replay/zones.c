/* Lays a trace's zones over its samples and pauses, so that a zone can be a target. */
#include "causal/replay/mpi_calls.h"
#include "util/number.h"

struct overlay {
	struct sink sink;
	struct recording *recording;
	const char *measured;
	uint32_t track;
	uint32_t zones; // That are open.
	size_t samples, pauses; // How many of the thread's have theirs.
	uint32_t measured_depth;
	struct mpi_reader *mpi;
};

static void tell_until(struct overlay *overlay, struct thread *thread, int64_t time)
{
	for (; overlay->samples < thread->samples.count &&
	       thread->samples.items[overlay->samples].time <= time;
	     overlay->samples++)
		thread->samples.items[overlay->samples].zones = overlay->zones;
	for (; overlay->pauses < thread->pauses.count &&
	       thread->pauses.items[overlay->pauses].start < time;
	     overlay->pauses++)
		thread->pauses.items[overlay->pauses].zones = overlay->zones;
}

static void measure(struct overlay *overlay, uint32_t thread, const struct event *event,
		    int64_t time)
{
	struct recording *recording = overlay->recording;
	const struct catalog *catalog = recording->catalog;
	if (!str_equal(catalog_site_name(catalog, event->site), str_from(overlay->measured)))
		return;
	bool begins = event->kind == EVENT_BEGIN;
	recording->measures_zone = true;
	if ((begins ? overlay->measured_depth++ : --overlay->measured_depth) || event->unfinished)
		return;
	struct passage passage = { begins ? PASSAGE_BEGIN : PASSAGE_END,
				   catalog_site(catalog, event->site)->name, thread, time, 1 };
	VECTOR_PUSH(&recording->passages, passage);
	passage.kind = PASSAGE_VISIT;
	if (!begins)
		VECTOR_PUSH(&recording->passages, passage);
}

static void take(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct overlay *overlay = CONTAINER_OF(sink, struct overlay, sink);
	struct recording *recording = overlay->recording;
	uint32_t number = track < recording->tracks ? recording->thread_of_track[track] : NONE;
	if (number == NONE)
		return;
	if (track != overlay->track)
		*overlay = (struct overlay){ .sink = overlay->sink,
					     .recording = recording,
					     .measured = overlay->measured,
					     .track = track,
					     .mpi = overlay->mpi };
	struct thread *thread = &recording->threads.items[number];
	for (const struct event *event = events; event < events + count; event++) {
		int64_t time = GREATER(thread->start,
				       LESSER(event->time - recording->origin, thread->end));
		mpi_reader_take(overlay->mpi, number, event, time);
		if (event->kind != EVENT_BEGIN && event->kind != EVENT_END)
			continue;
		tell_until(overlay, thread, time);
		struct open_zones inner = { overlay->zones, event->site };
		overlay->zones = event->kind == EVENT_BEGIN ?
					 intern_number(&recording->zones, STR_OF(inner)) :
					 recording_zones(recording, overlay->zones)->outer;
		if (overlay->measured)
			measure(overlay, number, event, time);
	}
}

int recording_add_zones(struct recording *recording, struct source *source, const char *measured)
{
	struct overlay overlay = { .sink = { .take = take },
				   .recording = recording,
				   .measured = measured,
				   .track = NONE,
				   .mpi = mpi_reader_create(recording) };
	int error = source->replay(source, &overlay.sink);
	mpi_reader_destroy(overlay.mpi);
	// Each rank knows only its own cores, and is taken to have had enough.
	recording->cores = recording->mpi_calls.count ? 0 : recording->cores;
	return error;
}
