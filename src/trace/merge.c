#include "trace/merge.h"

#include "util/number.h"
#include "util/progress.h"

#define FIRST_FRESH_ID (1 << 23) // Above any real pid.

struct shifter {
	struct sink sink;
	struct sink *next;
	int64_t origin;
};

static void shift(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct shifter *shifter = CONTAINER_OF(sink, struct shifter, sink);
	for (size_t i = 0; i < count; i++)
		events[i].time = LESSER(events[i].time - shifter->origin, TIME_MAX);
	shifter->next->take(shifter->next, track, events, count);
	sink->stop = shifter->next->stop;
}

/** What is to be time 0 of a trace. */
static int64_t origin_of(const struct merge *merge, const struct trace *trace)
{
	return merge->align ? trace->source->start : -trace->clock_base;
}

static int replay(struct source *source, struct sink *sink)
{
	struct merge *merge = CONTAINER_OF(source, struct merge, source);
	for (size_t i = 0; i < merge->parts.count && !sink->stop; i++) {
		struct source *part = merge->parts.items[i].trace->source;
		struct shifter shifter = { .sink.take = shift,
					   .next = sink,
					   .origin =
						   origin_of(merge, merge->parts.items[i].trace) };
		progress_item(i, merge->parts.count);
		int error = part->replay(part, shifter.origin ? &shifter.sink : sink);
		if (error) {
			merge->failed = merge->parts.items[i].trace;
			return error;
		}
	}
	return 0;
}

void merge_init(struct merge *merge, struct catalog *catalog, bool align)
{
	*merge = (struct merge){ .source.replay = replay, .catalog = catalog, .align = align };
}

void merge_deinit(struct merge *merge)
{
	for (size_t i = 0; i < merge->parts.count; i++)
		trace_destroy(merge->parts.items[i].trace);
	free(merge->parts.items);
	activity_mix_deinit(&merge->activity);
}

static int64_t from_its_start(const void *trace, int64_t time)
{
	return LESSER(time - ((const struct trace *)trace)->source->start, TIME_MAX);
}

static int64_t from_clock_base(const void *trace, int64_t time)
{
	return LESSER(time + ((const struct trace *)trace)->clock_base, TIME_MAX);
}

void merge_add(struct merge *merge, struct trace *trace)
{
	VECTOR_PUSH(&merge->parts, (struct merged){ trace, catalog_process_count(merge->catalog) });
	activity_mix_add(
		&merge->activity,
		(struct activity_part){ .source = trace->activity,
					.convert = merge->align ? from_its_start : from_clock_base,
					.context = trace,
					.salt = merge->parts.count - 1 });
	if (!trace->events)
		return;
	int64_t origin = origin_of(merge, trace);
	int64_t start = LESSER(trace->source->start - origin, TIME_MAX);
	int64_t end = LESSER(trace->source->end - origin, TIME_MAX);
	merge->source.start = merge->has_events ? LESSER(merge->source.start, start) : start;
	merge->source.end = merge->has_events ? GREATER(merge->source.end, end) : end;
	merge->has_events = true;
}

/** Hands out ids within each of many scopes, the same one whenever the same is asked for. */
struct numbering {
	struct intern asked, taken;
	VECTOR(int64_t) answers;
	int64_t fresh;
};

static void numbering_deinit(struct numbering *numbering)
{
	lvr_intern_deinit(&numbering->asked);
	lvr_intern_deinit(&numbering->taken);
	free(numbering->answers.items);
}

static bool is_new(struct intern *set, struct str key, uint32_t *ret_id)
{
	uint32_t known = intern_count(set);
	*ret_id = intern_number(set, key);
	return *ret_id == known;
}

/** `owner` tells apart two that have one id; ids must differ only within a `scope`. */
static int64_t renumber(struct numbering *numbering, int64_t scope, int64_t owner, int64_t id,
			uint32_t text)
{
	int64_t question[] = { scope, owner, id, text }, answer[] = { scope, id };
	uint32_t index, unused;
	if (is_new(&numbering->asked, STR_OF(question), &index)) {
		bool usable = !text && id >= 0 && id <= INT32_MAX;
		while (!usable || !is_new(&numbering->taken, STR_OF(answer), &unused)) {
			answer[1] = FIRST_FRESH_ID + numbering->fresh++;
			usable = true;
		}
		VECTOR_PUSH(&numbering->answers, answer[1]);
	}
	return numbering->answers.items[index];
}

void merge_renumber(struct merge *merge)
{
	struct catalog *catalog = merge->catalog;
	CLEANUP(numbering_deinit) struct numbering numbering = { 0 };

	for (uint32_t i = 0, part = 0; i < catalog_process_count(catalog); i++) {
		struct process *process = catalog_process(catalog, i);
		while (i >= merge->parts.items[part].end_process)
			part++;
		int64_t pid = renumber(&numbering, -1, part, process->pid, process->pid_text);
		if (!process->name && process->pid_text)
			process->name = process->pid_text;
		else if (!process->name && merge->parts.count > 1)
			process->name = catalog_add_formatted(
				catalog,
				format("%s, pid %lld", merge->parts.items[part].trace->path,
				       (long long)process->pid));
		else if (!process->name && pid != process->pid)
			process->name = catalog_add_formatted(
				catalog, format("%lld", (long long)process->pid));
		process->pid = pid;
		process->pid_text = 0;
	}
	for (uint32_t i = 0; i < catalog_track_count(catalog); i++) {
		struct track *track = catalog_track(catalog, i);
		int64_t tid = renumber(&numbering, catalog_process(catalog, track->process)->pid, 0,
				       track->tid, track->tid_text);
		if (!track->name && (tid != track->tid || track->tid_text))
			track->name = catalog_add_formatted(catalog, track_label(catalog, i));
		track->tid = tid;
		track->tid_text = 0;
	}
	must(!catalog->exhausted);
}
