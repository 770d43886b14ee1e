/* Where processes have their code, read from /proc for the kernel engine. */
#ifndef LEVER_CAUSAL_EXPERIMENTS_BPF_SPACES_H
#define LEVER_CAUSAL_EXPERIMENTS_BPF_SPACES_H

#include "profile/code_index.h"
#include "profile/kernel/layout.h"

/** Starts zeroed but for the two pointers. */
struct spaces {
	struct code_index *code;
	struct scope_shm *scope;
	bool full; // A file got no room, so samples in it have no names or callers.
};

/** Put a process's files in the shared memory. False if none of them can be read. */
bool spaces_add_process(struct spaces *spaces, pid_t pid);

/** Bring each space that the engine has asked about up to date. Returns whether there was one. */
bool spaces_serve(struct spaces *spaces);

/** The module of a file that no process need have mapped yet, or SLOT_NONE. */
uint32_t spaces_add_program(struct code_index *code, const char *path);

#endif
