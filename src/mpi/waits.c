/* Brings the sides of each meeting together, and charges each wait to the side that came late. */
#include "mpi/locks.h"
#include "util/nomalloc/identity.h"

// Collectives of more members than this go through the POOL.
#define POOL_FROM 64
// A trace may end within any call by chance. One that had lasted this long was waiting.
#define STUCK_MIN_NS (10 * NS_PER_MS)

// A member that comes within this share of a wait before the last is as late, and shares the blame.
#define AS_LATE 0.1
// In a collective, a waiter shares its wait among this many at least, if so many are as late.
#define SHARERS_MIN 8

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

/** The sides of a collective that came about as late as the last, in order of member. */
struct ties {
	VECTOR(const struct meeting *) sides;
	int64_t from; // None of them entered before this.
	size_t for_each; // How many of them each waiter blames. All of them would take too long.
};

struct finder {
	struct shuffle_reader meetings, calls;
	struct ranks *ranks;
	const uint32_t *places;
	// A call that waits for several meetings has a delay for each, of which one is charged.
	// They are collected here, by call.
	struct shuffle candidates;
	// Room for those of one call in one collective.
	VECTOR(struct delay) shared;
	VECTOR(const struct delay *) sharers;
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

static void count_wait(struct ranks *ranks, uint32_t waiter, uint32_t call,
		       enum rank_wait_kind kind, int64_t ns)
{
	struct member_figures *figures = &ranks->figures[waiter];
	figures->wait_ns[kind] = add_ns(figures->wait_ns[kind], ns);
	ranks_add_sum(ranks,
		      (struct sum){ .key = { SUM_CALL, .at = { call, .rank_wait_kind = kind } },
				    .max_member = waiter,
				    .ns = ns,
				    .count = 1,
				    .min_ns = ns,
				    .max_ns = ns });
}

/** Share `part` of a wait out over the late member's places. */
static void blame(struct ranks *ranks, const struct delay *delay, int64_t part)
{
	// No place is charged more than its excess. If the excesses add up to more than the wait,
	// they are scaled down; if to less, the rest goes to PLACE_OTHER.
	double explained = delay->excess.mpi_ns;
	for (size_t i = 0; i < WINDOW_PLACES; i++)
		explained += delay->excess.stays[i].ns;
	double scale = (double)part / GREATER(explained, (double)delay->ns);
	int64_t late_mpi_ns = LESSER((int64_t)(delay->excess.mpi_ns * scale), part);
	int64_t left = part - late_mpi_ns;
	for (size_t i = 0; i < WINDOW_PLACES; i++) {
		int64_t ns = LESSER((int64_t)(delay->excess.stays[i].ns * scale), left);
		add_cause(ranks, delay->late_member, delay->excess.stays[i].place, ns);
		left -= ns;
	}
	add_cause(ranks, delay->late_member, PLACE_OTHER, left);

	if (delay->pooled)
		add_edge(ranks, delay->waiter, POOL, 0, part);
	add_edge(ranks, delay->pooled ? POOL : delay->waiter, delay->late_member,
		 part - late_mpi_ns, late_mpi_ns);
}

/**
 * How strongly a delay explains its call's time. A wait for a late receiver counts half: the send
 * may have completed long before the call returned, and the trace does not show when.
 */
static int64_t claim(const struct delay *delay)
{
	return delay->kind == WAIT_LATE_RECEIVER ? delay->ns / 2 : delay->ns;
}

static bool is_as_late(const struct delay *delay, const struct delay *longest)
{
	return delay->ns > 0 && (double)claim(delay) >= (1 - AS_LATE) * (double)claim(longest);
}

/**
 * Count a call's longest wait for the waiter. Those of the call's `delays` that are about as long
 * share the blame, as fixing one member alone would gain nothing. With none, the longest has it
 * all.
 */
static void charge(struct ranks *ranks, const struct delay *longest,
		   const struct delay *const *delays, size_t count)
{
	struct member_figures *figures = &ranks->figures[longest->waiter];
	figures->mpi_ns = add_ns(figures->mpi_ns, longest->finalize ? longest->ns : 0);
	count_wait(ranks, longest->waiter, longest->call, longest->kind, longest->ns);
	int64_t sharers = 0;
	for (size_t i = 0; i < count; i++)
		sharers += is_as_late(delays[i], longest);
	for (size_t i = 0; i < count && sharers > 1; i++) {
		if (is_as_late(delays[i], longest))
			blame(ranks, delays[i], longest->ns / sharers);
	}
	blame(ranks, longest, sharers > 1 ? longest->ns % sharers : longest->ns);
}

/** `early` waited from its own start until `late` began, or until it returned if that was sooner.
 */
static struct delay delay_of(const struct meeting *early, const struct meeting *late,
			     enum rank_wait_kind kind, bool pooled)
{
	int64_t ns = LESSER(late->enter, early->exit) - early->enter;
	if (ns <= 0 || early->member == late->member)
		return (struct delay){ 0 };
	uint64_t call[] = { early->member, early->thread, (uint64_t)early->enter };
	return (struct delay){
		.key = early->flags & MEETING_SEVERAL ? hash_identity(call, sizeof(call), 0) : 0,
		.ns = ns,
		.waiter = early->member,
		.late_member = late->member,
		.call = early->call,
		.kind = (uint8_t)kind,
		.pooled = pooled,
		.finalize = early->flags & MEETING_FINALIZE,
		.excess = excess(&late->window, &early->window),
	};
}

/** `ties` are the sides of a collective that came about as late as `late`, or NULL. */
static void add_wait_among(struct finder *finder, const struct meeting *early,
			   const struct meeting *late, enum rank_wait_kind kind, bool pooled,
			   const struct ties *ties)
{
	struct delay longest = delay_of(early, late, kind, pooled);
	if (!longest.ns)
		return;
	// One that is itself among the last waited for too short a time to share it out.
	size_t count = ties && early->enter < ties->from ? ties->for_each : 0;
	finder->shared.count = finder->sharers.count = 0;
	VECTOR_RESERVE(&finder->shared, count);
	for (size_t i = 0; i < count; i++) {
		const struct meeting *tied =
			ties->sides.items[(early->member * count + i) % ties->sides.count];
		VECTOR_PUSH(&finder->shared, delay_of(early, tied, kind, pooled));
		const struct delay *delay = &VECTOR_LAST(&finder->shared);
		if (!(early->flags & MEETING_SEVERAL))
			VECTOR_PUSH(&finder->sharers, delay);
		else if (tied != late && delay->ns)
			shuffle_add(&finder->candidates, delay);
	}
	if (early->flags & MEETING_SEVERAL)
		shuffle_add(&finder->candidates, &longest);
	else
		charge(finder->ranks, &longest, finder->sharers.items, finder->sharers.count);
}

static void add_wait(struct finder *finder, const struct meeting *early, const struct meeting *late,
		     enum rank_wait_kind kind)
{
	add_wait_among(finder, early, late, kind, false, NULL);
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

static void wait_for_last(struct finder *finder, const struct meeting *side,
			  const struct meeting *last, size_t count, const struct ties *ties)
{
	if (!last || !(side->flags & MEETING_WAITS))
		return;
	// A member that returned before the last one entered did not wait for it. The two clocks'
	// errors get the benefit of the doubt.
	const struct member *members = finder->ranks->job->members.items;
	int64_t doubt = members[last->member].facts.clock.error_ns +
			members[side->member].facts.clock.error_ns;
	if (last->enter - side->exit <= doubt)
		add_wait_among(finder, side, last, WAIT_COLLECTIVE, count > POOL_FROM, ties);
}

static int by_order(const void *left, const void *right)
{
	return COMPARE((*(const struct meeting *const *)left)->order,
		       (*(const struct meeting *const *)right)->order);
}

/** A copy, in that order. To be freed. */
static const struct meeting **sort_sides(const struct meeting *const *sides, size_t count,
					 int (*compare)(const void *, const void *))
{
	// NOLINTBEGIN(bugprone-sizeof-expression): they are pointers.
	const struct meeting **sorted = allocate(count, sizeof(*sorted));
	qsort(memcpy(sorted, sides, count * sizeof(*sorted)), count, sizeof(*sorted), compare);
	// NOLINTEND(bugprone-sizeof-expression)
	return sorted;
}

/** Each waits for the last of those below it; or of all, where the MPI made it wait for those. */
static void meet_in_order(struct finder *finder, const struct meeting *const *sides, size_t count,
			  const struct meeting *last_of_all)
{
	AUTO_FREE const struct meeting **sorted = sort_sides(sides, count, by_order);
	const struct meeting *last = NULL;
	for (size_t i = 0; i < count; i++) {
		bool outlasts_all = last_of_all->enter <= sorted[i]->exit;
		wait_for_last(finder, sorted[i], outlasts_all ? last_of_all : last, count, NULL);
		last = later(last, sorted[i]->flags & MEETING_NEEDED ? sorted[i] : NULL);
	}
}

static int by_member(const void *left, const void *right)
{
	return COMPARE((*(const struct meeting *const *)left)->member,
		       (*(const struct meeting *const *)right)->member);
}

static struct ties find_ties(const struct meeting *const *sides, size_t count,
			     const struct meeting *last)
{
	int64_t longest = 0;
	for (size_t i = 0; i < count; i++)
		longest = GREATER(longest, last->enter - sides[i]->enter);
	struct ties ties = { .from = last->enter - (int64_t)(AS_LATE * (double)longest) };
	for (size_t i = 0; i < count; i++) {
		if (sides[i]->flags & MEETING_NEEDED && sides[i]->enter >= ties.from)
			VECTOR_PUSH(&ties.sides, sides[i]);
	}
	VECTOR_SORT(&ties.sides, by_member);
	// Enough that, between them, the waiters blame every one.
	size_t tied = ties.sides.count, waiters = GREATER(count - tied, 1);
	ties.for_each =
		tied > 1 && tied < count ? LESSER(tied, SHARERS_MIN + 2 * tied / waiters) : 0;
	return ties;
}

static void meet_collective(struct finder *finder, const struct meeting *const *sides, size_t count)
{
	const struct meeting *last = NULL;
	for (size_t i = 0; i < count; i++)
		last = later(last, sides[i]->flags & MEETING_NEEDED ? sides[i] : NULL);
	if (last && last->order)
		meet_in_order(finder, sides, count, last);
	if (!last || last->order)
		return;
	struct ties ties = find_ties(sides, count, last);
	for (size_t i = 0; i < count; i++)
		wait_for_last(finder, sides[i], last, count, &ties);
	free(ties.sides.items);
}

static int by_enter(const void *left, const void *right)
{
	const struct meeting *a = *(const struct meeting *const *)left;
	const struct meeting *b = *(const struct meeting *const *)right;
	return a->enter != b->enter ? COMPARE(a->enter, b->enter) : COMPARE(a->member, b->member);
}

static void meet_at_locks(struct finder *finder, const struct meeting *const *sides, size_t count)
{
	AUTO_FREE const struct meeting **sorted = sort_sides(sides, count, by_enter);
	for (size_t i = 0; i < count; i++) {
		const struct meeting *release =
			sorted[i]->flags & MEETING_WAITS ?
				locks_find_release(sorted[i], sorted, count) :
				NULL;
		if (release)
			add_wait(finder, sorted[i], release, WAIT_WINDOW_LOCK);
	}
}

/** Takes all the sides that have one key. */
static void meet(struct shuffle_reader *reader, void *const *records, size_t count)
{
	struct finder *finder = CONTAINER_OF(reader, struct finder, meetings);
	struct rank_totals *totals = &finder->ranks->totals;
	const struct meeting *const *sides = (const struct meeting *const *)records;
	const struct meeting *send = NULL, *receive = NULL, *post = NULL;
	unsigned flags = 0;
	for (size_t i = 0; i < count; i++) {
		flags |= sides[i]->flags;
		send = later(send, sides[i]->flags & MEETING_SENDS ? sides[i] : NULL);
		receive = later(receive, sides[i]->flags & MEETING_RECEIVES ? sides[i] : NULL);
		post = later(post, sides[i]->flags & MEETING_POSTS ? sides[i] : NULL);
	}
	if (flags & MEETING_COLLECTIVE) {
		meet_collective(finder, sides, count);
		return;
	}
	if (flags & MEETING_LOCK) {
		meet_at_locks(finder, sides, count);
		return;
	}
	totals->unreceived += send && !receive;
	totals->unsent += receive && !send;
	// Every side that does not send waits for the sender: the receive, and any probe.
	for (size_t i = 0; i < count && send; i++) {
		if (!(sides[i]->flags & MEETING_WAITS))
			continue;
		if (!(sides[i]->flags & (MEETING_SENDS | MEETING_DELIVERS)))
			add_wait(finder, sides[i], send, WAIT_LATE_SENDER);
		else if (receive && receive->enter < sides[i]->exit)
			add_wait(finder, sides[i], receive, WAIT_LATE_RECEIVER);
		else if (post && post->enter < sides[i]->exit)
			add_wait(finder, sides[i], post, WAIT_LATE_RECEIVER);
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

/** A call that waits for several meetings is held up by the last of them. */
static void choose_longest(struct shuffle_reader *reader, void *const *records, size_t count)
{
	const struct delay *longest = records[0];
	for (size_t i = 1; i < count; i++) {
		const struct delay *delay = records[i];
		if (claim(delay) != claim(longest) ? claim(delay) > claim(longest) :
						     comes_first(delay, longest, sizeof(*delay)))
			longest = delay;
	}
	charge(CONTAINER_OF(reader, struct finder, calls)->ranks, longest,
	       (const struct delay *const *)records, count);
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
	free(finder.shared.items);
	free(finder.sharers.items);
}

/** The SUM_LAST of the one member that neither finished nor ends within a call; or a key of 0. */
static struct sum find_absentee(const struct ranks *ranks)
{
	AUTO_FREE bool *is_stuck = allocate(ranks->job->members.count, sizeof(*is_stuck));
	struct sum found = { 0 };
	for (size_t i = 0; i < ranks->sums.count; i++) {
		const struct sum *sum = &ranks->sums.items[i];
		if (sum->key.kind == SUM_STUCK)
			is_stuck[sum->key.at.member] = true;
	}
	for (size_t i = 0; i < ranks->sums.count; i++) {
		const struct sum *sum = &ranks->sums.items[i];
		if (sum->key.kind != SUM_LAST || is_stuck[sum->key.at.member])
			continue;
		if (found.key.kind && found.key.at.member != sum->key.at.member)
			return (struct sum){ 0 };
		found = !found.key.kind || sum->ns > found.ns ? *sum : found;
	}
	return found;
}

void waits_find_unfinished(struct ranks *ranks)
{
	struct sum absentee = find_absentee(ranks);
	for (size_t i = 0, count = ranks->sums.count; i < count; i++) {
		struct sum stuck = ranks->sums.items[i];
		if (stuck.key.kind != SUM_STUCK || !stuck.count)
			continue;
		// If its lever was killed with it, the job's last event is all there is to go by.
		// But where the end of its file is lost, the call may well have returned.
		const struct member_facts *facts =
			&ranks->job->members.items[stuck.key.at.member].facts;
		bool ends_with_trace = facts->exited || facts->partial;
		stuck.ns = (ends_with_trace ? stuck.max_ns : ranks->totals.last) - stuck.min_ns;
		int64_t *mpi_ns = &ranks->figures[stuck.key.at.member].mpi_ns;
		*mpi_ns = add_ns(*mpi_ns, stuck.ns);
		if (stuck.ns < STUCK_MIN_NS)
			continue;
		count_wait(ranks, stuck.key.at.member, stuck.key.at.place, WAIT_UNFINISHED,
			   stuck.ns);
		if (!absentee.key.kind)
			continue;
		add_cause(ranks, absentee.key.at.member, absentee.key.at.place, stuck.ns);
		add_edge(ranks, stuck.key.at.member, absentee.key.at.member, stuck.ns, 0);
	}
}
