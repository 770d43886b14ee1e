/* Brings the sides of each meeting together, and charges each wait to the side that came late. */
#include "mpi/ranks.h"
#include "util/nomalloc/identity.h"

// Collectives of more members than this go through the POOL.
#define POOL_FROM 64

/** One wait, before it is charged. It has no padding, since ties are settled by memcmp(). */
struct delay {
	uint64_t key; // The same for all the delays of one call.
	int64_t ns;
	uint32_t waiter, late_member;
	uint32_t call; // The place of the call that waited.
	uint8_t kind; // enum rank_wait_kind
	bool pooled, finalize;
	uint8_t spare;
	struct window excess; // Where the late member spent longer than the waiter.
	uint32_t padding;
};

struct finder {
	struct shuffle_reader meetings, calls;
	struct ranks *ranks;
	const uint32_t *places;
	// A call that waits for several meetings has a delay for each, of which one is charged.
	// They are collected here, by call.
	struct shuffle candidates;
};

/** How much longer the late side spent at each place than the one that waited. */
static struct window excess(const struct window *late, const struct window *early)
{
	struct window more = { .mpi_ns = GREATER(late->mpi_ns - early->mpi_ns, 0) };
	for (size_t i = 0; i < WINDOW_PLACES && late->stays[i].place; i++) {
		// If the waiter's window lacks this place, its time there lies between 0 and its
		// shortest listed stay. Take the middle.
		float theirs = early->stays[WINDOW_PLACES - 1].ns / 2;
		for (size_t j = 0; j < WINDOW_PLACES; j++) {
			if (early->stays[j].place == late->stays[i].place)
				theirs = early->stays[j].ns;
		}
		more.stays[i] = (struct stay){ late->stays[i].place,
					       GREATER(late->stays[i].ns - theirs, 0) };
	}
	return more;
}

static void add_cause(struct ranks *ranks, uint32_t member, uint32_t place, int64_t ns)
{
	if (ns)
		ranks_add_sum(ranks, (struct sum){ .key = { SUM_CAUSE, .cause = { member, place } },
						   .ns = ns });
}

static void add_edge(struct ranks *ranks, uint32_t waiter, uint32_t late_member,
		     int64_t late_work_ns, int64_t late_mpi_ns)
{
	if (late_work_ns || late_mpi_ns)
		ranks_add_sum(ranks,
			      (struct sum){ .key = { SUM_EDGE, .edge = { waiter, late_member } },
					    .late_work_ns = late_work_ns,
					    .late_mpi_ns = late_mpi_ns });
}

/** Count a wait for the waiter and its call, and share it out over the late member's places. */
static void charge(struct ranks *ranks, const struct delay *delay)
{
	struct member_figures *figures = &ranks->figures[delay->waiter];
	figures->wait_ns[delay->kind] = add_ns(figures->wait_ns[delay->kind], delay->ns);
	figures->mpi_ns = add_ns(figures->mpi_ns, delay->finalize ? delay->ns : 0);
	ranks_add_sum(ranks,
		      (struct sum){ .key = { SUM_CALL,
					     .at = { delay->call, .rank_wait_kind = delay->kind } },
				    .max_member = delay->waiter,
				    .ns = delay->ns,
				    .count = 1,
				    .min_ns = delay->ns,
				    .max_ns = delay->ns });

	// No place is charged more than its excess. If the excesses add up to more than the wait,
	// they are scaled down; if to less, the rest goes to PLACE_OTHER.
	double explained = delay->excess.mpi_ns;
	for (size_t i = 0; i < WINDOW_PLACES; i++)
		explained += delay->excess.stays[i].ns;
	double scale = explained > (double)delay->ns ? (double)delay->ns / explained : 1;
	int64_t late_mpi_ns = LESSER((int64_t)(delay->excess.mpi_ns * scale), delay->ns);
	int64_t left = delay->ns - late_mpi_ns;
	for (size_t i = 0; i < WINDOW_PLACES; i++) {
		int64_t ns = LESSER((int64_t)(delay->excess.stays[i].ns * scale), left);
		add_cause(ranks, delay->late_member, delay->excess.stays[i].place, ns);
		left -= ns;
	}
	add_cause(ranks, delay->late_member, PLACE_OTHER, left);

	if (delay->pooled)
		add_edge(ranks, delay->waiter, POOL, 0, delay->ns);
	add_edge(ranks, delay->pooled ? POOL : delay->waiter, delay->late_member,
		 delay->ns - late_mpi_ns, late_mpi_ns);
}

/** `early` waited from its own start until `late` began, or until it returned if that was sooner.
 */
static void add_wait(struct finder *finder, const struct meeting *early, const struct meeting *late,
		     enum rank_wait_kind kind, bool pooled)
{
	int64_t ns = LESSER(late->enter, early->exit) - early->enter;
	if (ns <= 0 || early->member == late->member)
		return;
	uint64_t call[] = { early->member, early->thread, (uint64_t)early->enter };
	struct delay delay = {
		.ns = ns,
		.waiter = early->member,
		.late_member = late->member,
		.call = early->call,
		.kind = (uint8_t)kind,
		.pooled = pooled,
		.finalize = early->flags & MEETING_FINALIZE,
		.excess = excess(&late->window, &early->window),
	};
	if (early->flags & MEETING_SEVERAL) {
		delay.key = hash_identity(call, sizeof(call), 0);
		shuffle_add(&finder->candidates, &delay);
	} else {
		charge(finder->ranks, &delay);
	}
}

/** Settles ties in the same way whatever order the records came in. They have no padding. */
static bool comes_first(const void *a, const void *b, size_t size)
{
	return memcmp(a, b, size) < 0;
}

/** The later of two, either of which may be NULL, whichever order they come in. */
static const struct meeting *later(const struct meeting *a, const struct meeting *b)
{
	if (!a || !b)
		return a ? a : b;
	return (a->enter != b->enter ? a->enter > b->enter : comes_first(a, b, sizeof(*a))) ? a : b;
}

static void meet_collective(struct finder *finder, const struct meeting *const *sides, size_t count)
{
	const struct member *members = finder->ranks->job->members.items;
	const struct meeting *last = NULL;
	for (size_t i = 0; i < count; i++)
		last = later(last, sides[i]->flags & MEETING_NEEDED ? sides[i] : NULL);
	for (size_t i = 0; i < count && last; i++) {
		// A member that returned before the last one entered did not wait for it, as may
		// happen in MPI_Scan. The two clocks' errors get the benefit of the doubt.
		int64_t doubt = members[last->member].facts.clock.error_ns +
				members[sides[i]->member].facts.clock.error_ns;
		if (sides[i]->flags & MEETING_WAITS && last->enter - sides[i]->exit <= doubt)
			add_wait(finder, sides[i], last, WAIT_COLLECTIVE, count > POOL_FROM);
	}
}

/** Takes all the sides that have one key. */
static void meet(struct shuffle_reader *reader, void *const *records, size_t count)
{
	struct finder *finder = CONTAINER_OF(reader, struct finder, meetings);
	struct rank_totals *totals = &finder->ranks->totals;
	const struct meeting *const *sides = (const struct meeting *const *)records;
	const struct meeting *send = NULL, *receive = NULL;
	unsigned flags = 0;
	for (size_t i = 0; i < count; i++) {
		flags |= sides[i]->flags;
		send = later(send, sides[i]->flags & MEETING_SENDS ? sides[i] : NULL);
		receive = later(receive, sides[i]->flags & MEETING_RECEIVES ? sides[i] : NULL);
	}
	if (flags & MEETING_COLLECTIVE) {
		meet_collective(finder, sides, count);
		return;
	}
	totals->unreceived += send && !receive;
	totals->unsent += receive && !send;
	// Every side that does not send waits for the sender: the receive, and any probe.
	for (size_t i = 0; i < count && send; i++) {
		if (!(sides[i]->flags & (MEETING_SENDS | MEETING_DELIVERS)))
			add_wait(finder, sides[i], send, WAIT_LATE_SENDER, false);
		else if (sides[i]->flags & MEETING_WAITS && receive &&
			 receive->enter < sides[i]->exit)
			add_wait(finder, sides[i], receive, WAIT_LATE_RECEIVER, false);
	}
	if (send && receive && receive->exit < send->enter) {
		totals->early++;
		totals->earliest_ns = GREATER(totals->earliest_ns, send->enter - receive->exit);
	}
}

static void renumber(struct shuffle_reader *reader, void *record)
{
	const uint32_t *places = CONTAINER_OF(reader, struct finder, meetings)->places;
	struct meeting *meeting = record;
	meeting->call = places[meeting->call];
	for (size_t i = 0; i < WINDOW_PLACES; i++)
		meeting->window.stays[i].place = places[meeting->window.stays[i].place];
}

/**
 * How strongly a delay explains its call's time. A wait for a late receiver counts half: the send
 * may have completed long before the call returned, and the trace does not show when.
 */
static int64_t claim(const struct delay *delay)
{
	return delay->kind == WAIT_LATE_RECEIVER ? delay->ns / 2 : delay->ns;
}

/** A call that waits for several meetings is held up by the last of them: charge that one. */
static void choose_longest(struct shuffle_reader *reader, void *const *records, size_t count)
{
	const struct delay *longest = records[0];
	for (size_t i = 1; i < count; i++) {
		const struct delay *delay = records[i];
		if (claim(delay) != claim(longest) ? claim(delay) > claim(longest) :
						     comes_first(delay, longest, sizeof(*delay)))
			longest = delay;
	}
	charge(CONTAINER_OF(reader, struct finder, calls)->ranks, longest);
}

void waits_find(struct ranks *ranks, const uint32_t *places)
{
	struct finder finder = {
		.meetings = { cluster_size(ranks->cluster) > 1 ? renumber : NULL, meet },
		.calls = { NULL, choose_longest },
		.ranks = ranks,
		.places = places,
	};
	shuffle_init(&finder.candidates, ranks->cluster, sizeof(struct delay));
	shuffle_read(&ranks->meetings, &finder.meetings);
	shuffle_deinit(&ranks->meetings);
	shuffle_read(&finder.candidates, &finder.calls);
	shuffle_deinit(&finder.candidates);
}
