/*
 * How processes start, join and leave the trace at one path, without losing each other's events.
 *
 * There are two locks, each on one byte of the trace itself. They belong to an open file
 * description, so the kernel drops them when their holder dies.
 *
 *   presence  Shared. A process holds it for as long as it may write to the file.
 *   gate      Exclusive. Having taken it, a process checks that the path still leads to the file
 *             that it has locked. If not, it lets go and starts again.
 *
 * And there are three rules.
 *
 *   1. Presence is taken, given up and asked about only within the gate.
 *   2. Only the holder of the gate moves, replaces or removes the file at the path. It packs or
 *      removes the file only if no one is present.
 *   3. A new file gets the path only if nothing has it, in one atomic step. Its creator holds both
 *      of its locks by then.
 *
 * By rule 2, the check stays true while the gate is held, so the sections within the gate run one
 * after another, on whichever file has the path. By rule 1, "no one is present" stays true there as
 * well: a fork only passes on presence that is already held. So no writer is ever left with a file
 * that was packed or removed, and no copy is ever older than the file that it replaces. By rule 3,
 * of several processes that find no file, one creates it and the rest join. A process may die at
 * any step: the path then leads to a whole trace, or to nothing.
 *
 * tests/runtime/interleavings.t stops one process before each of its system calls in turn.
 */
#ifndef LEVER_FORMAT_SHARING_H
#define LEVER_FORMAT_SHARING_H

#include "format/file.h"

/** What to do about a trace that is there already, other than keep it as PATH.old. */
enum file_mode {
	FILE_NEW, // EBUSY if it is being recorded.
	FILE_NEW_OR_JOIN, // Join it if it is being recorded, and has another creator.
	FILE_NEW_OR_RESUME, // Join it if it is being recorded, or is this command's.
};

/** Start or join a trace at `path`. These return 0 or an errno value. */
int lvr_file_open(struct live_file *file, const char *path, enum file_mode mode,
		  const struct file_options *options);

/** Add to the trace at `path`, finished or not. ESTALE unless it has this id. */
int lvr_file_join(struct live_file *file, const char *path, uint64_t id);

/** Remove a trace that was opened as cancellable, and put PATH and PATH.old back as they were. */
void lvr_file_cancel(struct live_file *file);
/** Give that chance up. */
void lvr_file_confirm(struct live_file *file);

/** What a process finds as it leaves. In the first two cases it then holds the gate. */
enum departure {
	LEFT_LAST,
	LEFT_OTHERS, // They are still recording.
	LEFT_UNSURE, // The file system has no locks, or the gate could not be had.
	LEFT_MOVED, // The path no longer leads to the file.
};

/** Stop taking part. lvr_file_close() must follow. */
enum departure lvr_file_leave(struct live_file *file);

/** Drop the locks and descriptors. The mappings stay, for threads that are still in them. */
void lvr_file_close(struct live_file *file);

/** Whether any process is recording to the file open as `fd`, which may be read-only. */
bool lvr_file_is_live(int fd);

#endif
