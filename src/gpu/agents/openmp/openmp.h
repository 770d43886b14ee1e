/*
 * OpenMP offload under LLVM's runtime. OMPT reports the constructs and their work. It has no names
 * for arrays or kernels, so wrappers round the runtime's entry points take those from the compiler.
 */
#ifndef LEVER_GPU_AGENTS_OPENMP_OPENMP_H
#define LEVER_GPU_AGENTS_OPENMP_OPENMP_H

#include "gpu/agents/work.h"

/** As libomptarget gets them. With -g, each name is ";NAME;FILE;LINE;COLUMN;;". */
struct clauses {
	void *const *bases, *const *addresses;
	const int64_t *sizes, *types;
	const char *const *names;
};

/** The entry point that a thread is in. */
struct entry_call {
	const void *caller;
	const char *place; // ";FILE;FUNCTION;LINE;COLUMN;;"
	size_t count;
	struct clauses clauses;
	bool reported; // OMPT has told of it.
};

extern __thread struct entry_call *current_entry;

/** Field `index`, from 0, of one of the compiler's texts. Empty if it is unknown. */
struct str text_field(const char *text, unsigned index);

/** What the current construct's clause calls this memory. Empty if it is unknown. */
struct str array_name(const void *host);

#endif
