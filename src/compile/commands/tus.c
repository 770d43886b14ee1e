#include "compile/cccl/tus.h"
#include "cli/shared/flags.h"
#include "compile/analysis/batch.h"
#include "compile/commands/build.h"
#include "util/path.h"

#include <unistd.h>

static const struct flag flags[] = {
	{ "build-dir", 0, "DIR", "The build folder" },
	{ "output-csv", 0, "FILE", "Where to write" },
	{ "cloc-processes", 0, "N", "Accepted for CCCL's sake; lever counts by itself" },
	{ 0 },
};

struct task {
	struct build_batch batch;
	build_tu_row_list rows;
};

static bool is_preprocessed(const char *name)
{
	return str_ends_with(str_from(name), STR(".ii"));
}

/** Takes `path`. */
static void add_row(build_tu_row_list *rows, char *path)
{
	// nvcc preprocesses twice: cpp1 is for the device, and cpp4 for the host.
	bool device = str_ends_with(str_from(path), STR(".cpp1.ii"));
	size_t suffix = device || str_ends_with(str_from(path), STR(".cpp4.ii")) ? 8 : 3;
	char *source = format("%.*s", (int)(strlen(path) - suffix), path);
	AUTO_FREE char *host = format("%s.cpp4.ii", source);
	if (device && access(host, F_OK) == 0) {
		free(source);
		free(path);
		return;
	}
	struct str header = build_header_of(str_from(source));
	VECTOR_PUSH(rows, (struct build_tu_row){ format("%.*s", (int)header.size, header.data), 0,
						 source, path });
}

static void work(struct batch_worker *worker)
{
	struct build_tu_row *row =
		&CONTAINER_OF(worker->batch, struct task, batch)->rows.items[worker->item];
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	struct error *err = document_read(row->preprocessed, &text, &size);
	if (!err)
		row->lines = build_count_code_lines((struct str){ text, size });
	build_batch_fail(worker, err);
}

static struct error *run(const struct arguments *arguments, int *status)
{
	AUTO_FREE char *folder = build_flag_path(arguments, "build-dir");
	CLEANUP(strings_deinit) struct strings names = { 0 };
	CLEANUP(result_deinit) struct result result = { 0 };
	struct task task = { .batch.work = work };
	uint64_t processes;
	(void)status;
	struct error *err =
		build_flags_require(arguments, (const char *[]){ "build-dir", "output-csv", NULL });
	if (!err)
		err = flag_read_count(arguments, "cloc-processes", UINT32_MAX, &processes);
	if (!err)
		err = path_list(folder, is_preprocessed, &names);
	for (size_t i = 0; i < names.count; i++) {
		if (strncmp(names.items[i], "headers/", 8) == 0 ||
		    strstr(names.items[i], "/headers/"))
			add_row(&task.rows, path_join(folder, names.items[i]));
	}
	if (!err && !task.rows.count)
		err = error_failed(
			"%s: no *.ii file below a folder named headers; build with nvcc's "
			"--keep, or with 'lever build run --headers'",
			folder);
	task.batch.items = task.rows.count;
	survive_file_size_limit();
	if (!err)
		err = build_batch_run_with_meter(&task.batch, &result);
	if (!err)
		err = build_tu_rows_write(&task.rows, arguments_get(arguments, "output-csv"));
	build_tu_rows_deinit(&task.rows);
	return err;
}

const struct command command_build_tus = {
	.name = "build tus",
	.operands = "",
	.summary = "Count the lines that each one-include source preprocesses to",
	.details = "Writes a CSV with a row for each *.ii file below a folder named headers.\n",
	.flags = { flags },
	.run = run,
};
