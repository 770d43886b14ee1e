#include "profile/outside/perf_rings.h"

#include "profile/outside/pace.h"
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

static struct perf_event_attr fast_attributes(const struct perf_rings *rings)
{
	struct perf_event_attr fast = rings->attributes;
	fast.sample_period /= FAST_CLOCK_RATIO;
	fast.enable_on_exec = fast.mmap = fast.mmap2 = fast.build_id = 0;
	fast.comm = fast.comm_exec = fast.task = fast.context_switch = 0;
	return fast;
}

/** Give a thread an event on each CPU, which writes to that CPU's ring. Returns 0 or an errno
 * value. */
static int follow(struct perf_rings *rings, struct perf_event_attr attributes, uint32_t tid,
		  bool is_on, struct descriptors *ret)
{
	attributes.enable_on_exec = 0;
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

static bool open_fast_clock(struct perf_rings *rings)
{
	struct rlimit descriptors = { 0 };
	getrlimit(RLIMIT_NOFILE, &descriptors);
	return 2 * rings->all.count + SPARE_DESCRIPTORS <= descriptors.rlim_cur &&
	       follow(rings, fast_attributes(rings), 0, false, &rings->fast) == 0;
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
	*rings = (struct perf_rings){ .attributes = attributes_for(period_ns) };
	rings->attributes.context_switch = with_switches;
	int error = open_best_rings(rings);
	rings->has_fast_clock = !error && period_ns && open_fast_clock(rings);
	return error;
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
	descriptors_deinit(&rings->fast);
	close_rings(rings);
	free(rings->all.items);
}

int perf_rings_follow(struct perf_rings *rings, uint32_t tid, bool is_fast)
{
	int error = follow(rings, rings->attributes, tid, true, &rings->followed);
	if (!error && rings->has_fast_clock)
		error = follow(rings, fast_attributes(rings), tid, is_fast, &rings->fast);
	return error;
}

static void switch_all(const struct descriptors *descriptors, bool is_on)
{
	for (size_t i = 0; i < descriptors->count; i++)
		ioctl(descriptors->items[i], is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
		      0);
}

void perf_rings_set_fast(const struct perf_rings *rings, bool is_fast)
{
	switch_all(&rings->fast, is_fast);
}

void perf_rings_stop(const struct perf_rings *rings)
{
	for (size_t i = 0; i < rings->all.count; i++)
		ioctl(rings->all.items[i].fd, PERF_EVENT_IOC_DISABLE, 0);
	switch_all(&rings->followed, false);
}
