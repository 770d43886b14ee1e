#include "cli/build/batch.h"

#include "base/machine.h"
#include "base/progress.h"
#include "base/units.h"
#include "cli/meter.h"
#include "control/build/scan.h"

// Each holds a trace or two, and more would mostly wait for the lock on the totals.
#define THREADS_MAX 8
#define WARNINGS_MAX 20

struct batch_note {
	struct error *error;
	struct strings warnings;
};

void build_batch_fail(struct batch_worker *worker, struct error *error)
{
	if (!error)
		return;
	worker->batch->notes[worker->job].error = error;
	STORE(&worker->batch->next, worker->batch->jobs);
}

struct build_trace *build_batch_load(struct batch_worker *worker, int side,
				     const struct build_file *file)
{
	struct build_batch *batch = worker->batch;
	struct batch_note *note = &batch->notes[worker->job];
	if (!file || note->error)
		return NULL;
	if (!worker->readers[side])
		worker->readers[side] = build_reader_create();

	struct build_trace *trace = &worker->readers[side]->trace;
	char *warning;
	struct error *err =
		build_file_load(worker->readers[side], file, batch->with_includes, &warning);
	bool foreign = !err && batch->known_only && !trace->compiler;
	if (warning) {
		VECTOR_PUSH(&note->warnings, warning);
		if (trace->incomplete)
			STORE(&batch->incomplete, true);
	}
	if (err && err->kind != ERROR_NOT_A_TRACE) {
		build_batch_fail(worker, err);
		return NULL;
	}
	if (err || foreign) {
		error_destroy(err);
		FETCH_ADD(&batch->skipped[side], 1);
		return NULL;
	}
	FETCH_ADD(&batch->traces[side], 1);
	if (batch->with_includes && (batch->scans_all || !file->path) && !trace->unit.launched &&
	    trace->unit.arguments.count)
		error_destroy(build_scan(&trace->unit, NULL, &trace->includes));
	return trace;
}

static void *work(void *argument)
{
	struct batch_worker worker = { .batch = argument };
	struct build_batch *batch = argument;
	while ((worker.job = FETCH_ADD(&batch->next, 1)) < batch->jobs) {
		progress_advance(worker.job);
		batch->work(&worker);
	}
	if (worker.state)
		batch->finish(worker.state);
	build_reader_destroy(worker.readers[0]);
	build_reader_destroy(worker.readers[1]);
	return NULL;
}

struct error *build_batch_run(struct build_batch *batch, struct result *result)
{
	struct crew crew = { 0 };
	size_t threads = LESSER(LESSER(machine_threads(), THREADS_MAX), GREATER(batch->jobs, 1));
	batch->notes = allocate(batch->jobs, sizeof(*batch->notes));
	progress_step("reading", "traces", batch->jobs);
	meter_start();
	crew_start(&crew, (unsigned)threads - 1, work, batch);
	work(batch);
	crew_join(&crew);
	meter_stop();

	struct error *err = NULL;
	size_t warned = 0;
	for (size_t i = 0; i < batch->jobs; i++) {
		struct batch_note *note = &batch->notes[i];
		for (size_t j = 0; j < note->warnings.count; j++) {
			if (warned++ < WARNINGS_MAX)
				result_warn(result, "%s", note->warnings.items[j]);
		}
		strings_deinit(&note->warnings);
		if (err)
			error_destroy(note->error);
		else
			err = note->error;
	}
	if (warned > WARNINGS_MAX)
		result_warn(result, "%zu more traces are damaged", warned - WARNINGS_MAX);
	free(batch->notes);
	return err;
}

struct error *build_batch_check(const struct build_batch *batch, int side, const char *path)
{
	size_t skipped = batch->skipped[side];
	if (batch->traces[side])
		return NULL;
	AUTO_FREE char *others =
		skipped ? format(", only %zu other JSON file%s", skipped, plural(skipped)) :
			  format("%s", "");
	return error_failed("%s: no compiler traces here%s; make some with 'lever build run', "
			    "clang's -ftime-trace or nvcc's --fdevice-time-trace",
			    path, others);
}
