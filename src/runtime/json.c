/*
 * No process knows whether it is the last that its command will start, so each one that leaves the
 * trace empty of writers brings the JSON up to date. Converting all of it every time would take
 * quadratic time. So it notes in the trace how far it got, and the next adds only what is new.
 */
#include "runtime/json.h"

#include "export/nomalloc/chrome.h"
#include "format/reader.h"
#include "runtime/guard.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// The first processes write a whole new file, which no kill can leave half done.
#define FEW_PROCESSES 16

struct json_state {
	struct file_header header; // Of the trace, at the time.
	uint64_t inode, size; // Of the JSON, to tell that no one has changed it.
	uint64_t events_end; // Where its warnings and closing brackets begin.
	struct chrome_part part;
	struct losses losses;
};

struct state_block {
	struct site_block head;
	struct json_state state;
};

/** Too large for a small thread's stack. */
struct conversion {
	struct recording *recording;
	struct state_block block;
	struct catalog catalog;
	struct reader reader;
	struct out out;
	char path[PATH_MAX + sizeof(".old")];
};

static int read_trace(struct conversion *work, const struct file_header *earlier)
{
	lvr_reader_deinit(&work->reader);
	lvr_catalog_deinit(&work->catalog);
	work->reader = (struct reader){ 0 };
	int fd = lvr_file_fd(&work->recording->file);
	if (!lvr_catalog_init(&work->catalog))
		return ENOMEM;
	return fd < 0 ? -fd : lvr_reader_open_since(&work->reader, fd, &work->catalog, earlier);
}

static void write_ending(struct out *out, const struct losses *losses)
{
	struct json_writer json = { .out = out, .needs_comma = true, .depth = 2 };
	char text[LOSS_TEXT_MAX];
	for (enum loss kind = 0; kind < LOSS_KINDS; kind++) {
		if (lvr_loss_describe(losses, kind, text))
			lvr_chrome_add_warning(&json, str_from(text));
	}
	lvr_chrome_finish(&json);
	lvr_out_flush(out);
}

/** Write what was read, and the end of the file, and bring the state up to date. */
static void write_part(struct conversion *work)
{
	struct json_state *state = &work->block.state;
	struct losses *losses = &work->reader.losses;
	struct out *out = &work->out;
	struct json_writer json = { .out = out, .needs_comma = true, .depth = 2 };
	if (!state->part.tracks)
		state->part.origin = work->reader.source.start;
	int error =
		lvr_chrome_add(&json, &work->catalog, &work->reader.source, losses, &state->part);
	lvr_out_flush(out);
	state->events_end = (uint64_t)lseek(out->fd, 0, SEEK_CUR);

	lvr_say_losses(work->recording->json_path, losses);
	for (enum loss kind = 0; kind < LOSS_KINDS; kind++)
		state->losses.count[kind] += losses->count[kind];
	state->losses.write_errno = losses->write_errno;
	if (losses->whole_from_ns)
		state->losses.whole_from_ns =
			losses->whole_from_ns + work->reader.source.start - state->part.origin;
	write_ending(out, &state->losses);

	struct stat status = { 0 };
	fstat(out->fd, &status);
	state->inode = status.st_ino;
	state->size = (uint64_t)lseek(out->fd, 0, SEEK_CUR);
	if (error)
		out->error = error;
}

static int write_whole(struct conversion *work)
{
	work->block.state = (struct json_state){ 0 };
	int error = read_trace(work, NULL);
	if (!error)
		error = lvr_out_create(&work->out, work->path, lvr_chrome_recognize);
	if (error)
		return error;
	lvr_chrome_begin(&(struct json_writer){ .out = &work->out });
	write_part(work);
	return lvr_out_close(&work->out);
}

/** A descriptor of the JSON if it is as the trace's latest state says, and otherwise -1. */
static int open_to_extend(struct conversion *work)
{
	struct live_file *file = &work->recording->file;
	struct state_block *block = &work->block;
	uint64_t offset = (uint64_t)file->header->exported * 8;
	struct stat status;
	if (file->header->processes <= FEW_PROCESSES || !offset ||
	    lvr_read(lvr_file_fd(file), block, sizeof(*block), offset) != sizeof(*block) ||
	    block->head.block.size != sizeof(*block) ||
	    block->head.block.checksum != lvr_block_checksum(&block->head.block) ||
	    stat(work->path, &status) != 0 || status.st_ino != block->state.inode ||
	    (uint64_t)status.st_size != block->state.size)
		return -1;
	// In a time namespace of its own, a later process can have earlier times.
	if (read_trace(work, &block->state.header) != 0 ||
	    (work->reader.threads && work->reader.source.start < block->state.part.origin))
		return -1;
	return open(work->path, O_WRONLY | O_CLOEXEC);
}

/** Takes `fd`. On failure, as on a full disk, the JSON is left as it was. */
static int extend(struct conversion *work, int fd)
{
	const struct json_state before = work->block.state;
	struct out *out = &work->out;
	int error = lvr_out_open_fd(out, fd);
	if (error) {
		close(fd);
		return error;
	}
	out->owns_fd = true;
	lseek(fd, (off_t)before.events_end, SEEK_SET);
	write_part(work);
	error = out->error;
	if (error) {
		out->error = 0;
		lseek(fd, (off_t)before.events_end, SEEK_SET);
		write_ending(out, &before.losses);
	}
	if (ftruncate(fd, lseek(fd, 0, SEEK_CUR)) != 0 && !error)
		error = errno;
	int closing = lvr_out_close(out);
	return error ? error : closing;
}

static void store_state(struct live_file *file, struct state_block *block)
{
	uint64_t offset;
	block->state.header = *file->header;
	block->head = (struct site_block){ .id = ATTACHMENT_JSON_STATE,
					   .name_size = sizeof(block->state) };
	lvr_block_seal(&block->head.block, BLOCK_ATTACHMENT, sizeof(*block));
	bool stored = lvr_file_append(file, block, sizeof(*block), 1, &offset) == 0;
	STORE(&file->header->exported, stored && offset / 8 <= UINT32_MAX ? offset / 8 : 0);
	STORE(&file->header->checksum, lvr_header_checksum(file->header));
}

/** Whether a command that has recorded here may yet start more programs. */
static bool more_may_come(const struct recording *recording)
{
	const struct file_header *header = recording->file.header;
	if (recording->more_may_come || header->guest)
		return true;
	pid_t creator = (pid_t)header->creator_pid;
	return recording->began && creator != getpid() && !lvr_proc_is_gone(creator, true);
}

/** One that leaves before the others writes the trace so far, in case the last of them is killed.
 */
static bool is_due(const struct recording *recording, enum departure departure)
{
	const struct live_file *file = &recording->file;
	if (departure != LEFT_OTHERS)
		return departure == LEFT_LAST || recording->began;
	return recording->began && (file->created || file->header->processes <= FEW_PROCESSES);
}

int lvr_json_conclude(struct recording *recording, enum departure departure)
{
	struct live_file *file = &recording->file;
	if (!is_due(recording, departure))
		return 0;
	struct conversion *work = lvr_pages(sizeof(*work));
	if (!work)
		return ENOMEM;
	work->recording = recording;
	// Another thread may have begun the next session here, which makes this the old one.
	bool displaced = departure == LEFT_MOVED && access(file->path, F_OK) == 0;
	snprintf(work->path, sizeof(work->path), "%s%s", recording->json_path,
		 displaced ? ".old" : "");

	int fd = departure == LEFT_LAST ? open_to_extend(work) : -1;
	int error = fd >= 0 ? extend(work, fd) : write_whole(work);
	if (departure == LEFT_OTHERS)
		STORE(&file->header->exported, 0);
	else if (departure == LEFT_LAST && !error && more_may_come(recording))
		store_state(file, &work->block);
	else if (departure == LEFT_LAST && !error)
		unlink(file->path);

	lvr_reader_deinit(&work->reader);
	lvr_catalog_deinit(&work->catalog);
	munmap(work, sizeof(*work));
	return error;
}
