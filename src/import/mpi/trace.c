#include "import/mpi/trace.h"

struct converter {
	struct sink sink;
	struct sink *next;
	const struct rank_clock *clock;
	const struct time_shifts *shifts; // Or NULL.
};

static void convert(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct converter *converter = CONTAINER_OF(sink, struct converter, sink);
	for (size_t i = 0; i < count && converter->clock->basis != BASIS_SAME; i++)
		events[i].time = rank_clock_convert(converter->clock, events[i].time);
	for (size_t i = 0; i < count && converter->shifts; i++)
		events[i].time = time_shifts_apply(converter->shifts, events[i].time);
	converter->next->take(converter->next, track, events, count);
	sink->stop = converter->next->stop;
}

static int replay_file(struct job_part *part, struct sink *sink, bool ordered)
{
	struct job_trace *whole = part->whole;
	struct converter converter = {
		.sink.take = convert,
		.next = sink,
		.clock = &whole->job->members.items[part->member].facts.clock,
		.shifts = ordered && part->shifts.count ? &part->shifts : NULL,
	};
	int error = part->file->source->replay(part->file->source, &converter.sink);
	for (enum loss kind = 0; kind < LOSS_KINDS; kind++) {
		uint64_t count = part->file->losses->count[kind];
		if (count > part->told.count[kind]) {
			whole->losses.count[kind] += count - part->told.count[kind];
			part->told.count[kind] = count;
		}
	}
	return error;
}

static int replay_part(struct source *source, struct sink *sink)
{
	return replay_file(CONTAINER_OF(source, struct job_part, source), sink, false);
}

static int replay(struct source *source, struct sink *sink)
{
	struct job_trace *self = CONTAINER_OF(source, struct job_trace, source);
	int error = 0;
	for (size_t i = 0; i < self->parts.count && !error && !sink->stop; i++)
		error = replay_file(&self->parts.items[i], sink, true);
	return error;
}

static void destroy(struct trace *trace)
{
	struct job_trace *self = CONTAINER_OF(trace, struct job_trace, trace);
	for (size_t i = 0; i < self->parts.count; i++) {
		trace_destroy(self->parts.items[i].file);
		free(self->parts.items[i].shifts.items);
	}
	free(self->parts.items);
	activity_mix_deinit(&self->activity);
	job_release(self->job);
	free(self);
}

struct job_trace *job_trace_create(struct mpi_job *job, const char *path,
				   const struct catalog *catalog)
{
	struct job_trace *self = allocate(1, sizeof(*self));
	*self = (struct job_trace){
		.trace = { .path = format("%s", path),
			   .source = &self->source,
			   .losses = &self->losses,
			   .destroy = destroy },
		.source.replay = replay,
		.job = job_hold(job),
		.catalog = catalog,
	};
	return self;
}

static int64_t on_the_jobs_clock(const void *context, int64_t time)
{
	const struct rank_clock *clock = context;
	return clock->basis == BASIS_SAME ? time : rank_clock_convert(clock, time);
}

void job_trace_add(struct job_trace *self, size_t member, struct trace *file)
{
	const struct member_facts *facts = &self->job->members.items[member].facts;
	struct source *source = &self->source;
	if (facts->has_events) {
		int64_t start = self->job->has_start ? self->job->start : facts->start;
		source->start = self->trace.events ? LESSER(source->start, start) : start;
		source->end = self->trace.events ? GREATER(source->end, facts->end) : facts->end;
	}
	VECTOR_PUSH(&self->parts, (struct job_part){
					  .source = { replay_part, source->start, facts->end },
					  .whole = self,
					  .member = member,
					  .file = file,
					  .told = *file->losses,
				  });
	self->trace.events += file->events;
	activity_mix_add(&self->activity, (struct activity_part){ .source = file->activity,
								  .convert = on_the_jobs_clock,
								  .context = &facts->clock,
								  .salt = member });
	self->trace.activity = activity_mix_source(&self->activity);
	self->trace.incomplete |= file->incomplete || facts->initialised != facts->finalised;
	self->trace.why_empty = file->why_empty;
	self->trace.reader = self->parts.count == 1 ? file->reader : NULL;
}

struct job_trace *job_trace_of(struct trace *trace)
{
	return trace->destroy == destroy ? CONTAINER_OF(trace, struct job_trace, trace) : NULL;
}
