#include "causal/experiments/bpf_symbols.h"

#include "causal/experiments/sample_counts.h"
#include "util/number.h"

#include <stdio.h>

/** Every entry to the kernel passes through these, so they are no target of their own. */
static bool is_doorway(struct str name)
{
	static const char *const starts[] = {
		"entry_SYS",	"do_syscall_",	 "x64_sys_call",   "asm_",	    "el0",
		"el1",		"do_el0_",	 "invoke_syscall", "ret_from_fork", "bpf_",
		"__bpf_trace_", "syscall_exit_", "syscall_trace_", "irqentry_",	    "_etext",
		"_einittext"
	};
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		if (strncmp(name.data, starts[i], strlen(starts[i])) == 0)
			return true;
	}
	return false;
}

/** The traps that a uprobe takes, on x86 and on arm64, and its handler. */
static bool handles_uprobes(struct str name)
{
	static const char *const names[] = {
		"asm_exc_int3", "asm_exc_debug", "el0_dbg",
		"el0_brk64",	"el0_softstp",	 "uprobe_notify_resume"
	};
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (str_equal(name, str_from(names[i])))
			return true;
	}
	return false;
}

static int by_start(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;
	// Of several names for one address, the last is found.
	return a->start != b->start ? COMPARE(a->start, b->start) :
				      COMPARE(a->target == TARGET_FIXED, b->target == TARGET_FIXED);
}

size_t kernel_symbols_read(struct bpf_shm *kernel, const struct patterns *fixed,
			   struct intern *ret_names)
{
	AUTO_FREE char *line = NULL;
	size_t capacity = 0, count = 0, matches = 0;
	FILE *file = fopen("/proc/kallsyms", "re");
	while (file && count < SYMBOLS_MAX && getline(&line, &capacity, file) > 0) {
		char *rest;
		uint64_t start = strtoull(line, &rest, 16);
		if (!start || strlen(rest) < 4 || !strchr("tTwW", rest[1]) ||
		    strncmp(rest + 3, "__pfx_", 6) == 0)
			continue;
		// Without the suffixes of the compiler's copies.
		struct str name = { rest + 3, strcspn(rest + 3, ".\t\n") };
		uint32_t target = 0;
		if (fixed && patterns_match(fixed, name.data, name.size)) {
			target = TARGET_FIXED;
			matches++;
		} else if (handles_uprobes(name)) {
			target = TARGET_UPROBE;
		} else if (!is_doorway(name)) {
			target = TARGET_KERNEL_BIT | intern_number(ret_names, name);
		}
		kernel->symbols[count++] = (struct kernel_symbol){ start, target };
	}
	if (file)
		fclose(file);
	qsort(kernel->symbols, count, sizeof(*kernel->symbols), by_start);
	kernel->symbol_count = (uint32_t)count;
	return matches;
}
