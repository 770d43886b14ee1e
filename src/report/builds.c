/* The sections about builds: where the time went, what edits would save, and what changed. */
#include "compile/analysis/compare.h"
#include "compile/analysis/steps.h"
#include "report/build_timeline.h"
#include "report/draft.h"
#include "report/pack.h"
#include "util/path.h"

#include <math.h>

#define TOP_OF_A_LIST 500
#define TOP_CHANGES 2000

#define STUDY_OPTIONS "top", "repo-root", "ninja-log", "ninja-file"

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
		timeline_pack(&timeline, draft->max_bytes, &section->timeline);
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
	struct error *err = build_study_estimate(study, NULL, 0, options, &section->result);
	report_end_analysis(section, draft_spell(draft, &line, input, 1));
	// gcc's builds have no savings to estimate, which takes nothing from the rest.
	if (err)
		VECTOR_PUSH(&section->notes,
			    format("No savings can be estimated. %s.", err->message));
	error_destroy(err);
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
