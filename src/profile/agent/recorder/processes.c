/* The recorder's wrappers of children and signals. */
#include "profile/agent/recorder/calls.h"
#include "profile/agent/recorder/descriptors.h"
#include "profile/agent/recorder/lives.h"

static void end_reap(struct open_call *call, pid_t pid)
{
	call_fail_if(call, pid < 0);
	call->record.other = (uint64_t)GREATER(pid, 0);
	if (!pid) // pclose() closes a descriptor behind our back.
		lvr_descriptors_forget_all();
}

static uint64_t signals_of(uint32_t pid)
{
	return hash_mix(pid, CALL_AWAIT_SIGNAL) | OBJECT_SHARED;
}

#define REAPS(is_any, call, pid) RECORDS(CALL_REAP, call, end_reap(&about, pid), .amount = (is_any))

#define EXCHANGES(call)                                                    \
	RECORDS(CALL_AWAIT_SIGNAL, call, (void)0, .flags = CALL_WAIT_ONLY, \
		.object = signals_of(lvr_recorder_pid()))

#define KILLS(pid, call) \
	RECORDS(CALL_SEND_SIGNAL, call, (void)0, .object = signals_of((uint32_t)(pid)))

static void end_process(struct frame caller)
{
	(void)caller;
	lvr_recorder_exit();
}

#include "profile/agent/wrappers/processes.h"
