/* The timeline of all traces. It is made on the sideline, while their tables are added up. */
#include "report/draft.h"
#include "report/pack.h"

struct job {
	struct report_draft *draft;
	const struct replayed *replayed;
};

static void add_path(struct report_draft *draft, struct timeline *timeline,
		     const struct replayed *replayed)
{
	struct whole *traces = &draft->inputs.traces;
	const struct trace *trace = replayed->trace;
	int64_t start = traces->merge.align ? 0 : trace->source->start + trace->clock_base;
	struct timeline_path path = { .trace = trace,
				      .spans = result_table(&replayed->spans, "path_spans"),
				      .shift = start - traces->view.source.start,
				      .from = traces->options.from,
				      .to = LESSER(traces->options.to, timeline->span_ns) };
	if (path.spans)
		timeline_gather_path(timeline, &traces->catalog, &path, draft->max_slices);
}

/** The parcel gets the warnings, and then the blobs. */
static struct error *make(void *context, struct parcel *ret)
{
	const struct job *job = context;
	struct report_draft *draft = job->draft;
	struct whole *traces = &draft->inputs.traces;
	CLEANUP(timeline_deinit) struct timeline timeline;
	timeline_init(&timeline, &traces->catalog);
	view_init(&traces->view, &traces->merge.source, &traces->catalog, &traces->options);
	int error = timeline_gather(&timeline, &traces->view.source, draft->max_slices,
				    &traces->losses);
	traces->activity =
		activity_view_init(&traces->activity_view,
				   activity_mix_source(&traces->merge.activity), &traces->view);
	timeline_gather_profile(&timeline, &traces->catalog, traces->activity,
				traces->view.source.start, draft->max_slices);
	if (job->replayed->trace)
		add_path(draft, &timeline, job->replayed);
	struct error *err = whole_conclude(traces, error);
	if (err)
		return err;

	struct packed_timeline packed = { 0 };
	if (timeline.all_slices || timeline.all_samples)
		timeline_pack(&timeline, draft->max_bytes, draft->report.redactor, &packed);
	parcel_put_strings(ret, &traces->result.warnings);
	struct blob *blobs[] = { &packed.index, &packed.rows, &packed.args };
	for (size_t i = 0; i < ARRAY_SIZE(blobs); i++) {
		parcel_put_text(ret, (char *)blobs[i]->items, blobs[i]->count);
		free(blobs[i]->items);
	}
	return NULL;
}

struct error *draft_start_timeline(struct report_draft *draft, const struct replayed *replayed,
				   struct sideline *ret)
{
	ret->what = "the timeline";
	return sideline_start(ret, make, &(struct job){ draft, replayed });
}

struct error *draft_finish_timeline(struct sideline *sideline, struct report_section *section)
{
	CLEANUP(parcel_deinit) struct parcel parcel = { 0 };
	struct error *err = sideline_finish(sideline, &parcel);
	if (err)
		return err;
	parcel_get_strings(&parcel, &section->result.warnings);
	struct blob *blobs[] = { &section->timeline.index, &section->timeline.rows,
				 &section->timeline.args };
	for (size_t i = 0; i < ARRAY_SIZE(blobs); i++) {
		blobs[i]->items = (unsigned char *)parcel_get_text(&parcel, &blobs[i]->count);
		blobs[i]->capacity = blobs[i]->count;
	}
	return NULL;
}
