/* The names of the kernel's functions, if this machine has the kernel that was recorded. */
#ifndef LEVER_IMPORT_PERF_KERNEL_NAMES_H
#define LEVER_IMPORT_PERF_KERNEL_NAMES_H

#include "import/profiles/code_files.h"

/** Starts zeroed but for the first three. */
struct kernel_names {
	struct store *store;
	struct build_id build_id;
	bool is_other_host;
	// The kernel moves at each boot, so perf notes where one symbol was.
	struct str anchor;
	uint64_t anchor_address;

	bool is_loaded;
	char *text;
	VECTOR(struct kernel_symbol) symbols;
};

void kernel_names_deinit(struct kernel_names *names);

/** False if the address has no name. They are read when the first is asked for. */
bool kernel_names_find(struct kernel_names *names, uint64_t address, struct stack_frame *ret);

#endif
