#include "causal/experiments/bpf_load.h"

#include <errno.h>

EMBED_BPF_OBJECT(causal_object)

struct error *loaded_init(struct loaded *loaded)
{
	struct error *err = loader_init(&loaded->loader, causal_object());
	if (err)
		return err;
	loaded->shm = loader_share(&loaded->loader, "shm_map", sizeof(*loaded->shm));
	loaded->kernel = loader_share(&loaded->loader, "kernel_map", sizeof(*loaded->kernel));
	if (!loaded->shm || !loaded->kernel)
		return loader_broken();
	loaded->kernel->cores = (uint32_t)LESSER(libbpf_num_possible_cpus(), CORES_MAX);
	return NULL;
}

int loaded_probe(struct loaded *loaded, const char *path, uint64_t offset, uint32_t point)
{
	LIBBPF_OPTS(bpf_uprobe_opts, options, .bpf_cookie = point);
	struct bpf_link *link = bpf_program__attach_uprobe_opts(
		loader_program(&loaded->loader, "on_progress"), -1, path, offset, &options);
	return loader_keep(&loaded->loader, link) ? 0 : errno;
}
