#include "import/import.h"

#include "base/machine.h"
#include "base/progress.h"
#include "base/units.h"
#include "import/open.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

// Files up to this size are read side by side, one a thread. A larger one gets all the threads.
#define SMALL_FILE (16 << 20)

struct file {
	char *path;
	const char *folder; // That it was found in, or NULL if it was asked for by name.
	bool small, old;
	enum { FILE_WAITING, FILE_CLAIMED, FILE_READY } state;
	struct opened_file opened;
};

struct queue {
	VECTOR(struct file) files;
	struct chrome_options options;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t current; // Helpers stay within a few files of this one, to bound memory.
	size_t ahead; // The next that a helper should look at.
};

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static struct error *list_folder(struct queue *queue, char *folder)
{
	FTS *walk = fts_open((char *[]){ folder, NULL }, FTS_LOGICAL | FTS_NOCHDIR, by_name);
	if (!walk)
		return error_failed("%s: %s", folder, strerror(errno));

	struct error *err = NULL;
	size_t before = queue->files.count;
	for (FTSENT *entry; !err && (entry = fts_read(walk));) {
		if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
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
						   .old = old });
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
	VECTOR_PUSH(&queue->files, (struct file){ .path = recording,
						  .small = S_ISREG(status.st_mode) &&
							   status.st_size <= SMALL_FILE });
	return NULL;
}

/** With the lock held, open a file ahead of its turn. False if there is none to open now. */
static bool open_ahead(struct queue *queue)
{
	size_t bound =
		LESSER(queue->files.count, queue->current + 2 * (size_t)queue->options.threads);
	queue->ahead = GREATER(queue->ahead, queue->current);
	while (queue->ahead < bound && (!queue->files.items[queue->ahead].small ||
					queue->files.items[queue->ahead].state != FILE_WAITING))
		queue->ahead++;
	if (queue->ahead >= bound)
		return false;

	struct file *file = &queue->files.items[queue->ahead];
	struct chrome_options options = queue->options;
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
	while (queue->current < queue->files.count) {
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
	bool shared = file->small && queue->files.count > 1;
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

static struct error *take_file(struct import *import, struct queue *queue, struct file *file,
			       struct folder_count *tally)
{
	struct trace *trace = NULL;
	struct error *err =
		file->old ? NULL : file_adopt(obtain(queue, file), import->catalog, &trace);
	// A stray "[]" is as good a trace as any, but no one means it as one.
	if (trace && file->folder && !trace->events &&
	    str_ends_with(str_from(file->path), STR(".json"))) {
		trace_destroy(trace);
	} else if (trace) {
		tally->taken++;
		trace_meter(trace);
		return import->take(import, trace);
	}
	if (err && (!file->folder || err->kind != ERROR_NOT_A_TRACE))
		return err;
	error_destroy(err);
	tally->example = tally->skipped++ ? tally->example : file->path;
	return NULL;
}

static struct error *take_files(struct import *import, struct queue *queue)
{
	struct crew crew = { 0 };
	struct folder_count tally = { 0 };
	struct error *err = NULL;
	size_t count = queue->files.count;

	crew_start(&crew, (unsigned)LESSER(queue->options.threads, count) - 1, help, queue);
	for (size_t i = 0; i < count && !err; i++) {
		struct file *file = &queue->files.items[i];
		advance(queue, i);
		progress_item(i, count);
		err = take_file(import, queue, file, &tally);
		if (i + 1 < count && file[1].folder == file->folder)
			continue;
		if (!err && file->folder)
			err = close_folder(file->folder, tally, import->result);
		tally = (struct folder_count){ 0 };
	}
	advance(queue, count);
	crew_join(&crew);
	progress_item(0, 0);
	return err;
}

struct error *import_paths(struct import *import, char *const *paths, size_t count)
{
	struct queue queue = {
		.options = { .keep_args = import->keep_args,
			     .reports_progress = true,
			     .segment = CHROME_SEGMENT,
			     .threads = machine_threads(),
			     .memory = machine_memory() / 2 },
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	struct error *err = NULL;
	for (size_t i = 0; i < count && !err; i++)
		err = list_path(&queue, paths[i], import->result);
	if (!err && count)
		err = take_files(import, &queue);

	for (size_t i = 0; i < queue.files.count; i++) {
		if (queue.files.items[i].state == FILE_READY)
			file_discard(queue.files.items[i].opened);
		free(queue.files.items[i].path);
	}
	free(queue.files.items);
	return err;
}
