#include "gpu/agents/work.h"
#include "util/nomalloc/identity.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#define OPTIONS_READ (1u << 31)
#define LANES_CACHED 8

static unsigned options;
static uint64_t least_bytes;
static uint64_t filtered;
static bool said_filtered;

static void forget_filtered(void)
{
	filtered = 0;
	said_filtered = false;
}

unsigned work_options(void)
{
	unsigned known = LOAD(&options);
	if (LIKELY(known))
		return known;
	KEEP_ERRNO();
	char *rest = secure_getenv(WORK_VARIABLE);
	known = rest ? (unsigned)strtoul(rest, &rest, 10) : KEEP_ALL | OPTION_HASH;
	STORE(&least_bytes, rest && *rest == ':' ? strtoull(rest + 1, NULL, 10) : 0);
	if (SWAP_IF(&options, 0, known | OPTIONS_READ))
		pthread_atfork(NULL, NULL, forget_filtered);
	return known;
}

static bool leave_out(void)
{
	FETCH_ADD(&filtered, 1);
	if (!LOAD(&said_filtered) && SWAP_IF(&said_filtered, false, true))
		lever_private_mark(lever_private_label("filters are on", MARK_FILTERED, NULL),
				   NULL);
	return false;
}

bool work_keeps(unsigned kinds)
{
	return work_options() & kinds || leave_out();
}

bool work_keeps_copy(uint64_t bytes)
{
	return work_keeps(KEEP_COPY) && (bytes >= LOAD(&least_bytes) || leave_out());
}

__attribute__((destructor)) static void note_filtered(void)
{
	uint64_t count = __atomic_exchange_n(&filtered, 0, __ATOMIC_SEQ_CST);
	if (count)
		lever_private_note(
			"--gpu-calls or --min-transfer left out {} call{s} or operation{s}", count);
}

void work_put_host(struct fields *fields, const void *host, size_t size, bool ready)
{
	fields_put_hex(fields, FIELD_HOST, (uintptr_t)host);
	if (!ready || !work_hashes(size))
		return;
	int64_t start = lvr_monotonic_ns();
	fields_put_hex(fields, FIELD_HASH, hash_identity(host, size, 0) | 1);
	fields_put(fields, FIELD_HASH_NS, lvr_monotonic_ns() - start);
}

bool work_is_readable(const char *data, size_t size)
{
	char ends[2];
	struct iovec local = { ends, sizeof(ends) };
	struct iovec remote[] = { { (void *)data, 1 }, { (void *)(data + size - 1), 1 } };
	KEEP_ERRNO();
	return process_vm_readv(getpid(), &local, 1, remote, ARRAY_SIZE(remote), 0) == sizeof(ends);
}

void work_mark_part(uint64_t id, uint64_t device_address, const void *host, size_t size)
{
	struct fields fields;
	fields.size = 0;
	fields_put(&fields, FIELD_CALL, (int64_t)id);
	fields_put(&fields, FIELD_BYTES, (int64_t)size);
	fields_put_hex(&fields, FIELD_ADDRESS, device_address);
	work_put_host(&fields, host, size, true);
	lever_private_mark(lever_private_label("data of a copy", MARK_PART, NULL), &fields);
}

static void mark(const char *name, const char *category, struct work_queue queue,
		 struct fields *fields)
{
	if (queue.device != NOT_GIVEN)
		fields_put(fields, FIELD_DEVICE, queue.device);
	if (queue.number != NOT_GIVEN)
		fields_put(fields, FIELD_QUEUE, queue.number);
	lever_private_mark(lever_private_label(name, category, NULL), fields);
}

void work_mark_event(uint64_t call, struct work_queue queue, uint64_t event)
{
	struct fields fields;
	fields.size = 0;
	fields_put(&fields, FIELD_CALL, (int64_t)call);
	fields_put_hex(&fields, FIELD_EVENT, event);
	mark("event", MARK_EVENT, queue, &fields);
}

void work_mark_event_wait(uint64_t call, enum waiter waiter, struct work_queue own, uint64_t event)
{
	struct fields fields;
	fields.size = 0;
	fields_put(&fields, FIELD_CALL, (int64_t)call);
	fields_put(&fields, FIELD_WAITER, waiter);
	fields_put_hex(&fields, FIELD_EVENT, event);
	mark("wait for event", MARK_WAIT, own, &fields);
}

void work_mark_queue_wait(uint64_t call, enum waiter waiter, struct work_queue own, int64_t awaited)
{
	struct fields fields;
	fields.size = 0;
	fields_put(&fields, FIELD_CALL, (int64_t)call);
	fields_put(&fields, FIELD_WAITER, waiter);
	if (awaited != NOT_GIVEN)
		fields_put(&fields, FIELD_AWAITED_QUEUE, awaited);
	mark("wait for queue", MARK_WAIT, own, &fields);
}

void work_mark_queue(struct work_queue queue, enum queue_flag flags)
{
	struct fields fields;
	fields.size = 0;
	fields_put(&fields, FIELD_QUEUE_FLAGS, flags);
	mark("queue", MARK_QUEUE, queue, &fields);
}

void work_mark_given_out(uint64_t device_address)
{
	struct fields fields;
	fields.size = 0;
	if (device_address)
		fields_put_hex(&fields, FIELD_ADDRESS, device_address);
	mark("device address given out", MARK_GIVEN_OUT, NO_QUEUE, &fields);
}

uint32_t work_lane(const char *api, int device, const char *queue, int64_t number)
{
	static __thread struct {
		const char *queue;
		int64_t number;
		int device;
		uint32_t lane;
	} cache[LANES_CACHED];

	number = queue ? number : -1;
	__typeof__(*cache) *entry =
		&cache[((uint64_t)number + (unsigned)device * 3) % LANES_CACHED];
	if (entry->lane && entry->queue == queue && entry->number == number &&
	    entry->device == device)
		return entry->lane;

	char name[96];
	int size = snprintf(name, sizeof(name), "%s device %d", api, device);
	if (queue && number < 0)
		snprintf(name + size, sizeof(name) - (size_t)size, " default %s", queue);
	else if (queue)
		snprintf(name + size, sizeof(name) - (size_t)size, " %s %lld", queue,
			 (long long)number);
	*entry = (__typeof__(*cache)){ queue, number, device, lever_private_lane(name, 0) };
	return entry->lane;
}
