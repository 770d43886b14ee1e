/* Brings the sides of each meeting together, and charges each wait to the side that came late. */
#include "mpi/ranks.h"
#include "util/nomalloc/hash.h"

// Beyond this many ranks, a sum for every pair that met would grow with their square.
#define POOL_FROM 64

/** A wait, and in `split` what it is put down to. */
struct delay {
	uint64_t key; // Of the call that waited.
	int64_t ns;
	uint32_t waiter, culprit, call;
	uint8_t kind;
	bool pooled, finalize;
	uint8_t spare;
	struct window split;
	uint32_t padding;
};

struct finder {
	struct shuffle_reader meetings, calls;
	struct ranks *ranks;
	const uint32_t *places;
	struct shuffle rivals; // The delays of calls that wait for several meetings.
};

/** How much longer the late side spent at each place than the one that waited. */
static struct window excess(const struct window *late, const struct window *early)
{
	struct window more = { .mpi_ns = GREATER(late->mpi_ns - early->mpi_ns, 0) };
	for (size_t i = 0; i < WINDOW_PLACES && late->stays[i].place; i++) {
		// A place that is not among the longest took from no time up to the last of those.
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

static void add_time(struct ranks *ranks, struct sum_key key, int64_t first, int64_t second)
{
	if (first || second)
		ranks_add_sum(ranks, (struct sum){ .key = key, .values = { first, second } });
}

static void charge(struct ranks *ranks, const struct delay *delay)
{
	struct member_figures *figures = &ranks->figures[delay->waiter];
	figures->wait_ns[delay->kind] = add_ns(figures->wait_ns[delay->kind], delay->ns);
	figures->mpi_ns = add_ns(figures->mpi_ns, delay->finalize ? delay->ns : 0);
	ranks_add_sum(ranks, (struct sum){ { SUM_CALL, delay->call, delay->kind },
					   delay->waiter,
					   { delay->ns, 1 },
					   delay->ns,
					   delay->ns });

	// What the excess does not explain is not put down to the places that happen to have some.
	double explained = delay->split.mpi_ns;
	for (size_t i = 0; i < WINDOW_PLACES; i++)
		explained += delay->split.stays[i].ns;
	double scale = explained > (double)delay->ns ? (double)delay->ns / explained : 1;
	int64_t indirect = LESSER((int64_t)(delay->split.mpi_ns * scale), delay->ns);
	int64_t left = delay->ns - indirect;
	for (size_t i = 0; i < WINDOW_PLACES; i++) {
		int64_t ns = LESSER((int64_t)(delay->split.stays[i].ns * scale), left);
		add_time(ranks,
			 (struct sum_key){ SUM_CAUSE, delay->culprit, delay->split.stays[i].place },
			 ns, 0);
		left -= ns;
	}
	add_time(ranks, (struct sum_key){ SUM_CAUSE, delay->culprit, PLACE_OTHER }, left, 0);

	if (delay->pooled)
		add_time(ranks, (struct sum_key){ SUM_EDGE, delay->waiter, POOL }, 0, delay->ns);
	add_time(ranks,
		 (struct sum_key){ SUM_EDGE, delay->pooled ? POOL : delay->waiter, delay->culprit },
		 delay->ns - indirect, indirect);
}

static void add_wait(struct finder *finder, const struct meeting *early, const struct meeting *late,
		     enum wait_kind kind, bool pooled)
{
	int64_t ns = LESSER(late->enter, early->exit) - early->enter;
	if (ns <= 0 || early->member == late->member)
		return;
	uint64_t call[] = { early->member, early->thread, (uint64_t)early->enter };
	struct delay delay = {
		.ns = ns,
		.waiter = early->member,
		.culprit = late->member,
		.call = early->call,
		.kind = (uint8_t)kind,
		.pooled = pooled,
		.finalize = early->flags & MEETING_FINALIZE,
		.split = excess(&late->window, &early->window),
	};
	if (early->flags & MEETING_SEVERAL) {
		delay.key = lvr_hash(call, sizeof(call), 0);
		shuffle_add(&finder->rivals, &delay);
	} else {
		charge(finder->ranks, &delay);
	}
}

/** For ties, where any steady order will do. The records have no padding. */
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
		// One that left before the last came did not wait for it, as in a scan.
		int64_t doubt = members[last->member].facts.clock.error_ns +
				members[sides[i]->member].facts.clock.error_ns;
		if (sides[i]->flags & MEETING_WAITS && last->enter - sides[i]->exit <= doubt)
			add_wait(finder, sides[i], last, WAIT_COLLECTIVE, count > POOL_FROM);
	}
}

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
	// A probe waits for the sender too.
	for (size_t i = 0; i < count && send; i++) {
		if (!(sides[i]->flags & (MEETING_SENDS | MEETING_DELIVERS)))
			add_wait(finder, sides[i], send, WAIT_LATE_SENDER, false);
		else if (sides[i]->flags & MEETING_WAITS && receive &&
			 receive->enter < sides[i]->exit)
			add_wait(finder, sides[i], receive, WAIT_LATE_RECEIVER, false);
	}
	if (!send || !receive)
		return;
	if (receive->exit < send->enter) {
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

/** A send may have been over long before its call was, so a near tie goes to what is sure. */
static int64_t claim(const struct delay *delay)
{
	return delay->kind == WAIT_LATE_RECEIVER ? delay->ns / 2 : delay->ns;
}

/** A call that waits for several waits as long as the last of them makes it. */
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
	shuffle_init(&finder.rivals, ranks->cluster, sizeof(struct delay));
	shuffle_read(&ranks->meetings, &finder.meetings);
	shuffle_deinit(&ranks->meetings);
	shuffle_read(&finder.rivals, &finder.calls);
	shuffle_deinit(&finder.rivals);
}
