/*
 * The accounting rules of virtual speedup, for both engines. Like the rest of this folder they read
 * no clock, call nothing, and keep to what the BPF verifier accepts: no signed division, no
 * unbounded loop, and every index masked.
 *
 * A thread's virtual time is real time less its delay. Delay rises while the thread earns it in the
 * target, and while it pauses. A thread with less delay than another is in that one's future, so it
 * owes the difference, and must pause before it does anything that another could notice. A pause
 * that is too long does no harm: it only makes the others owe more.
 *
 * Where a rule takes `most`, that is the most delay that any thread has by now: the greatest of
 * `delays->most` and core_forecast() for the other cores. Each engine loops over those its own way.
 */
#ifndef LEVER_CAUSAL_RULES_VIRTUAL_TIME_H
#define LEVER_CAUSAL_RULES_VIRTUAL_TIME_H

#include "runtime/shm/experiment_shm.h"

/** Less debt than this is not worth a pause. */
#define NEGLIGIBLE_NS 2000
/** A running thread updates its account within this, so no forecast for it reaches further. */
#define FORECAST_NS (10 * NS_PER_MS)
#define RAISE_TRIES 4

/** One thread's account. */
struct virtual_time {
	int64_t delay;
	int64_t at; // When it was last brought up to date,
	uint32_t core; // on which core,
	int64_t core_spent; // and that core's `spent` then.
	uint32_t rate; // The delay that it earns by running, as a fraction of WHOLE.
	uint32_t id; // From 1.
};

/** A fraction of a time. Two cores' clocks may disagree a little, so a negative time is none. */
static ALWAYS_INLINE int64_t scaled(int64_t ns, uint32_t fraction)
{
	return ns > 0 ? (int64_t)((uint64_t)ns * fraction >> WHOLE_BITS) : 0;
}

static ALWAYS_INLINE struct core *core_at(struct delays *delays, uint32_t number)
{
	return &delays->cores[WITHIN(number, CORES_MAX)];
}

/**
 * The delay that the thread on `core` has by `now`, or 0 if it is not earning. It earns between its
 * updates too, and waiting for the next one would pause the others too late.
 */
static ALWAYS_INLINE int64_t core_forecast(const struct core *core, int64_t now, int64_t horizon_ns)
{
	uint32_t rate = LOAD(&core->rate);
	if (!rate)
		return 0;
	int64_t delay = LOAD(&core->delay), ahead = now - LOAD(&core->at);
	return delay + scaled(LESSER(ahead, horizon_ns), rate);
}

/** For how long other threads kept `core` from one that was woken at `woken_at`. */
static ALWAYS_INLINE int64_t core_busy_since(const struct core *core, int64_t woken_at)
{
	int64_t ns = LOAD(&core->at) - woken_at;
	return GREATER(ns, 0);
}

/** For how much of the `off_ns` before `now` no thread of the experiment has been on `core`. */
static ALWAYS_INLINE int64_t core_left_for(const struct core *core, int64_t now, int64_t off_ns)
{
	int64_t ns = now - LOAD(&core->at);
	return LESSER(ns, off_ns);
}

/** A thread that loses every race here raises it at its next update. */
static ALWAYS_INLINE void delays_raise(struct delays *delays, int64_t delay)
{
	for (int tries = 0; tries < RAISE_TRIES; tries++) {
		int64_t most = LOAD(&delays->most);
		if (most >= delay || SWAP_IF(&delays->most, most, delay))
			break;
	}
}

/** The delay that a running thread has by `now`. */
static ALWAYS_INLINE int64_t virtual_time_delay_at(const struct virtual_time *account, int64_t now)
{
	return account->delay + scaled(now - account->at, account->rate);
}

/** Whether nobody is earning and the thread owes nothing, so that virtual_time_skip() will do. */
static ALWAYS_INLINE bool virtual_time_is_idle(const struct virtual_time *account,
					       const struct delays *delays, uint32_t speedup)
{
	return !speedup && !account->rate && LOAD(&delays->most) - account->delay < NEGLIGIBLE_NS;
}

/** Bring an idle account up to date. It writes no shared memory, which keeps baselines cheap. */
static ALWAYS_INLINE void virtual_time_skip(struct virtual_time *account,
					    const struct delays *delays, int64_t now)
{
	account->at = now;
	account->delay = LOAD(&delays->most);
}

/** Whether a thread that is pausing has to go on. */
static ALWAYS_INLINE bool virtual_time_owes(const struct virtual_time *account, int64_t most)
{
	return most - account->delay >= NEGLIGIBLE_NS / 2;
}

static ALWAYS_INLINE void virtual_time_set_rate(struct virtual_time *account, struct delays *delays,
						uint32_t rate)
{
	account->rate = rate;
	STORE(&core_at(delays, account->core)->rate, rate);
}

/** Bring the account up to `now`, add `ns` of delay that `core` was used for, and publish it. */
static ALWAYS_INLINE void virtual_time_charge(struct virtual_time *account, struct delays *delays,
					      int64_t now, uint32_t core_number, int64_t ns)
{
	int64_t floor = LOAD(&delays->floor);
	account->core = core_number;
	account->at = now;
	account->delay = GREATER(account->delay, floor) + ns;
	delays_raise(delays, account->delay);

	// In this order, a reader that sees half of it forecasts too little.
	struct core *core = core_at(delays, core_number);
	STORE(&core->at, now);
	STORE(&core->delay, account->delay);
	STORE(&core->owner, account->id);
	account->core_spent = LOAD(&core->spent) + ns;
	STORE(&core->spent, account->core_spent);
	STORE(&core->rate, account->rate);
}

/** The thread has run since its last update, but for `off_ns`. */
static ALWAYS_INLINE void virtual_time_ran(struct virtual_time *account, struct delays *delays,
					   int64_t now, uint32_t core, int64_t off_ns)
{
	virtual_time_charge(account, delays, now, core,
			    scaled(now - account->at - off_ns, account->rate));
}

/**
 * It has paused since its last update, and kept its core. `overhead` is the time that interrupts
 * add to a pause and that no clock of the engine's sees, as a fraction of the pause.
 */
static ALWAYS_INLINE void virtual_time_paused(struct virtual_time *account, struct delays *delays,
					      int64_t now, uint32_t core, uint32_t overhead)
{
	virtual_time_charge(account, delays, now, core,
			    scaled(now - account->at, WHOLE + overhead));
}

/** It has paused by sleeping, so others could use its core. */
static ALWAYS_INLINE void virtual_time_slept(struct virtual_time *account, struct delays *delays,
					     int64_t now, uint32_t core)
{
	account->delay += now - account->at;
	virtual_time_charge(account, delays, now, core, 0);
}

/** Add delay that its core was used for, or take some back, without an update. */
static ALWAYS_INLINE void virtual_time_adjust(struct virtual_time *account, struct delays *delays,
					      int64_t ns)
{
	struct core *core = core_at(delays, account->core);
	account->delay += ns;
	account->core_spent += ns;
	delays_raise(delays, account->delay);
	FETCH_ADD(&core->spent, ns);
	if (LOAD(&core->owner) == account->id)
		STORE(&core->delay, account->delay);
}

/** Replace what its rate earned over one sample's time by what the sample shows. */
static ALWAYS_INLINE void virtual_time_correct(struct virtual_time *account, struct delays *delays,
					       uint32_t weight_ns, bool hit, uint32_t speedup)
{
	virtual_time_adjust(account, delays,
			    scaled(weight_ns, hit ? speedup : 0) -
				    scaled(weight_ns, account->rate));
}

/**
 * Count up to `ns` for which the thread could not run as a pause, until its delay is `most`.
 * Returns how much that was. With a waker's delay for `most`, this is how a woken thread goes on
 * from its waker's virtual time, if that is later than its own.
 */
static ALWAYS_INLINE int64_t virtual_time_waive(struct virtual_time *account, int64_t ns,
						int64_t most)
{
	ns = GREATER(0, LESSER(ns, most - account->delay));
	account->delay += ns;
	return ns;
}

/**
 * What to waive after `off_ns` in the run queue behind other threads of the experiment. It would
 * have got its core back sooner by the delay that they spent there.
 */
static ALWAYS_INLINE int64_t virtual_time_queued(const struct virtual_time *account,
						 struct delays *delays, int64_t off_ns)
{
	int64_t spent = LOAD(&core_at(delays, account->core)->spent) - account->core_spent;
	return LESSER(spent, off_ns);
}

/**
 * What to add, beyond the thread's own rate, after a program outside the experiment took its core
 * for `off_ns`, in which the most delay rose by `rise_ns`. That program is never paused, so without
 * this it would seem to take more of the core, the more delay there is.
 */
static ALWAYS_INLINE int64_t virtual_time_displaced(const struct virtual_time *account,
						    int64_t off_ns, int64_t rise_ns)
{
	int64_t ns = LESSER(rise_ns, off_ns) - scaled(off_ns, account->rate);
	return GREATER(ns, 0);
}

/** It is about to do what may wake a thread that waits on `wakeup`. */
static ALWAYS_INLINE void virtual_time_signal(const struct virtual_time *account,
					      struct wakeup *wakeup)
{
	STORE(&wakeup->delay, account->delay);
	STORE(&wakeup->at, account->at);
}

#endif
