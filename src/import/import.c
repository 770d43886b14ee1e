#include "import/import.h"

#include "import/chrome_read.h"
#include "import/mpi/read.h"
#include "import/open.h"
#include "symbols/module.h"
#include "util/machine.h"
#include "util/nomalloc/identity.h"
#include "util/progress.h"
#include "util/units.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

// Files up to this size are read side by side, one a thread. A larger one gets all the threads.
#define SMALL_FILE (16 << 20)
// What opening a file costs, in its bytes.
#define FILE_WEIGHT (16 << 10)

struct file {
	char *path;
	const char *folder; // That it was found in, or NULL if it was asked for by name.
	bool small, old;
	enum { FILE_WAITING, FILE_CLAIMED, FILE_READY } state;
	struct opened_file opened;
	uint64_t bytes;
	struct mpi_job *job; // If it stands for a job, or for this member of one.
	size_t member;
	bool taken;
	struct strings warnings; // Those that taking it gave.
};

struct queue {
	VECTOR(struct file) files;
	struct load_options options;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	bool ranks_apart;
	size_t first, end; // The files that are ours, and not another analysis rank's.
	size_t current; // Helpers stay within a few files of this one, to bound memory.
	size_t ahead; // The next that a helper should look at.
};

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strverscmp((*a)->fts_name, (*b)->fts_name);
}

/** False if the folder holds no job. */
static bool list_job(struct queue *queue, const FTSENT *entry, const char *folder)
{
	struct mpi_job *job = job_find(entry->fts_path);
	if (!job)
		return false;
	bool old = entry->fts_level > 0 && str_ends_with(str_from(entry->fts_name), STR(".old"));
	for (size_t i = 0; i < (queue->ranks_apart && !old ? job->members.count : 1); i++)
		VECTOR_PUSH(&queue->files, (struct file){ .path = format("%s", entry->fts_path),
							  .folder = folder,
							  .old = old,
							  .bytes = job->members.items[i].bytes,
							  .job = old ? NULL : job_hold(job),
							  .member = i });
	job_release(job);
	return true;
}

static struct error *list_folder(struct queue *queue, char *folder)
{
	FTS *walk = fts_open((char *[]){ folder, NULL }, FTS_LOGICAL | FTS_NOCHDIR, by_name);
	if (!walk)
		return error_failed("%s: %s", folder, strerror(errno));

	struct error *err = NULL;
	size_t before = queue->files.count;
	for (FTSENT *entry; !err && (entry = fts_read(walk));) {
		if ((entry->fts_level > 0 && entry->fts_name[0] == '.') ||
		    (entry->fts_info == FTS_D && list_job(queue, entry, folder))) {
			fts_set(walk, entry, FTS_SKIP);
		} else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
			err = error_failed("%s: %s", entry->fts_path, strerror(entry->fts_errno));
		} else if (entry->fts_info == FTS_F) {
			// An earlier run, or JSON beside the recording that it is from, would count
			// twice.
			AUTO_FREE char *recording = format("%s.lever", entry->fts_path);
			bool old = str_ends_with(str_from(entry->fts_name), STR(".old")) ||
				   (str_ends_with(str_from(entry->fts_name), STR(".json")) &&
				    access(recording, F_OK) == 0);
			VECTOR_PUSH(&queue->files,
				    (struct file){ .path = format("%s", entry->fts_path),
						   .folder = folder,
						   .small = !old &&
							    entry->fts_statp->st_size <= SMALL_FILE,
						   .old = old,
						   .bytes = (uint64_t)entry->fts_statp->st_size });
		}
	}
	fts_close(walk);
	if (!err && queue->files.count == before)
		err = error_failed("%s: no traces in this folder; see 'lever help formats'",
				   folder);
	return err;
}

static struct error *list_path(struct queue *queue, char *path, struct result *result)
{
	struct stat status = { 0 };
	bool exists = strcmp(path, "-") == 0 || stat(path, &status) == 0;
	if (S_ISDIR(status.st_mode))
		return list_folder(queue, path);

	char *recording = format("%s.lever", path);
	bool crashed = !exists && str_ends_with(str_from(path), STR(".json")) &&
		       access(recording, F_OK) == 0;
	if (crashed)
		result_warn(result, "%s: its session never ended; reading %s", path, recording);
	else
		recording[strlen(path)] = '\0';
	VECTOR_PUSH(&queue->files,
		    (struct file){ .path = recording,
				   .small = S_ISREG(status.st_mode) && status.st_size <= SMALL_FILE,
				   .bytes = (uint64_t)status.st_size });
	return NULL;
}

/** With the lock held, open a file ahead of its turn. False if there is none to open now. */
static bool open_ahead(struct queue *queue)
{
	size_t bound = LESSER(queue->end, queue->current + 2 * (size_t)queue->options.threads);
	queue->ahead = GREATER(queue->ahead, queue->current);
	while (queue->ahead < bound && (!queue->files.items[queue->ahead].small ||
					queue->files.items[queue->ahead].state != FILE_WAITING))
		queue->ahead++;
	if (queue->ahead >= bound)
		return false;

	struct file *file = &queue->files.items[queue->ahead];
	struct load_options options = queue->options;
	options.memory /= 2 * (uint64_t)options.threads;
	options.threads = 1;
	options.reports_progress = false;
	file->state = FILE_CLAIMED;
	pthread_mutex_unlock(&queue->lock);
	file->opened = file_open(file->path, &options);
	pthread_mutex_lock(&queue->lock);
	file->state = FILE_READY;
	pthread_cond_broadcast(&queue->changed);
	return true;
}

static void *help(void *argument)
{
	struct queue *queue = argument;
	pthread_mutex_lock(&queue->lock);
	while (queue->current < queue->end) {
		if (!open_ahead(queue))
			pthread_cond_wait(&queue->changed, &queue->lock);
	}
	pthread_mutex_unlock(&queue->lock);
	return NULL;
}

static void advance(struct queue *queue, size_t current)
{
	pthread_mutex_lock(&queue->lock);
	queue->current = current;
	pthread_cond_broadcast(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
}

static struct opened_file obtain(struct queue *queue, struct file *file)
{
	bool shared = file->small && queue->end - queue->first > 1;
	pthread_mutex_lock(&queue->lock);
	while (shared && file->state != FILE_READY) {
		if (!open_ahead(queue))
			pthread_cond_wait(&queue->changed, &queue->lock);
	}
	file->state = FILE_CLAIMED;
	pthread_mutex_unlock(&queue->lock);

	// It may only have lacked the memory that a file gets when it is read alone.
	struct error *err = shared ? file->opened.error : NULL;
	if (err && err->kind == ERROR_FAILED)
		file_discard(file->opened);
	else if (shared)
		return file->opened;
	return file_open(file->path, &queue->options);
}

/** How a folder has fared so far. */
struct folder_count {
	size_t taken, skipped;
	const char *example;
};

static struct error *close_folder(const char *folder, struct folder_count tally,
				  struct result *result)
{
	if (!tally.taken)
		return error_failed("%s: no traces among its %zu file%s; see 'lever help formats'",
				    folder, tally.skipped, plural(tally.skipped));
	if (tally.skipped)
		result_warn(result, "%s: skipped %zu file%s (no trace, .old, or a copy): %s%s",
			    folder, tally.skipped, plural(tally.skipped), tally.example,
			    tally.skipped == 1 ? "" : ", ...");
	return NULL;
}

static struct error *open_file(struct import *import, struct queue *queue, struct file *file,
			       struct trace **ret)
{
	if (file->old)
		return NULL;
	if (!file->job)
		return file_adopt(obtain(queue, file), import->catalog, ret);
	// Only those who keep args look at flows.
	return queue->ranks_apart ? job_open_member(file->job, file->member, import->catalog, ret) :
				    job_open(file->job, import->catalog, import->keep_args, ret);
}

static struct error *hand_over(struct import *import, struct trace *trace)
{
	struct error *err = trace_agree_on_weight(trace, import->catalog);
	if (!err && trace->weight.name && cluster_size(import->cluster) > 1)
		err = error_failed(
			"%s: a profile without CPU times is not shared out among ranks; run one lever",
			trace->path);
	if (err) {
		trace_destroy(trace);
		return err;
	}
	trace_meter(trace);
	return import->take(import, trace);
}

static struct error *take_file(struct import *import, struct queue *queue, struct file *file)
{
	struct trace *trace = NULL;
	struct error *err = open_file(import, queue, file, &trace);
	// A stray "[]" is as good a trace as any, but no one means it as one.
	if (trace && file->folder &&
	    (trace->unlikely ||
	     (!trace->events && str_ends_with(str_from(file->path), STR(".json"))))) {
		trace_destroy(trace);
	} else if (trace) {
		struct strings *warnings = &import->result->warnings;
		size_t before = warnings->count;
		file->taken = true;
		err = hand_over(import, trace);
		for (size_t i = before; i < warnings->count; i++)
			VECTOR_PUSH(&file->warnings, warnings->items[i]);
		warnings->count = before;
		return err;
	}
	if (err && (!file->folder || err->kind != ERROR_NOT_A_TRACE))
		return err;
	error_destroy(err);
	return NULL;
}

static struct error *take_files(struct import *import, struct queue *queue)
{
	struct crew crew = { 0 };
	struct error *err = NULL;
	size_t count = queue->end - queue->first;

	queue->current = queue->first;
	crew_start(&crew, (unsigned)LESSER(queue->options.threads, GREATER(count, 1)) - 1, help,
		   queue);
	for (size_t i = queue->first; i < queue->end && !err; i++) {
		advance(queue, i);
		progress_item(i - queue->first, count);
		err = take_file(import, queue, &queue->files.items[i]);
	}
	advance(queue, queue->end);
	crew_join(&crew);
	progress_item(0, 0);
	return err;
}

static struct error *choose_files(struct import *import, struct queue *queue)
{
	AUTO_FREE uint64_t *weights = allocate(queue->files.count, sizeof(*weights));
	uint64_t digest = 0;
	for (size_t i = 0; i < queue->files.count; i++) {
		const struct file *file = &queue->files.items[i];
		weights[i] = file->old ? 0 : file->bytes + FILE_WEIGHT;
		digest = hash_identity(
			file->path, strlen(file->path),
			digest + (file->job ? file->job->members.items[file->member].rank : 0));
	}
	return cluster_share(import->cluster, weights, queue->files.count, digest, &queue->first,
			     &queue->end);
}

/** Tell the other analysis ranks how our files fared, and hear of theirs. */
static void swap_outcomes(struct import *import, struct queue *queue)
{
	if (cluster_size(import->cluster) == 1)
		return;
	CLEANUP(parcel_deinit) struct parcel parcel = { 0 };
	for (size_t i = queue->first; i < queue->end; i++) {
		struct file *file = &queue->files.items[i];
		parcel_put_number(&parcel, file->taken);
		parcel_put_strings(&parcel, &file->warnings);
		if (file->job)
			member_pack(&file->job->members.items[file->member], &parcel);
	}
	cluster_gather(import->cluster, &parcel);
	for (size_t i = 0; i < queue->files.count; i++) {
		struct file *file = &queue->files.items[i];
		file->taken = parcel_get_number(&parcel);
		strings_deinit(&file->warnings);
		parcel_get_strings(&parcel, &file->warnings);
		if (file->job)
			member_unpack(&file->job->members.items[file->member], &parcel);
	}
}

static struct error *find_starts(struct import *import, struct queue *queue)
{
	struct error *err = NULL;
	for (size_t i = queue->first; i < queue->end && !err; i++) {
		const struct file *file = &queue->files.items[i];
		if (!file->job)
			continue;
		CLEANUP(lvr_catalog_deinit) struct catalog catalog;
		must(lvr_catalog_init(&catalog));
		struct trace *trace = NULL;
		err = job_open_member(file->job, file->member, &catalog, &trace);
		trace_destroy(trace);
	}
	err = cluster_agree(import->cluster, err);
	if (err)
		return err;
	swap_outcomes(import, queue);
	for (size_t i = 0; i < queue->files.count; i++) {
		struct mpi_job *job = queue->files.items[i].job;
		const struct member *member =
			job ? &job->members.items[queue->files.items[i].member] : NULL;
		if (!member || !member->facts.has_events)
			continue;
		job->start = job->has_start ? LESSER(job->start, member->facts.start) :
					      member->facts.start;
		job->has_start = true;
	}
	return NULL;
}

/** Give the warnings, in the order of the files, whoever read them. */
static struct error *conclude(struct import *import, struct queue *queue)
{
	struct folder_count tally = { 0 };
	struct error *err = NULL;
	for (size_t i = 0; i < queue->files.count && !err; i++) {
		const struct file *file = &queue->files.items[i];
		if (file->job && !file->member)
			job_report(file->job, import->result);
		for (size_t j = 0; j < file->warnings.count; j++)
			result_warn(import->result, "%s", file->warnings.items[j]);
		tally.taken += file->taken;
		if (!file->taken && !tally.skipped++)
			tally.example = file->path;
		if (i + 1 < queue->files.count && file[1].folder == file->folder)
			continue;
		if (file->folder)
			err = close_folder(file->folder, tally, import->result);
		tally = (struct folder_count){ 0 };
	}
	return err;
}

static struct error *read_files(struct import *import, struct queue *queue)
{
	struct error *err = choose_files(import, queue);
	if (!err && import->ranks_apart && import->needs_start)
		err = find_starts(import, queue);
	if (err)
		return err;
	for (size_t i = 0; i < queue->files.count && import->expect; i++) {
		if (queue->files.items[i].job && !queue->files.items[i].member)
			import->expect(import, queue->files.items[i].job);
	}
	err = cluster_agree(import->cluster, take_files(import, queue));
	if (err)
		return err;
	swap_outcomes(import, queue);
	return conclude(import, queue);
}

static struct load_options options_for(const struct import *import)
{
	modules_bound_downloads(); // Before any thread reads a profile that has only addresses.
	return (struct load_options){ .keep_args = import->keep_args,
				      .reports_progress = true,
				      .segment = CHROME_SEGMENT,
				      .threads = machine_threads(),
				      .memory = machine_memory() / 2 };
}

struct error *import_input(struct import *import, struct input *input)
{
	struct load_options options = options_for(import);
	struct trace *trace = NULL;
	struct error *err = file_adopt(file_load(input, &options), import->catalog, &trace);
	return err ? err : hand_over(import, trace);
}

struct error *import_paths(struct import *import, char *const *paths, size_t count)
{
	struct queue queue = {
		.options = options_for(import),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.ranks_apart = import->ranks_apart,
	};
	struct error *err = NULL;
	for (size_t i = 0; i < count && !err; i++)
		err = list_path(&queue, paths[i], import->result);
	err = cluster_agree(import->cluster, err);
	if (!err && count)
		err = read_files(import, &queue);

	for (size_t i = 0; i < queue.files.count; i++) {
		if (queue.files.items[i].state == FILE_READY)
			file_discard(queue.files.items[i].opened);
		free(queue.files.items[i].path);
		strings_deinit(&queue.files.items[i].warnings);
		job_release(queue.files.items[i].job);
	}
	free(queue.files.items);
	return err;
}
