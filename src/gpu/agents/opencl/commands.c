/*
 * Enqueued work, until its event has its times. They are polled when the program itself waits, and
 * by a timer: an event's callback may come after clFinish() has returned, and so after the exit.
 */
#include "gpu/agents/opencl/opencl.h"
#include "gpu/agents/ticker.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define COLLECT_EVERY 256

struct pending {
	struct pending *next;
	struct command command;
	size_t size;
	uint8_t fields[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pending *first, **last = &first;
static size_t arrivals; // Commands that write to the host's memory.
static size_t count, collect_at = COLLECT_EVERY;
static uint64_t untimed;
static pid_t owner;
static bool distrusted;

/** From each device's clock to ours. It moves only as far as each command's call demands. */
static struct {
	bool known;
	int64_t ns;
} offsets[DEVICES_MAX];

static bool writes_to_host(const struct command *command)
{
	return command->arriving || command->writes_anywhere;
}

static bool read_time(cl_event event, cl_profiling_info name, int64_t *ret)
{
	return below.clGetEventProfilingInfo(event, name, sizeof(*ret), ret, NULL) == CL_SUCCESS &&
	       *ret > 0 && *ret < INT64_MAX / 2;
}

static void record(const struct pending *pending, cl_int status)
{
	const struct command *command = &pending->command;
	int64_t queued, start, end;
	if (status < 0 || !read_time(command->event, CL_PROFILING_COMMAND_QUEUED, &queued) ||
	    !read_time(command->event, CL_PROFILING_COMMAND_START, &start) ||
	    !read_time(command->event, CL_PROFILING_COMMAND_END, &end) || end < start) {
		untimed++;
		return;
	}
	__typeof__(*offsets) *offset = &offsets[command->queue.device];
	int64_t least = command->called - queued, most = command->returned - queued;
	offset->ns = !offset->known || offset->ns < least ? least : LESSER(offset->ns, most);
	offset->known = true;

	struct fields fields;
	fields.size = pending->size;
	memcpy(fields.data, pending->fields, pending->size);
	if (command->arriving)
		work_put_host(&fields, command->arriving, command->size,
			      owner && work_hashes(command->size) && !LOAD(&distrusted) &&
				      work_is_readable(command->arriving, command->size));
	fields_put(&fields, FIELD_DEVICE, command->queue.device);
	fields_put(&fields, FIELD_QUEUE, command->queue.number);
	struct agent_span span = {
		.label = command->label,
		.lane = work_lane("OpenCL", command->queue.device, "queue", command->queue.number),
		.start = start + offset->ns,
		.end = end + offset->ns,
		.cause = command->cause,
	};
	lever_private_span(&span, &fields);
}

void commands_collect(void)
{
	struct pending *over = NULL;
	pthread_mutex_lock(&lock);
	// A bit for each queue, modulo 64, that has an unfinished command. Most queues run in
	// order, so their later commands need not be asked about.
	uint64_t busy = 0;
	for (last = &first; *last;) {
		struct pending *pending = *last;
		uint64_t queue = 1ull << (unsigned)pending->command.queue.number % 64;
		cl_int status = CL_QUEUED;
		if (!(busy & queue) || !owner || pending->command.arriving ||
		    pending->command.queue.out_of_order)
			below.clGetEventInfo(pending->command.event,
					     CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status),
					     &status, NULL);
		if (status > CL_COMPLETE) {
			busy |= queue;
			last = &pending->next;
			continue;
		}
		record(pending, status);
		*last = pending->next;
		pending->next = over;
		over = pending;
		count--;
		arrivals -= writes_to_host(&pending->command);
	}
	collect_at = 2 * count + COLLECT_EVERY;
	pthread_mutex_unlock(&lock);

	// Outside the lock, since a release may run the program's callbacks.
	for (struct pending *next; over; over = next) {
		next = over->next;
		below.clReleaseEvent(over->command.event);
		free(over);
	}
}

bool commands_will_fill(const void *host, size_t size)
{
	uintptr_t start = (uintptr_t)host;
	bool fills = false;
	pthread_mutex_lock(&lock);
	for (const struct pending *at = arrivals ? first : NULL; at && !fills; at = at->next) {
		uintptr_t other = (uintptr_t)at->command.arriving;
		fills = at->command.writes_anywhere ||
			(other && other < start + size && start < other + at->command.size);
	}
	pthread_mutex_unlock(&lock);
	return fills;
}

void commands_distrust(void)
{
	STORE(&distrusted, true);
}

static void finish(void)
{
	if (owner != getpid())
		return;
	ticker_stop();
	owner = 0;
	commands_collect();
	if (untimed + count)
		lever_private_note(
			"left out {} OpenCL command{s} with no times: failed, or not over at exit",
			untimed + count);
}

void commands_add(const struct command *command, const struct fields *fields)
{
	static bool watching;
	struct pending *pending = malloc(sizeof(*pending) + fields->size);
	if (pending) {
		*pending = (struct pending){ .command = *command, .size = fields->size };
		memcpy(pending->fields, fields->data, fields->size);
	} else {
		below.clReleaseEvent(command->event);
	}

	pthread_mutex_lock(&lock);
	if (!watching) {
		// This late, so that it runs before the runtime's own handlers.
		watching = atexit(finish) == 0;
		owner = getpid();
		ticker_start(
			commands_collect,
			"{} OpenCL program{s} ended without exit(), so the device work of the last 0.2 s is missing");
	}
	if (pending) {
		*last = pending;
		last = &pending->next;
		arrivals += writes_to_host(command);
	}
	untimed += !pending;
	bool due = (count += pending != NULL) >= collect_at;
	pthread_mutex_unlock(&lock);
	if (due)
		commands_collect();
}
