#include "profile/outside/perf_events.h"

#include "profile/outside/pace.h"
#include "profile/outside/thinning.h"
#include "util/machine.h"
#include "util/memory.h"
#include "util/nomalloc/perf.h"
#include "util/nomalloc/sort.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define RING_BYTES_MAX (8u << 20)
#define RING_BYTES_MIN (128u << 10)
#define ALL_RINGS_BYTES_MAX (256u << 20)
#define WAKEUP_BYTES_MAX (1u << 20)
#define STACK_BYTES_MAX 65024u // A record's size has 16 bits.
#define RING_SAMPLES_MIN 16
#define QUEUE_BYTES_MAX (256u << 20)
#define REST_MS 20
#define HURRIED_REST_MS 1
#define RELIEF_THREADS 8
#define RELIEF_REST_MS 40
#define CROWD_THREADS_PER_CPU 8
#define HURRY_NS (200 * NS_PER_MS)
#define SETTLE_NS NS_PER_MS // A record is in its ring by this long after its time.
#define SPARE_DESCRIPTORS 256

// The kernel writes the registers in the order of their numbers.
#ifdef __x86_64__
#define REGISTERS (1ull << PERF_REG_X86_BP | 1ull << PERF_REG_X86_SP | 1ull << PERF_REG_X86_IP)
struct registers {
	uint64_t fp, sp, pc;
};
#else
#define REGISTERS                                                                             \
	(1ull << PERF_REG_ARM64_X29 | 1ull << PERF_REG_ARM64_LR | 1ull << PERF_REG_ARM64_SP | \
	 1ull << PERF_REG_ARM64_PC)
struct registers {
	uint64_t fp, link, sp, pc;
};
#endif

/** Starts the body of a sample, and ends that of any other record. */
struct sample_id {
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, unused;
};

struct sample_head {
	struct sample_id id;
	uint64_t period, abi;
};

struct ring {
	int cpu, fd, fast_fd;
	struct perf_event_mmap_page *control; // The data follow, a page on.
};

struct records {
	struct perf_record **items;
	size_t count, capacity;
};

struct descriptors {
	int *items;
	size_t count, capacity;
};

struct perf_events {
	struct perf_event_attr attributes;
	VECTOR(struct ring) rings;
	size_t ring_bytes;
	bool has_fast_clock;
	struct pace pace; // The mover's, as are these two.
	struct thinning thinning;
	uint32_t weight; // Of the sample that was admitted last, in periods.
	uint32_t own_pid;
	uint32_t *doorbell;
	int stop_fd;
	struct crew mover, relief;
	int64_t threads; // Of the command, as far as the records have told.
	int64_t hurry_until, moved_at;

	pthread_mutex_t lock; // Of the rings' contents, and of these:
	struct descriptors followed, followed_fast; // Of threads that were running already.
	struct records queue;
	struct buffer switches; // They are many and small, and so are kept apart.
	uint64_t moved, lost;
	int64_t latest; // The time of the latest record that was moved.
	int64_t complete_until; // No record from before this is left in a ring.

	size_t queued_bytes; // Atomic. It includes `waiting`.
	struct records waiting; // The reader's: taken from the queue, but past `complete_until`.
	struct buffer waiting_switches, spare;
};

/** Copy from a ring, in which the bytes may wrap around. Returns the position after them. */
static uint64_t copy_out(const struct perf_events *events, const struct ring *ring, uint64_t at,
			 void *to, size_t size)
{
	const char *data = (const char *)ring->control + getpagesize();
	size_t offset = at % events->ring_bytes, first = LESSER(size, events->ring_bytes - offset);
	memcpy(mempcpy(to, data + offset, first), data, size - first);
	return at + size;
}

static size_t record_bytes(const struct perf_record *record)
{
	const struct perf_sample *sample = (const void *)record->body;
	return sizeof(*record) + (record->header.type == PERF_RECORD_SAMPLE ?
					  sizeof(*sample) + sample->stack_size :
					  record->header.size);
}

static struct perf_record *decode_sample(const struct perf_events *events, const struct ring *ring,
					 uint64_t at)
{
	struct sample_head head;
	struct registers registers = { 0 };
	uint64_t room, used = 0;
	at = copy_out(events, ring, at, &head, sizeof(head));
	if (head.abi != PERF_SAMPLE_REGS_ABI_NONE)
		at = copy_out(events, ring, at, &registers, sizeof(registers));
	at = copy_out(events, ring, at, &room, sizeof(room));
	if (room)
		copy_out(events, ring, at + room, &used, sizeof(used));

	struct perf_record *record =
		reallocate(NULL, sizeof(*record) + sizeof(struct perf_sample) + used, 1);
	struct perf_sample *sample = (void *)record->body;
	record->time = (int64_t)head.id.time;
	*sample = (struct perf_sample){
		.pid = head.id.pid,
		.tid = head.id.tid,
		.cpu = head.id.cpu,
		.period_ns = (uint32_t)LESSER(head.period * events->weight, UINT32_MAX),
		.frame = { registers.pc, registers.sp, registers.fp },
#ifndef __x86_64__
		.link = registers.link,
#endif
		.is_32_bit = head.abi == PERF_SAMPLE_REGS_ABI_32,
		.stack_size = used,
	};
	copy_out(events, ring, at, sample->stack, used);
	return record;
}

static struct perf_record *copy_record(const struct perf_events *events, const struct ring *ring,
				       uint64_t at, size_t size)
{
	struct perf_record *record = allocate(sizeof(*record) + size, 1);
	struct sample_id id;
	copy_out(events, ring, at, record->body, size);
	copy_out(events, ring, at + size - sizeof(id), &id, sizeof(id));
	record->time = (int64_t)id.time;
	return record;
}

static void move_switch(struct perf_events *events, const struct ring *ring, uint16_t misc,
			uint64_t body)
{
	struct sample_id id;
	copy_out(events, ring, body, &id, sizeof(id));
	struct task_switch change = { (int64_t)id.time, id.tid,
				      !(misc & PERF_RECORD_MISC_SWITCH_OUT) ? SWITCH_IN :
				      misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ?
									      SWITCH_PREEMPTED :
									      SWITCH_BLOCKED };
	if (events->switches.size > QUEUE_BYTES_MAX) {
		events->lost++;
		return;
	}
	must(lvr_buffer_append(&events->switches, &change, sizeof(change)));
	events->latest = GREATER(events->latest, change.time);
	events->moved++;
}

/** Whether to pass a record on. It counts those that are lost. */
static bool admit(struct perf_events *events, const struct ring *ring, uint32_t type, uint64_t body)
{
	events->pace.exits += type == PERF_RECORD_EXIT;
	events->threads += (type == PERF_RECORD_FORK) - (type == PERF_RECORD_EXIT);
	if (type == PERF_RECORD_LOST) {
		uint64_t id_and_count[2];
		copy_out(events, ring, body, id_and_count, sizeof(id_and_count));
		events->lost += id_and_count[1];
		return false;
	}
	if (type != PERF_RECORD_SAMPLE)
		return true;
	struct sample_head head;
	copy_out(events, ring, body, &head, sizeof(head));
	if (head.id.pid == events->own_pid ||
	    !pace_accepts(&events->pace, (int64_t)head.id.time, (uint32_t)head.period))
		return false;
	events->weight = thinning_weight(&events->thinning);
	if (!events->weight)
		return false;
	bool has_room = LOAD(&events->queued_bytes) <= QUEUE_BYTES_MAX;
	events->lost += !has_room;
	return has_room;
}

static void move_ring(struct perf_events *events, const struct ring *ring)
{
	struct perf_event_header header;
	uint64_t end = LOAD(&ring->control->data_head);
	for (uint64_t at = ring->control->data_tail; at < end; at += header.size) {
		uint64_t body = copy_out(events, ring, at, &header, sizeof(header));
		bool is_sample = header.type == PERF_RECORD_SAMPLE;
		if (header.type == PERF_RECORD_SWITCH) {
			move_switch(events, ring, header.misc, body);
			continue;
		}
		if (!admit(events, ring, header.type, body))
			continue;
		struct perf_record *record =
			is_sample ? decode_sample(events, ring, body) :
				    copy_record(events, ring, body, header.size - sizeof(header));
		record->header = header;
		record->number = events->moved++;
		events->latest = GREATER(events->latest, record->time);
		FETCH_ADD(&events->queued_bytes, record_bytes(record));
		VECTOR_PUSH(&events->queue, record);
	}
	STORE(&ring->control->data_tail, end);
}

static bool is_behind(const struct perf_events *events)
{
	for (size_t i = 0; i < events->rings.count; i++) {
		const struct perf_event_mmap_page *control = events->rings.items[i].control;
		if (LOAD(&control->data_head) - control->data_tail > events->ring_bytes / 4 * 3)
			return true;
	}
	return LOAD(&events->queued_bytes) > QUEUE_BYTES_MAX / 4;
}

/**
 * A sample may depend on a mapping that was recorded on another CPU, just after that ring was read.
 * The second pass finds whatever came before the records of the first.
 */
static bool move_all(struct perf_events *events)
{
	pthread_mutex_lock(&events->lock);
	uint64_t before = events->moved;
	bool had_more = events->latest > events->complete_until;
	int64_t now = lvr_monotonic_ns(), settled = now - SETTLE_NS;
	STORE(&events->moved_at, now);
	thinning_review(&events->thinning, is_behind(events), now);
	for (int pass = 0; pass < 2; pass++) {
		events->complete_until = GREATER(events->latest, settled);
		for (size_t i = 0; i < events->rings.count; i++)
			move_ring(events, &events->rings.items[i]);
	}
	bool has_news = events->moved != before || had_more;
	pthread_mutex_unlock(&events->lock);
	return has_news;
}

/** Call it with the lock held. */
static void review_pace(struct perf_events *events)
{
	if (!events->has_fast_clock || !pace_review(&events->pace, lvr_monotonic_ns()))
		return;
	unsigned long request =
		pace_is_fast(&events->pace) ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
	for (size_t i = 0; i < events->rings.count; i++)
		ioctl(events->rings.items[i].fast_fd, request, 0);
	for (size_t i = 0; i < events->followed_fast.count; i++)
		ioctl(events->followed_fast.items[i], request, 0);
}

/** In a crowd, a thread may wait for a core for longer than a ring lasts. Of several, one will not.
 */
static void *relieve(void *argument)
{
	struct perf_events *events = argument;
	machine_wake_promptly();
	while (poll(&(struct pollfd){ events->stop_fd, POLLIN, 0 }, 1, RELIEF_REST_MS) <= 0) {
		if (lvr_monotonic_ns() - LOAD(&events->moved_at) >= REST_MS * NS_PER_MS &&
		    move_all(events))
			lvr_futex_bump(events->doorbell);
	}
	return NULL;
}

static void *keep_moving(void *argument)
{
	struct perf_events *events = argument;
	machine_wake_promptly();
	pthread_mutex_lock(&events->lock); // Held until the rings are open.
	size_t count = events->rings.count;
	pthread_mutex_unlock(&events->lock);

	unsigned cores = machine_cores();
	AUTO_FREE struct pollfd *watched = allocate(count + 1, sizeof(*watched));
	for (size_t i = 0; i < count; i++)
		watched[i] = (struct pollfd){ events->rings.items[i].fd, POLLIN, 0 };
	watched[count] = (struct pollfd){ events->stop_fd, POLLIN, 0 };
	while (!watched[count].revents) {
		bool hurried = lvr_monotonic_ns() < LOAD(&events->hurry_until);
		poll(watched, count + 1, hurried ? HURRIED_REST_MS : REST_MS);
		if (move_all(events))
			lvr_futex_bump(events->doorbell);
		pthread_mutex_lock(&events->lock);
		review_pace(events);
		bool is_crowded = events->threads > CROWD_THREADS_PER_CPU * (int64_t)cores;
		pthread_mutex_unlock(&events->lock);
		if (is_crowded && !events->relief.count)
			crew_start(&events->relief, RELIEF_THREADS, relieve, events);
	}
	crew_join(&events->relief);
	return NULL;
}

/** A `tid` of 0 is the calling thread. */
static int open_event(const struct perf_event_attr *attributes, uint32_t tid, int cpu)
{
	return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void close_rings(struct perf_events *events)
{
	for (size_t i = 0; i < events->rings.count; i++) {
		const struct ring *ring = &events->rings.items[i];
		if (ring->control != MAP_FAILED)
			munmap(ring->control, events->ring_bytes + (size_t)getpagesize());
		if (ring->fast_fd >= 0)
			close(ring->fast_fd);
		close(ring->fd);
	}
	events->rings.count = 0;
}

/** Returns 0 or an errno value; ENOMEM if smaller rings may do. */
static int open_rings(struct perf_events *events, int cpus)
{
	struct perf_event_attr *attributes = &events->attributes;
	attributes->wakeup_watermark = LESSER(WAKEUP_BYTES_MAX, (uint32_t)events->ring_bytes / 4);
	attributes->sample_stack_user =
		LESSER(STACK_BYTES_MAX, (uint32_t)events->ring_bytes / RING_SAMPLES_MIN);
	for (int cpu = 0; cpu < cpus; cpu++) {
		struct ring ring = { cpu, open_event(attributes, 0, cpu), -1, MAP_FAILED };
		if (ring.fd < 0 && errno == ENODEV) // That CPU is offline.
			continue;
		if (ring.fd < 0)
			return errno;
		ring.control = mmap(NULL, events->ring_bytes + (size_t)getpagesize(),
				    PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd, 0);
		VECTOR_PUSH(&events->rings, ring);
		if (ring.control == MAP_FAILED)
			return ENOMEM;
	}
	return events->rings.count ? 0 : ENODEV;
}

/** Ask for the most, and then for less, as far as the kernel and the user's limits demand. */
static int open_best_rings(struct perf_events *events)
{
	struct perf_event_attr *attributes = &events->attributes;
	int cpus = (int)sysconf(_SC_NPROCESSORS_CONF), error;
	events->ring_bytes = RING_BYTES_MAX;
	while (events->ring_bytes * (size_t)cpus > ALL_RINGS_BYTES_MAX &&
	       events->ring_bytes > RING_BYTES_MIN)
		events->ring_bytes /= 2;
	while ((error = open_rings(events, cpus))) {
		close_rings(events);
		if (error == EACCES && !attributes->exclude_kernel)
			attributes->exclude_kernel = 1;
		else if (error == EINVAL && attributes->build_id) // Before Linux 5.12.
			attributes->build_id = 0;
		else if (error == ENOMEM && events->ring_bytes > RING_BYTES_MIN)
			events->ring_bytes /= 2;
		else
			break;
	}
	return error;
}

static struct perf_event_attr fast_attributes(const struct perf_events *events)
{
	struct perf_event_attr fast = events->attributes;
	fast.sample_period /= FAST_CLOCK_RATIO;
	fast.enable_on_exec = fast.mmap = fast.mmap2 = fast.build_id = 0;
	fast.comm = fast.comm_exec = fast.task = fast.context_switch = 0;
	return fast;
}

static bool open_fast_clock(struct perf_events *events)
{
	struct perf_event_attr fast = fast_attributes(events);
	struct rlimit descriptors = { 0 };
	getrlimit(RLIMIT_NOFILE, &descriptors);
	if (2 * events->rings.count + SPARE_DESCRIPTORS > descriptors.rlim_cur)
		return false;
	for (size_t i = 0; i < events->rings.count; i++) {
		struct ring *ring = &events->rings.items[i];
		ring->fast_fd = open_event(&fast, 0, ring->cpu);
		if (ring->fast_fd < 0 ||
		    ioctl(ring->fast_fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
			return false;
	}
	return true;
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

int perf_events_create(uint32_t period_ns, bool with_switches, uint32_t *doorbell,
		       struct perf_events **ret)
{
	int stop_fd = eventfd(0, EFD_CLOEXEC);
	if (stop_fd < 0)
		return errno;
	struct perf_events *events = allocate(1, sizeof(*events));
	events->attributes = attributes_for(period_ns);
	events->attributes.context_switch = with_switches;
	events->pace.period_ns = period_ns;
	events->own_pid = (uint32_t)getpid();
	events->doorbell = doorbell;
	events->stop_fd = stop_fd;
	pthread_mutex_init(&events->lock, NULL);

	// The thread comes first, so that it does not inherit the events.
	pthread_mutex_lock(&events->lock);
	crew_start(&events->mover, 1, keep_moving, events);
	int error = events->mover.count ? open_best_rings(events) : EAGAIN;
	events->has_fast_clock = !error && period_ns && open_fast_clock(events);
	pthread_mutex_unlock(&events->lock);
	if (error)
		perf_events_destroy(events);
	else
		*ret = events;
	return error;
}

/** Give a thread an event on each CPU, which writes to that CPU's ring. Returns 0 or an errno
 * value. */
static int follow(struct perf_events *events, struct perf_event_attr attributes, uint32_t tid,
		  bool is_on, struct descriptors *ret)
{
	attributes.enable_on_exec = 0;
	for (size_t i = 0; i < events->rings.count; i++) {
		const struct ring *ring = &events->rings.items[i];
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

int perf_events_follow(struct perf_events *events, uint32_t tid)
{
	pthread_mutex_lock(&events->lock);
	int error = follow(events, events->attributes, tid, true, &events->followed);
	if (!error && events->has_fast_clock)
		error = follow(events, fast_attributes(events), tid, pace_is_fast(&events->pace),
			       &events->followed_fast);
	pthread_mutex_unlock(&events->lock);
	return error;
}

bool perf_events_saw_start(struct perf_events *events, uint32_t tid)
{
	bool found = false;
	move_all(events);
	pthread_mutex_lock(&events->lock);
	for (size_t i = 0; i < events->queue.count; i++) {
		const struct perf_record *record = events->queue.items[i];
		const uint32_t *ids = (const void *)record->body; // Two pids, and then the new tid.
		found |= record->header.type == PERF_RECORD_FORK && ids[2] == tid;
	}
	pthread_mutex_unlock(&events->lock);
	return found;
}

bool perf_events_see_kernel(const struct perf_events *events)
{
	return !events->attributes.exclude_kernel;
}

void perf_events_hurry(struct perf_events *events)
{
	STORE(&events->hurry_until, lvr_monotonic_ns() + HURRY_NS);
}

void perf_events_stop(struct perf_events *events)
{
	if (!events->mover.count)
		return;
	for (size_t i = 0; i < events->rings.count; i++)
		ioctl(events->rings.items[i].fd, PERF_EVENT_IOC_DISABLE, 0);
	for (size_t i = 0; i < events->followed.count; i++)
		ioctl(events->followed.items[i], PERF_EVENT_IOC_DISABLE, 0);
	eventfd_write(events->stop_fd, 1);
	crew_join(&events->mover);
	events->mover.count = 0;
	pthread_mutex_lock(&events->lock);
	events->complete_until = INT64_MAX;
	pthread_mutex_unlock(&events->lock);
}

static int by_time(const void *left, const void *right)
{
	const struct perf_record *a = *(struct perf_record *const *)left;
	const struct perf_record *b = *(struct perf_record *const *)right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->number, b->number);
}

static int by_switch_time(const void *left, const void *right)
{
	return COMPARE(((const struct task_switch *)left)->time,
		       ((const struct task_switch *)right)->time);
}

/** Take what has been moved, and sort it. Returns how many records were lost. */
static uint64_t collect(struct perf_events *events, int64_t *until)
{
	struct records *waiting = &events->waiting;
	struct buffer *switches = &events->waiting_switches;
	pthread_mutex_lock(&events->lock);
	for (size_t i = 0; i < events->queue.count; i++)
		VECTOR_PUSH(waiting, events->queue.items[i]);
	if (events->switches.size)
		must(lvr_buffer_append(switches, events->switches.data, events->switches.size));
	*until = LESSER(*until, events->complete_until);
	uint64_t lost = events->lost;
	events->queue.count = events->switches.size = events->lost = 0;
	pthread_mutex_unlock(&events->lock);

	VECTOR_SORT(waiting, by_time);
	must(lvr_buffer_reserve(&events->spare, switches->size / 2));
	sort_items(switches->data, BUFFER_COUNT(switches, struct task_switch),
		   sizeof(struct task_switch), by_switch_time, events->spare.data);
	return lost;
}

/** Pass on the switches from number `next` that are no later than `until`. Returns the next one. */
static size_t read_switches(const struct buffer *switches, size_t next, int64_t until,
			    const struct perf_reader *reader)
{
	const struct task_switch *items = BUFFER_ITEMS(switches, struct task_switch);
	for (; next < BUFFER_COUNT(switches, struct task_switch) && items[next].time <= until;
	     next++)
		reader->take_switch(reader->context, &items[next]);
	return next;
}

uint64_t perf_events_read(struct perf_events *events, const struct perf_reader *reader,
			  int64_t *until)
{
	uint64_t lost = collect(events, until);
	struct records *waiting = &events->waiting;
	struct buffer *switches = &events->waiting_switches;
	size_t kept = 0, next_switch = 0;
	for (size_t i = 0; i < waiting->count; i++) {
		struct perf_record *record = waiting->items[i];
		if (record->time > *until) {
			waiting->items[kept++] = record;
			continue;
		}
		next_switch = read_switches(switches, next_switch, record->time, reader);
		reader->take(reader->context, record);
		FETCH_SUB(&events->queued_bytes, record_bytes(record));
		free(record);
	}
	waiting->count = kept;
	size_t done =
		read_switches(switches, next_switch, *until, reader) * sizeof(struct task_switch);
	switches->size -= done;
	if (done)
		memmove(switches->data, switches->data + done, switches->size);
	return lost;
}

static void records_deinit(struct records *records)
{
	for (size_t i = 0; i < records->count; i++)
		free(records->items[i]);
	free(records->items);
}

static void descriptors_deinit(struct descriptors *descriptors)
{
	for (size_t i = 0; i < descriptors->count; i++)
		close(descriptors->items[i]);
	free(descriptors->items);
}

void perf_events_destroy(struct perf_events *events)
{
	perf_events_stop(events);
	descriptors_deinit(&events->followed);
	descriptors_deinit(&events->followed_fast);
	close_rings(events);
	close(events->stop_fd);
	records_deinit(&events->queue);
	records_deinit(&events->waiting);
	lvr_buffer_deinit(&events->switches);
	lvr_buffer_deinit(&events->waiting_switches);
	lvr_buffer_deinit(&events->spare);
	pthread_mutex_destroy(&events->lock);
	free(events->rings.items);
	free(events);
}
