#include "profile/outside/perf_rings.h"

#include "util/nomalloc/perf.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define RING_BYTES_MAX (4u << 20)
#define RING_BYTES_MIN (128u << 10)
#define ALL_RINGS_BYTES_MAX (256u << 20)
#define WAKEUP_BYTES_MAX (1u << 20)
#define STACK_BYTES_MAX 65024u // A record's size has 16 bits.
#define RING_SAMPLES_MIN 16
#define SPARE_DESCRIPTORS 256

/** A `tid` of 0 is the calling thread. */
static int open_event(const struct perf_event_attr *attributes, uint32_t tid, int cpu)
{
	return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void close_rings(struct perf_rings *rings)
{
	for (size_t i = 0; i < rings->all.count; i++) {
		const struct perf_ring *ring = &rings->all.items[i];
		munmap(ring->control, ring->bytes + (size_t)getpagesize());
		close(ring->fd);
	}
	rings->all.count = 0;
}

/** Returns 0 or an errno value; ENOMEM if smaller rings may do. */
static int open_rings(struct perf_rings *rings, int cpus, size_t bytes)
{
	struct perf_event_attr *attributes = &rings->attributes;
	attributes->wakeup_watermark = LESSER(WAKEUP_BYTES_MAX, (uint32_t)bytes / 4);
	attributes->sample_stack_user = LESSER(STACK_BYTES_MAX, (uint32_t)bytes / RING_SAMPLES_MIN);
	for (int cpu = 0; cpu < cpus; cpu++) {
		int fd = open_event(attributes, 0, cpu);
		if (fd < 0 && errno == ENODEV) // That CPU is offline.
			continue;
		if (fd < 0)
			return errno;
		void *control = mmap(NULL, bytes + (size_t)getpagesize(), PROT_READ | PROT_WRITE,
				     MAP_SHARED, fd, 0);
		if (control == MAP_FAILED) {
			close(fd);
			return ENOMEM;
		}
		VECTOR_PUSH(&rings->all,
			    (struct perf_ring){ cpu, fd, control, (char *)control + getpagesize(),
						bytes });
	}
	return rings->all.count ? 0 : ENODEV;
}

/** Ask for the most, and then for less, as far as the kernel and the user's limits demand. */
static int open_best_rings(struct perf_rings *rings)
{
	struct perf_event_attr *attributes = &rings->attributes;
	int cpus = (int)sysconf(_SC_NPROCESSORS_CONF), error;
	size_t bytes = RING_BYTES_MAX;
	while (bytes * (size_t)cpus > ALL_RINGS_BYTES_MAX && bytes > RING_BYTES_MIN)
		bytes /= 2;
	while ((error = open_rings(rings, cpus, bytes))) {
		close_rings(rings);
		if (error == EACCES && !attributes->exclude_kernel)
			attributes->exclude_kernel = 1;
		else if (error == EINVAL && attributes->build_id) // Before Linux 5.12.
			attributes->build_id = 0;
		else if (error == ENOMEM && bytes > RING_BYTES_MIN)
			bytes /= 2;
		else
			break;
	}
	return error;
}

static struct perf_event_attr clock_attributes(const struct perf_rings *rings,
					       enum pace_clock which)
{
	struct perf_event_attr clock = rings->attributes;
	clock.config = PERF_COUNT_SW_TASK_CLOCK;
	clock.sample_period = which == PACE_FAST ? rings->period_ns / FAST_CLOCK_RATIO :
						   rings->period_ns + (which == PACE_LIGHT);
	if (which == PACE_LIGHT)
		clock.sample_stack_user = LESSER(clock.sample_stack_user, LIGHT_STACK_BYTES);
	clock.enable_on_exec = which == PACE_LIGHT;
	clock.mmap = clock.mmap2 = clock.build_id = 0;
	clock.comm = clock.comm_exec = clock.task = clock.context_switch = 0;
	return clock;
}

/** Give a thread an event on each CPU, which writes to that CPU's ring. Returns 0 or an errno
 * value. */
static int follow(struct perf_rings *rings, struct perf_event_attr attributes, uint32_t tid,
		  bool is_on, struct descriptors *ret)
{
	attributes.enable_on_exec &= !tid;
	for (size_t i = 0; i < rings->all.count; i++) {
		const struct perf_ring *ring = &rings->all.items[i];
		int fd = open_event(&attributes, tid, ring->cpu);
		if (fd < 0)
			return errno;
		VECTOR_PUSH(ret, fd);
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0 ||
		    (is_on && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) != 0))
			return errno;
	}
	return 0;
}

/** `running` is switched on, unless it is PACE_CLOCKS. Returns 0 or an errno value. */
static int follow_clocks(struct perf_rings *rings, uint32_t tid, enum pace_clock running)
{
	int error = 0;
	for (enum pace_clock which = 0; rings->has_clocks && !error && which < PACE_CLOCKS; which++)
		error = follow(rings, clock_attributes(rings, which), tid, which == running,
			       &rings->clocks[which]);
	return error;
}

static bool has_descriptors_for_clocks(void)
{
	struct rlimit limit = { 0 };
	getrlimit(RLIMIT_NOFILE, &limit);
	return (1 + PACE_CLOCKS) * (rlim_t)sysconf(_SC_NPROCESSORS_CONF) + SPARE_DESCRIPTORS <=
	       limit.rlim_cur;
}

static struct perf_event_attr attributes_for(uint32_t period_ns)
{
	struct perf_event_attr clock = perf_task_clock(period_ns);
	clock.size = sizeof(clock);
	clock.config = period_ns ? clock.config : PERF_COUNT_SW_DUMMY;
	clock.exclude_kernel = 0;
	clock.disabled = clock.inherit = clock.enable_on_exec = 1;
	clock.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			    PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	clock.sample_regs_user = REGISTERS;
	clock.mmap = clock.mmap2 = clock.build_id = clock.comm = clock.comm_exec = clock.task = 1;
	clock.sample_id_all = clock.watermark = clock.use_clockid = 1;
	clock.clockid = CLOCK_MONOTONIC;
	return clock;
}

int perf_rings_open(struct perf_rings *rings, uint32_t period_ns, bool with_switches)
{
	bool has_clocks = period_ns && has_descriptors_for_clocks();
	*rings = (struct perf_rings){ .attributes = attributes_for(has_clocks ? 0 : period_ns),
				      .period_ns = period_ns,
				      .has_clocks = has_clocks };
	rings->attributes.context_switch = with_switches;
	int error = open_best_rings(rings);
	return error ? error : follow_clocks(rings, 0, PACE_CLOCKS);
}

static void descriptors_deinit(struct descriptors *descriptors)
{
	for (size_t i = 0; i < descriptors->count; i++)
		close(descriptors->items[i]);
	free(descriptors->items);
}

void perf_rings_close(struct perf_rings *rings)
{
	descriptors_deinit(&rings->followed);
	for (size_t i = 0; i < PACE_CLOCKS; i++)
		descriptors_deinit(&rings->clocks[i]);
	close_rings(rings);
	free(rings->all.items);
}

int perf_rings_follow(struct perf_rings *rings, uint32_t tid, enum pace_clock clock)
{
	int error = follow(rings, rings->attributes, tid, true, &rings->followed);
	return error ? error : follow_clocks(rings, tid, clock);
}

static void switch_all(const struct descriptors *descriptors, bool is_on)
{
	for (size_t i = 0; i < descriptors->count; i++)
		ioctl(descriptors->items[i], is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
		      0);
}

void perf_rings_change_clock(const struct perf_rings *rings, enum pace_clock from,
			     enum pace_clock to)
{
	switch_all(&rings->clocks[to], true);
	switch_all(&rings->clocks[from], false);
}

void perf_rings_stop(const struct perf_rings *rings)
{
	for (size_t i = 0; i < rings->all.count; i++)
		ioctl(rings->all.items[i].fd, PERF_EVENT_IOC_DISABLE, 0);
	switch_all(&rings->followed, false);
	for (size_t i = 0; i < PACE_CLOCKS; i++)
		switch_all(&rings->clocks[i], false);
}
