#include "causal/replay/rules/visits.h"

#include "util/nomalloc/sort.h"

#define OPEN_MAX 8 // Monitors that a thread is in at once.

/** What a mutex or a condition is of. */
struct membership {
	uint32_t monitor; // Plus 1.
	uint8_t condition;
};

struct visitor {
	struct open_visit {
		uint32_t monitor;
		struct visit visit;
	} open[OPEN_MAX];
	size_t count;
	// The visit that it ended with its latest call other than a signal.
	uint32_t last_monitor; // Plus 1.
	size_t last_visit;
};

struct finder {
	const struct recording *recording;
	struct monitors *monitors;
	struct membership *members; // By object.
};

static bool is_signal(const struct call *call)
{
	return call->op == SYNC_SIGNAL || call->op == SYNC_BROADCAST;
}

static void join_monitor(struct finder *finder, uint32_t condition, uint32_t mutex)
{
	struct membership *members = finder->members;
	if (!condition || !mutex || condition == mutex || members[condition].monitor)
		return;
	if (!members[mutex].monitor) {
		VECTOR_PUSH(finder->monitors, (struct monitor){ .mutex = mutex });
		members[mutex].monitor = (uint32_t)finder->monitors->count;
	}
	struct monitor *monitor = &finder->monitors->items[members[mutex].monitor - 1];
	const struct object *objects = finder->recording->objects.items;
	monitor->is_unfit |= objects[mutex].summed || objects[condition].summed ||
			     monitor->condition_count == CONDITIONS_MAX;
	if (monitor->condition_count == CONDITIONS_MAX)
		return;
	members[condition] =
		(struct membership){ members[mutex].monitor, (uint8_t)monitor->condition_count };
	monitor->conditions[monitor->condition_count++] = condition;
}

/** A condition that nobody waited on goes with the mutex that was last used before its signal. */
static void find_members(struct finder *finder)
{
	const struct recording *recording = finder->recording;
	const struct call *calls = recording->calls.items, *end = calls + recording->calls.count;
	for (const struct call *call = calls; call < end; call++) {
		if (call->op == SYNC_CONDITION_WAIT)
			join_monitor(finder, call->object, call->mutex);
	}
	AUTO_FREE uint32_t *mutexes = allocate(recording->threads.count + 1, sizeof(*mutexes));
	for (const struct call *call = calls; call < end; call++) {
		if (is_signal(call))
			join_monitor(finder, call->object, mutexes[call->thread]);
		else if (call->op == SYNC_CONDITION_WAIT)
			mutexes[call->thread] = call->mutex;
		else if (call->op == SYNC_LOCK || call->op == SYNC_UNLOCK)
			mutexes[call->thread] = call->object;
	}
}

static struct visit visit_for(const struct finder *finder, const struct call *call, uint32_t site)
{
	uint32_t number = call_number(finder->recording, call);
	return (struct visit){ .entered = number,
			       .left = number,
			       .first_wait = NONE,
			       .thread = call->thread,
			       .role = finder->recording->threads.items[call->thread].role,
			       .site = site };
}

static struct open_visit *find_open(struct visitor *visitor, uint32_t monitor)
{
	for (size_t i = visitor->count; i--;) {
		if (visitor->open[i].monitor == monitor)
			return &visitor->open[i];
	}
	return NULL;
}

static void note_wait(struct finder *finder, struct open_visit *open, const struct call *call)
{
	struct visit *visit = &open->visit;
	uint32_t number = call_number(finder->recording, call);
	uint8_t condition = finder->members[call->object].condition;
	if (visit->signals || (visit->waited && visit->condition != condition)) {
		visit->left = number;
		visit->goes_on = true;
		VECTOR_PUSH(&finder->monitors->items[open->monitor].visits, *visit);
		*visit = visit_for(finder, call, visit->site);
	}
	visit->first_wait = visit->waited ? visit->first_wait : number;
	visit->entered = number;
	visit->condition = condition;
	visit->waited = true;
	visit->timed_out = call->failed;
}

static void note_signal(struct finder *finder, struct visitor *visitor, uint32_t number,
			const struct call *call)
{
	struct monitor *monitor = &finder->monitors->items[number];
	struct open_visit *open = find_open(visitor, number);
	if (!open && visitor->last_monitor != number + 1)
		VECTOR_PUSH(&monitor->visits, visit_for(finder, call, call->stack));
	struct visit *visit = open ? &open->visit :
			      visitor->last_monitor == number + 1 ?
				     &monitor->visits.items[visitor->last_visit] :
				     &VECTOR_LAST(&monitor->visits);
	visit->signals |= 1u << finder->members[call->object].condition;
	visit->signal_count++;
	visit->broadcasts |= call->op == SYNC_BROADCAST;
}

static void note_call(struct finder *finder, struct visitor *visitor, const struct call *call)
{
	uint32_t number = finder->members[call->object].monitor - 1;
	if (number != NONE && is_signal(call)) {
		note_signal(finder, visitor, number, call);
		return;
	}
	visitor->last_monitor = 0;
	if (number == NONE)
		return;
	struct monitor *monitor = &finder->monitors->items[number];
	struct open_visit *open = find_open(visitor, number);
	bool locks = call->op == SYNC_LOCK && !call->failed;
	if (!open && visitor->count < OPEN_MAX && (locks || call->op == SYNC_CONDITION_WAIT)) {
		open = &visitor->open[visitor->count++];
		*open = (struct open_visit){ number, visit_for(finder, call, call->stack) };
	}
	if (open && call->op == SYNC_CONDITION_WAIT) {
		note_wait(finder, open, call);
	} else if (open && call->op == SYNC_UNLOCK) {
		open->visit.left = call_number(finder->recording, call);
		visitor->last_monitor = number + 1;
		visitor->last_visit = monitor->visits.count;
		VECTOR_PUSH(&monitor->visits, open->visit);
		*open = visitor->open[--visitor->count];
	}
}

/** It signalled, and then began a wait that never ended. */
static void close_visits(struct finder *finder, const struct visitor *visitor, uint32_t last_call)
{
	for (size_t i = 0; i < visitor->count; i++) {
		struct visit visit = visitor->open[i].visit;
		visit.left = last_call;
		visit.goes_on = true;
		if (visit.signals && visit.entered != last_call)
			VECTOR_PUSH(&finder->monitors->items[visitor->open[i].monitor].visits,
				    visit);
	}
}

struct early_signals {
	uint64_t site;
	uint32_t signals;
};

/** Code that signals before it waits is two visits, also when it had no need to wait. */
static void split_visits(struct monitor *monitor)
{
	CLEANUP(lvr_map_deinit) struct map sites = { 0 };
	size_t count = monitor->visits.count;
	for (size_t i = 0; i < count; i++) {
		const struct visit *visit = &monitor->visits.items[i];
		if (!visit->goes_on || visit->waited)
			continue;
		struct early_signals *early =
			MAP_ADD(&sites, struct early_signals, place_of(visit));
		must(early);
		early->signals |= visit->signals;
	}
	for (size_t i = 0; sites.count && i < count; i++) {
		struct visit *visit = &monitor->visits.items[i], rest = *visit;
		const struct early_signals *early =
			MAP_FIND(&sites, struct early_signals, place_of(visit));
		if (!early || visit->waited || visit->goes_on || !(visit->signals & early->signals))
			continue;
		visit->goes_on = rest.is_rest = true;
		visit->signals &= early->signals;
		rest.signals &= ~early->signals;
		visit->signal_count = rest.signal_count = 1;
		VECTOR_PUSH(&monitor->visits, rest);
	}
}

/** Calls are numbered in order of their ends, and a call that takes the mutex ends holding it. */
static int by_entry(const void *left, const void *right)
{
	const struct visit *a = left, *b = right;
	return a->entered != b->entered ? COMPARE(a->entered, b->entered) :
					  COMPARE(a->is_rest, b->is_rest);
}

static void order_visits(const struct recording *recording, struct monitor *monitor)
{
	struct visit *visits = monitor->visits.items;
	size_t count = monitor->visits.count;
	AUTO_FREE char *spare = allocate(count / 2 + 1, sizeof(*visits));
	sort_items((char *)visits, count, sizeof(*visits), by_entry, spare);
	const struct call *calls = recording->calls.items;
	for (size_t i = 0; i < count; i++) {
		if (visits[i].waited)
			visits[i].wait_began = (uint32_t)COUNT_LEADING(
				j, i,
				calls[visits[j].entered].end <= calls[visits[i].entered].start);
	}
}

void monitors_find(const struct recording *recording, struct monitors *ret)
{
	AUTO_FREE struct membership *members = allocate(recording->objects.count, sizeof(*members));
	struct finder finder = { recording, ret, members };
	find_members(&finder);
	for (size_t i = 0; ret->count && i < recording->threads.count; i++) {
		const struct thread *thread = &recording->threads.items[i];
		struct visitor visitor = { 0 };
		for (const struct call *call = call_at(recording, thread->first_call); call;
		     call = call_at(recording, call->next))
			note_call(&finder, &visitor, call);
		close_visits(&finder, &visitor, thread->last_call);
	}
	for (size_t i = 0; i < ret->count; i++) {
		split_visits(&ret->items[i]);
		order_visits(recording, &ret->items[i]);
	}
}

void monitors_deinit(struct monitors *monitors)
{
	for (size_t i = 0; i < monitors->count; i++)
		free(monitors->items[i].visits.items);
	free(monitors->items);
}
