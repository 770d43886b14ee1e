#include "profile/sampler.h"

#include "profile/code_gaps.h"
#include "record/child.h"
#include "util/nomalloc/perf.h"
#include "util/nomalloc/proc.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TRIAL_PERIOD_NS 150000
#define TRIAL_TICKS 15
#define TICK_MAX_NS 100000 // In a longer gap, another task had the core.
#define SIGNAL_NS 3000 // What delivering and handling a tick adds to its interrupt.
#define PERIOD_PER_COST 110
#define PERIOD_MIN_NS 500000
#define PERIOD_MAX_NS 2000000
#define SLOTS_PER_CORE 2048
// Most programs have a few samples whose stacks are cut. A warning takes this many, and this share:
#define TOO_DEEP_MIN 5
#define TOO_DEEP_SHARE 0.005
#define STUCK_NS (200 * NS_PER_MS)

int sampler_try_perf(int *ret_fd)
{
	const char *choice = getenv(SAMPLER_VARIABLE);
	struct perf_event_attr clock = perf_task_clock(TRIAL_PERIOD_NS);
	clock.disabled = 1;
	*ret_fd = -1;
	if (choice && strcmp(choice, "timer") == 0)
		return ECANCELED;
	*ret_fd = (int)syscall(SYS_perf_event_open, &clock, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	return *ret_fd < 0 ? errno : 0;
}

uint32_t sampler_time_ticks(uint32_t period_ns)
{
	int64_t longest[TRIAL_TICKS / 2 + 1] = { 0 }, left = TRIAL_TICKS * (int64_t)period_ns;
	for (int64_t last = lvr_monotonic_ns(), now; left > 0; last = now) {
		now = lvr_monotonic_ns();
		left -= LESSER(now - last, TICK_MAX_NS);
		if (now - last > TICK_MAX_NS)
			continue;
		size_t at = ARRAY_SIZE(longest) - 1;
		if (now - last <= longest[at])
			continue;
		for (; at && longest[at - 1] < now - last; at--)
			longest[at] = longest[at - 1];
		longest[at] = now - last;
	}
	return (uint32_t)longest[ARRAY_SIZE(longest) - 1];
}

/** An interrupt costs 2 us on one machine and 20 in a nested guest, so time some. */
static uint32_t time_interrupt(int perf_fd)
{
	ioctl(perf_fd, PERF_EVENT_IOC_ENABLE, 0);
	uint32_t cost = sampler_time_ticks(TRIAL_PERIOD_NS);
	ioctl(perf_fd, PERF_EVENT_IOC_DISABLE, 0);
	return LESSER(cost, PERIOD_MAX_NS / PERIOD_PER_COST);
}

static uint32_t choose_period(uint32_t interrupt_ns)
{
	int64_t period = (int64_t)(interrupt_ns + SIGNAL_NS) * PERIOD_PER_COST;
	// Not round, so that it keeps in step with no timer.
	return (uint32_t)(GREATER(PERIOD_MIN_NS, LESSER(period, PERIOD_MAX_NS)) / 100000 * 100000 +
			  37000);
}

static struct sampler_shm *create_shm(int *ret_fd)
{
	int fd = *ret_fd = memfd_create("lever", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	// Sealed, or the program could shrink it under us.
	if (fd < 0 || ftruncate(fd, sizeof(struct sampler_shm)) != 0 ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) != 0)
		return NULL;
	void *shm =
		mmap(NULL, sizeof(struct sampler_shm), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	return shm == MAP_FAILED ? NULL : shm;
}

static pthread_mutex_t *lifeline_of(struct sampler_shm *shm)
{
	_Static_assert(sizeof(shm->lifeline) >= sizeof(pthread_mutex_t), "it has to fit");
	return (pthread_mutex_t *)(void *)shm->lifeline;
}

static void hold_lifeline(struct sampler_shm *shm)
{
	pthread_mutexattr_t kind;
	pthread_mutexattr_init(&kind);
	pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(lifeline_of(shm), &kind);
	pthread_mutex_lock(lifeline_of(shm));
	pthread_mutexattr_destroy(&kind);
}

struct error *sampler_init(struct sampler *sampler, struct scope_options scope,
			   struct sampler_shm *shm)
{
	*sampler = (struct sampler){ .fd = -1, .perf_fd = -1 };
	shm = shm ? shm : create_shm(&sampler->fd);
	if (!shm)
		return error_failed(
			"cannot make %s of shared memory: %s; raise 'ulimit -f' or '-v'",
			show_bytes(sizeof(*shm)).text, strerror(errno));
	sampler->shm = shm;
	sampler->doorbell = sampler->fd < 0 ? &sampler->own_doorbell : &shm->doorbell;
	sampler->perf_error = sampler_try_perf(&sampler->perf_fd);
	shm->id = ((uint64_t)lvr_monotonic_ns() << 22 ^ (uint64_t)getpid()) | 1ull << 63;
	shm->size = sizeof(*shm);
	hold_lifeline(shm);
	shm->seccomp_filters = lvr_proc_seccomp_filters();
	shm->use_perf = !sampler->perf_error;
	shm->interrupt_ns = shm->use_perf ? time_interrupt(sampler->perf_fd) : 0;
	shm->period_ns = choose_period(shm->interrupt_ns);
	shm->sample_slots = SLOTS_PER_CORE;
	while (shm->sample_slots <
	       LESSER(SAMPLES_MAX, SLOTS_PER_CORE * sysconf(_SC_NPROCESSORS_ONLN)))
		shm->sample_slots *= 2;
	sampler->slots = shm->sample_slots;
	code_index_init(&sampler->code, shm, scope);
	return NULL;
}

void sampler_deinit(struct sampler *sampler)
{
	if (sampler->shm) {
		STORE(&sampler->shm->closed, 1);
		pthread_mutex_unlock(lifeline_of(sampler->shm));
		code_index_deinit(&sampler->code);
	}
	if (sampler->shm && sampler->fd >= 0)
		munmap(sampler->shm, sizeof(*sampler->shm));
	if (sampler->fd >= 0)
		close(sampler->fd);
	if (sampler->perf_fd >= 0)
		close(sampler->perf_fd);
}

struct error *sampler_prepare(const struct sampler *sampler, const char *agent,
			      struct strings *environment)
{
	AUTO_FREE char *address =
		format("%lx:/proc/%d/fd/%d", sampler->shm->id, getpid(), sampler->fd);
	environment_set(environment, SHM_VARIABLE, address);
	return environment_preload(environment, agent);
}

void sampler_count(struct sampler *sampler, uint32_t flags)
{
	sampler->samples++;
	if (flags & SAMPLE_GAP)
		sampler->too_deep++;
	else if (flags & SAMPLE_CUT)
		sampler->broken_off++;
	else if (flags & SAMPLE_FOLDED)
		sampler->folded++;
	sampler->read_late += (flags & SAMPLE_READ_LATE) != 0;
}

static void drain(struct sampler *sampler, bool last)
{
	struct sampler_shm *shm = sampler->shm;
	uint64_t end = LESSER(LOAD(&shm->samples_given), sampler->taken + sampler->slots);
	for (; sampler->taken < end; STORE(&shm->samples_taken, ++sampler->taken)) {
		const struct shm_sample *slot = &shm->samples[sampler->taken % sampler->slots];
		if (LOAD(&slot->ticket) != sampler->taken + 1) {
			// Its thread is still writing it, or died doing so.
			int64_t now = lvr_monotonic_ns();
			sampler->stuck_since = sampler->stuck_since ? sampler->stuck_since : now;
			if (!last && now - sampler->stuck_since < STUCK_NS)
				return;
			// One that the program's end cut short is past what is measured.
			FETCH_ADD(&shm->tallies[SHM_LOST_SAMPLES], !last);
		} else {
			struct shm_sample sample = *slot;
			sample.depth = LESSER(sample.depth, STACK_MAX);
			sample.extras = LESSER(sample.extras, STACK_MAX - sample.depth);
			sample.thread[sizeof(sample.thread) - 1] = '\0';
			sampler_count(sampler, sample.flags);
			sampler->take(sampler, &sample);
		}
		sampler->stuck_since = 0;
	}
}

static void *serve(void *argument)
{
	struct sampler *sampler = argument;
	struct sampler_shm *shm = sampler->shm;
	for (bool last = false; !last;) {
		uint32_t seen = LOAD(sampler->doorbell), step = LOAD(&shm->experiments.step);
		last = LOAD(&sampler->stopping);
		if (!last && sampler->assistant)
			sampler->assistant->assist(sampler->assistant);
		if (!last)
			code_index_serve(&sampler->code);
		drain(sampler, last);
		int64_t rest = sampler->review(sampler, step);
		if (!last)
			lvr_futex_wait(sampler->doorbell, seen, rest);
	}
	return NULL;
}

struct error *sampler_start(struct sampler *sampler)
{
	sampler->stopping = false;
	crew_start(&sampler->crew, 1, serve, sampler);
	return sampler->crew.count ?
		       NULL :
		       error_failed("cannot start a thread; raise 'ulimit -u' or '-v'");
}

void sampler_stop(struct sampler *sampler)
{
	STORE(&sampler->stopping, true);
	lvr_futex_bump(sampler->doorbell);
	crew_join(&sampler->crew);
}

void sampler_report(const struct sampler *sampler, struct result *result)
{
	const uint64_t *tallies = sampler->shm->tallies;
	uint64_t lost = tallies[SHM_LOST_SAMPLES], unsampled = tallies[SHM_UNSAMPLED_THREADS];
	if (lost)
		result_warn(result, "%s sample%s came while lever was busy, and went uncounted",
			    show_count((int64_t)lost).text, plural(lost));
	if (unsampled)
		result_warn(result,
			    "%s thread%s could get no timer, and so no samples; raise 'ulimit -i'",
			    show_count((int64_t)unsampled).text, plural(unsampled));
	if (tallies[SHM_HALTED_PROCESSES])
		result_warn(
			result,
			"sampling stopped in %s process%s with a seccomp filter that might kill "
			"it for the agent's system calls",
			show_count((int64_t)tallies[SHM_HALTED_PROCESSES]).text,
			tallies[SHM_HALTED_PROCESSES] == 1 ? "" : "es");
	if (sampler->too_deep >= TOO_DEEP_MIN &&
	    (double)sampler->too_deep >= TOO_DEEP_SHARE * (double)sampler->samples)
		result_warn(
			result,
			"%s of %s stacks were too deep to keep whole, and were cut; a caller that "
			"was left out has too small a share",
			show_count((int64_t)sampler->too_deep).text,
			show_count((int64_t)sampler->samples).text);
	code_gaps_report(&sampler->code, result);
}

char *sampler_why_absent(const char *command)
{
	AUTO_FREE char *path = child_find(command);
	struct stat status;
	if (path && program_is_static(path))
		return format("%s is statically linked, so lever's agent cannot be loaded into it; "
			      "link it without -static",
			      command);
	if (path && stat(path, &status) == 0 && status.st_mode & (S_ISUID | S_ISGID))
		return format(
			"%s is set-user-ID or set-group-ID, so it ignores LD_PRELOAD; profile "
			"a copy that is not",
			command);
	return format("lever's agent did not start in %s; it must be a 64-bit program that uses "
		      "glibc, with /proc mounted",
		      command);
}
