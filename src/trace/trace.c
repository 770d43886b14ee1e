#include "trace/trace.h"

#include "format/file.h"
#include "trace/view.h"
#include "util/path.h"
#include "util/progress.h"

void trace_destroy(struct trace *trace)
{
	if (!trace)
		return;
	free(trace->path);
	strings_deinit(&trace->warnings);
	trace->destroy(trace);
}

void trace_set_activity(struct trace *trace, struct activity_source *activity)
{
	trace->activity = activity;
	uint64_t count = activity_count(activity, ACTIVITY_ALL);
	if (!count)
		return;
	struct source *source = trace->source;
	source->start = trace->events ? LESSER(source->start, activity->start) : activity->start;
	source->end = trace->events ? GREATER(source->end, activity->end) : activity->end;
	trace->events += count;
}

const char *weight_name(const struct catalog *catalog, struct sample_weight weight)
{
	return weight.name ? catalog_string(catalog, weight.name).data : "CPU time";
}

struct error *trace_agree_on_weight(const struct trace *trace, struct catalog *catalog)
{
	if (!activity_count(trace->activity, ACTIVITY_BIT(ACTIVITY_SAMPLE)))
		return NULL;
	if (catalog->has_samples && !sample_weights_match(catalog->weight, trace->weight))
		return error_failed(
			"%s: it measures %s, and an earlier input %s; those cannot be added up or compared, so give them one at a time",
			trace->path, weight_name(catalog, trace->weight),
			weight_name(catalog, catalog->weight));
	catalog->weight = trace->weight;
	catalog->has_samples = true;
	return NULL;
}

struct error *trace_check_view(const struct trace *trace, const struct view_options *options)
{
	int64_t lacks = trace->activity && options ? trace->activity->facts.lacks : 0;
	if (lacks & LACKS_TIMES && (options->from || options->to != VIEW_UNBOUNDED))
		return error_failed(
			"%s: this profile does not say when anything happened, so --from and --until cannot apply",
			trace->path);
	if (lacks & LACKS_THREADS && options->threads.list.count)
		return error_failed(
			"%s: this profile does not tell its threads apart, so --thread cannot apply",
			trace->path);
	return NULL;
}

struct meter {
	struct sink sink;
	struct sink *next;
	uint64_t events;
};

static void count_events(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct meter *meter = CONTAINER_OF(sink, struct meter, sink);
	meter->next->take(meter->next, track, events, count);
	sink->stop = meter->next->stop;
	progress_advance(meter->events += count);
}

static int replay_metered(struct source *source, struct sink *sink)
{
	struct trace *trace = CONTAINER_OF(source, struct trace, metered);
	struct meter meter = { .sink = *sink, .next = sink };
	meter.sink.take = count_events;
	progress_step("going through", trace->path, GREATER(trace->events, 1));
	return trace->unmetered->replay(trace->unmetered, &meter.sink);
}

void trace_meter(struct trace *trace)
{
	trace->unmetered = trace->source;
	trace->metered =
		(struct source){ replay_metered, trace->source->start, trace->source->end };
	trace->source = &trace->metered;
}

struct error *trace_error(const struct trace *trace, int error)
{
	return error ? error_failed("%s: %s", trace->path, lvr_file_strerror(error)) : NULL;
}

void losses_report(const struct losses *losses, const char *subject, struct result *result)
{
	char text[LOSS_TEXT_MAX];
	for (enum loss kind = 0; kind < LOSS_KINDS; kind++) {
		if (lvr_loss_describe(losses, kind, text))
			result_warn(result, "%s: %s", subject, text);
	}
}

void notes_describe(const struct extras *extras, struct strings *warnings)
{
	char text[NOTE_TEXT_MAX];
	for (uint32_t i = 0; i < intern_count(&extras->notes); i++) {
		bool is_withdrawn = !BUFFER_ITEMS(&extras->note_counts, uint64_t)[i] &&
				    strstr(intern_get(&extras->notes, i).data, "{}");
		if (is_withdrawn)
			continue;
		lvr_extras_describe(extras, i, text);
		strings_add(warnings, "%s", text);
	}
}

void trace_report(const struct trace *trace, struct result *result)
{
	for (size_t i = 0; i < trace->warnings.count; i++)
		result_warn(result, "%s: %s", trace->path, trace->warnings.items[i]);
	losses_report(trace->losses, trace->path, result);
}

void table_add_source_columns(struct table *table)
{
	static const struct column columns[] = {
		{ "file", NULL, UNIT_PLAIN, 0, 0 },
		{ "line", NULL, UNIT_PLAIN, 0, 0 },
		{ NULL, "source", UNIT_PLAIN, COLUMN_QUIET | COLUMN_ELASTIC, INT_MAX },
	};
	table_add_columns(table, columns, ARRAY_SIZE(columns));
}

void table_put_source(struct table *table, const struct catalog *catalog, uint32_t id,
		      uint32_t sources)
{
	if (!sources) {
		table_put_null(table);
		table_put_null(table);
		table_put_null(table);
		return;
	}
	const struct site *site = catalog_site(catalog, id);
	struct str file = catalog_string(catalog, site->file);
	table_set_source(table, (struct source_place){ file.data, site->line, NULL });
	table_put_text(table, file);
	table_put_integer(table, site->line);

	const char *name = path_name(file.data);
	AUTO_FREE char *place = site->line ? format("%s:%u", name, site->line) : format("%s", name);
	table_put_formatted(table, sources > 1 ? format("%s (+%u)", place, sources - 1) :
						 format("%s", place));
}

void table_put_id(struct table *table, const struct catalog *catalog, int64_t number, uint32_t text)
{
	if (text)
		table_put_text(table, catalog_string(catalog, text));
	else
		table_put_integer(table, number);
}

void table_put_thread(struct table *table, const struct catalog *catalog, uint32_t id)
{
	const struct track *track = catalog_track(catalog, id);
	const struct process *process = catalog_process(catalog, track->process);
	table_put_id(table, catalog, process->pid, process->pid_text);
	table_put_id(table, catalog, track->tid, track->tid_text);
	table_put_text(table, catalog_string(catalog, track->name));
	table_put_formatted(table, track_label(catalog, id));
}

uint32_t catalog_add_formatted(struct catalog *catalog, char *text)
{
	uint32_t id = lvr_catalog_add_string(catalog, str_from(text));
	free(text);
	return id;
}

char *track_label(const struct catalog *catalog, uint32_t id)
{
	const struct track *track = catalog_track(catalog, id);
	if (track->lane && track->name)
		return format("%s", catalog_string(catalog, track->name).data);
	char *tid = track->async    ? format("async") :
		    track->tid_text ? format("%s", catalog_string(catalog, track->tid_text).data) :
				      format("%lld", (long long)track->tid);
	if (!track->name)
		return tid;
	char *label = format("%s (%s)", catalog_string(catalog, track->name).data, tid);
	free(tid);
	return label;
}

const char *recording_advice(const struct file_header *header, const struct strings *notes)
{
	if (header->flags & (FILE_SAMPLED | FILE_SAMPLES_AS_ZONES))
		return notes->count ?
			       "the warnings say why nothing was sampled" :
			       "the program used too little CPU time to be sampled; give it more work";
	if (header->flags & FILE_AGENTS)
		return "the program made none of the calls that were asked for, or has their "
		       "library linked statically; see 'lever doctor'";
	if (header->flags & FILE_FILTERED)
		return "check the filters, and that the program was compiled with "
		       "-finstrument-functions";
	if (header->flags & FILE_FUNCTIONS)
		return "compile the program with -finstrument-functions; a static one also has to "
		       "link liblever.a";
	if (header->processes)
		return "the program has lever's library, but reached no LEVER_ZONE or "
		       "LEVER_FUNCTION while recording; 'lever profile' needs none";
	return "use 'lever profile', which needs no change to the program; or add "
	       "LEVER_ZONE(\"name\") from <lever/lever.h> and link with -llever; or compile with "
	       "-finstrument-functions and use --functions";
}
