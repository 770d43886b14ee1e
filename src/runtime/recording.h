/* One trace that this process is adding to. All of this needs a guard. */
#ifndef LEVER_RUNTIME_RECORDING_H
#define LEVER_RUNTIME_RECORDING_H

#include "format/sharing.h"
#include "runtime/sites.h"
#include "trace/nomalloc/loss.h"

struct recording {
	struct live_file file;
	uint32_t references; // The process's, and one for each thread that may be in its mappings.
	uint32_t movers; // Threads between lvr_recording_enter() and lvr_recording_leave().
	bool closed;
	double ticks_per_ns;

	// Under the lock.
	uint32_t process; // Our number in the file; 0 until needed, after a fork.
	uint32_t parent, inherited;
	bool announced;
	struct sites_cursor sites_written;
	bool began; // This process asked for it, and is no mere child of one that did.
	bool more_may_come; // The command that LEVER_OUTPUT was set for may start other programs.
	char session[256];
	char scratch[PATH_MAX]; // A thread's stack may be small.
	char json_path[PATH_MAX]; // Empty unless a Chrome trace is wanted in the end.
};

/** Begin recording to `path`, as JSON if it is named so. These return 0 or an errno value. */
int lvr_recording_create(const char *path, const char *session, enum file_mode mode,
			 const struct file_options *options, struct recording **ret);

/** Take part in the trace that `lever record` started. */
int lvr_recording_join(const char *path, uint64_t id, struct recording **ret);

/** Whether `path` names this recording, or the JSON that it will become. */
bool lvr_recording_is_at(const struct recording *recording, const char *path);

/** In the child of a fork, become a process of one's own. Needs the lock. */
void lvr_recording_forked(struct recording *recording);

/**
 * Write whatever names the file still lacks. Returns where the last site went, or 0 if none did.
 * Needs the lock.
 */
uint64_t lvr_recording_announce(struct recording *recording);

/** Note that this process is ending. Needs the lock. */
void lvr_recording_note_exit(struct recording *recording);

/** Bracket any use of the file other than storing an event. False once it is closed. */
bool lvr_recording_enter(struct recording *recording);
void lvr_recording_leave(struct recording *recording);

/**
 * Stop, tidy the file, write the JSON, report losses on stderr and drop the process's reference.
 * Returns 0 or an errno value.
 */
int lvr_recording_close(struct recording *recording);

void lvr_recording_release(struct recording *recording);

/** Say on stderr what the trace at `path` has lost. */
void lvr_say_losses(const char *path, const struct losses *losses);

#endif
