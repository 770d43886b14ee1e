/*
 * Where perf is denied, a thread's time off the CPU is the wall time less its CPU time. A reading
 * of that is a system call, so the agent makes at most one in 100 us. A call between readings is
 * taken to have waited for all of its length but a usual cost, and the next reading corrects both
 * the total and that cost.
 */
#include "profile/waits/state.h"

#define WAIT_MIN_NS 2000 // In a call.
#define UNPLACED_MIN_NS 20000 // Less than this outside calls is left for a later wait to take.
#define SURE_WAIT_NS 200000
#define COST_MIN_NS 500
#define COST_MAX_NS 50000
#define COST_STEP_MAX_NS 500
#define COST_DAMPING 8
#define SILENCE_NS (50 * NS_PER_MS) // A running thread has a tick more often than this.

/** The time that it was off the CPU, up to its last reading, and that no wait has taken. */
static int64_t owed_ns(const struct traced_thread *thread)
{
	return thread->unplaced_ns - (thread->off_ns - thread->off_ns_then);
}

static void add_reading(struct traced_thread *thread, const struct log_clock *reading)
{
	if (thread->clock_at && reading->cpu_ns >= thread->cpu_ns &&
	    reading->at >= thread->clock_at)
		thread->unplaced_ns = owed_ns(thread) + (reading->at - thread->clock_at) -
				      (reading->cpu_ns - thread->cpu_ns);
	else
		thread->unplaced_ns = 0;
	thread->off_ns_then = thread->off_ns;
	thread->clock_at = GREATER(reading->at, 1);
	thread->cpu_ns = GREATER(reading->cpu_ns, 0);
}

/** Make a wait of up to `ns` that ends at `time`. */
static void place(struct waits *waits, struct traced_thread *thread, int64_t time, int64_t ns,
		  enum thread_state state)
{
	if (ns > 0 && time > thread->since) {
		thread_leave_cpu(waits, thread, time - ns, state);
		thread_enter_cpu(waits, thread, time);
	}
	thread->since = GREATER(thread->since, time);
}

void cpu_clock_take(struct waits *waits, struct traced_thread *thread,
		    const struct log_clock *reading)
{
	add_reading(thread, reading);
	if (waits->options.sees_switches)
		return;
	int64_t ns = owed_ns(thread);
	place(waits, thread, reading->at, ns >= UNPLACED_MIN_NS ? ns : 0,
	      reading->head.flags & CLOCK_SLEPT ? THREAD_BLOCKED : THREAD_IN_LINE);
}

static bool has_blocked(const struct log_call *call, uint8_t clock_flags, int64_t ns)
{
	const struct call_traits *traits = &call_traits[call_kind_of(call)];
	if (clock_flags & (CLOCK_SLEPT | CLOCK_RAN_ON))
		return clock_flags & CLOCK_SLEPT;
	// A call that wakes a thread is apt to be preempted by it.
	return traits->only_waits || traits->wait == WAIT_FILE || traits->wait == WAIT_OPENMP ||
	       (traits->op == SYNC_WRITE && ns >= SURE_WAIT_NS);
}

void cpu_clock_end_call(struct waits *waits, struct traced_thread *thread,
			const struct log_clock *reading)
{
	const struct log_call *call = &thread->call;
	thread->since = GREATER(thread->since, call->head.time);
	int64_t length = call->end - thread->since,
		cost = GREATER(thread->call_cost_ns, COST_MIN_NS);
	int64_t ns = call_traits[call_kind_of(call)].only_waits && length >= WAIT_MIN_NS ?
			     GREATER(length - cost, 0) :
			     0;
	if (reading) {
		add_reading(thread, reading);
		int64_t step = (ns - owed_ns(thread)) / (thread->guessed_calls + 1) / COST_DAMPING;
		step = GREATER(LESSER(step, COST_STEP_MAX_NS), -COST_STEP_MAX_NS);
		thread->call_cost_ns =
			LESSER(cost + (ns || thread->guessed_calls ? step : 0), COST_MAX_NS);
		thread->guessed_calls = 0;
		ns = length >= WAIT_MIN_NS ? owed_ns(thread) : 0;
	} else {
		thread->guessed_calls += ns > 0;
	}
	place(waits, thread, call->end, ns,
	      has_blocked(call, reading ? reading->head.flags : 0, ns) ? THREAD_BLOCKED :
									 THREAD_IN_LINE);
}

void cpu_clock_end_thread(struct waits *waits, struct traced_thread *thread, int64_t time)
{
	bool is_waiting =
		thread->call.head.time && call_traits[call_kind_of(&thread->call)].only_waits;
	if (is_waiting || time - thread->since >= SILENCE_NS)
		thread_leave_cpu(waits, thread, thread->call.head.time, THREAD_BLOCKED);
}
