#include "runtime/recording.h"

#include "export/nomalloc/chrome.h"
#include "format/finish.h"
#include "format/pool.h"
#include "format/ticks.h"
#include "runtime/guard.h"
#include "runtime/json.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static int opened(struct recording *recording, int error, struct recording **ret)
{
	if (error) {
		munmap(recording, sizeof(*recording));
		return error;
	}
	struct file_header *header = recording->file.header;
	const struct clock_sync *calibration = header->calibration;
	recording->ticks_per_ns = (double)(calibration[1].ticks - calibration[0].ticks) /
				  (double)GREATER(calibration[1].ns - calibration[0].ns, 1);
	recording->process = FETCH_ADD(&header->processes, 1) + 1;
	recording->references = 1;
	*ret = recording;
	return 0;
}

int lvr_recording_create(const char *path, const char *session, enum file_mode mode,
			 const struct file_options *options, struct recording **ret)
{
	struct recording *recording = lvr_pages(sizeof(*recording));
	if (!recording)
		return ENOMEM;
	struct str name = str_from(session);
	memcpy(recording->session, name.data,
	       lvr_utf8_shorten(name, sizeof(recording->session) - 1));

	// JSON cannot be kept whole through a crash, so it is made at the end from PATH.lever.
	char *beside = recording->scratch;
	struct file_options wanted = *options;
	int error = 0;
	if (str_ends_with(str_from(path), STR(".json"))) {
		error = lvr_resolve(path, recording->json_path);
		if (snprintf(beside, PATH_MAX, "%s.lever", recording->json_path) >= PATH_MAX)
			error = ENAMETOOLONG;
		path = beside;
		wanted.json_path = recording->json_path;
		wanted.json_kind = lvr_chrome_recognize;
	}
	if (!error)
		error = lvr_file_open(&recording->file, path, mode, &wanted);
	recording->began = true;
	recording->more_may_come = options->creator.pid != (uint32_t)getpid();
	return opened(recording, error, ret);
}

int lvr_recording_join(const char *path, uint64_t id, struct recording **ret)
{
	struct recording *recording = lvr_pages(sizeof(*recording));
	return recording ? opened(recording, lvr_file_join(&recording->file, path, id), ret) :
			   ENOMEM;
}

bool lvr_recording_is_at(const struct recording *recording, const char *path)
{
	char resolved[PATH_MAX];
	return lvr_resolve(path, resolved) == 0 && (strcmp(resolved, recording->file.path) == 0 ||
						    strcmp(resolved, recording->json_path) == 0);
}

void lvr_recording_forked(struct recording *recording)
{
	lvr_file_forked(&recording->file);
	if (recording->announced) {
		recording->parent = recording->process;
		recording->inherited = lvr_sites_count();
	}
	recording->process = 0;
	recording->announced = recording->began = false;
	recording->references = 1;
	recording->movers = 0;
}

static bool write_process(struct recording *recording)
{
	struct {
		struct process_block head;
		char text[2 * sizeof(recording->session)];
	} block = { 0 };
	struct str name = str_from(program_invocation_short_name);
	struct str session = str_from(recording->session);
	name.size = lvr_utf8_shorten(name, sizeof(recording->session));

	block.head = (struct process_block){
		.process = recording->process,
		.pid = (uint32_t)getpid(),
		.parent = recording->parent,
		.inherited = recording->inherited,
		.image = lvr_proc_image(),
		.name_size = (uint32_t)name.size,
		.session_size = (uint32_t)session.size,
	};
	memcpy(block.text, name.data, name.size);
	memcpy(block.text + name.size, session.data, session.size);
	size_t size = ALIGN8(sizeof(block.head) + name.size + session.size);
	lvr_block_seal(&block.head.block, BLOCK_PROCESS, size);
	return lvr_file_append(&recording->file, &block, size, 1, NULL) == 0;
}

uint64_t lvr_recording_announce(struct recording *recording)
{
	if (!recording->process)
		recording->process = FETCH_ADD(&recording->file.header->processes, 1) + 1;
	if (!recording->announced)
		recording->announced = write_process(recording);
	if (!recording->announced)
		return 0;
	return lvr_sites_write(&recording->sites_written, &recording->file, recording->process);
}

void lvr_recording_note_exit(struct recording *recording)
{
	if (!recording->announced)
		return;
	lvr_recording_announce(recording);
	lvr_file_append_exit(&recording->file, recording->process, (uint32_t)getpid(),
			     lvr_ticks_sync(recording->file.header->clock));
}

bool lvr_recording_enter(struct recording *recording)
{
	FETCH_ADD(&recording->movers, 1);
	if (!__atomic_load_n(&recording->closed, __ATOMIC_SEQ_CST) &&
	    lvr_file_is_sound(&recording->file))
		return true;
	lvr_recording_leave(recording);
	return false;
}

void lvr_recording_leave(struct recording *recording)
{
	FETCH_SUB(&recording->movers, 1);
}

void lvr_recording_release(struct recording *recording)
{
	if (FETCH_SUB(&recording->references, 1) > 1)
		return;
	lvr_pool_deinit(&recording->file);
	lvr_file_deinit(&recording->file);
	munmap(recording, sizeof(*recording));
}

void lvr_say_losses(const char *path, const struct losses *losses)
{
	char text[LOSS_TEXT_MAX];
	for (enum loss kind = 0; kind < LOSS_KINDS; kind++) {
		if (kind != LOSS_OVERWRITTEN && kind != LOSS_STALL_MS &&
		    kind != LOSS_UNLINKED_FLOW && lvr_loss_describe(losses, kind, text))
			lvr_say("lever: %s: %s", path, text);
	}
}

static bool is_removed(struct live_file *file)
{
	struct stat status;
	return fstat(lvr_file_fd(file), &status) == 0 && !status.st_nlink;
}

static int conclude(struct recording *recording)
{
	struct live_file *file = &recording->file;
	bool json = recording->json_path[0];
	enum departure departure = lvr_file_finish(file, !json);
	if (departure != LEFT_LAST && !recording->began)
		return 0;

	struct losses losses = { .write_errno = (int)LOAD(&file->header->write_errno) };
	losses.count[LOSS_DROPPED] = LOAD(&file->header->tallies[TALLY_DROPPED]);
	int error = json ? lvr_json_conclude(recording, departure) : 0;
	if (error)
		lvr_say("lever: cannot write %s: %s; 'lever export' can make it from %s",
			recording->json_path, lvr_strerror(error), file->path);
	if (!json)
		lvr_say_losses(file->path, &losses);
	if (!error && losses.count[LOSS_DROPPED])
		error = losses.write_errno ? losses.write_errno : ENOSPC;
	return error;
}

int lvr_recording_close(struct recording *recording)
{
	struct live_file *file = &recording->file;
	__atomic_store_n(&recording->closed, true, __ATOMIC_SEQ_CST);
	while (__atomic_load_n(&recording->movers, __ATOMIC_SEQ_CST))
		lvr_sleep(NS_PER_MS / 10);

	bool json = recording->json_path[0];
	int error = 0;
	if (!lvr_file_is_sound(file) || (!json && recording->began && is_removed(file))) {
		lvr_say("lever: %s was emptied or removed while recording, so its events are lost",
			file->path);
		error = ESTALE;
	} else {
		error = conclude(recording);
	}
	lvr_file_close(file);
	lvr_recording_release(recording);
	return error;
}
