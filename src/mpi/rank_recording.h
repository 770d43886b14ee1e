/*
 * The recording of one rank of a job. Each rank has a file of its own in the job's folder, and
 * waits for no other: all that they do to the folder is safe in any order.
 */
#ifndef LEVER_MPI_RANK_RECORDING_H
#define LEVER_MPI_RANK_RECORDING_H

#include "format/file.h"
#include "format/rank.h"
#include "record/child.h"

/** Starts zeroed. */
struct rank_recording {
	char *folder, *path;
	struct rank_identity identity;
	uint32_t earlier_size; // Of the job whose file it replaces, or 0.
};

void rank_recording_deinit(struct rank_recording *rank);

/** Whether this lever has the agent. */
struct error *rank_check_agent(void);

/** Find out which rank this is, and have the command load the agent. */
struct error *rank_prepare(struct rank_recording *rank, const char *folder,
			   struct strings *environment);

/** Returns 0 or an errno value. */
int rank_make_folder(struct rank_recording *rank);

/** Write the rank's identity as the file's first block. Call it as soon as the file exists. */
void rank_identify(const struct rank_recording *rank, struct live_file *file);

/** Once the command has started: move what is left of the job before to FOLDER.old. */
void rank_keep_old(const struct rank_recording *rank);

/** If it could not start, and its file is gone: put back a trace that was in the folder's place. */
void rank_cancel(const struct rank_recording *rank);

void rank_note_exit(struct live_file *file, const struct child *child);

#endif
