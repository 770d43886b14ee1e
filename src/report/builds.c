/* The sections about builds: where the time went, what edits would save, and what changed. */
#include "compile/analysis/compare.h"
#include "compile/analysis/steps.h"
#include "report/draft.h"
#include "report/pack.h"
#include "util/path.h"

#include <math.h>

#define TOP_OF_A_LIST 500
#define TOP_CHANGES 2000

#define STUDY_OPTIONS "top", "repo-root", "ninja-log", "ninja-file", "run-compilers"

static int by_start(const void *left, const void *right, void *steps)
{
	uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
	const struct build_step *a = (struct build_step *)steps + i,
				*b = (struct build_step *)steps + j;
	if (a->start_ns != b->start_ns)
		return COMPARE(a->start_ns, b->start_ns);
	return a->end_ns != b->end_ns ? COMPARE(a->end_ns, b->end_ns) : COMPARE(i, j);
}

static void add_track(struct timeline *timeline, struct catalog *catalog, const char *name)
{
	struct track track = { .tid_text = lvr_catalog_add_string(catalog, str_from(name)) };
	VECTOR_PUSH(&timeline->tracks,
		    (struct timeline_track){ .id = lvr_catalog_add_track(catalog, track) });
	VECTOR_PUSH(&VECTOR_LAST(&timeline->tracks).rows, (struct timeline_row){ 0 });
}

/** The first job that is free at that time. */
static uint32_t find_job(struct timeline *timeline, struct catalog *catalog, int64_t time)
{
	uint32_t job = 1;
	while (job < timeline->tracks.count &&
	       VECTOR_LAST(timeline->tracks.items[job].rows.items).end > time)
		job++;
	if (job == timeline->tracks.count) {
		AUTO_FREE char *name = format("job %u", job);
		add_track(timeline, catalog, name);
	}
	return job;
}

/**
 * Fill an empty timeline, and its `catalog`, from the last build, with a track for each job that
 * ran at once. A site's category is its kind of step. The steps that are marked in `critical`,
 * which may be NULL, are of the category "critical path", have a track of their own too, and are
 * joined by flows.
 */
static void timeline_gather_jobs(struct timeline *timeline, struct catalog *catalog,
				 const struct build_plan *plan, const bool *critical)
{
	static const char *const kinds[] = { "other", "compile", "link" };
	AUTO_FREE uint32_t *order = allocate(plan->steps.count, sizeof(*order));
	size_t count = 0;
	for (uint32_t i = 0; i < plan->steps.count; i++) {
		if (plan->steps.items[i].in_last_build && plan->steps.items[i].output != BUILD_NONE)
			order[count++] = i;
	}
	qsort_r(order, count, sizeof(*order), by_start, plan->steps.items);

	lvr_catalog_add_process(catalog, (struct process){ .pid_text = lvr_catalog_add_string(
								   catalog, STR("build")) });
	add_track(timeline, catalog, "critical path");
	struct timeline_point last = { 0 };
	for (size_t i = 0; i < count; i++) {
		const struct build_step *step = &plan->steps.items[order[i]];
		int64_t origin = plan->steps.items[order[0]].start_ns;
		bool is_critical = critical && critical[order[i]];
		const char *kind = is_critical ? "critical path" : kinds[step->kind];
		struct site site = {
			.name = lvr_catalog_add_string(catalog,
						       intern_get(&plan->paths, step->output)),
			.category = lvr_catalog_add_string(catalog, str_from(kind)),
		};
		struct timeline_slice slice = { .start = step->start_ns - origin,
						.end = GREATER(step->end_ns, step->start_ns) -
						       origin,
						.count = 1,
						.site = lvr_catalog_add_site(catalog, site) };
		slice.longest = slice.end - slice.start;
		uint32_t job = find_job(timeline, catalog, slice.start);
		timeline_add_slice(timeline, job, 0, &slice);
		timeline->span_ns = GREATER(timeline->span_ns, slice.end);
		timeline->all_slices++;
		if (!is_critical)
			continue;
		timeline_add_slice(timeline, 0, 0, &slice);
		if (last.known) {
			VECTOR_PUSH(
				&timeline->flows,
				(struct timeline_flow){ { last, { slice.start, job, 0, true } } });
			timeline->all_flows++;
		}
		last = (struct timeline_point){ slice.end, job, 0, true };
	}
	// A track with no rows is not shown.
	timeline->tracks.items[0].rows.count = last.known;
}

/** With no log from Ninja, lever's launcher has still timed each compile. */
static void add_launched(const struct build_folder *folder, struct build_plan *plan)
{
	for (size_t i = 0; i < folder->files.count; i++) {
		const struct build_file *file = &folder->files.items[i];
		AUTO_FREE char *name = format("%s" BUILD_UNIT_SUFFIX, file->relative);
		AUTO_FREE char *path = path_join(folder->path, name);
		struct build_unit unit = { 0 };
		if (build_unit_read(path, &unit) && unit.launched && unit.start_ns >= 0 &&
		    unit.wall_ns >= 0 && unit.wall_ns < INT64_MAX - unit.start_ns) {
			const char *within =
				folder->root ? path_within(unit.source, folder->root) : NULL;
			uint32_t output = build_plan_path(plan, within ? within : unit.source);
			uint32_t number = build_plan_add(plan, output);
			struct build_step *step = &plan->steps.items[number];
			step->kind = STEP_COMPILE;
			step->start_ns = unit.start_ns;
			step->end_ns = unit.start_ns + unit.wall_ns;
			step->in_last_build = true;
		}
		build_unit_deinit(&unit);
	}
}

static void add_timeline(const struct report_draft *draft, struct report_section *section,
			 const struct build_study *study)
{
	CLEANUP(lvr_catalog_deinit) struct catalog catalog;
	CLEANUP(timeline_deinit) struct timeline timeline;
	must(lvr_catalog_init(&catalog));
	timeline_init(&timeline, &catalog);
	if (study->plan.steps.count) {
		AUTO_FREE bool *critical = build_steps_critical(&study->plan);
		timeline_gather_jobs(&timeline, &catalog, &study->plan, critical);
	} else {
		CLEANUP(build_plan_deinit) struct build_plan launched = { 0 };
		add_launched(&study->folder, &launched);
		timeline_gather_jobs(&timeline, &catalog, &launched, NULL);
	}
	if (timeline.all_slices)
		timeline_pack(&timeline, draft->max_bytes, draft->report.redactor,
			      &section->timeline);
}

/** The baseline that `lever build run --baseline-ref` left in a build, or NULL. To be freed. */
static char *own_baseline(const char *path)
{
	static const char *const places[] = { "compile_time/baseline_raw_traces",
					      "baseline_raw_traces" };
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		char *folder = path_join(path, places[i]);
		if (path_has(folder, BUILD_INFO_FILE))
			return folder;
		free(folder);
	}
	return NULL;
}

static struct error *add_changes(struct report_draft *draft, const struct report_input *input)
{
	AUTO_FREE char *own = own_baseline(input->path);
	const char *named =
		draft->inputs.compared == INPUT_BUILD ? draft->inputs.baseline.path : NULL;
	const struct command_line line = { "build diff --all",
					   TOP_CHANGES,
					   { "top", "threshold", "repo-root" },
					   named ? named : own };
	if (!line.baseline)
		return NULL;

	struct report_section *section =
		draft_begin(draft, SECTION_CHANGES, input, 1, named ? named : "its baseline");
	const struct build_compared sides[2] = { { line.baseline, NULL },
						 { input->path, draft->build.root } };
	struct build_diff_options options = {
		.threshold = isnan(draft->threshold) ? BUILD_DIFF_THRESHOLD : draft->threshold,
		.gate = INFINITY,
		.with_noise = true,
		.top = draft_top(draft, line.top),
		.for_people = true,
	};
	struct error *no_gate, *err = build_compare(sides, &options, &section->result, &no_gate);
	report_end_analysis(section, draft_spell(draft, &line, input, 1));
	return err;
}

static void add_savings(const struct report_draft *draft, struct report_section *section,
			const struct report_input *input, struct build_study *study)
{
	static const struct command_line line = { "build whatif", .shared = { STUDY_OPTIONS } };
	struct build_whatif_options options = {
		.top = draft_top(draft, WHATIF_TOP_OF_EACH_ACTION),
		.top_of_each_action = !draft->has_top,
		.with_useless = draft->has_top && !draft->top,
	};
	build_study_advise(study, options, &section->result);
	report_end_analysis(section, draft_spell(draft, &line, input, 1));
}

static struct error *add_build(struct report_draft *draft, const struct report_input *input)
{
	static const struct command_line line = { "build summary", TOP_OF_A_LIST,
						  .shared = { STUDY_OPTIONS } };
	struct report_section *section = draft_begin(draft, SECTION_BUILD, input, 1, NULL);
	CLEANUP(build_study_deinit) struct build_study study = { 0 };
	struct build_study_options reading = draft->build;
	reading.for_summary = reading.for_whatif = true;
	struct error *err = build_study_read(&study, input->path, reading, &section->result);
	if (err)
		return err;
	free(section->root);
	section->root = format("%s", study.place.root);

	struct build_summary_options options = { .top = draft_top(draft, line.top) };
	build_study_summarise(&study, &options, &section->result);
	report_end_analysis(section, draft_spell(draft, &line, input, 1));
	add_timeline(draft, section, &study);
	add_savings(draft, section, input, &study);
	return NULL;
}

struct error *draft_add_builds(struct report_draft *draft)
{
	const struct report_input_list *inputs = &draft->inputs.of[INPUT_BUILD];
	struct error *err = NULL;
	for (size_t i = 0; i < inputs->count && !err; i++) {
		err = add_changes(draft, &inputs->items[i]);
		if (!err)
			err = add_build(draft, &inputs->items[i]);
	}
	return err;
}
