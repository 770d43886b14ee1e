/*
 * What a thread needed when it came to a condition. A monitor may be a barrier, or hold queues. Any
 * other visit is taken to need what was signalled before it, and pauses.c adds the waits that
 * happened.
 */
#include "causal/replay/rules/queues.h"
#include "causal/replay/rules/teams.h"

#define KINDS_MAX 64 // Of visit, by role and site, that are looked into in one monitor.

struct site_row {
	uint64_t place;
	uint32_t signals; // The conditions that it waits on, in the monitor at hand.
};

struct study {
	struct plan *plan;
	struct monitor *monitor;
	struct map waiting_sites; // Of the whole recording: struct site_row, by role and stack.
	struct queue_search search;
};

static bool ever_waits(const struct study *study, const struct visit *visit)
{
	return MAP_FIND(&study->waiting_sites, struct site_row, place_of(visit));
}

/** Only a visit's last wait can have ended in what it needed. */
static void drop_early_waits(struct plan *plan, const struct visit *visit)
{
	for (const struct call *call = call_at(plan->recording, visit->first_wait);
	     call && call_number(plan->recording, call) != visit->entered;
	     call = call_at(plan->recording, call->next)) {
		if (call->op == SYNC_CONDITION_WAIT && (!call->failed || !visit->timed_out))
			plan_explain(plan, call, (struct need){ 0 });
	}
}

/** In each round, all but one wait; the last to come, by the same code, wakes them. */
static bool is_barrier(const struct monitor *monitor)
{
	size_t waiters = 0, rounds = 0;
	const struct visit *waiter = NULL, *waker = NULL;
	bool swaps = false;
	for (const struct visit *visit = monitor->visits.items;
	     visit < monitor->visits.items + monitor->visits.count; visit++) {
		if (visit->timed_out || visit->goes_on || visit->waited == (visit->signals != 0))
			return false;
		waiters += visit->waited;
		rounds += !visit->waited;
		waiter = visit->waited ? visit : waiter;
		waker = visit->waited ? waker : visit;
		swaps |= waiter && waker && waker->broadcasts &&
			 (waiter->thread == waker->thread ||
			  (waiter->site && waiter->site == waker->site));
	}
	return swaps && waiters % rounds == 0;
}

static void plan_own_barrier(struct plan *plan, const struct monitor *monitor)
{
	const struct recording *recording = plan->recording;
	AUTO_FREE struct arrival *arrivals = allocate(monitor->visits.count, sizeof(*arrivals));
	size_t rounds = 0;
	for (size_t i = 0; i < monitor->visits.count; i++)
		rounds += !monitor->visits.items[i].waited;
	for (size_t i = 0; i < monitor->visits.count; i++) {
		const struct visit *visit = &monitor->visits.items[i];
		const struct call *first =
			call_at(recording, visit->waited ? visit->first_wait : visit->left);
		const struct call *last =
			visit->waited ? call_at(recording, visit->entered) : first;
		arrivals[i] = (struct arrival){ moment_of(plan, first, PHASE_START),
						moment_of(plan, last, PHASE_END), last,
						monitor->visits.count / GREATER(rounds, 1) };
	}
	plan_barrier(plan, arrivals, monitor->visits.count);
}

static enum rule rule_for(const struct study *study, const struct queue *queue,
			  const struct visit *seed)
{
	if (queue->waits > queue->unexplained)
		return RULE_SURE;
	// Nothing can be taken before it is given. Any other bound is only as far as it went.
	if (queue->floor)
		return RULE_DEPTH;
	return ever_waits(study, seed) || queue->is_proven ? RULE_SURE : RULE_ORDER;
}

static void plan_queue(struct study *study, const struct queue *queue, const struct visit *seed)
{
	struct plan *plan = study->plan;
	struct monitor *monitor = study->monitor;
	AUTO_FREE struct take *takes = allocate(monitor->visits.count, sizeof(*takes));
	struct need need = { plan_object(plan), queue->floor };
	size_t count = 0;
	bool one_role = true;
	for (size_t i = 0; i < monitor->visits.count; i++) {
		struct visit *visit = &monitor->visits.items[i];
		if (!(queue->parts[i] & PART_TAKES))
			continue;
		need.level += queue->parts[i] & PART_RELEASED ? 0 : queue->ratio;
		takes[count++] = (struct take){ visit_takes(plan, visit), need.level };
		one_role &= visit->role == seed->role;
		if (visit->waited && queue->parts[i] == PART_TAKES)
			plan_explain(plan, call_at(plan->recording, visit->entered), need);
		visit->covered = true;
		visit->is_counted =
			!(queue->parts[i] & PART_RELEASED) &&
			(queue->is_proven || (!queue->unexplained && !queue->left_over));
	}
	plan_takes(plan, takes, count, need.counter,
		   !queue->floor && (one_role || queue->is_proven) ? SHARING_TASKS : SHARING_TOKENS,
		   rule_for(study, queue, seed), monitor->conditions[__builtin_ctz(queue->signal)]);
	for (size_t i = 0; i < monitor->visits.count; i++) {
		const struct visit *visit = &monitor->visits.items[i];
		if (queue->parts[i] & PART_GIVES)
			plan_post(plan, visit_gives(plan, visit), need.counter,
				  queue_gift(queue, visit));
	}
}

/** Each kind of visit is tried once as the take of a queue. */
static void find_queues(struct study *study, bool waited)
{
	struct monitor *monitor = study->monitor;
	const struct visit *tried[KINDS_MAX];
	size_t count = 0;
	for (const struct visit *seed = monitor->visits.items;
	     seed < monitor->visits.items + monitor->visits.count && count < KINDS_MAX; seed++) {
		if (seed->covered || seed->timed_out || seed->waited != waited ||
		    (!waited && seed->goes_on))
			continue;
		size_t at = 0;
		while (at < count && (place_of(tried[at]) != place_of(seed) ||
				      tried[at]->signals != seed->signals))
			at++;
		struct queue queue;
		if (at < count)
			continue;
		if (queue_find(&study->search, seed, &queue))
			plan_queue(study, &queue, seed);
		else
			tried[count++] = seed;
	}
}

/** The conditions that a visit which is not counted may have depended on. */
static uint32_t conditions_of(const struct map *sites, const struct visit *visit)
{
	if (visit->is_counted || visit->timed_out || (visit->goes_on && !visit->waited))
		return 0;
	const struct site_row *site = MAP_FIND(sites, struct site_row, place_of(visit));
	return visit->waited ? 1u << visit->condition : site ? site->signals : UINT32_MAX;
}

static void plan_order(struct study *study, const struct map *sites, uint32_t signal)
{
	struct plan *plan = study->plan;
	const struct monitor *monitor = study->monitor;
	const struct visit *visits = monitor->visits.items, *last_signal = NULL;
	const struct visit *last_other = NULL; // The last signal from another thread than that.
	struct need need = { 0 };
	size_t posted = 0;
	for (size_t i = 0; i < monitor->visits.count; i++) {
		const struct visit *visit = &visits[i];
		const struct visit *needed = last_signal && last_signal->thread == visit->thread ?
						     last_other :
						     last_signal;
		if (needed && conditions_of(sites, visit) & signal) {
			need.counter = need.counter ? need.counter : plan_object(plan);
			for (; visits + posted <= last_signal; posted++) {
				if (visits[posted].signals & signal) {
					plan_post(plan, visit_gives(plan, &visits[posted]),
						  need.counter, 1);
					need.level++;
				}
			}
			plan_await(plan, visit_takes(plan, visit), need,
				   ever_waits(study, visit) ? RULE_ORDER : RULE_UNTESTED);
		}
		if (visit->signals & signal) {
			last_other = needed;
			last_signal = visit;
		}
	}
}

static void note_waiting_sites(const struct monitor *monitor, struct map *sites)
{
	for (size_t i = 0; i < monitor->visits.count; i++) {
		const struct visit *visit = &monitor->visits.items[i];
		if (!visit->waited)
			continue;
		struct site_row *site = MAP_ADD(sites, struct site_row, place_of(visit));
		must(site);
		site->signals |= 1u << visit->condition;
	}
}

static void plan_monitor(struct study *study)
{
	struct monitor *monitor = study->monitor;
	for (uint32_t i = 0; i < monitor->condition_count; i++)
		study->plan->objects[monitor->conditions[i]].is_seen = true;
	for (size_t i = 0; i < monitor->visits.count; i++)
		drop_early_waits(study->plan, &monitor->visits.items[i]);
	if (is_barrier(monitor)) {
		plan_own_barrier(study->plan, monitor);
		return;
	}
	queue_search_begin(&study->search, monitor);
	find_queues(study, true);
	find_queues(study, false);
	queue_search_end(&study->search);

	CLEANUP(lvr_map_deinit) struct map sites = { 0 };
	note_waiting_sites(monitor, &sites);
	for (uint32_t i = 0; i < monitor->condition_count; i++)
		plan_order(study, &sites, 1u << i);
}

void plan_monitors(struct plan *plan)
{
	CLEANUP(monitors_deinit) struct monitors monitors = { 0 };
	AUTO_FREE uint32_t *stamps = allocate(plan->recording->threads.count + 1, sizeof(*stamps));
	struct study study = { .plan = plan, .search.stamps = stamps };
	monitors_find(plan->recording, &monitors);
	for (size_t i = 0; i < monitors.count; i++)
		note_waiting_sites(&monitors.items[i], &study.waiting_sites);
	for (size_t i = 0; i < monitors.count; i++) {
		study.monitor = &monitors.items[i];
		if (!study.monitor->is_unfit)
			plan_monitor(&study);
	}
	lvr_map_deinit(&study.waiting_sites);
}
