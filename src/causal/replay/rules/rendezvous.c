/*
 * Had the waker come first, there would have been nothing to see, and it may then have waited. That
 * need not be just before it wakes the other: a thread may collect a result, do some work of its
 * own, and only then hand out the next task. The times that it did wait show how long before.
 */
#include "causal/replay/rules/rendezvous.h"

#define EVIDENCE_MIN 3 // Times that the waker did wait.
#define NEARLY 0.8
#define FITTING_SHARE \
	0.9 // Of the waits: so many must have begun nearly that long before their wake.

static int by_place(const void *left, const void *right)
{
	const struct rendezvous *a = left, *b = right;
	if (a->arrival.thread != b->arrival.thread)
		return COMPARE(a->arrival.thread, b->arrival.thread);
	return a->wake.thread != b->wake.thread ? COMPARE(a->wake.thread, b->wake.thread) :
						  COMPARE(a->stack, b->stack);
}

static int by_place_and_time(const void *left, const void *right)
{
	int order = by_place(left, right);
	return order ? order :
		       COMPARE(((const struct rendezvous *)left)->wake.time,
			       ((const struct rendezvous *)right)->wake.time);
}

/** How long the waker ran from when the other last woke it, if that was after `since`; or -1. */
static int64_t ran_since_woken(const struct recording *recording, const struct rendezvous *meeting,
			       int64_t since)
{
	const struct thread *waker = &recording->threads.items[meeting->wake.thread];
	int64_t in_line_ns = 0;
	for (size_t i = thread_pause_after(waker, meeting->wake.time);
	     i-- && waker->pauses.items[i].end > since;) {
		const struct pause *pause = &waker->pauses.items[i];
		if (pause->kind != WAIT_CORE)
			return pause->waker == meeting->arrival.thread ?
				       meeting->wake.time - pause->end - in_line_ns :
				       -1;
		in_line_ns += pause->end - pause->start;
	}
	return -1;
}

/** How long before each of its wakes the waker needs the other to have come. */
static int64_t find_lead_ns(const struct recording *recording, const struct rendezvous *meetings,
			    size_t count)
{
	VECTOR(int64_t) leads = { 0 };
	for (size_t i = 1; i < count; i++) {
		int64_t ns = ran_since_woken(recording, &meetings[i], meetings[i - 1].wake.time);
		if (ns >= 0)
			VECTOR_PUSH(&leads, ns);
	}
	VECTOR_SORT(&leads, by_int64);
	int64_t lead_ns = leads.count >= EVIDENCE_MIN ? leads.items[leads.count / 2] : 0;
	free(leads.items);
	size_t fitting = 0;
	for (size_t i = 0; i < count; i++)
		fitting += (double)(meetings[i].wake.time - meetings[i].arrival.time) >=
			   NEARLY * (double)lead_ns;
	return (double)fitting >= FITTING_SHARE * (double)count ? lead_ns : 0;
}

void plan_rendezvous(struct plan *plan, struct rendezvous *all, size_t count)
{
	if (count)
		qsort(all, count, sizeof(*all), by_place_and_time);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && !by_place(&all[first], &all[end]))
			end++;
		int64_t lead_ns = find_lead_ns(plan->recording, all + first, end - first);
		for (const struct rendezvous *meeting = all + first; meeting < all + end;
		     meeting++) {
			struct moment needed = meeting->wake;
			if (lead_ns && meeting->rule != RULE_SURE)
				needed = (struct moment){ needed.thread, 0,
							  GREATER(needed.time - lead_ns,
								  meeting->arrival.time + 1) };
			plan_edge(plan, meeting->arrival, needed, meeting->rule);
		}
	}
}
