#include "profile/kernel/recorder.h"

#include "profile/kernel/classes.h"
#include "profile/kernel/events.h"
#include "profile/kernel/loader.h"
#include "profile/kernel/rings.h"
#include "profile/outside/running.h"
#include "util/number.h"
#include "util/units.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

#define HOOK_NS_MAX 200000 // How long a hook that began before the end may go on.

EMBED_BPF_OBJECT(recorder_object)

struct kernel_recorder {
	struct loader loader;
	struct recorder_shm *shm;
	struct bpf_link *surveyor;
	struct rings *rings;
	struct tasks tasks;
	struct kernel_events events;
	uint64_t lost;
};

struct error *kernel_recorder_create(struct kernel_recorder **ret)
{
	struct kernel_recorder *recorder = *ret = allocate(1, sizeof(*recorder));
	struct loader *loader = &recorder->loader;
	struct error *err = loader_init(loader, recorder_object());
	if (!err &&
	    (!(recorder->shm = loader_share(loader, "recorder_map", sizeof(*recorder->shm))) ||
	     !(recorder->surveyor =
		       bpf_program__attach_iter(loader_program(loader, "survey"), NULL))))
		err = loader_broken();
	if (err) {
		kernel_recorder_destroy(recorder);
		*ret = NULL;
	}
	return err;
}

void kernel_recorder_destroy(struct kernel_recorder *recorder)
{
	if (!recorder)
		return;
	loader_detach(&recorder->loader);
	bpf_link__destroy(recorder->surveyor);
	rings_destroy(recorder->rings);
	if (recorder->events.stacks.unwinder)
		unwinder_destroy(recorder->events.stacks.unwinder);
	kernel_events_deinit(&recorder->events);
	tasks_deinit(&recorder->tasks);
	loader_deinit(&recorder->loader);
	free(recorder);
}

/** Run the program `survey` on every task. False, with errno set, if it could not be. */
static bool survey(const struct kernel_recorder *recorder)
{
	char nothing;
	int fd = bpf_iter_create(bpf_link__fd(recorder->surveyor));
	ssize_t got = -1;
	while (fd >= 0 && (got = read(fd, &nothing, 1)) < 0 && errno == EAGAIN)
		continue;
	if (fd >= 0)
		close(fd);
	return got == 0;
}

static struct error *add_running(struct tasks *tasks, pid_t pid)
{
	struct tids tids = running_list_threads(pid);
	for (size_t i = 0; i < tids.count; i++)
		running_add_thread(tasks, pid, tids.items[i]);
	free(tids.items);
	return running_add_code(tasks, pid);
}

/** The second survey finds the threads that were made, or that blocked, during the first. */
static struct error *join_running(struct kernel_recorder *recorder, const pid_t *pids, size_t count)
{
	struct scope_shm *scope = recorder->loader.scope;
	for (size_t first = 0; first < count; first += SCOPE_PIDS_MAX) {
		scope->pid_count = (uint32_t)LESSER(count - first, SCOPE_PIDS_MAX);
		for (size_t i = 0; i < scope->pid_count; i++)
			scope->pids[i] = (uint32_t)pids[first + i];
		for (int pass = 0; pass < 2; pass++) {
			if (!survey(recorder))
				return loader_broken();
		}
	}
	return NULL;
}

struct error *kernel_recorder_start(struct kernel_recorder *recorder, struct kernel_options options)
{
	struct loader *loader = &recorder->loader;
	struct tasks *tasks = &recorder->tasks;
	tasks->code = options.log->code;
	recorder->events = (struct kernel_events){
		.log = options.log,
		.tasks = tasks,
		.agent = options.agent,
		.stacks = { .log = options.log,
			    .tasks = tasks,
			    .unwinder = unwinder_create(tasks),
			    .shm = recorder->shm,
			    .scope = loader->scope,
			    .namer_fd = bpf_program__fd(loader_program(loader, "name_symbol")) },
		.objects = { .writer = &options.log->writer, .tasks = tasks },
		.period_ns = options.period_ns,
		.adopter = options.pid_count ? 0 : (uint32_t)getpid(),
	};
	memcpy(recorder->shm->call_classes, call_classes, sizeof(call_classes));
	recorder->shm->page_shift = (uint32_t)__builtin_ctz((unsigned)getpagesize());

	// The rings come first, so that no mapping falls between them and the reading of /proc.
	recorder->rings = rings_create(loader_map(loader, "rings"), options.doorbell);
	if (!recorder->rings)
		return error_failed(
			"the kernel engine got no ring for each core: %s; raise 'ulimit -n' or '-l'",
			strerror(errno));
	struct error *err = NULL;
	for (size_t i = 0; !err && i < options.pid_count; i++)
		err = add_running(tasks, options.pids[i]);
	if (!err)
		err = loader_attach(loader, (uint32_t)libbpf_num_possible_cpus(),
				    options.period_ns);
	options.log->writer.facts.start = lvr_monotonic_ns();
	loader->scope->adopting = !options.pid_count;
	return err ? err : join_running(recorder, options.pids, options.pid_count);
}

void kernel_recorder_poll(struct kernel_recorder *recorder, int64_t *until)
{
	unwinder_begin_batch(recorder->events.stacks.unwinder);
	recorder->lost += rings_read(recorder->rings, kernel_events_take, &recorder->events, until);
	kernel_events_review(&recorder->events);
}

void kernel_recorder_stop(struct kernel_recorder *recorder)
{
	STORE(&recorder->shm->ended_at, lvr_monotonic_ns());
	lvr_sleep(HOOK_NS_MAX);
	survey(recorder);
	rings_stop(recorder->rings);
	loader_detach(&recorder->loader);
}

/** The kernel skips a program on a core where it is already running, as it may have been preempted.
 */
static uint64_t count_skipped(const struct loader *loader)
{
	uint64_t count = 0;
	for (size_t i = 0; i < 2; i++) {
		struct bpf_prog_info info = { 0 };
		uint32_t size = sizeof(info);
		bpf_obj_get_info_by_fd(
			bpf_program__fd(loader_program(loader, i ? "on_return" : "on_call")), &info,
			&size);
		count += info.recursion_misses;
	}
	return count;
}

void kernel_recorder_finish(struct kernel_recorder *recorder, struct result *result)
{
	kernel_recorder_poll(recorder, &(int64_t){ INT64_MAX });
	kernel_events_finish(&recorder->events, recorder->shm->ended_at);
	// The command's own count lacks the processes that outlive it, or that nobody waits for.
	struct run_facts *facts = &recorder->events.log->writer.facts;
	facts->cpu_ns = GREATER(facts->cpu_ns, recorder->events.cpu_ns);
	facts->end = GREATER(facts->end, recorder->shm->ended_at);
	uint64_t unfollowed = recorder->shm->unfollowed, skipped = count_skipped(&recorder->loader);
	if (recorder->lost)
		result_warn(
			result,
			"%s samples, waits and calls came faster than lever could take them, and are missing; time in a missing wait counts as running",
			show_count((int64_t)recorder->lost).text);
	if (unfollowed)
		result_warn(result, "the kernel had no memory to follow %s thread%s",
			    show_count((int64_t)unfollowed).text, plural(unfollowed));
	if (skipped)
		result_warn(
			result,
			"the kernel skipped lever's hooks at %s system call%s of this machine; any that the program made are missing",
			show_count((int64_t)skipped).text, plural(skipped));
}
