#include "compile/advice/study.h"

#include "compile/advice/outcomes.h"
#include "compile/analysis/steps.h"
#include "compile/read/context.h"
#include "util/machine.h"

static void free_digest(void *digest)
{
	build_digest_deinit(digest);
	free(digest);
}

static void work(struct batch_worker *worker)
{
	struct build_study *study = CONTAINER_OF(worker->batch, struct build_study, batch);
	const struct build_file *file = &study->folder.files.items[worker->item];
	struct build_trace *trace = build_batch_load(worker, 1, file);
	if (!trace)
		return;
	if (!worker->state)
		worker->state = allocate(1, sizeof(struct build_digest));
	struct build_digest *digest = worker->state;
	digest->namer.place = study->place;
	digest->with_families = study->options.for_summary;
	build_digest_take(digest, trace);
	if (study->options.for_summary)
		build_summary_add(&study->summary, digest);
	if (study->options.breakdown)
		build_breakdown_add(study->options.breakdown, digest);
	if (study->options.for_whatif)
		build_whatif_add(&study->whatif, digest);
}

static struct build_pair files_of(struct build_batch *batch, size_t item)
{
	const struct build_study *study = CONTAINER_OF(batch, struct build_study, batch);
	return (struct build_pair){ { NULL, &study->folder.files.items[item] } };
}

struct error *build_study_read(struct build_study *study, const char *path,
			       struct build_study_options options, struct result *result)
{
	study->options = options;
	struct error *err = build_folder_open_run(path, &study->folder);
	if (!err)
		err = build_plan_find(&study->folder, options.ninja_log, options.ninja_file,
				      &study->plan, result);
	study->place = (struct build_place){ build_folder_root(&study->folder, options.root),
					     study->folder.build_dir };
	build_summary_init(&study->summary);
	build_whatif_init(&study->whatif);
	err = cluster_agree(options.cluster, err);

	// With no trace at all, the log still has each compile's time.
	for (int all = 0; all <= (study->plan.steps.count > 0) && !err && !study->batch.traces[1];
	     all++) {
		build_folder_adopt(&study->folder, &study->plan, all);
		study->batch = (struct build_batch){ .items = study->folder.files.count,
						     .work = work,
						     .finish = free_digest,
						     .with_includes = true,
						     .run_compilers = options.run_compilers,
						     .known_only = true,
						     .cluster = options.cluster,
						     .shape = study->plan.steps.count,
						     .files_of = files_of };
		err = build_batch_run(&study->batch, result);
	}
	if (!err)
		err = build_batch_check(&study->batch, 1, study->folder.path);
	if (!err)
		build_summary_gather(&study->summary, options.cluster);
	if (!err && options.breakdown)
		build_breakdown_gather(options.breakdown, options.cluster);
	return err;
}

void build_study_deinit(struct build_study *study)
{
	if (!study->place.root) // It was never read.
		return;
	build_summary_deinit(&study->summary);
	build_whatif_deinit(&study->whatif);
	build_folder_deinit(&study->folder);
	build_plan_deinit(&study->plan);
	free((char *)study->place.root);
}

void build_study_summarise(struct build_study *study, const struct build_summary_options *options,
			   struct result *result)
{
	build_summary_tabulate(&study->summary, options, result);
	AUTO_FREE char *steps = build_steps_tabulate(&study->plan, options->top, result);
	if (steps)
		format_append(&result->headline, "\n%s", steps);
	if (study->batch.unscanned)
		format_append(&result->headline,
			      "\nFor the sizes and the full list of includes, add --run-compilers, "
			      "which runs the\ncommands that this folder names.");
}

static void explain_gaps(const struct build_study *study, struct result *result)
{
	const struct build_whatif *whatif = &study->whatif;
	if (whatif->graphless)
		result_warn(
			result,
			"%zu translation unit%s no include graph, so only splitting is weighed "
			"there: traces lack the includes that a guard skipped; build with 'lever "
			"build run', or %s",
			whatif->graphless, whatif->graphless == 1 ? " has" : "s have",
			study->batch.unscanned ?
				"add --run-compilers, which runs the commands that this folder names" :
				"keep the sources and build.ninja or compile_commands.json");
}

static struct error *weigh(const struct build_whatif *whatif, struct whatif_question edit,
			   whatif_edit_list *ret)
{
	CLEANUP(strings_deinit) struct strings names = { 0 };
	AUTO_FREE char *list = format("%s", edit.names);
	for (char *rest = list, *name;
	     (name = strsep(&rest, edit.action == ACTION_SPLIT || edit.action == ACTION_UNITY ?
					   "" :
					   ","));)
		strings_add(&names, "%s", name + strspn(name, " "));
	return build_whatif_ask(whatif, edit.action, &names, ret);
}

struct error *build_study_weigh(struct build_study *study, const struct whatif_question *questions,
				size_t count, struct build_whatif_options *options,
				struct result *result, whatif_edit_list *ret)
{
	struct build_whatif *whatif = &study->whatif;
	if (!options->jobs)
		options->jobs = study->folder.jobs ? study->folder.jobs : build_whatif_peak(whatif);
	if (!options->jobs)
		options->jobs = build_plan_peak(&study->plan);
	if (!options->jobs)
		options->jobs = machine_threads();
	AUTO_JSON json_t *outcomes = whatif_outcomes_read(study->folder.path);
	whatif_outcomes_recall_timings(whatif, outcomes);
	build_whatif_settle(whatif, &study->plan, study->place);
	explain_gaps(study, result);

	struct error *err = NULL;
	for (size_t i = 0; i < count && !err; i++)
		err = weigh(whatif, questions[i], ret);
	for (size_t i = 0; i < ret->count; i++)
		ret->items[i].asked = true;
	if (!count)
		build_whatif_suggest(whatif, ret);
	if (!err)
		whatif_outcomes_recall(whatif, outcomes, ret);
	return err;
}

void build_study_advise(struct build_study *study, struct build_whatif_options options,
			struct result *result)
{
	CLEANUP(whatif_edits_deinit) whatif_edit_list edits = { 0 };
	// Only a question can be in error.
	error_destroy(build_study_weigh(study, NULL, 0, &options, result, &edits));
	build_whatif_tabulate(&study->whatif, &study->plan, &edits, &options, result);
}
