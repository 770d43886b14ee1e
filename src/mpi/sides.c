#include "mpi/sides.h"

#include "util/nomalloc/identity.h"

/** Whom a member needs in a collective, if that is not simply all who are needed. */
struct needs {
	uint64_t id;
	uint32_t order; // As a meeting's.
	char *partners; // The list of ranks, from its opening quote; or NULL.
};

void sides_reset(struct sides *sides)
{
	for (uint32_t i = 0; i < sides->started.count; i++)
		free(MAP_ROWS(&sides->started, struct needs)[i].partners);
	lvr_map_clear(&sides->started);
}

void sides_deinit(struct sides *sides)
{
	sides_reset(sides);
	lvr_map_deinit(&sides->started);
	free(sides->flows.items);
}

static void emit(struct sides *sides, struct meeting meeting, uint64_t key, unsigned flags)
{
	meeting.key = key;
	meeting.flags = (uint16_t)flags;
	sides->emit(sides, &meeting);
}

/** Where ranks have partners, each one's arrival at the collective is a meeting of its own. */
static uint64_t arrival_key(uint64_t collective, uint64_t rank)
{
	return hash_identity(&rank, sizeof(rank), collective);
}

static void add_collective(struct sides *sides, struct meeting meeting, struct needs needs,
			   unsigned flags)
{
	meeting.order = needs.order;
	flags |= MEETING_COLLECTIVE;
	if (!needs.partners) {
		emit(sides, meeting, needs.id, flags);
		return;
	}
	const char *list = needs.partners;
	bool needs_all = list[1] == *EVERY_PARTNER;
	list += needs_all ? strlen(EVERY_PARTNER) + 1 : 0;
	list = needs_all && *list != ' ' ? NULL : list;
	flags |= MEETING_SEVERAL;
	emit(sides, meeting, needs.id, needs_all ? flags : flags & ~MEETING_WAITS);
	if (flags & MEETING_NEEDED)
		emit(sides, meeting, arrival_key(needs.id, sides->rank), flags & ~MEETING_WAITS);
	for (uint64_t rank; flags & MEETING_WAITS && details_next(&list, 10, &rank);)
		emit(sides, meeting, arrival_key(needs.id, rank), flags & ~MEETING_NEEDED);
}

/** The collectives that an earlier call started, or made persistent. */
static void add_started(struct sides *sides, struct meeting meeting, const char *list,
			unsigned flags)
{
	for (uint64_t id; details_next(&list, 16, &id);) {
		struct needs *own = MAP_FIND(&sides->started, struct needs, id);
		const struct needs *found =
			own ? own :
			      MAP_FIND(&sides->started, struct needs, id & ~PERSISTENT_STARTS_MASK);
		struct needs needs = found ? *found : (struct needs){ 0 };
		needs.id = id;
		add_collective(sides, meeting, needs, flags);
		if (own) {
			free(own->partners);
			MAP_REMOVE(&sides->started, struct needs, id);
		}
	}
}

static void add_own_collective(struct sides *sides, struct meeting meeting,
			       const struct details *details, unsigned flags)
{
	struct needs needs = { details->collective, (uint32_t)details->order,
			       (char *)details->partners };
	add_collective(sides, meeting, needs, flags | (details->needed ? MEETING_NEEDED : 0));
	if (details->blocking || (!needs.order && !needs.partners))
		return;
	struct needs *kept = MAP_ADD(&sides->started, struct needs, needs.id);
	must(kept);
	free(kept->partners);
	*kept = needs;
	kept->partners = needs.partners ? format("%s", needs.partners) : NULL;
}

static void add_receives(struct sides *sides, struct meeting meeting, const char *postings,
			 unsigned flags)
{
	for (size_t i = 0; i < sides->flows.count; i++) {
		const struct flow *flow = &sides->flows.items[i];
		uint64_t number;
		if (flow->out)
			continue;
		emit(sides, meeting, flow->id, flags);
		if (!details_next(&postings, 16, &number))
			continue;
		const struct meeting *posting = &sides->postings[number % POSTINGS];
		if (posting->key == number && posting->member == meeting.member)
			emit(sides, *posting, flow->id, MEETING_POSTS);
	}
}

size_t sides_add(struct sides *sides, struct meeting meeting, const struct details *details)
{
	size_t sends = 0;
	for (size_t i = 0; i < sides->flows.count; i++)
		sends += sides->flows.items[i].out;
	size_t receives = sides->flows.count - sends;

	int64_t ns = meeting.exit - meeting.enter;
	unsigned waits = details->blocking ? MEETING_WAITS : 0;
	bool lists = details->collectives || details->sends;
	unsigned several = lists || receives + (waits && sends) + (details->collective != 0) > 1 ?
				   MEETING_SEVERAL :
				   0;
	if (sends && sides->window)
		meeting.window = sides->window(sides, details->peer, receives, ns);
	for (size_t i = 0; i < sides->flows.count; i++) {
		if (sides->flows.items[i].out)
			emit(sides, meeting, sides->flows.items[i].id,
			     MEETING_SENDS | waits | several);
	}
	if (!receives && !details->collective && !details->message && !lists &&
	    !details->arrivals && !details->posting)
		return sends;

	if (sides->window)
		meeting.window =
			sides->window(sides, sends ? details->source : details->peer, false, ns);
	if (details->posting) {
		meeting.key = (uint64_t)details->posting;
		sides->postings[meeting.key % POSTINGS] = meeting;
	}
	add_started(sides, meeting, details->arrivals, MEETING_NEEDED);
	if (details->collective)
		add_own_collective(sides, meeting, details, meeting.flags | waits | several);

	// The rest is what a thread can poll for, and then it has been waiting since before the
	// call.
	meeting.enter -= details->polled_ns;
	add_started(sides, meeting, details->collectives, MEETING_WAITS | MEETING_SEVERAL);
	const char *list = details->sends;
	for (uint64_t id; details_next(&list, 16, &id);)
		emit(sides, meeting, id, MEETING_DELIVERS | MEETING_WAITS | MEETING_SEVERAL);
	add_receives(sides, meeting, details->postings, MEETING_RECEIVES | MEETING_WAITS | several);
	// A probe has no flow. It names the message that it waited for.
	if (details->message)
		emit(sides, meeting, details->message, MEETING_WAITS);
	return sends;
}
