#include "compile/analysis/steps.h"
#include "compile/commands/build.h"
#include "compile/read/context.h"
#include "report/build_timeline.h"
#include "report/commands/ask.h"
#include "report/pack.h"
#include "util/path.h"

#define TOP_OF_A_LIST 500
#define TOP_CHANGES 2000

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

static struct error *add_timeline(struct report_job *job, struct report_section *section,
				  const char *path)
{
	CLEANUP(build_folder_deinit) struct build_folder folder = { 0 };
	CLEANUP(build_plan_deinit) struct build_plan plan = { 0 };
	CLEANUP(result_deinit) struct result told = { 0 }; // As `lever build summary` has.
	struct error *err = build_folder_open(path, &folder);
	if (!err)
		err = build_plan_find(&folder, arguments_get(job->arguments, "ninja-log"),
				      arguments_get(job->arguments, "ninja-file"), &plan, &told);
	if (err)
		return err;
	free(section->root);
	section->root = build_root(job->arguments, "repo-root", &folder);
	AUTO_FREE bool *critical = plan.steps.count ? build_steps_critical(&plan) : NULL;
	if (!plan.steps.count)
		add_launched(&folder, &plan);

	CLEANUP(lvr_catalog_deinit) struct catalog catalog;
	CLEANUP(timeline_deinit) struct timeline timeline;
	must(lvr_catalog_init(&catalog));
	timeline_init(&timeline, &catalog);
	timeline_gather_jobs(&timeline, &catalog, &plan, critical);
	if (timeline.all_slices)
		timeline_pack(&timeline, job->max_bytes, &section->timeline);
	return NULL;
}

/** The one that `lever build run --baseline-ref` left beside it, or NULL. To be freed. */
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

static struct error *add_changes(struct report_job *job, const struct strings *path)
{
	AUTO_FREE char *own = own_baseline(path->items[0]);
	bool named = job->inputs.baseline && job->inputs.compared == INPUT_BUILD;
	const char *baseline = named ? job->inputs.baseline : own;
	if (!baseline)
		return NULL;
	return report_ask(
		job, report_begin(job, SECTION_CHANGES, path, named ? baseline : "its baseline"),
		&(struct question){
			&command_build_diff, { "--all" }, TOP_CHANGES, baseline, path });
}

static struct error *add_build(struct report_job *job, const struct strings *path)
{
	struct error *err = add_changes(job, path);
	if (err)
		return err;
	struct report_section *section = report_begin(job, SECTION_BUILD, path, NULL);
	err = report_ask(
		job, section,
		&(struct question){ &command_build_summary, .top = TOP_OF_A_LIST, .paths = path });
	if (err)
		return err;
	// gcc's builds have no savings to estimate, which takes nothing from the rest.
	err = report_ask(job, section, &(struct question){ &command_build_whatif, .paths = path });
	if (err)
		VECTOR_PUSH(&section->notes,
			    format("No savings can be estimated. %s.", err->message));
	error_destroy(err);
	return add_timeline(job, section, path->items[0]);
}

struct error *report_add_builds(struct report_job *job)
{
	const struct strings *paths = &job->inputs.paths[INPUT_BUILD];
	struct error *err = NULL;
	for (size_t i = 0; i < paths->count && !err; i++)
		err = add_build(job, &(struct strings){ &paths->items[i], 1, 1 });
	return err;
}
