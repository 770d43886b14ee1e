/*
 * A kernel engine's BPF object: loading it, mapping what it shares, and attaching its programs.
 * Whatever it attaches ends when this process does.
 */
#ifndef LEVER_PROFILE_KERNEL_LOADER_H
#define LEVER_PROFILE_KERNEL_LOADER_H

#include "profile/bpf/scope_shm.h"
#include "util/error.h"
#include "util/memory.h"
#include "util/nomalloc/intern.h"

#include <bpf/libbpf.h>
#include <sys/uio.h>

/** Define `name()`, which returns the object that lever_add_bpf_object() gave this source file. */
#define EMBED_BPF_OBJECT(name)                                                                   \
	__asm__(".pushsection .rodata\n .balign 8\n" #name "_start: .incbin \"" LEVER_BPF_OBJECT \
		"\"\n" #name "_end:\n .popsection");                                             \
	extern const char name##_start[] __attribute__((visibility("hidden")));                  \
	extern const char name##_end[] __attribute__((visibility("hidden")));                    \
	static struct str name(void)                                                             \
	{                                                                                        \
		return (struct str){ name##_start, (size_t)(name##_end - name##_start) };        \
	}

/** Starts zeroed. */
struct loader {
	struct bpf_object *object;
	struct scope_shm *scope;
	VECTOR(struct bpf_link *) links;
	VECTOR(struct iovec) shared;
};

/** Load it, and attach nothing yet. The error says what is missing. */
struct error *loader_init(struct loader *loader, struct str object);
void loader_deinit(struct loader *loader);

static inline struct bpf_program *loader_program(const struct loader *loader, const char *name)
{
	return bpf_object__find_program_by_name(loader->object, name);
}

/** A map's descriptor. */
static inline int loader_map(const struct loader *loader, const char *name)
{
	return bpf_object__find_map_fd_by_name(loader->object, name);
}

/** The memory of a map, until loader_deinit(); or NULL. */
void *loader_share(struct loader *loader, const char *name, size_t size);

/** For a call that failed, and set errno, though the object had loaded. */
struct error *loader_broken(void);

/** Its tracepoints; and `on_tick`, to a clock on each of the first `cores`. */
struct error *loader_attach(struct loader *loader, uint32_t cores, uint32_t period_ns);

/** Keep another link until loader_detach(). False if it is NULL. */
bool loader_keep(struct loader *loader, struct bpf_link *link);
void loader_detach(struct loader *loader);

#endif
