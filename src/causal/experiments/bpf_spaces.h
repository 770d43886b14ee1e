/* Where processes have their code, read from /proc for the kernel engine. */
#ifndef LEVER_CAUSAL_EXPERIMENTS_BPF_SPACES_H
#define LEVER_CAUSAL_EXPERIMENTS_BPF_SPACES_H

#include "causal/bpf/bpf_shm.h"
#include "profile/code_index.h"

/** Bring `space` up to date with a process, and put its files in the shared memory. */
void spaces_read(struct code_index *code, pid_t pid, struct space *space);

/** Do that for each space that the engine has asked about. Returns whether there was one. */
bool spaces_serve(struct code_index *code, struct bpf_shm *kernel);

/** The module of a file that no process need have mapped yet, or SLOT_NONE. */
uint32_t spaces_add_program(struct code_index *code, const char *path);

#endif
