#include "profile/outside/perf_events.h"

#include "profile/outside/perf_drain.h"
#include "util/machine.h"
#include "util/nomalloc/proc.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define REST_MS 20
#define HURRIED_REST_MS 1
#define RELIEF_THREADS 8
#define RELIEF_REST_MS 40
#define CROWD_THREADS_PER_CPU 8
#define LOADAVG_FIELD_READY 4 // See proc(5).
#define HEAP_PAD_BYTES (32 << 20)
#define HURRY_NS (200 * NS_PER_MS)

struct perf_events {
	uint32_t *doorbell;
	int stop_fd;
	struct crew mover, relief;
	int64_t hurry_until, moved_at;

	pthread_mutex_t lock; // Of changes to the rings, and of the drain's queue.
	struct perf_rings rings;
	struct perf_drain drain;

	struct perf_queue waiting; // The reader's: taken from the drain, but too late to read yet.
};

/** True if the reader should be woken. */
static bool move_all(struct perf_events *events)
{
	bool is_urgent = perf_drain_take(&events->drain, &events->rings);
	STORE(&events->moved_at, lvr_monotonic_ns());
	return is_urgent;
}

/** Of the whole machine, those that have a core or are in line for one. */
static int64_t count_ready_threads(void)
{
	char text[128];
	const char *at = lvr_read_text("/proc/loadavg", text, sizeof(text)) ? text : NULL;
	for (int field = 1; at && field < LOADAVG_FIELD_READY; field++)
		at = strchr(at + 1, ' ');
	return at ? strtoll(at, NULL, 10) : 0;
}

/** Call it with the lock held. True if the command has enough threads to make a crowd. */
static bool review_pace(struct perf_events *events, unsigned cores)
{
	struct pace *pace = &events->drain.pace;
	// Once there is a crowd, it takes far fewer to keep its clock.
	int64_t most = (int64_t)cores * (pace->is_crowded ? 2 : CROWD_THREADS_PER_CPU);
	bool has_many = events->drain.threads > most;
	if (events->rings.has_clocks &&
	    pace_review(pace, lvr_monotonic_ns(), has_many && count_ready_threads() > most))
		perf_rings_change_clock(&events->rings, pace->earlier_clock, pace->clock);
	return has_many;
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
	size_t count = events->rings.all.count;
	pthread_mutex_unlock(&events->lock);

	unsigned cores = machine_cores();
	AUTO_FREE struct pollfd *watched = allocate(count + 1, sizeof(*watched));
	for (size_t i = 0; i < count; i++)
		watched[i] = (struct pollfd){ events->rings.all.items[i].fd, POLLIN, 0 };
	watched[count] = (struct pollfd){ events->stop_fd, POLLIN, 0 };
	while (!watched[count].revents) {
		bool hurried = lvr_monotonic_ns() < LOAD(&events->hurry_until);
		poll(watched, count + 1, hurried ? HURRIED_REST_MS : REST_MS);
		if (move_all(events) || hurried)
			lvr_futex_bump(events->doorbell);
		pthread_mutex_lock(&events->lock);
		perf_drain_admit(&events->drain);
		bool is_crowded = review_pace(events, cores);
		pthread_mutex_unlock(&events->lock);
		if (is_crowded && !events->relief.count)
			crew_start(&events->relief, RELIEF_THREADS, relieve, events);
	}
	crew_join(&events->relief);
	return NULL;
}

int perf_events_create(uint32_t period_ns, bool with_switches, uint32_t *doorbell,
		       struct perf_events **ret)
{
	int stop_fd = eventfd(0, EFD_CLOEXEC);
	if (stop_fd < 0)
		return errno;
	struct perf_events *events = allocate(1, sizeof(*events));
	perf_drain_init(&events->drain, period_ns);
	events->doorbell = doorbell;
	events->stop_fd = stop_fd;
	pthread_mutex_init(&events->lock, NULL);

	// Growing a heap takes the address space's lock, which a thread with no core may be
	// holding.
	mallopt(M_TOP_PAD, HEAP_PAD_BYTES);

	// The thread comes first, so that it does not inherit the events.
	pthread_mutex_lock(&events->lock);
	crew_start(&events->mover, 1, keep_moving, events);
	int error = events->mover.count ?
			    perf_rings_open(&events->rings, period_ns, with_switches) :
			    EAGAIN;
	if (!events->rings.has_clocks)
		events->drain.pace.clock = PACE_DEEP;
	pthread_mutex_unlock(&events->lock);
	if (error)
		perf_events_destroy(events);
	else
		*ret = events;
	return error;
}

int perf_events_follow(struct perf_events *events, uint32_t tid)
{
	pthread_mutex_lock(&events->lock);
	int error = perf_rings_follow(&events->rings, tid, events->drain.pace.clock);
	pthread_mutex_unlock(&events->lock);
	return error;
}

bool perf_events_saw_start(struct perf_events *events, uint32_t tid)
{
	bool found = false;
	move_all(events);
	pthread_mutex_lock(&events->lock);
	perf_drain_admit(&events->drain);
	for (size_t i = 0; i < events->drain.queue.records.count; i++) {
		const struct perf_record *record = events->drain.queue.records.items[i];
		const uint32_t *ids = (const void *)record->body; // Two pids, and then the new tid.
		found |= record->header.type == PERF_RECORD_FORK && ids[2] == tid;
	}
	pthread_mutex_unlock(&events->lock);
	return found;
}

bool perf_events_see_kernel(const struct perf_events *events)
{
	return !events->rings.attributes.exclude_kernel;
}

void perf_events_hurry(struct perf_events *events)
{
	STORE(&events->hurry_until, lvr_monotonic_ns() + HURRY_NS);
}

void perf_events_stop(struct perf_events *events)
{
	if (!events->mover.count)
		return;
	perf_rings_stop(&events->rings);
	eventfd_write(events->stop_fd, 1);
	crew_join(&events->mover);
	events->mover.count = 0;
	move_all(events);
	pthread_mutex_lock(&events->lock);
	events->drain.complete_until = INT64_MAX;
	pthread_mutex_unlock(&events->lock);
}

uint64_t perf_events_read(struct perf_events *events, const struct perf_reader *reader,
			  int64_t *until)
{
	struct perf_drain *drain = &events->drain;
	pthread_mutex_lock(&events->lock);
	uint64_t lost = perf_drain_hand_over(drain, &events->waiting);
	*until = LESSER(*until, drain->complete_until);
	pthread_mutex_unlock(&events->lock);
	perf_queue_read(&events->waiting, reader, *until, &drain->queued_bytes);
	return lost;
}

void perf_events_destroy(struct perf_events *events)
{
	perf_events_stop(events);
	perf_rings_close(&events->rings);
	close(events->stop_fd);
	perf_drain_deinit(&events->drain);
	perf_queue_deinit(&events->waiting);
	pthread_mutex_destroy(&events->lock);
	free(events);
}
