/* The beginnings and ends of threads and processes. */
#include "profile/agent/recorder/lives.h"

#include "profile/agent/recorder/descriptors.h"
#include "profile/agent/recorder/note.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BATCH_MAX 32

__thread struct recorder *lvr_recorder, *lvr_call_recorder;

static struct recorder *recorders;
static size_t recorder_count;
static uint32_t pid;

/** They come in batches, as changing the address space holds up the process's other threads. */
static struct recorder *add_recorders(void)
{
	size_t count = LESSER(LOAD(&recorder_count) + 1, BATCH_MAX);
	struct recorder *batch = lvr_pages(count * sizeof(*batch));
	if (!batch)
		return NULL;
	// A child that is made without fork(), and so without its handlers, must not log as we do.
	if (!lvr_is_filtered())
		madvise(batch, count * sizeof(*batch), MADV_WIPEONFORK);
	FETCH_ADD(&recorder_count, count);
	batch->taken = 1;
	struct recorder *last = batch;
	for (; last < batch + count - 1; last++)
		last->next = last + 1;
	do
		last->next = LOAD(&recorders);
	while (!SWAP_IF(&recorders, last->next, batch));
	return batch;
}

static struct recorder *take_recorder(void)
{
	struct recorder *self = LOAD(&recorders);
	while (self && (LOAD(&self->taken) || !SWAP_IF(&self->taken, 0, 1)))
		self = self->next;
	if (!self)
		return add_recorders();
	memset(&self->on, 0, offsetof(struct recorder, unset) - offsetof(struct recorder, on));
	return self;
}

static void log_start(struct recorder *self, const struct parent_thread *parent)
{
	lvr_clock_log(self, true);
	struct log_start start = {
		.head = { .type = LOG_START, .time = recorder_now(self) },
		.program = lvr_stack_program(),
	};
	if (parent) {
		start.head.stack = (uint32_t)parent->role;
		start.creator = (uint32_t)(parent->role >> 32);
		start.created_at = parent->at;
	} else if (self->reads_clocks) {
		start.creator = (uint32_t)getppid();
	}
	STREAM_ADD(self, &start);
}

void lvr_on_thread_start(const struct parent_thread *parent, const void *routine)
{
	if (!routine) {
		pid = (uint32_t)getpid();
		if (lvr_recorder) // The thread that forked may be within a call.
			lvr_recorder->on = false;
		lvr_recorder = lvr_call_recorder = recorders = NULL;
		recorder_count = 0;
	}
	if (parent ? !lvr_log : !lvr_log_join())
		return;
	struct recorder *self = take_recorder();
	if (self)
		self->tid = lvr_agent_tid();
	if (!self || !lvr_stream_open(self, pid)) {
		FETCH_ADD(&lvr_log->tallies[LOG_UNRECORDED_THREADS], 1);
		return;
	}
	self->on = true;
	self->reads_clocks = lvr_log->reads_clocks;
	self->ns_per_tick = lvr_log->ns_per_tick;
	self->anchor_span = self->ns_per_tick ? ((uint64_t)ANCHOR_NS << 32) / self->ns_per_tick : 0;
	self->period = 1;
	log_start(self, parent);
	if (!routine)
		lvr_copies_start(self);
	if (!parent && lvr_log->records_calls)
		lvr_stdio_hook();
	lvr_recorder = self;
	lvr_call_recorder = lvr_log->records_calls ? self : NULL;
}

void lvr_on_create(struct frame caller, struct parent_thread *ret)
{
	struct recorder *self = lvr_recorder;
	*ret = (struct parent_thread){ .at = lvr_monotonic_ns() };
	if (!recorder_enter(self))
		return;
	const struct call_site *site = site_of(self, &caller);
	struct log_head create = { .type = LOG_CREATE,
				   .stack = site ? site->id : 0,
				   .time = ret->at = recorder_now(self) };
	lvr_stream_add(self, &create, sizeof(create), NULL, 0);
	ret->role = (uint64_t)self->tid << 32 | create.stack;
	recorder_leave(self);
}

void lvr_on_thread_end(void)
{
	struct recorder *self = lvr_recorder;
	// It may have been cancelled within the agent.
	if (self)
		self->inside = 0;
	if (!recorder_enter(self))
		return;
	lvr_sums_finish(self);
	lvr_clock_log(self, false);
	struct log_number end = { { .type = LOG_END, .time = recorder_now(self) }, pthread_self() };
	STREAM_ADD(self, &end);
	lvr_recorder = lvr_call_recorder = NULL;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	lvr_stream_close(self);
	STORE(&self->taken, 0);
}

void lvr_recorder_exit(void)
{
	struct recorder *self = lvr_recorder;
	if (!recorder_enter(self))
		return;
	// The child of a vfork() has its parent's memory.
	if ((uint32_t)getpid() == pid) {
		lvr_clock_log(self, false);
		struct log_head exit = { .type = LOG_EXIT, .time = recorder_now(self) };
		lvr_stream_add(self, &exit, sizeof(exit), NULL, 0);
	}
	recorder_leave(self);
}

uint32_t lvr_recorder_pid(void)
{
	return pid;
}

WRAPPER note_function lever_private_log_note;

bool lever_private_log_note(struct frame caller, const uint64_t values[NOTE_VALUES])
{
	// The constructors of the program's libraries run before ours, and allocate.
	if (UNLIKELY(!lvr_recorder) && environ)
		lvr_agent_start();
	struct recorder *self = lvr_recorder;
	if (!recorder_enter(self))
		return false;
	// Whoever logs notes limits their cost, so each gets its whole stack.
	const struct call_site *site = caller.pc ? site_find(self, &caller) : NULL;
	if (caller.pc && !site) {
		lvr_site_await_tables(self, &caller);
		site = lvr_site_add(self, &caller, true);
	}
	struct log_note *note = stream_reserve(self, sizeof(*note));
	if (note) {
		note->head = (struct log_head){ sizeof(*note), LOG_NOTE, 0, site ? site->id : 0,
						recorder_now(self) };
		memcpy(note->values, values, sizeof(note->values));
		stream_commit(self, sizeof(*note));
	}
	recorder_leave(self);
	return note;
}
