#include "cli/shared/flags.h"
#include "compile/analysis/batch.h"
#include "compile/cccl/perfetto.h"
#include "compile/commands/build.h"
#include "compile/file.h"
#include "export/nomalloc/chrome.h"
#include "util/path.h"

static const struct flag flags[] = {
	{ "input", 0, "PATH", "A trace, or a folder of them" },
	{ "output", 0, "PATH", "A folder, or for one trace a file" },
	{ "repo-root", 0, "DIR", "Name files relative to this (default: the checkout)" },
	{ "max-detail-len", 0, "N", "Shorten details that are longer (default: 0, never)" },
	{ 0 },
};

struct task {
	struct build_batch batch;
	struct build_folder folder;
	const char *output, *root;
	bool to_file;
	size_t max_detail;
};

static struct error *copy_file(const struct task *task, const struct build_file *file,
			       struct build_namer *namer)
{
	AUTO_FREE char *path = task->to_file ?
				       format("%s", task->output) :
				       format("%s/%s.perfetto.json", task->output, file->relative);
	AUTO_FREE char *resolved = path_resolve(path);
	if (strcmp(resolved, file->path) == 0)
		return error_usage("%s: the copy would replace the trace; choose another --output",
				   path);
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	struct out out;
	struct error *err = document_read(file->path, &text, &size);
	if (!err)
		err = build_file_create(&out, path, lvr_chrome_recognize);
	if (err)
		return err;
	build_copy_trace((struct str){ text, size },
			 &(struct build_copy_options){ namer, task->max_detail }, &out);
	return build_file_close(&out, path);
}

static void work(struct batch_worker *worker)
{
	struct task *task = CONTAINER_OF(worker->batch, struct task, batch);
	const struct build_file *file = &task->folder.files.items[worker->item];
	struct build_namer *namer = worker->state;
	if (!namer) {
		namer = worker->state = allocate(1, sizeof(*namer));
		namer->place.root = task->root;
	}
	if (build_batch_load(worker, 1, file))
		build_batch_fail(worker, copy_file(task, file, namer));
}

static void free_namer(void *namer)
{
	build_namer_deinit(namer);
	free(namer);
}

struct error *build_prepare(const char *input, const char *output, const char *named_root,
			    size_t max_detail)
{
	struct task task = { .batch = { .work = work, .finish = free_namer },
			     .output = output,
			     .max_detail = max_detail };
	CLEANUP(result_deinit) struct result damage = { 0 };
	struct error *err = build_folder_open(input, &task.folder);
	if (!err) {
		AUTO_FREE char *root = build_folder_root(&task.folder, named_root);
		task.root = root;
		task.to_file = !path_is_folder(input) && !path_is_folder(task.output) &&
			       *path_extension(task.output);
		task.batch.items = task.folder.files.count;
		survive_file_size_limit();
		err = build_batch_run_with_meter(&task.batch, &damage);
	}
	AUTO_FREE char *within = path_join(output, "");
	lvr_sweep_beside(task.to_file ? output : within, SIZE_MAX);
	print_warnings(&damage);
	build_folder_deinit(&task.folder);
	return err ? err : build_batch_check(&task.batch, 1, input);
}

static struct error *run(const struct arguments *arguments, int *status)
{
	uint64_t max_detail = 0;
	(void)status;
	struct error *err =
		build_flags_require(arguments, (const char *[]){ "input", "output", NULL });
	if (!err)
		err = flag_read_count(arguments, "max-detail-len", INT32_MAX, &max_detail);
	return err ? err :
		     build_prepare(arguments_get(arguments, "input"),
				   arguments_get(arguments, "output"),
				   arguments_get(arguments, "repo-root"), max_detail);
}

const struct command command_build_prepare = {
	.name = "build prepare",
	.operands = "",
	.summary = "Copy compiler traces, with events named for Perfetto",
	.details =
		"A viewer shows every header as \"Source\" or \"Processing Header File\". In the\n"
		"copies, NAME.perfetto.json, each event's name has its file or symbol too.\n",
	.flags = { flags },
	.run = run,
};
