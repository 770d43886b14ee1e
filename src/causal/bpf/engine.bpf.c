/*
 * The kernel engine. The scheduler says who wakes whom, whatever the way of blocking, and a task
 * in debt is paused on its core at a clock tick or at a system call.
 */
#include "causal/bpf/account.h"
#include "causal/bpf/scope.h"
#include "causal/bpf/stacks.h"
#include "causal/bpf/waits.h"
#include "profile/bpf/interrupts.h"
#include "runtime/shm/hint.h"
#include "runtime/shm/spinning.h"

// The kernel lends its tracing helpers only to programs whose licence agrees with its own.
char LICENSE[] SEC("license") = "Dual MIT/GPL";

// A task that makes system calls more often than this has a high rate: its stack is not hashed.
#define CALL_SPACING_NS 10000
#define TICK_ROOM_NS 100000 // What a pause leaves of a tick's period.
#define DEFICIT_PERIODS 8 // How much of what samples took back a tick may leave unpaid.
#define SLEEPER_NS (20 * NS_PER_MS) // A task that has blocked within this is taken to do so often.
#define QUEUED_MIN_NS 100000 // A woken task that waits longer for its core did not preempt.

INLINE bool enter(struct hook *hook, struct task_state *me)
{
	if (!me || !me->on || me->busy || !hook_init(hook, me))
		return false;
	STORE(&me->busy, true);
	hook->now = (int64_t)bpf_ktime_get_ns();
	return true;
}

INLINE int leave(struct hook *hook)
{
	STORE(&hook->me->busy, false);
	return 0;
}

INLINE void start_context(struct hook *hook, uint64_t variant)
{
	struct task_state *me = hook->me;
	bool high_rate = ++me->calls > hook->shm->period_ns / CALL_SPACING_NS || me->high_rate;
	me->context = high_rate ? hash_mix(me->call_pc, me->call_sp) : hash_calls(me, hook->now);
	me->context += variant * 2;
	me->context_at = hook->now;
}

INLINE struct wakeup *wakeup_at(struct hook *hook, uint64_t number)
{
	return &hook->shm->experiments.delays.wakeups[WITHIN(number, WAKEUPS_MAX)];
}

INLINE void visit(struct hook *hook, uint64_t number, enum hint kind)
{
	struct point *point = &hook->shm->experiments.points[WITHIN(number, POINTS_MAX)];
	point_visit(point, (enum visit)(kind - HINT_PROGRESS),
		    hook->me->account.at - hook->me->account.delay);
	advance_if_due(hook);
}

/** A spinner goes on from the virtual time of whoever let it go. */
INLINE void end_spin(struct hook *hook, bool by_peer)
{
	struct task_state *me = hook->me;
	struct wakeup *wakeup = wakeup_at(hook, me->spin_wakeup - 1);
	int64_t most = me->spin_delay + hook->now - me->spin_since;
	if (me->spin_wakeup && LOAD(&wakeup->at) > me->spin_since)
		most = LESSER(most, LOAD(&wakeup->delay));
	if (by_peer)
		waive(hook, most - me->account.delay);
	me->spinning = false;
}

enum origin { FROM_CALL, FROM_HINT, FROM_PROBE };

/**
 * At a system call or a hint, which others may notice: pay, and start a new context. It is not
 * static, so that it is verified only once.
 */
__attribute__((noinline)) int act(struct task_state *me, uint32_t kind, uint64_t value,
				  uint64_t variant, uint32_t origin)
{
	struct hook hook;
	if (!enter(&hook, me))
		return 0;
	if (me->spinning && kind == HINT_WOKE)
		end_spin(&hook, !value);
	if (me->spinning)
		return leave(&hook);

	// A uprobe's cost is allowed for in the report.
	uint32_t untimed_ns = origin == FROM_CALL ? hook.kernel->hook_cost_ns :
			      origin == FROM_HINT ? hook.kernel->hint_cost_ns :
						    0;
	// Before the pause, so that what hashing the stack costs is taken off the clock too.
	me->in_call = origin == FROM_CALL;
	if (kind != HINT_SPIN && kind != HINT_WOKE)
		start_context(&hook, variant);
	if (kind == HINT_ACT && !value && put_off_account(&hook, untimed_ns))
		return leave(&hook);

	bool is_active = account(&hook);
	advance_if_due(&hook);
	if (is_active)
		pay(KERNEL_PAUSE_MAX_NS, 0);
	if (kind == HINT_ACT && value) {
		virtual_time_signal(&me->account, wakeup_at(&hook, value - 1));
	} else if (kind == HINT_SPIN) {
		me->spinning = true;
		me->spin_wakeup = (uint32_t)value;
		me->spin_since = me->account.at;
		me->spin_delay = me->account.delay;
	} else if (kind >= HINT_PROGRESS && kind <= HINT_END) {
		visit(&hook, value, kind);
	}
	if (is_active) {
		resume(&hook);
		note_own_cost(me, me->account.at, untimed_ns);
	}
	return leave(&hook);
}

INLINE void note_call(struct task_state *me, struct pt_regs *registers)
{
	me->call_pc = REGISTER_PC(registers);
	me->call_sp = REGISTER_SP(registers);
}

SEC("tp_btf/sys_enter")
int BPF_PROG(on_call, struct pt_regs *registers, long number)
{
	struct task_state *me = own_state();
	if (!me)
		return 0;
	uint64_t arguments[] = ARGUMENTS(registers);
	note_call(me, registers);
	if (maps_code(number, arguments)) {
		struct task_state *first = state_of(bpf_get_current_task_btf()->group_leader);
		if (first)
			first->space.key = 0;
	}
	if (number != SYSCALL_GETTID || arguments[0] != HINT_MAGIC)
		act(me, HINT_ACT, 0, (uint64_t)number, FROM_CALL);
	else if (arguments[1] == HINT_ZONES)
		me->zones_at = arguments[2];
	else
		act(me, (uint32_t)arguments[1], arguments[2], arguments[3], FROM_HINT);
	return 0;
}

SEC("uprobe")
int on_progress(void *registers)
{
	uint64_t point = bpf_get_attach_cookie(registers);
	struct task_state *me = own_state();
	if (!me)
		return 0;
	note_call(me, (struct pt_regs *)bpf_task_pt_regs(bpf_get_current_task_btf()));
	act(me, HINT_PROGRESS, point, point, FROM_PROBE);
	return 0;
}

SEC("tp_btf/sys_exit")
int BPF_PROG(on_return)
{
	struct hook hook;
	struct task_state *me = own_state();
	if (!me || !me->in_call || !enter(&hook, me))
		return 0;
	bool waited = me->waited_ns;
	me->in_call = waited; // Waits are settled in the call's own context.
	me->context_at = hook.now;
	if (!waited && put_off_account(&hook, hook.kernel->hook_cost_ns))
		return leave(&hook);

	bool is_active = account(&hook);
	if (waited)
		settle_waits(hook.now);
	me->waited_ns = me->wait_earned_ns = 0;
	me->in_call = false;
	if (is_active) {
		pay(KERNEL_PAUSE_MAX_NS, 0);
		resume(&hook);
		note_own_cost(me, me->account.at, hook.kernel->hook_cost_ns);
	}
	return leave(&hook);
}

/** After walk_user(): whether the current task is in a spin loop of the program's own. */
__attribute__((noinline)) int is_spinning(struct task_state *me)
{
	struct sampler_shm *shm = get_shm();
	if (me && shm && stack_spins(shm, me->walk.frames, me->walk.depth))
		return true;
	struct pt_regs *registers = (struct pt_regs *)bpf_task_pt_regs(bpf_get_current_task_btf());
	union code_around code = { 0 };
	bpf_probe_read_user(&code, sizeof(code),
			    (void *)(REGISTER_PC(registers) - CODE_AROUND_BYTES));
	return me && !me->in_call && spins(&code);
}

SEC("perf_event")
int on_tick(void *event)
{
	struct hook hook;
	struct cpu *cpu = own_cpu();
	if (!cpu)
		return 0;
	uint32_t paused = cpu->last_pause_ns;
	cpu->last_pause_ns = 0;
	if (!enter(&hook, review_scope(bpf_get_current_task_btf())))
		return 0;
	struct task_state *me = hook.me;
	uint32_t period = hook.shm->period_ns, target = stage_target(&hook.shm->experiments);
	me->high_rate = me->calls > period / CALL_SPACING_NS;
	me->calls = 0;
	if (me->spinning)
		return leave(&hook);

	bool is_active = account(&hook);
	// The last tick's pause took that much out of this one's period.
	uint32_t weight = period - LESSER(paused, period - 1);
	if (walk_user(target & TARGET_WAIT_BIT ? 0 : target, false, hook.now)) {
		walk_extras(&hook, event);
		learn(target, weight, is_active, hook.now);
		give_sample(weight, 0, hook.now);
	} else {
		FETCH_ADD(&hook.kernel->early_samples, 1);
		FETCH_ADD(&hook.shm->experiments.dropped_ns, weight);
	}
	advance_if_due(&hook);
	int64_t most = LOAD(&delays_of(&hook)->most), earned = most - me->most_at_tick;
	me->most_at_tick = most;
	if (!is_active)
		return leave(&hook);

	// A spin loop that no agent announced is taken to wait for a peer. Any other task pays, but
	// not for what its own samples took back: that would tie the next sample to this one.
	if (is_spinning(me)) {
		waive(&hook, period);
		FETCH_ADD(&hook.shm->experiments.unseen_ns, LESSER(earned, 2 * (int64_t)period));
	} else if (most_delay(hook.now) - LESSER(GREATER(me->peak, me->account.delay),
						 me->account.delay + DEFICIT_PERIODS * period) >=
		   NEGLIGIBLE_NS) {
		// Pausing here means more interrupts for the same work, and those cost time too.
		cpu->last_pause_ns =
			(uint32_t)pay(period - TICK_ROOM_NS, hook.kernel->interrupt_share);
	}
	resume(&hook);
	return leave(&hook);
}

__attribute__((noinline)) int switch_out(uint32_t blocks)
{
	struct hook hook = { .now = (int64_t)bpf_ktime_get_ns() };
	if (!hook_init(&hook, own_state()))
		return 0;
	struct task_state *me = hook.me;
	bool is_active = me->on && account(&hook);
	if (!is_active) {
		me->account.core = bpf_get_smp_processor_id();
		me->account.core_spent = core_at(delays_of(&hook), me->account.core)->spent;
	}
	me->most_when_preempted = is_active && !blocks ? most_delay(hook.now) : me->account.delay;
	STORE(&core_at(delays_of(&hook), me->account.core)->rate, 0);
	me->woken_at = 0;
	me->blocked_at = blocks ? hook.now : 0;
	if (blocks && me->on) {
		me->children = 0;
		begin_wait(hook.now);
	}
	return 0;
}

/**
 * Pauses use CPU time, and a fair scheduler makes up for that by leaving the core to other
 * programs. So as much of `ns` behind them as the task has paused for lately is a part of those
 * pauses.
 */
INLINE int64_t excuse_queueing(struct task_state *me, int64_t ns)
{
	ns = GREATER(0, LESSER(ns, me->paused_ns));
	me->paused_ns -= ns;
	return ns;
}

INLINE void switch_in(struct hook *hook, bool core_was_idle)
{
	struct task_state *me = hook->me;
	struct virtual_time *own = &me->account;
	struct delays *delays = delays_of(hook);
	uint32_t number = bpf_get_smp_processor_id();
	struct core *core = core_at(delays, number);
	int64_t off = hook->now - own->at, earned = 0;
	bool blocked = me->blocked_at;
	me->blocked_at = 0;
	me->slept_at = blocked ? hook->now : me->slept_at;
	if (is_idle(hook)) {
		virtual_time_skip(own, delays, hook->now);
		me->paused_ns = 0;
		return;
	}
	if (blocked && me->woken_at) {
		int64_t behind_peers = core_busy_since(core, me->woken_at);
		waive(hook, behind_peers);
		if (!behind_peers && !core_was_idle && hook->now - me->woken_at > QUEUED_MIN_NS)
			earned = excuse_queueing(me, hook->now - me->woken_at);
	} else if (!blocked && own->core == number && core->owner == own->id) {
		// Only tasks that are out of scope have run here. That counts as running: had the
		// code been shorter, less would have been lost.
		int64_t floor = LOAD(&delays->floor);
		int64_t rise = most_delay(hook->now) - GREATER(me->most_when_preempted, floor);
		int64_t displaced = virtual_time_displaced(own, off, rise);
		me->paused_ns = GREATER(me->paused_ns - displaced, -PAUSED_MEMORY_NS);
		earned = scaled(off, own->rate) + displaced;
		// A task that never blocks gets the same share of the core whether it pauses or
		// not.
		if (hook->now - me->slept_at < SLEEPER_NS)
			earned += excuse_queueing(me, off - earned);
	} else if (!blocked) {
		waive(hook, virtual_time_queued(own, delays, off));
		// What tasks out of scope have taken since a peer ran counts as running too.
		earned = core_was_idle ? 0 : scaled(core_left_for(core, hook->now, off), own->rate);
	}
	virtual_time_charge(own, delays, hook->now, number, earned);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *previous, struct task_struct *next)
{
	forget_interrupts();
	if (state_of(previous))
		switch_out(!preempted && previous->__state);
	struct hook hook;
	if (hook_init(&hook, review_scope(next))) {
		hook.now = (int64_t)bpf_ktime_get_ns();
		switch_in(&hook, !previous->pid);
	}
	return 0;
}

SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
	struct hook hook;
	if (!hook_init(&hook, state_of(task)) || !hook.me->on || !hook.me->blocked_at ||
	    hook.me->woken_at)
		return 0;
	struct task_state *me = hook.me, *waker = is_in_interrupt() ? 0 : own_state();
	hook.now = me->woken_at = (int64_t)bpf_ktime_get_ns();
	int64_t waited = hook.now - me->blocked_at;
	bool by_peer = waker && waker->on;
	// It goes on from its waker's virtual time, if that is later than its own.
	if (by_peer)
		virtual_time_waive(&me->account, waited, delay_at(waker, hook.now));
	end_wait(&hook, waited, !by_peer);
	return 0;
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
	struct scope_shm *scope = get_scope();
	struct task_state *creator = state_of(parent);
	if (!scope || (creator ? !creator->on :
				 !scope->adopting || (uint32_t)parent->tgid != scope->tool ||
					 child->tgid == parent->tgid))
		return 0;
	int64_t now = (int64_t)bpf_ktime_get_ns();
	struct hook hook;
	struct task_state *state = add_task(child, now);
	if (!hook_init(&hook, state))
		return 0;
	state->blocked_at = state->woken_at = now;
	if (child->tgid != parent->tgid)
		FETCH_ADD(&hook.shm->tallies[SHM_PROCESSES], 1);
	note_descent(state, creator, child->tgid != parent->tgid);
	if (!creator)
		return 0;
	state->account.delay = delay_at(creator, now);
	state->role = hash_mix(creator->role, ++creator->children);
	state->context = creator->context + 2;
	state->space = creator->space;
	state->zones_at = child->tgid != parent->tgid ? creator->zones_at : 0;
	return 0;
}

/** Take a process that ends off the list of pids, as another may get its pid. */
SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
	struct scope_shm *scope = get_scope();
	struct task_state *state = state_of(task);
	if (!scope || !state || task->pid != task->tgid)
		return 0;
	for (uint32_t i = 0; i < SCOPE_PIDS_MAX; i++) {
		// Without a branch, or the verifier would follow every way through.
		uint32_t pid = scope->pids[i];
		scope->pids[i] = pid & (uint32_t)(-(int64_t)(pid ^ state->pid) >> 63);
	}
	return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task)
{
	struct task_state *state = state_of(task);
	if (state) {
		state->space.key = 0;
		state->zones_at = 0;
		state->child = state->forks = 0;
		state->spinning = false;
	}
	return 0;
}
