#include "causal/experiments/bpf_engine.h"

#include "causal/experiments/bpf_probes.h"
#include "causal/experiments/bpf_spaces.h"
#include "causal/experiments/bpf_symbols.h"
#include "record/child.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define LISTEN_MS 50
#define TIMED_CALLS 50
#define TIMED_ROUNDS 40
#define HIGH_FD 900 // Out of the way of the program's own, but within the reach of select().

struct bpf_engine {
	struct loaded loaded;
	struct bpf_engine_options options;
	struct study *study;
	struct probes probes;
	struct spaces spaces;
	struct intern symbol_names;
	struct assistant assistant;
	struct ring_buffer *doorbell;
	struct crew listener;
	bool stopping;
	int inherited_fd;
};

struct error *bpf_engine_create(struct bpf_engine **ret)
{
	*ret = allocate(1, sizeof(**ret));
	(*ret)->inherited_fd = -1;
	struct error *err = loaded_init(&(*ret)->loaded);
	if (err) {
		bpf_engine_destroy(*ret);
		*ret = NULL;
	}
	return err;
}

struct sampler_shm *bpf_engine_shm(struct bpf_engine *engine)
{
	return engine->loaded.shm;
}

void bpf_engine_stop(struct bpf_engine *engine)
{
	STORE(&engine->stopping, true);
	loader_detach(&engine->loaded.loader);
	crew_join(&engine->listener);
}

void bpf_engine_destroy(struct bpf_engine *engine)
{
	if (!engine)
		return;
	bpf_engine_stop(engine);
	ring_buffer__free(engine->doorbell);
	probes_deinit(&engine->probes);
	lvr_intern_deinit(&engine->symbol_names);
	loader_deinit(&engine->loaded.loader);
	if (engine->inherited_fd >= 0)
		close(engine->inherited_fd);
	free(engine);
}

static int ignore(void *context, void *data, size_t size)
{
	(void)context, (void)data, (void)size;
	return 0;
}

/** A BPF program cannot wake a futex, so this thread passes its calls on to the sampler's. */
static void *listen_for_calls(void *argument)
{
	struct bpf_engine *engine = argument;
	while (!LOAD(&engine->stopping)) {
		if (ring_buffer__poll(engine->doorbell, LISTEN_MS) > 0)
			lvr_futex_bump(engine->study->sampler.doorbell);
	}
	return NULL;
}

static void assist(struct assistant *assistant)
{
	struct bpf_engine *engine = CONTAINER_OF(assistant, struct bpf_engine, assistant);
	struct code_index *code = &engine->study->sampler.code;
	if (spaces_serve(&engine->spaces))
		probes_attach(&engine->probes, &engine->loaded, code);
	probes_time(&engine->probes);
}

static struct error *choose_cgroup(struct scope_shm *scope, const char *path)
{
	struct statfs system;
	struct stat status;
	if (statfs(path, &system) != 0 || stat(path, &status) != 0)
		return error_failed("--cgroup %s: %s", path, strerror(errno));
	if (system.f_type != CGROUP2_SUPER_MAGIC || !S_ISDIR(status.st_mode))
		return error_failed(
			"--cgroup %s: not a folder of cgroup version 2; 'findmnt -t cgroup2' "
			"shows where those are",
			path);
	scope->cgroup = status.st_ino;
	return NULL;
}

static struct error *choose_scope(struct bpf_engine *engine)
{
	const struct bpf_engine_options *options = &engine->options;
	struct scope_shm *scope = engine->loaded.loader.scope;
	struct code_index *code = &engine->study->sampler.code;
	if (options->pid_count > SCOPE_PIDS_MAX)
		return error_usage("--pid: at most %d can be given; use --cgroup", SCOPE_PIDS_MAX);
	for (size_t i = 0; i < options->pid_count; i++) {
		if (!spaces_add_process(&engine->spaces, options->pids[i]))
			return error_failed(
				"--pid %d: its code cannot be read; it is a thread of the "
				"kernel, or reading it needs CAP_SYS_PTRACE",
				options->pids[i]);
		scope->pids[scope->pid_count++] = (uint32_t)options->pids[i];
	}
	AUTO_FREE char *program = options->command ? child_find(options->command) : NULL;
	if (program && options->probes->count)
		spaces_add_program(code, program);
	scope->adopting = options->command != NULL;
	return options->cgroup ? choose_cgroup(scope, options->cgroup) : NULL;
}

static struct error *choose_fixed(struct bpf_engine *engine)
{
	const struct bpf_engine_options *options = &engine->options;
	struct bpf_shm *kernel = engine->loaded.kernel;
	struct study *study = engine->study;
	size_t matches =
		kernel_symbols_read(kernel, options->fixed_kernel ? options->fixed_symbols : NULL,
				    &engine->symbol_names);
	study->counts.kernel_names = &engine->symbol_names;
	if (options->fixed_kernel && !kernel->symbol_count)
		return error_failed(
			"--fixed-kernel: /proc/kallsyms hides its addresses; that needs "
			"CAP_SYSLOG, and kernel.kptr_restrict below 2");
	if (options->fixed_kernel && !matches)
		return error_usage("--fixed-kernel: no function in /proc/kallsyms matches '%s'",
				   options->fixed_kernel);
	if (options->fixed_kernel)
		study_fix(study, TARGET_KERNEL, options->fixed_kernel);

	uint64_t pid;
	if (!options->fixed_process)
		return NULL;
	if (parse_count(options->fixed_process, PIDS_MAX, &pid))
		kernel->fixed_pid = (uint32_t)pid;
	else
		snprintf(kernel->fixed_name, sizeof(kernel->fixed_name), "%s",
			 options->fixed_process);
	study_fix(study, TARGET_PROCESS, options->fixed_process);
	return NULL;
}

static struct error *share_shm(struct bpf_engine *engine, struct strings *environment)
{
	int shm = loader_map(&engine->loaded.loader, "shm_map");
	engine->inherited_fd = fcntl(shm, F_DUPFD, HIGH_FD);
	if (engine->inherited_fd < 0)
		engine->inherited_fd = fcntl(shm, F_DUPFD, 10);
	AUTO_FREE char *address =
		format("%lx:%d:%d", engine->loaded.shm->id, engine->inherited_fd, getpid());
	environment_set(environment, SHM_VARIABLE, address);
	return environment_preload(environment, "causal");
}

/**
 * The share of a core's time that the engine's ticks take. They are timed at their real period and
 * with the hooks attached: with cold caches, one costs twice as much as in a quick trial, or more.
 */
static uint32_t interrupt_share(uint32_t period_ns)
{
	return (uint32_t)((uint64_t)sampler_time_ticks(period_ns) * WHOLE / period_ns);
}

static void call_kernel(void)
{
	getppid();
}

static void read_clock(void)
{
	lvr_monotonic_ns();
}

/** What a call takes, in the quickest of several rounds. */
static int64_t time_call(void (*call)(void))
{
	int64_t least = INT64_MAX;
	for (int round = 0; round < TIMED_ROUNDS; round++) {
		int64_t start = lvr_monotonic_ns();
		for (int i = 0; i < TIMED_CALLS; i++)
			call();
		int64_t ns = lvr_monotonic_ns() - start;
		least = LESSER(least, ns);
	}
	return least / TIMED_CALLS;
}

struct error *bpf_engine_start(struct bpf_engine *engine, struct study *study,
			       const struct bpf_engine_options *options,
			       struct strings *environment)
{
	struct loaded *loaded = &engine->loaded;
	engine->options = *options;
	engine->study = study;
	engine->assistant.assist = assist;
	study->sampler.assistant = &engine->assistant;
	loaded->shm->experiments.in_kernel = 1;
	engine->spaces =
		(struct spaces){ .code = &study->sampler.code, .scope = loaded->loader.scope };
	probes_init(&engine->probes, options->probes, study->probe_ns);

	struct error *err = choose_scope(engine);
	if (!err)
		err = choose_fixed(engine);
	if (!err && options->command)
		err = share_shm(engine, environment);
	if (err)
		return err;
	probes_attach(&engine->probes, loaded, &study->sampler.code);
	err = probes_check(&engine->probes, !options->command && !options->cgroup);
	if (err)
		return err;

	engine->doorbell =
		ring_buffer__new(loader_map(&loaded->loader, "doorbell"), ignore, NULL, NULL);
	if (engine->doorbell)
		crew_start(&engine->listener, 1, listen_for_calls, engine);
	int64_t bare_ns = time_call(call_kernel);
	err = loader_attach(&loaded->loader, loaded->kernel->cores, loaded->shm->period_ns);
	if (err)
		return err;
	int64_t hooked_ns = time_call(call_kernel), clock_ns = time_call(read_clock);
	loaded->kernel->hook_cost_ns = (uint32_t)(GREATER(hooked_ns - bare_ns, 0) / 2 + clock_ns);
	loaded->kernel->hint_cost_ns = (uint32_t)(hooked_ns + clock_ns);
	loaded->kernel->interrupt_share = interrupt_share(loaded->shm->period_ns);
	return NULL;
}

uint64_t bpf_engine_dropped(const struct bpf_engine *engine)
{
	return engine->loaded.kernel->early_samples;
}

struct error *bpf_engine_diagnose(struct bpf_engine *engine)
{
	const struct point *points = engine->loaded.shm->experiments.points;
	bool any_visit = false;
	for (size_t i = 0; i < POINTS_MAX; i++)
		any_visit |= points[i].departures > 0;
	if (!engine->options.command && !engine->study->sampler.samples && !any_visit)
		return error_failed(
			"no experiments: nothing in scope was running; put it under load, and give each process that it had already forked a --pid of its own");
	struct error *err = probes_check(&engine->probes, true);
	if (err || any_visit || !engine->probes.list.count)
		return err;
	return error_failed(
		"no experiments: --progress %s has a uprobe, but the program never "
		"passed it; it may be called only where it is inlined, or not under this load",
		engine->probes.list.items->text);
}

void bpf_engine_report(struct bpf_engine *engine, struct result *result)
{
	struct error *err = engine->study->finished ? probes_check(&engine->probes, true) : NULL;
	if (err)
		result_warn(result, "%s", err->message);
	error_destroy(err);
	if (engine->spaces.full)
		result_warn(
			result,
			"there is room for about %d programs and libraries; samples in the others "
			"count, but have no names or callers",
			MODULES_MAX);
	if (!engine->loaded.kernel->symbol_count)
		result_warn(result,
			    "/proc/kallsyms hides its addresses, so the kernel's functions are no "
			    "targets; that needs CAP_SYSLOG, and kernel.kptr_restrict below 2");
}
