/*
 * A .lever file that is being recorded. Any number of threads and processes on one machine may add
 * to it at once, without locks; sharing.h has how they come and go. Functions that can fail return
 * 0 or an errno value.
 */
#ifndef LEVER_FORMAT_FILE_H
#define LEVER_FORMAT_FILE_H

#include "format/layout.h"
#include "util/nomalloc/file_kind.h"
#include "util/nomalloc/proc.h"

#include <limits.h>

#define KEEP_LAST_RULE "a size from 64K to 16G, such as 100M"

/** How `lever record` tells programs where to record: the file's id in hex, a colon, its path. */
#define RECORDING_VARIABLE "LEVER_RECORDING"

struct file_options {
	uint32_t flags; // enum file_flag
	uint32_t max_depth;
	uint64_t keep_last;
	struct process_identity creator;
	bool cancellable; // lvr_file_cancel() or lvr_file_confirm() will follow.
	const char *json_path; // Of the Chrome trace that will be made from it, or NULL.
	file_kind *json_kind;
};

#define SLOTS_MAX 32768

struct mapped_slot {
	struct slot_block *slot;
	uint32_t size;
};

struct live_file {
	struct file_header *header;
	int fd;
	int gate_fd; // While this process holds the gate; see sharing.h.
	int presence_fd; // Holds the lock which tells others that we are still recording.
	void *presence_anchor; // Keeps that lock when the program closes descriptors it did not
			       // open.
	dev_t device;
	ino_t inode;
	uint64_t self; // This process, as a slot's owner.
	uint64_t id;
	bool broken; // The file was emptied or overwritten under us.
	struct mapped_slot *slots; // Those mapped so far.
	bool created;
	bool replaced; // Another file became PATH.old to make way for it.
	char path[PATH_MAX];
	char temporary[PATH_MAX]; // Here, since a thread's stack may be small.
	char old[PATH_MAX];
	char older[PATH_MAX]; // Where the earlier PATH.old waits, while `cancellable`; or empty.
};

/** Read a size. K, M and G are powers of 1024; B or iB may follow. */
bool lvr_size_parse(const char *text, uint64_t *ret);
/** The same, if it obeys KEEP_LAST_RULE. */
bool lvr_keep_last_parse(const char *text, uint64_t *ret);

/** An error from these functions, in words. */
const char *lvr_file_strerror(int error);

file_kind lvr_file_recognize;

/** Make the empty file `fd` an empty trace. */
int lvr_file_write_header(int fd, const struct file_options *options);

/** Whether `fd` is a descriptor of the file with this device and inode. */
bool lvr_file_is_open_as(const struct live_file *file, int fd);

/** Open that file anew, at `path`. Returns a descriptor or -errno. */
int lvr_file_reopen(const struct live_file *file, const char *path);

/** The same, as `file->fd`, and map its header. */
int lvr_file_map(struct live_file *file, const char *path);

/** Whether the mappings still hold this trace. If not, nothing in them is to be trusted. */
bool lvr_file_is_sound(struct live_file *file);

/** Whether its path still leads to it. */
bool lvr_file_is_in_place(const struct live_file *file);

/** Call in the child of a fork. */
void lvr_file_forked(struct live_file *file);

/** A descriptor of the file, opened again if the program closed ours; or -errno. */
int lvr_file_fd(struct live_file *file);

/** Add `size` bytes of whole blocks, `count` of them new to the file. `ret_offset` may be NULL. */
int lvr_file_append(struct live_file *file, const void *blocks, size_t size, uint64_t count,
		    uint64_t *ret_offset);

/** Add an empty slot that this process owns. It is in no list yet. */
int lvr_file_append_slot(struct live_file *file, uint32_t size, uint64_t *ret_offset);

/** Record when a process stopped: `process`, or if that is 0 the last one with `pid`. */
void lvr_file_append_exit(struct live_file *file, uint32_t process, uint32_t pid,
			  struct clock_sync at);

/** Undo the header's mapping, after lvr_pool_deinit(). */
void lvr_file_deinit(struct live_file *file);

// A slot's owner is its pid namespace, 9 bits that an exec changes, its pid, and a 1.
#define OWNER_SPACE(owner) ((owner) >> 32)
#define OWNER_PID(owner) ((uint32_t)(owner) >> 1 & 0x3fffff)

static inline void file_tally(const struct live_file *file, enum tally kind, uint64_t count)
{
	FETCH_ADD(&file->header->tallies[kind], count);
}

#endif
