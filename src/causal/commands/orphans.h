/*
 * The processes that a command leaves behind, as a daemon's launcher does. lever becomes their
 * parent in place of init, so that it can wait for them and end them.
 */
#ifndef LEVER_CAUSAL_COMMANDS_ORPHANS_H
#define LEVER_CAUSAL_COMMANDS_ORPHANS_H

#include "record/child.h"
#include "record/family.h"

/** Starts zeroed. */
struct orphans {
	struct family strangers; // lever itself, and the children that it was started with.
	struct family known; // As last looked up.
};

/** After child_init(), whose helper process is not to be adopted. */
void orphans_init(struct orphans *orphans);
void orphans_deinit(struct orphans *orphans);

/** As child_wait_for(). Meanwhile it reaps the orphans that end, as init would. */
bool orphans_wait_for_child(struct child *child, int64_t ns);

/** Once the command has ended: whether anything that it started still runs. */
bool orphans_remain(struct orphans *orphans);

/** As child_end(), for the orphans too. With a NULL `child`, only for them. */
void orphans_end(struct orphans *orphans, struct child *child);

#endif
