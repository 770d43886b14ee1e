/* Turns the stacks that the recorder sends into the trace's, and makes the tables that it asks for.
 */
#ifndef LEVER_PROFILE_KERNEL_STACKS_H
#define LEVER_PROFILE_KERNEL_STACKS_H

#include "profile/activity_log.h"
#include "profile/bpf/recorder/records.h"
#include "profile/kernel/recent.h"
#include "profile/outside/unwinder.h"

struct kernel_stack {
	uint64_t id; // The recorder's.
	uint32_t stack; // The trace's.
	uint32_t place; // Of its innermost frame, in the code index.
	uint32_t own_place;
	// Of a futex call from here:
	uint8_t futex_kind; // enum wait_kind
	bool is_wrapped;
};

/** Starts zeroed, but for the first part. */
struct kernel_stacks {
	struct activity_log *log;
	struct tasks *tasks;
	struct unwinder *unwinder;
	struct recorder_shm *shm;
	struct scope_shm *scope;
	int namer_fd; // Of the program `name_symbol`.

	struct recent known;
	struct map functions; // Of the kernel, by any address within.
	uint32_t requests_done, rule_bytes;
	struct perf_sample *copy; // Scratch.
};

void kernel_stacks_deinit(struct kernel_stacks *stacks);

/** Take a stack_report or a copy_report. */
void kernel_stacks_define(struct kernel_stacks *stacks, const struct report_head *head);

/** An empty one for 0, or for an id whose record was lost. */
struct kernel_stack kernel_stacks_find(struct kernel_stacks *stacks, uint64_t id);

/** `stack` with the kernel's frames, innermost first, beneath it. Sets `*ret_in_fault` if true. */
uint32_t kernel_stacks_extend(struct kernel_stacks *stacks, uint32_t stack, const uint64_t *frames,
			      size_t depth, bool *ret_in_fault);

/** Between batches of records: give the recorder the rules that it has asked for. */
void kernel_stacks_serve(struct kernel_stacks *stacks);

#endif
