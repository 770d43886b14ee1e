#include "causal/replay/mpi_calls.h"

#include "format/rank.h"
#include "mpi/sides.h"

struct mpi_reader {
	struct sides sides;
	struct recording *recording;
	uint32_t thread;
	size_t depth; // 0 outside a call; else 1, plus the zones that are open within it.
	char *args; // Of the call, if they came with its beginning.
};

static void add_side(struct sides *sides, const struct meeting *meeting)
{
	struct recording *recording = CONTAINER_OF(sides, struct mpi_reader, sides)->recording;
	unsigned flags = meeting->flags;
	unsigned waits = flags & (MEETING_SENDS | MEETING_DELIVERS) ? SIDE_DELIVERS : SIDE_WAITS;
	unsigned role = (flags & (MEETING_SENDS | MEETING_NEEDED) ? SIDE_NEEDED : 0) |
			(flags & MEETING_WAITS ? waits : 0) |
			(flags & MEETING_RECEIVES ? SIDE_RECEIVES : 0) |
			(flags & MEETING_POSTS ? SIDE_POSTS : 0) |
			(meeting->order ? SIDE_SCANS : 0);
	VECTOR_PUSH(&recording->mpi_sides,
		    (struct mpi_side){ meeting->key,
				       recording->mpi_calls.items[meeting->call].start,
				       meeting->call, role });
}

struct mpi_reader *mpi_reader_create(struct recording *recording)
{
	struct mpi_reader *reader = allocate(1, sizeof(*reader));
	reader->sides.emit = add_side;
	reader->recording = recording;
	reader->thread = NONE;
	return reader;
}

void mpi_reader_destroy(struct mpi_reader *reader)
{
	sides_deinit(&reader->sides);
	free(reader->args);
	free(reader);
}

/** A job's threads are named after their ranks. */
static void begin_thread(struct mpi_reader *reader, uint32_t number)
{
	const struct recording *recording = reader->recording;
	const struct track *track =
		catalog_track(recording->catalog, recording->threads.items[number].track);
	const char *space = strchr(catalog_string(recording->catalog, track->name).data, ' ');
	uint64_t rank = space ? strtoull(space, NULL, 10) : 0;
	if (rank != reader->sides.rank)
		sides_reset(&reader->sides);
	reader->sides.rank = rank;
	reader->thread = number;
	reader->depth = 0;
}

static void begin_call(struct mpi_reader *reader, const struct event *event, int64_t time)
{
	const struct catalog *catalog = reader->recording->catalog;
	if (!str_equal(catalog_string(catalog, catalog_site(catalog, event->site)->category),
		       STR(MPI_CATEGORY)))
		return;
	const char *name = catalog_site_name(catalog, event->site).data;
	bool is_opaque = strcmp(name, "MPI_Init") == 0 || strcmp(name, "MPI_Init_thread") == 0 ||
			 strcmp(name, "MPI_Finalize") == 0;
	VECTOR_PUSH(&reader->recording->mpi_calls, (struct mpi_call){ .start = time,
								      .end = time,
								      .thread = reader->thread,
								      .is_opaque = is_opaque });
	free(reader->args);
	reader->args = event->args ? format("%s", event->args) : NULL;
	reader->sides.flows.count = 0;
	reader->depth = 1;
}

static void end_call(struct mpi_reader *reader, const struct event *event, int64_t time)
{
	const struct recording *recording = reader->recording;
	struct mpi_call *call = &VECTOR_LAST(&recording->mpi_calls);
	struct details details = details_read(event->args ? event->args : reader->args);
	call->end = GREATER(call->start, time);
	call->bytes = details.bytes;
	call->polled_ns = details.polled_ns = GREATER(0, LESSER(details.polled_ns, call->start));
	sides_add(&reader->sides,
		  (struct meeting){ .member = recording->threads.items[call->thread].process,
				    .call = (uint32_t)recording->mpi_calls.count - 1 },
		  &details);
}

void mpi_reader_take(struct mpi_reader *reader, uint32_t thread, const struct event *event,
		     int64_t time)
{
	if (thread != reader->thread)
		begin_thread(reader, thread);
	bool is_flow = event->kind == EVENT_FLOW_OUT || event->kind == EVENT_FLOW_IN;
	if (!reader->depth) {
		if (event->kind == EVENT_BEGIN)
			begin_call(reader, event, time);
	} else if (event->kind == EVENT_BEGIN) {
		reader->depth++;
	} else if (event->kind == EVENT_END && !--reader->depth) {
		end_call(reader, event, time);
	} else if (reader->depth == 1 && is_flow) {
		VECTOR_PUSH(&reader->sides.flows,
			    (struct flow){ event->flow, event->kind == EVENT_FLOW_OUT });
	}
}
