/* What looks at a program: agents and perf, which any user may use, or BPF, which needs root. */
#ifndef LEVER_PROFILE_ENGINE_H
#define LEVER_PROFILE_ENGINE_H

/** In the order of the values of --engine. */
enum engine_choice { ENGINE_AUTO, ENGINE_USER, ENGINE_KERNEL };

#define KERNEL_ENGINE_ABSENT \
	"this lever was built without it; install libbpf-dev and clang, and build again"

#endif
