#include "trace/activity/fields.h"

#include "trace/nomalloc/event.h"

const char *const wait_kind_names[WAIT_KINDS + 1] = {
	"other",  "core", "lock",   "condition", "semaphore", "barrier", "join",  "futex",
	"openmp", "pipe", "socket", "poll",	 "file",      "sleep",	 "child", "page_fault",
};

const char *const sync_op_names[SYNC_OPS + 1] = {
	"other",    "lock",  "read_lock", "unlock", "condition_wait", "signal",	    "broadcast",
	"post",	    "take",  "barrier",	  "join",   "reap",	      "futex_wait", "futex_wake",
	"write",    "read",  "poll",	  "sleep",  "team_start",     "team_enter", "team_leave",
	"team_end", "chunk", "progress",  "close",
};

#define PLACE_OF(member) offsetof(struct activity, member), sizeof(((struct activity *)0)->member)
#define FIELD(name, type, member)                  \
	{                                          \
		name, type, PLACE_OF(member), NULL \
	}
#define CHOICE(name, member, choices)                        \
	{                                                    \
		name, TYPE_CHOICE, PLACE_OF(member), choices \
	}
#define COMMON_FIELDS                                                        \
	FIELD("track", TYPE_TRACK, track), FIELD("dur_ns", TYPE_NUMBER, ns), \
		FIELD("stack", TYPE_STACK, stack)

// Files store fields by their place in these tables, so only append to them.

static const struct activity_field start_fields[] = {
	COMMON_FIELDS,
	FIELD("creator", TYPE_TRACK, start.creator),
};

static const struct activity_field end_fields[] = {
	COMMON_FIELDS,
	FIELD("cpu_ns", TYPE_NUMBER, end.cpu_ns),
	FIELD("unfinished", TYPE_NUMBER, end.unfinished),
};

static const struct activity_field sample_fields[] = {
	COMMON_FIELDS,
	FIELD("cpu", TYPE_CPU, sample.cpu),
	FIELD("count", TYPE_NUMBER, sample.count),
	FIELD("weight", TYPE_NUMBER, sample.weight),
};

static const struct activity_field wait_fields[] = {
	COMMON_FIELDS,
	CHOICE("kind", wait.kind, wait_kind_names),
	FIELD("in_line_ns", TYPE_NUMBER, wait.in_line_ns),
	FIELD("object", TYPE_IDENTITY, wait.object),
	FIELD("name", TYPE_STRING, wait.name),
	FIELD("waker", TYPE_TRACK, wait.waker),
	FIELD("waker_stack", TYPE_STACK, wait.waker_stack),
	FIELD("held", TYPE_IDENTITY, wait.held),
	FIELD("held_name", TYPE_STRING, wait.held_name),
	FIELD("unfinished", TYPE_NUMBER, wait.unfinished),
};

static const struct activity_field sync_fields[] = {
	COMMON_FIELDS,
	CHOICE("op", sync.op, sync_op_names),
	FIELD("object", TYPE_IDENTITY, sync.object),
	FIELD("other", TYPE_IDENTITY, sync.other),
	FIELD("amount", TYPE_NUMBER, sync.amount),
	FIELD("limit", TYPE_NUMBER, sync.limit),
	FIELD("peer", TYPE_TRACK, sync.peer),
	FIELD("name", TYPE_STRING, sync.name),
	FIELD("failed", TYPE_NUMBER, sync.failed),
	FIELD("merged", TYPE_NUMBER, sync.merged),
};

static const struct activity_field lock_fields[] = {
	COMMON_FIELDS,
	FIELD("object", TYPE_IDENTITY, lock.object),
	FIELD("name", TYPE_STRING, lock.name),
	FIELD("count", TYPE_NUMBER, lock.count),
	FIELD("contended", TYPE_NUMBER, lock.contended),
	FIELD("wait_ns", TYPE_NUMBER, lock.wait_ns),
	FIELD("held_ns", TYPE_NUMBER, lock.held_ns),
};

static const struct activity_field allocation_fields[] = {
	COMMON_FIELDS,
	FIELD("count", TYPE_NUMBER, allocation.count),
	FIELD("bytes", TYPE_NUMBER, allocation.bytes),
	FIELD("freed_bytes", TYPE_NUMBER, allocation.freed_bytes),
	FIELD("estimated", TYPE_NUMBER, allocation.estimated),
	FIELD("samples", TYPE_NUMBER, allocation.samples),
	FIELD("leaked_bytes", TYPE_NUMBER, allocation.leaked_bytes),
	FIELD("mapped", TYPE_NUMBER, allocation.mapped),
};

#define LAYOUT(name, fields)                     \
	{                                        \
		name, fields, ARRAY_SIZE(fields) \
	}

const struct activity_layout activity_layouts[ACTIVITY_KINDS] = {
	[ACTIVITY_THREAD_START] = LAYOUT("thread_starts", start_fields),
	[ACTIVITY_THREAD_END] = LAYOUT("thread_ends", end_fields),
	[ACTIVITY_SAMPLE] = LAYOUT("samples", sample_fields),
	[ACTIVITY_WAIT] = LAYOUT("waits", wait_fields),
	[ACTIVITY_SYNC] = LAYOUT("syncs", sync_fields),
	[ACTIVITY_LOCK_SUM] = LAYOUT("lock_sums", lock_fields),
	[ACTIVITY_ALLOCATION] = LAYOUT("allocations", allocation_fields),
};

struct activity activity_blank(enum activity_kind kind)
{
	struct activity event;
	memset(&event, 0, sizeof(event));
	event.kind = kind;
	for (size_t i = 0; i < activity_layouts[kind].count; i++)
		activity_set(&event, &activity_layouts[kind].fields[i], 0);
	return event;
}

static bool is_choice(const char *const *choices, uint64_t value)
{
	for (uint64_t i = 0; choices[i]; i++) {
		if (i == value)
			return true;
	}
	return false;
}

void activity_make_sane(struct activity *event)
{
	const struct activity_layout *layout = &activity_layouts[event->kind];
	for (size_t i = 0; i < layout->count; i++) {
		const struct activity_field *field = &layout->fields[i];
		uint64_t value = activity_get(event, field);
		if (field->type == TYPE_NUMBER && value > ACTIVITY_NUMBER_MAX)
			activity_set(event, field, ACTIVITY_NUMBER_MAX);
		else if (field->type == TYPE_CHOICE && !is_choice(field->choices, value))
			activity_set(event, field, 0);
	}
	event->time = GREATER(-TIME_MAX + ACTIVITY_NUMBER_MAX, LESSER(event->time, TIME_MAX));
	if (event->kind == ACTIVITY_SAMPLE)
		event->sample.count = GREATER(event->sample.count, 1);
	if (event->kind == ACTIVITY_WAIT)
		event->wait.in_line_ns = LESSER(event->wait.in_line_ns, event->ns);
}
