#include "record/recorder.h"

#include "format/command.h"
#include "format/finish.h"
#include "format/pool.h"
#include "format/reader.h"
#include "format/scan.h"
#include "format/ticks.h"
#include "trace/trace.h"
#include "util/nomalloc/out.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define WATCH_NS (20 * NS_PER_MS)
#define FUNCTION_BLOCK_MAX (8u << 10)

int recorder_init(struct recorder *recorder, const char *path, const struct file_options *options,
		  const struct name_filter *functions)
{
	*recorder = (struct recorder){ .functions = functions };
	struct file_options wanted = *options;
	wanted.cancellable = true;
	int error = lvr_file_open(&recorder->file, path, FILE_NEW, &wanted);
	if (error)
		return error;
	// The folder of a job's ranks is too large for each of them to list.
	if (!(options->flags & FILE_RANK))
		lvr_sweep_beside(recorder->file.path, SIZE_MAX);
	symbolizer_init(&recorder->symbolizer, LONG_MAX);
	recorder->file.header->recorder = 1;
	return 0;
}

static void recorder_deinit(struct recorder *recorder)
{
	lvr_file_close(&recorder->file);
	lvr_pool_deinit(&recorder->file);
	lvr_file_deinit(&recorder->file);
	symbolizer_deinit(&recorder->symbolizer);
}

char *recorder_address(const struct recorder *recorder)
{
	return format("%llx:%s", (unsigned long long)recorder->file.header->id,
		      recorder->file.path);
}

static bool wants_function(struct recorder *recorder, uint64_t offset)
{
	AUTO_FREE struct site_block *function = allocate(1, FUNCTION_BLOCK_MAX);
	ssize_t got = lvr_read(lvr_file_fd(&recorder->file), function, FUNCTION_BLOCK_MAX, offset);
	const char *name = NULL;
	if (got > 0 && function->block.type == BLOCK_FUNCTION &&
	    sizeof(*function) + function->name_size + function->file_size <= (size_t)got)
		name = symbolizer_name(&recorder->symbolizer, function);
	return name_filter_keeps(recorder->functions, name ? name : "", name ? strlen(name) : 0);
}

static void *serve(void *argument)
{
	struct recorder *recorder = argument;
	struct file_header *header = recorder->file.header;

	for (int64_t watched = 0;;) {
		uint32_t seen = LOAD(&header->doorbell);
		if (LOAD(&recorder->stopping) || !lvr_file_is_sound(&recorder->file))
			return NULL;
		uint64_t question = __atomic_exchange_n(&header->question, 0, __ATOMIC_SEQ_CST);
		if (question) {
			STORE(&header->answer, question | wants_function(recorder, question));
			lvr_futex_bump(&header->progress);
		}
		// While the disk is full, waiting for us would only hold the program up.
		STORE(&header->recorder, lvr_pool_drain(&recorder->file) == 0);
		int64_t now = lvr_monotonic_ns();
		if (now - watched >= WATCH_NS)
			lvr_pool_reclaim(&recorder->file, watched = now);
		speed_probe_poll(&recorder->probe);
		lvr_futex_wait(&header->doorbell, seen, WATCH_NS);
	}
}

void recorder_start(struct recorder *recorder)
{
	lvr_file_confirm(&recorder->file);
	recorder->running = pthread_create(&recorder->thread, NULL, serve, recorder) == 0;
	if (!recorder->running)
		STORE(&recorder->file.header->recorder, 0);
}

static void stop_serving(struct recorder *recorder)
{
	struct file_header *header = recorder->file.header;
	STORE(&recorder->stopping, true);
	lvr_futex_bump(&header->doorbell);
	if (recorder->running)
		pthread_join(recorder->thread, NULL);
	STORE(&header->recorder, 0);
	lvr_futex_bump(&header->progress);
}

int recording_attach(struct live_file *file, enum attachment_kind kind, uint64_t key,
		     struct str bytes)
{
	size_t total = ALIGN8(sizeof(struct site_block) + bytes.size);
	AUTO_FREE struct site_block *block = allocate(1, total);
	*block = (struct site_block){ .id = kind,
				      .position = key,
				      .name_size = (uint32_t)bytes.size };
	memcpy(block + 1, bytes.data, bytes.size);
	lvr_block_seal(&block->block, BLOCK_ATTACHMENT, total);
	return lvr_file_append(file, block, total, 1, NULL);
}

struct naming {
	struct scan scan;
	struct resolver *resolver;
	struct buffer blocks;
	uint64_t functions, count; // All, and those with names.
};

static void name_function(struct scan *scan, const struct found_block *found)
{
	struct naming *naming = CONTAINER_OF(scan, struct naming, scan);
	const struct site_block *function = (const void *)found->block;
	struct site_text text;
	naming->functions += found->block->type == BLOCK_FUNCTION;
	if (found->block->type != BLOCK_FUNCTION ||
	    !naming->resolver->resolve(naming->resolver, function, &text))
		return;

	text.name.size = lvr_utf8_shorten(text.name, BLOCK_SIZE_MAX / 4);
	text.file.size = lvr_utf8_shorten(text.file, BLOCK_SIZE_MAX / 4);
	size_t at = naming->blocks.size;
	size_t size = ALIGN8(sizeof(*function) + text.name.size + text.file.size);
	must(lvr_buffer_resize(&naming->blocks, at + size));
	struct site_block *site = (struct site_block *)(naming->blocks.data + at);
	*site = (struct site_block){
		.process = function->process,
		.id = function->id,
		.position = text.line,
		.name_size = (uint32_t)text.name.size,
		.file_size = (uint32_t)text.file.size,
	};
	memcpy(mempcpy(site + 1, text.name.data, text.name.size), text.file.data, text.file.size);
	lvr_block_seal(&site->block, BLOCK_SITE, size);
	naming->count++;
}

/** Store names and lines, so that the trace opens after a rebuild and on another machine. */
static uint64_t name_functions(struct recorder *recorder)
{
	struct naming naming = {
		.scan = { .fd = lvr_file_fd(&recorder->file),
			  .skim = scan_may_skim(recorder->file.header),
			  .visit = name_function },
		.resolver = &recorder->symbolizer.resolver,
	};
	lvr_scan(&naming.scan);
	if (naming.count)
		lvr_file_append(&recorder->file, naming.blocks.data, naming.blocks.size,
				naming.count, NULL);
	lvr_buffer_deinit(&naming.blocks);
	return naming.functions;
}

/** Read the trace back, so that the account is of what is really there. */
static int take_account(struct recorder *recorder, uint64_t id, struct account *ret)
{
	int fd = open(recorder->file.path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return errno;
	CLEANUP(lvr_catalog_deinit) struct catalog catalog;
	CLEANUP(lvr_reader_deinit) struct reader reader;
	must(lvr_catalog_init(&catalog));
	int error = lvr_reader_open(&reader, fd, &catalog, &recorder->symbolizer.resolver, true);
	*ret = (struct account){
		.header = reader.header,
		.losses = reader.losses,
		.zones = reader.zones,
		.events = reader.events,
		.bytes = (uint64_t)lseek(fd, 0, SEEK_END),
		.threads = reader.threads,
		.processes = reader.process_count,
		.has_ticks = lvr_extras_has(&reader.extras, ATTACHMENT_KERNEL_TICKS),
	};
	notes_describe(&reader.extras, &ret->notes);
	close(fd);
	return reader.header.id != id ? ESTALE : error;
}

struct error *recorder_finish(struct recorder *recorder, pid_t pid, struct account *ret)
{
	struct live_file *file = &recorder->file;
	lvr_file_append_exit(file, 0, (uint32_t)pid, lvr_ticks_sync(file->header->clock));
	stop_serving(recorder);
	speed_probe_poll(&recorder->probe);
	int64_t probe_ns = speed_probe_ns(&recorder->probe);
	recording_attach(file, ATTACHMENT_COMMAND, COMMAND_PROBE, STR_OF(probe_ns));
	lvr_pool_reclaim(file, 0);
	uint64_t functions =
		file->header->flags & (FILE_FUNCTIONS | FILE_AGENTS) ? name_functions(recorder) : 0;
	lvr_file_finish(file, true);
	lvr_file_close(file);

	int error = take_account(recorder, file->id, ret);
	ret->functions = functions;
	struct error *err =
		error ? error_failed("%s: the trace is not where it was being written: %s",
				     file->path, lvr_file_strerror(error)) :
			NULL;
	recorder_deinit(recorder);
	return err;
}

void recorder_cancel(struct recorder *recorder)
{
	lvr_file_cancel(&recorder->file);
	recorder_deinit(recorder);
}
