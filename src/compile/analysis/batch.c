#include "compile/analysis/batch.h"

#include "compile/run/scan.h"
#include "util/machine.h"
#include "util/nomalloc/identity.h"
#include "util/progress.h"
#include "util/units.h"

#include <sys/stat.h>

// Each holds a trace or two, and more would mostly wait for the lock on the totals.
#define THREADS_MAX 8
#define WARNINGS_MAX 20
// What an item costs apart from its traces, in their bytes.
#define ITEM_WEIGHT (64 << 10)

struct batch_note {
	struct error *error;
	struct strings warnings;
};

void build_batch_fail(struct batch_worker *worker, struct error *error)
{
	if (!error)
		return;
	worker->batch->notes[worker->item].error = error;
	STORE(&worker->batch->next, worker->batch->items);
}

/** A compile that lever did not launch has no record of its includes. */
static void scan(struct build_batch *batch, struct build_trace *trace)
{
	if (trace->unit.launched || !trace->unit.arguments.count)
		return;
	if (batch->run_compilers)
		error_destroy(build_scan(&trace->unit, NULL, &trace->includes));
	else
		FETCH_ADD(&batch->unscanned, 1);
}

struct build_trace *build_batch_load(struct batch_worker *worker, int side,
				     const struct build_file *file)
{
	struct build_batch *batch = worker->batch;
	struct batch_note *note = &batch->notes[worker->item];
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
	if (batch->with_includes)
		scan(batch, trace);
	return trace;
}

static void *work(void *argument)
{
	struct batch_worker worker = { .batch = argument };
	struct build_batch *batch = argument;
	while ((worker.item = FETCH_ADD(&batch->next, 1)) < batch->end) {
		progress_advance(worker.item);
		batch->work(&worker);
	}
	if (worker.state)
		batch->finish(worker.state);
	build_reader_destroy(worker.readers[0]);
	build_reader_destroy(worker.readers[1]);
	return NULL;
}

static struct error *choose_jobs(struct build_batch *batch)
{
	AUTO_FREE uint64_t *weights = allocate(batch->items, sizeof(*weights));
	uint64_t digest = hash_identity(&batch->shape, sizeof(batch->shape), batch->items);
	for (size_t item = 0; item < batch->items && batch->cluster; item++) {
		struct build_pair pair = batch->files_of(batch, item);
		weights[item] = ITEM_WEIGHT;
		for (int side = 0; side < 2; side++) {
			const struct build_file *file = pair.sides[side];
			const char *name = file ? file->relative : "";
			struct stat status;
			digest = hash_identity(name, strlen(name), digest);
			if (cluster_is_first(batch->cluster) && file && file->path &&
			    stat(file->path, &status) == 0)
				weights[item] += (uint64_t)status.st_size;
		}
	}
	return cluster_share(batch->cluster, weights, batch->items, digest, &batch->next,
			     &batch->end);
}

/** Add the counts and the warnings of all ranks up. */
static void conclude(struct build_batch *batch, struct result *result)
{
	CLEANUP(parcel_deinit) struct parcel parcel = { 0 };
	CLEANUP(strings_deinit) struct strings warnings = { 0 };
	PARCEL_PUT(&parcel, batch->traces);
	PARCEL_PUT(&parcel, batch->skipped);
	parcel_put_number(&parcel, batch->incomplete);
	parcel_put_number(&parcel, batch->unscanned);
	for (size_t i = 0; i < batch->items; i++) {
		for (size_t j = 0; j < batch->notes[i].warnings.count; j++)
			VECTOR_PUSH(&warnings, batch->notes[i].warnings.items[j]);
		free(batch->notes[i].warnings.items);
	}
	parcel_put_strings(&parcel, &warnings);
	strings_deinit(&warnings);
	cluster_gather(batch->cluster, &parcel);

	batch->traces[0] = batch->traces[1] = batch->skipped[0] = batch->skipped[1] = 0;
	batch->unscanned = 0;
	for (int rank = 0; rank < cluster_size(batch->cluster); rank++) {
		for (int side = 0; side < 2; side++)
			batch->traces[side] += parcel_get_number(&parcel);
		for (int side = 0; side < 2; side++)
			batch->skipped[side] += parcel_get_number(&parcel);
		batch->incomplete |= parcel_get_number(&parcel) != 0;
		batch->unscanned += parcel_get_number(&parcel);
		parcel_get_strings(&parcel, &warnings);
	}
	for (size_t i = 0; i < LESSER(warnings.count, WARNINGS_MAX); i++)
		result_warn(result, "%s", warnings.items[i]);
	if (warnings.count > WARNINGS_MAX)
		result_warn(result, "%zu more traces are damaged or short",
			    warnings.count - WARNINGS_MAX);
}

struct error *build_batch_run(struct build_batch *batch, struct result *result)
{
	struct error *err = choose_jobs(batch);
	if (err)
		return err;
	struct crew crew = { 0 };
	size_t threads = LESSER(LESSER(machine_threads(), THREADS_MAX),
				GREATER(batch->end - batch->next, 1));
	batch->notes = allocate(batch->items, sizeof(*batch->notes));
	progress_step("reading", "traces", batch->end);
	crew_start(&crew, (unsigned)threads - 1, work, batch);
	work(batch);
	crew_join(&crew);

	conclude(batch, result);
	for (size_t i = 0; i < batch->items; i++) {
		if (err)
			error_destroy(batch->notes[i].error);
		else
			err = batch->notes[i].error;
	}
	free(batch->notes);
	return cluster_agree(batch->cluster, err);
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
