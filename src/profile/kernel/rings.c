#include "profile/kernel/rings.h"

#include "profile/bpf/recorder/records.h"
#include "util/machine.h"
#include "util/memory.h"
#include "util/nomalloc/sort.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#define RING_BYTES_MAX (4u << 20)
#define RING_BYTES_MIN (256u << 10)
#define ALL_RINGS_BYTES_MAX (256u << 20)
#define QUEUE_BYTES_MAX (256u << 20)
#define REST_MS 25
#define HURRIED_REST_MS 2 // While stacks are being copied for want of a table.

struct queued {
	int64_t time;
	size_t offset; // Of a struct perf_record.
};

struct queue {
	VECTOR(char) bytes;
	VECTOR(struct queued) records;
};

struct rings {
	struct perf_buffer *buffer;
	uint32_t *doorbell;
	int stop_fd;
	struct crew mover;
	bool hurried;

	pthread_mutex_t lock; // Of these:
	struct queue moved;
	uint64_t lost;
	int64_t complete_until; // No record from before this is left in a ring.

	struct queue taken, early; // The reader's. The early ones are past `complete_until`.
	VECTOR(struct queued) spare;
};

static size_t record_bytes(const struct perf_event_header *header)
{
	return sizeof(struct perf_record) + ALIGN8(header->size);
}

/** The header's `size` is that of the body. */
static void push(struct queue *queue, int64_t time, struct perf_event_header header,
		 const void *body)
{
	size_t offset = queue->bytes.count;
	queue->bytes.count += record_bytes(&header);
	VECTOR_RESERVE(&queue->bytes, queue->bytes.count);
	VECTOR_PUSH(&queue->records, (struct queued){ time, offset });
	struct perf_record *record = (void *)(queue->bytes.items + offset);
	*record = (struct perf_record){ .time = time, .header = header };
	memcpy(record->body, body, header.size);
}

static enum bpf_perf_event_ret move_record(void *context, int cpu, struct perf_event_header *event)
{
	struct rings *rings = context;
	struct perf_event_header header = *event;
	const uint64_t *words = (const void *)(event + 1);
	size_t size = header.size - sizeof(header);
	(void)cpu;
	if (header.type == PERF_RECORD_LOST) {
		rings->lost += words[1];
	} else if (rings->moved.bytes.count > QUEUE_BYTES_MAX) {
		rings->lost++;
	} else if (header.type == PERF_RECORD_SAMPLE) {
		// Its time, the size of its data in 32 bits, and the data.
		const char *data = (const char *)(words + 1) + sizeof(uint32_t);
		uint16_t type;
		memcpy(&type, data, sizeof(type));
		rings->hurried |= type == REPORT_COPY;
		header.size = (uint16_t)(size - (size_t)(data - (const char *)words));
		push(&rings->moved, (int64_t)words[0], header, data);
	} else {
		// Any other record ends with its time.
		header.size = (uint16_t)size;
		push(&rings->moved, (int64_t)words[size / sizeof(*words) - 1], header, words);
	}
	return LIBBPF_PERF_EVENT_CONT;
}

/** Whatever a record from before `until` depends on was written before then, and so is moved too.
 */
static bool move_all(struct rings *rings, int64_t until)
{
	pthread_mutex_lock(&rings->lock);
	perf_buffer__consume(rings->buffer);
	rings->complete_until = until;
	bool has_records = rings->moved.records.count;
	pthread_mutex_unlock(&rings->lock);
	return has_records;
}

static void *keep_moving(void *argument)
{
	struct rings *rings = argument;
	struct pollfd watched[] = { { rings->stop_fd, POLLIN, 0 },
				    { perf_buffer__epoll_fd(rings->buffer), POLLIN, 0 } };
	while (!watched[0].revents) {
		poll(watched, ARRAY_SIZE(watched), rings->hurried ? HURRIED_REST_MS : REST_MS);
		rings->hurried = false;
		if (move_all(rings, lvr_monotonic_ns()))
			lvr_futex_bump(rings->doorbell);
	}
	return NULL;
}

static struct perf_buffer *open_buffer(struct rings *rings, int map_fd, size_t ring_bytes)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attributes),
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
		.wakeup_watermark = (uint32_t)ring_bytes / 4,
		.clockid = CLOCK_MONOTONIC,
	};
	attributes.mmap = attributes.mmap2 = attributes.build_id = 1;
	attributes.comm = attributes.comm_exec = attributes.task = 1;
	attributes.sample_id_all = attributes.watermark = attributes.use_clockid = 1;
	return perf_buffer__new_raw(map_fd, ring_bytes / (size_t)getpagesize(), &attributes,
				    move_record, rings, NULL);
}

struct rings *rings_create(int map_fd, uint32_t *doorbell)
{
	struct rings *rings = allocate(1, sizeof(*rings));
	rings->doorbell = doorbell;
	rings->hurried = true;
	pthread_mutex_init(&rings->lock, NULL);
	rings->stop_fd = eventfd(0, EFD_CLOEXEC);
	// Without CAP_IPC_LOCK, the kernel allows only small ones.
	for (size_t bytes = RING_BYTES_MAX;
	     rings->stop_fd >= 0 && !rings->buffer && bytes >= RING_BYTES_MIN; bytes /= 2) {
		if (bytes == RING_BYTES_MIN ||
		    bytes * (size_t)libbpf_num_possible_cpus() <= ALL_RINGS_BYTES_MAX)
			rings->buffer = open_buffer(rings, map_fd, bytes);
	}
	if (rings->buffer)
		crew_start(&rings->mover, 1, keep_moving, rings);
	if (rings->mover.count)
		return rings;
	int error = rings->buffer ? EAGAIN : errno;
	rings_destroy(rings);
	errno = error;
	return NULL;
}

void rings_stop(struct rings *rings)
{
	if (!rings->mover.count)
		return;
	eventfd_write(rings->stop_fd, 1);
	crew_join(&rings->mover);
	rings->mover.count = 0;
	move_all(rings, INT64_MAX);
}

static void queue_deinit(struct queue *queue)
{
	free(queue->bytes.items);
	free(queue->records.items);
}

void rings_destroy(struct rings *rings)
{
	if (!rings)
		return;
	rings_stop(rings);
	perf_buffer__free(rings->buffer);
	if (rings->stop_fd >= 0)
		close(rings->stop_fd);
	queue_deinit(&rings->moved);
	queue_deinit(&rings->taken);
	queue_deinit(&rings->early);
	free(rings->spare.items);
	pthread_mutex_destroy(&rings->lock);
	free(rings);
}

static const struct perf_record *record_at(const struct queue *queue, size_t number)
{
	return (const void *)(queue->bytes.items + queue->records.items[number].offset);
}

/** Move the records from number `first` on to the end of another queue, and drop the rest. */
static void hand_over(struct queue *from, size_t first, struct queue *to)
{
	for (size_t i = first; i < from->records.count; i++) {
		const struct perf_record *record = record_at(from, i);
		push(to, record->time, record->header, record->body);
	}
	from->records.count = from->bytes.count = 0;
}

static int by_time(const void *left, const void *right)
{
	return COMPARE(((const struct queued *)left)->time, ((const struct queued *)right)->time);
}

uint64_t rings_read(struct rings *rings,
		    void (*take)(void *context, const struct perf_record *record), void *context,
		    int64_t *until)
{
	struct queue *taken = &rings->taken, emptied = *taken;
	pthread_mutex_lock(&rings->lock);
	*taken = rings->moved;
	rings->moved = emptied;
	*until = LESSER(*until, rings->complete_until);
	uint64_t lost = rings->lost;
	rings->lost = 0;
	pthread_mutex_unlock(&rings->lock);

	hand_over(&rings->early, 0, taken);
	size_t count = taken->records.count, done = 0;
	VECTOR_RESERVE(&rings->spare, count / 2 + 1);
	sort_items(taken->records.items, count, sizeof(struct queued), by_time, rings->spare.items);
	while (done < count && taken->records.items[done].time <= *until)
		take(context, record_at(taken, done++));
	hand_over(taken, done, &rings->early);
	return lost;
}
