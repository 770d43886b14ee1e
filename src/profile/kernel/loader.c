#include "profile/kernel/loader.h"

#include "util/nomalloc/perf.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#define BTF_PATH "/sys/kernel/btf/vmlinux"
#define DEBUG_VARIABLE "LEVER_BPF_LOG"

static bool has_capability(unsigned number)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
	syscall(SYS_capget, &header, sets);
	return sets[number / 32].effective >> number % 32 & 1 ||
	       sets[CAP_SYS_ADMIN / 32].effective >> CAP_SYS_ADMIN % 32 & 1;
}

static struct error *check_system(void)
{
	bool bpf = has_capability(CAP_BPF), perfmon = has_capability(CAP_PERFMON);
	if (!bpf || !perfmon)
		return error_failed("it needs %s%s%s; run lever with sudo", bpf ? "" : "CAP_BPF",
				    bpf || perfmon ? "" : " and ", perfmon ? "" : "CAP_PERFMON");
	if (access(BTF_PATH, R_OK) != 0)
		return error_failed("there is no " BTF_PATH "; it needs a kernel built with "
				    "CONFIG_DEBUG_INFO_BTF, and /sys mounted");
	struct utsname system;
	char *rest;
	uname(&system);
	long major = strtol(system.release, &rest, 10),
	     minor = strtol(rest + (*rest == '.'), NULL, 10);
	if (major * 1000 + minor < 6001)
		return error_failed("it needs Linux 6.1 or later, and this is %s", system.release);
	return NULL;
}

static struct error *refused(const char *what, int error)
{
	if (error == ENOSYS)
		return error_failed("this kernel was built without CONFIG_BPF_SYSCALL or "
				    "CONFIG_PERF_EVENTS, or a seccomp filter hides them");
	if (error == EPERM)
		return error_failed(
			"the kernel refused to %s; it needs CAP_BPF and CAP_PERFMON outside "
			"any user namespace, no seccomp filter on bpf() and no lockdown",
			what);
	return error_failed(
		"the kernel refused to %s: %s; it needs CONFIG_BPF_EVENTS, and " DEBUG_VARIABLE
		"=1 shows the details",
		what, strerror(error));
}

/**
 * Why the object did not load. The errno value cannot tell: the verifier uses the same ones as a
 * kernel that lacks an option or forbids BPF. So try the least that the engine needs. A kernel that
 * accepts that has rejected our program for what it is.
 */
static struct error *not_loaded(int error)
{
	if (libbpf_probe_bpf_prog_type(BPF_PROG_TYPE_PERF_EVENT, NULL) != 1)
		return refused("load it", error);
	if (libbpf_probe_bpf_helper(BPF_PROG_TYPE_PERF_EVENT, BPF_FUNC_probe_read_kernel, NULL) !=
	    1)
		return refused("let it read kernel memory", EPERM); // As under lockdown.
	return error_create(
		ERROR_BUG,
		"the kernel rejected lever's BPF program (%s), though it loads others; that is a bug "
		"in lever, and " DEBUG_VARIABLE "=1 shows the reason",
		strerror(error));
}

static int open_clock(uint32_t core, uint32_t period_ns)
{
	struct perf_event_attr clock = perf_task_clock(period_ns);
	clock.config = PERF_COUNT_SW_CPU_CLOCK;
	clock.exclude_kernel = 0;
	return (int)syscall(SYS_perf_event_open, &clock, -1, core, -1, PERF_FLAG_FD_CLOEXEC);
}

struct error *loader_init(struct loader *loader, struct str object)
{
	struct error *err = check_system();
	if (err)
		return err;
	int clock = open_clock((uint32_t)GREATER(sched_getcpu(), 0), 0);
	if (clock < 0)
		return refused("give it a clock", errno == EACCES ? EPERM : errno);
	close(clock);
	if (!getenv(DEBUG_VARIABLE))
		libbpf_set_print(NULL);
	loader->object = bpf_object__open_mem(object.data, object.size, NULL);
	if (!loader->object || bpf_object__load(loader->object) != 0)
		return not_loaded(errno);

	LIBBPF_OPTS(bpf_test_run_opts, run);
	loader->scope = loader_share(loader, "scope_map", sizeof(*loader->scope));
	if (!loader->scope ||
	    bpf_prog_test_run_opts(bpf_program__fd(loader_program(loader, "identify")), &run) != 0)
		return loader_broken();
	return NULL;
}

struct error *loader_broken(void)
{
	return error_create(ERROR_BUG, "lever's BPF program loaded, but does not run: %s",
			    strerror(errno));
}

void *loader_share(struct loader *loader, const char *name, size_t size)
{
	void *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, loader_map(loader, name), 0);
	if (memory == MAP_FAILED)
		return NULL;
	VECTOR_PUSH(&loader->shared, (struct iovec){ memory, size });
	return memory;
}

bool loader_keep(struct loader *loader, struct bpf_link *link)
{
	if (link)
		VECTOR_PUSH(&loader->links, link);
	return link;
}

struct error *loader_attach(struct loader *loader, uint32_t cores, uint32_t period_ns)
{
	// Those that count an interrupt out go first, or the count could stay up.
	for (int pass = 0; pass < 2; pass++) {
		struct bpf_program *each;
		bpf_object__for_each_program(each, loader->object)
		{
			if (bpf_program__expected_attach_type(each) == BPF_TRACE_RAW_TP &&
			    (strstr(bpf_program__name(each), "_done") == NULL) == pass &&
			    !loader_keep(loader, bpf_program__attach(each)))
				return refused("attach it", errno);
		}
	}

	for (uint32_t core = 0; core < cores; core++) {
		int fd = open_clock(core, period_ns);
		if (fd < 0 && errno == ENODEV)
			continue;
		if (fd < 0)
			return refused("give it a clock", errno == EACCES ? EPERM : errno);
		if (!loader_keep(loader, bpf_program__attach_perf_event(
						 loader_program(loader, "on_tick"), fd))) {
			int error = errno;
			close(fd);
			return refused("attach it to a clock", error);
		}
	}
	return NULL;
}

void loader_detach(struct loader *loader)
{
	while (loader->links.count)
		bpf_link__destroy(loader->links.items[--loader->links.count]);
}

void loader_deinit(struct loader *loader)
{
	loader_detach(loader);
	free(loader->links.items);
	for (size_t i = 0; i < loader->shared.count; i++)
		munmap(loader->shared.items[i].iov_base, loader->shared.items[i].iov_len);
	free(loader->shared.items);
	bpf_object__close(loader->object);
}
