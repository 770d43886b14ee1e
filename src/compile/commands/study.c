#include "compile/commands/study.h"

const struct flag build_study_flags[] = {
	{ "repo-root", 0, "DIR", "Name files relative to this (default: the build's checkout)" },
	{ "ninja-log", 0, "FILE", "Ninja's log (default: a .ninja_log in or above DIR)" },
	{ "ninja-file", 0, "FILE", "Ninja's build file (default: build.ninja beside the log)" },
	{ 0 },
};

struct error *build_study_open(struct build_study *study, const struct arguments *arguments)
{
	struct error *err = print_flags_read(arguments, &study->print);
	if (!err)
		err = build_folder_open_run(arguments->operands[0], &study->folder);
	if (!err)
		err = build_plan_find(&study->folder, arguments_get(arguments, "ninja-log"),
				      arguments_get(arguments, "ninja-file"), &study->plan,
				      &study->result);
	study->place = (struct build_place){ build_root(arguments, "repo-root", &study->folder),
					     study->folder.build_dir };
	return err;
}

void build_study_deinit(struct build_study *study)
{
	result_deinit(&study->result);
	build_folder_deinit(&study->folder);
	build_plan_deinit(&study->plan);
	free((char *)study->place.root);
}

static void work(struct batch_worker *worker)
{
	struct build_study *study = CONTAINER_OF(worker->batch, struct build_study, batch);
	struct build_trace *trace =
		build_batch_load(worker, 1, &study->folder.files.items[worker->item]);
	if (trace)
		study->take(study, &worker->state, trace);
}

static struct build_pair files_of(struct build_batch *batch, size_t item)
{
	const struct build_study *study = CONTAINER_OF(batch, struct build_study, batch);
	return (struct build_pair){ { NULL, &study->folder.files.items[item] } };
}

struct error *build_study_read(struct build_study *study)
{
	struct error *err = NULL;
	// With no trace at all, the log still has each compile's time.
	for (int all = 0; all <= (study->plan.steps.count > 0) && !err && !study->batch.traces[1];
	     all++) {
		build_folder_adopt(&study->folder, &study->plan, all);
		study->batch = (struct build_batch){ .items = study->folder.files.count,
						     .work = work,
						     .finish = study->batch.finish,
						     .with_includes = true,
						     .scans_all = study->batch.scans_all,
						     .known_only = true,
						     .cluster = study->batch.cluster,
						     .shape = study->plan.steps.count,
						     .files_of = files_of };
		err = build_batch_run(&study->batch, &study->result);
	}
	if (!err)
		err = build_batch_check(&study->batch, 1, study->folder.path);
	if (err && cluster_is_first(study->batch.cluster))
		print_warnings(&study->result);
	return err;
}
