/* The thread's clocks, and its samples where perf does not take those. */
#include "profile/agent/recorder/recorder.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define EXPLAINED_NS 200000 // Why it was off the CPU is worth a system call from this long on.

int64_t lvr_recorder_anchor(struct recorder *self)
{
	// An interrupt between the two readings would put every time near them out.
	for (int tries = 0; tries < 3; tries++) {
		uint64_t before = self->ns_per_tick ? counter_read() : 0;
		self->anchor_ns = lvr_monotonic_ns();
		self->anchor_ticks = self->ns_per_tick ? counter_read() : 0;
		if (self->anchor_ticks - before <= self->anchor_span / (ANCHOR_NS / 1000))
			break;
	}
	return self->anchor_ns;
}

static enum clock_flag ask_whether_slept(struct recorder *self)
{
	struct rusage usage = { 0 };
	getrusage(RUSAGE_THREAD, &usage);
	bool slept = usage.ru_nvcsw - self->sleeps > self->sleeps_in_calls;
	bool is_sure = slept || !self->sleeps_in_calls;
	self->sleeps = usage.ru_nvcsw;
	self->sleeps_in_calls = 0;
	return slept ? CLOCK_SLEPT : is_sure ? CLOCK_RAN_ON : 0;
}

void lvr_clock_log(struct recorder *self, bool ends_call)
{
	int saved = errno;
	struct timespec cpu = { 0 };
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
	// Reading it makes the scheduler check the thread's slice, so it is often preempted just
	// then.
	struct log_clock clock = { .head.type = LOG_CLOCK,
				   .at = recorder_now(self),
				   .cpu_ns = cpu.tv_sec * NS_PER_S + cpu.tv_nsec };
	clock.head.time = ends_call ? 0 : clock.at;
	clock.head.flags = ends_call ? CLOCK_AFTER_CALL : 0;
	if (self->reads_clocks && self->clock_at &&
	    clock.at - self->clock_at - (clock.cpu_ns - self->cpu_ns) >= EXPLAINED_NS)
		clock.head.flags |= ask_whether_slept(self);
	else if (self->clock_at)
		self->sleeps_in_calls += ends_call;
	self->clock_at = clock.at;
	self->cpu_ns = clock.cpu_ns;
	STREAM_ADD(self, &clock);
	errno = saved;
}

void lvr_on_tick(const struct tick *tick)
{
	struct recorder *self = lvr_recorder;
	if (!self)
		return;
	// The time of a tick that lands within the agent goes to the next one.
	int64_t *weight_ns = &self->unsampled_ns[tick->in_kernel];
	*weight_ns += tick->weight_ns;
	if (self->inside || !recorder_enter_at(self, 0))
		return;
	// Within a call, a reading could not tell the call's waiting from what came before it.
	// The call's start goes first, as a stream is in order of time.
	struct log_call begun = self->block->open;
	begun.end = begun.due = 0;
	if (begun.head.time)
		STREAM_ADD(self, &begun);
	else if (clock_is_due(self, recorder_now(self)))
		lvr_clock_log(self, false);
	struct log_sample sample = {
		.head = { .type = LOG_SAMPLE, .flags = tick->in_kernel ? SAMPLE_IN_KERNEL : 0 },
		.weight_ns = lvr_log->records_samples ? *weight_ns : 0,
	};
	NEXT(syscall)(SYS_prctl, PR_GET_NAME, sample.thread);
	sample.head.time = recorder_now(self);
	if (!sample.weight_ns || lvr_site_log_interrupted(self, tick->context))
		STREAM_ADD(self, &sample);
	*weight_ns = 0;
	recorder_leave(self);
}
