/*
 * Turns one member's events into meetings, and adds up its time.
 *
 * Each meeting needs a window: what the thread did since it last made the same call. Keeping a
 * window for every call and peer would be slow. So each thread has one circular log of where it
 * spent the time between its calls, and each call and peer only remembers a position in that log.
 */
#include "mpi/functions.h"
#include "mpi/locks.h"
#include "mpi/sides.h"
#include "util/nomalloc/identity.h"

#include <math.h>

#define LOG_SIZE 256
#define LAST_CALLS 1024
// Repeats of a call with less work than this between them are taken for one step of the program,
// such as a loop that sends several buffers. Up to BURST_CALLS of them share one window.
#define BURST_NS 20000
#define BURST_CALLS 16
// A stay shorter than this is not logged if it is tiny beside its neighbours.
#define TRIFLE_NS 2000

enum site_kind { SITE_UNSEEN, SITE_ZONE, SITE_CALL, SITE_INIT, SITE_FINALIZE, SITE_ABORT };

struct site_role {
	enum site_kind kind;
	uint32_t place;
	uint32_t gap; // For an MPI call: the place "(before MPI_X)".
	uint64_t hash; // Of its name and line. Unlike `place`, it is the same on every analysis
		       // rank.
};

/** A moment in a thread's history: how many stays it had logged, and its times so far. */
struct cursor {
	uint64_t logged;
	int64_t mpi_ns, work_ns;
};

/** When the thread last made one call to one peer. */
struct last_call {
	uint64_t key;
	uint64_t epoch; // The entry is stale unless this is the current epoch.
	struct cursor start; // Of that call's window.
	struct cursor enter, exit; // Of the call itself.
	unsigned repeats; // How many calls of a burst have shared the window.
};

struct place_time {
	int64_t self_ns; // On this member.
	int64_t recent_ns; // Since this thread's last call.
	struct function_tally *usual; // Of its short stays on this member; or NULL.
	int64_t window_ns; // Scratch space for window_since().
};

struct calls {
	struct sink sink;
	struct ranks *ranks;
	const struct catalog *catalog;
	VECTOR(struct site_role) roles; // By the catalog's sites.
	VECTOR(struct place_time) times; // By place.
	VECTOR(uint32_t) seen; // The places whose `self_ns` is not 0.
	VECTOR(uint32_t) recent; // The places whose `recent_ns` is not 0.
	struct sightings sightings;
	struct map epochs; // The member's, for locks.c.
	uint32_t member, track;
	uint16_t thread;

	// The thread that is being read.
	VECTOR(uint32_t) stack; // The places of its open zones.
	int64_t time; // Of its last event.
	struct function_tally gap; // Time in no zone since its last call.
	bool has_calls;

	// The MPI call that it is in.
	size_t call_depth; // 0 outside a call; else 1, plus the zones that are open within it.
	struct site_role call;
	int64_t entered;
	struct sides sides;

	struct cursor now;
	struct cursor locked; // When it last locked a window.
	struct cursor
		all_met; // When it left the last call that made all ranks wait for each other.
	uint64_t epoch; // Counts such calls, and threads.
	struct logged {
		uint32_t place;
		int64_t ns;
		int64_t mpi_ns; // The thread's time in MPI up to then.
	} log[LOG_SIZE];
	struct last_call last_calls[LAST_CALLS]; // A cache, by a hash of the call and the peer.
};

static uint32_t add_place(struct calls *calls, struct str name, struct str file, uint32_t line)
{
	struct catalog *places = &calls->ranks->places;
	struct site site = { .line = line };
	site.name = lvr_catalog_add_string(places, name);
	site.file = lvr_catalog_add_string(places, file);
	uint32_t place = lvr_catalog_add_site(places, site);
	must(!places->exhausted);
	while (calls->times.count <= place)
		VECTOR_PUSH(&calls->times, (struct place_time){ 0 });
	return place;
}

static struct site_role *role_of(struct calls *calls, uint32_t id)
{
	while (UNLIKELY(calls->roles.count <= id))
		VECTOR_PUSH(&calls->roles, (struct site_role){ 0 });
	struct site_role *role = &calls->roles.items[id];
	if (LIKELY(role->kind))
		return role;
	const struct site *site = catalog_site(calls->catalog, id);
	struct str name = catalog_string(calls->catalog, site->name);
	struct str file = catalog_string(calls->catalog, site->file);
	role->place = add_place(calls, name, file, site->line);
	role->kind = !str_equal(catalog_string(calls->catalog, site->category), STR(MPI_CATEGORY)) ?
			     SITE_ZONE :
		     strncmp(name.data, "MPI_Init", 8) == 0 ? SITE_INIT :
		     str_equal(name, STR("MPI_Finalize"))   ? SITE_FINALIZE :
		     str_equal(name, STR("MPI_Abort"))	    ? SITE_ABORT :
							      SITE_CALL;
	if (role->kind != SITE_ZONE) {
		AUTO_FREE char *before = format("(before %s)", name.data);
		role->hash = hash_identity(name.data, name.size,
					   hash_identity(file.data, file.size, site->line));
		role->gap = add_place(calls, str_from(before), file, site->line);
	}
	return role;
}

static void add_stay(struct calls *calls, uint32_t place, int64_t ns)
{
	struct place_time *time = &calls->times.items[place];
	if (!time->self_ns)
		VECTOR_PUSH(&calls->seen, place);
	if (!time->recent_ns)
		VECTOR_PUSH(&calls->recent, place);
	time->self_ns = add_ns(time->self_ns, ns);
	time->recent_ns = add_ns(time->recent_ns, ns);
	calls->now.work_ns = add_ns(calls->now.work_ns, ns);
}

/** Share time at a place out among the functions that were seen in it. */
static void add_tallied_stay(struct calls *calls, uint32_t place, struct function_tally *tally)
{
	int64_t left = (int64_t)tally->ns;
	if (calls->sightings.count && left) {
		struct place_time *time = &calls->times.items[place];
		time->usual = time->usual ? time->usual : allocate(1, sizeof(*time->usual));
		function_tally_settle(tally, time->usual);
	}
	for (size_t i = 0; i < TALLY_SIZE && tally->functions[i].function; i++) {
		int64_t ns = LESSER((int64_t)ceilf(tally->functions[i].ns), left);
		if (ns)
			add_stay(calls, role_of(calls, tally->functions[i].function)->place, ns);
		left -= ns;
	}
	int64_t in_line_ns = LESSER((int64_t)tally->in_line_ns, left);
	if (in_line_ns > 0)
		add_stay(calls, add_place(calls, STR("(in line for a core)"), STR(""), 0),
			 in_line_ns);
	if (left > in_line_ns)
		add_stay(calls, place, left - in_line_ns);
}

/** Count the thread's time from its last event until `time`, which is outside any call. */
static void pass_time(struct calls *calls, int64_t time)
{
	if (time <= calls->time)
		return;
	if (!calls->sightings.count && calls->stack.count) {
		add_stay(calls, VECTOR_LAST(&calls->stack), time - calls->time);
	} else if (!calls->sightings.count) {
		calls->gap.ns += (double)(time - calls->time);
	} else if (calls->stack.count) {
		struct function_tally tally = { 0 };
		sightings_tally(&calls->sightings, calls->track, calls->time, time, &tally);
		add_tallied_stay(calls, VECTOR_LAST(&calls->stack), &tally);
	} else {
		sightings_tally(&calls->sightings, calls->track, calls->time, time, &calls->gap);
	}
}

/** Insert into `stays`, which keeps the longest, in order. A tie goes to the earlier one. */
static void insert_stay(struct stay *stays, struct stay new)
{
	size_t at = WINDOW_PLACES;
	for (; at && stays[at - 1].ns < new.ns; at--) {
		if (at < WINDOW_PLACES)
			stays[at] = stays[at - 1];
	}
	if (at < WINDOW_PLACES)
		stays[at] = new;
}

/** Move the longest of the recent stays to the log. */
static void log_recent(struct calls *calls)
{
	struct stay longest[WINDOW_PLACES] = { 0 };
	for (size_t i = 0; i < calls->recent.count; i++) {
		struct place_time *time = &calls->times.items[calls->recent.items[i]];
		insert_stay(longest,
			    (struct stay){ calls->recent.items[i], (float)time->recent_ns });
		time->recent_ns = 0;
	}
	calls->recent.count = 0;
	for (size_t i = WINDOW_PLACES; i-- > 0;) {
		const struct logged *last = &calls->log[(calls->now.logged - 1) % LOG_SIZE];
		float beside = fmaxf(longest[0].ns, calls->now.logged ? (float)last->ns : 0);
		if (longest[i].place && (longest[i].ns >= TRIFLE_NS || longest[i].ns * 64 > beside))
			calls->log[calls->now.logged++ % LOG_SIZE] =
				(struct logged){ longest[i].place,
						 (int64_t)fminf(longest[i].ns, 0x1p54f),
						 calls->now.mpi_ns };
	}
}

static struct window window_since(struct calls *calls, struct cursor start)
{
	if (calls->now.logged - start.logged > LOG_SIZE) {
		start.logged = calls->now.logged - LOG_SIZE;
		start.mpi_ns = calls->log[start.logged % LOG_SIZE].mpi_ns;
	}
	struct window window = { .mpi_ns = (float)(calls->now.mpi_ns - start.mpi_ns) };
	struct place_time *times = calls->times.items;
	for (uint64_t i = start.logged; i < calls->now.logged; i++)
		times[calls->log[i % LOG_SIZE].place].window_ns += calls->log[i % LOG_SIZE].ns;
	for (uint64_t i = start.logged; i < calls->now.logged; i++) {
		uint32_t place = calls->log[i % LOG_SIZE].place;
		if (times[place].window_ns)
			insert_stay(window.stays,
				    (struct stay){ place, (float)times[place].window_ns });
		times[place].window_ns = 0;
	}
	return window;
}

/**
 * The window of the current call, which lasts `ns`. It starts where the same call to this peer last
 * returned. With `from_enter`, it starts where that call began: that is for the send of an
 * MPI_Sendrecv, which had gone out before the call waited for its receive.
 */
static struct window window_for(struct sides *sides, int64_t peer, bool from_enter, int64_t ns)
{
	struct calls *calls = CONTAINER_OF(sides, struct calls, sides);
	uint64_t side = (uint64_t)peer * 2 + from_enter, key = side << 32 | calls->call.place;
	struct last_call *last = &calls->last_calls[(calls->call.hash + side * 7) % LAST_CALLS];
	if (last->key != key || last->epoch != calls->epoch) {
		*last = (struct last_call){ .key = key,
					    .epoch = calls->epoch,
					    .start = calls->all_met };
	} else {
		int64_t since = calls->now.work_ns - last->exit.work_ns;
		bool burst = since < BURST_NS && last->repeats < BURST_CALLS &&
			     since * 16 < last->exit.work_ns - last->start.work_ns;
		last->repeats = burst ? last->repeats + 1 : 0;
		if (!burst)
			last->start = from_enter ? last->enter : last->exit;
	}
	last->enter = last->exit = calls->now;
	last->exit.mpi_ns = add_ns(last->exit.mpi_ns, ns);
	return window_since(calls, last->start);
}

static void add_meeting(struct sides *sides, const struct meeting *side)
{
	shuffle_add(&CONTAINER_OF(sides, struct calls, sides)->ranks->meetings, side);
}

/** Count the time before the call, but for the polling at its end, which is time in MPI. */
static void reach_call(struct calls *calls, struct details *details)
{
	details->polled_ns =
		LESSER(GREATER(details->polled_ns, 0), GREATER(calls->entered - calls->time, 0));
	pass_time(calls, calls->entered - details->polled_ns);
	add_tallied_stay(calls, calls->call.gap, &calls->gap);
	calls->gap = (struct function_tally){ 0 };
	log_recent(calls);
}

static void end_call(struct calls *calls, const struct event *event)
{
	struct member_figures *figures = &calls->ranks->figures[calls->member];
	struct details details = details_read(event->args);
	enum site_kind kind = calls->call.kind;
	int64_t exit = GREATER(event->time, calls->entered);
	reach_call(calls, &details);
	struct meeting meeting = { .enter = calls->entered,
				   .exit = exit,
				   .member = calls->member,
				   .call = calls->call.place,
				   .thread = calls->thread,
				   .flags = kind == SITE_FINALIZE ? MEETING_FINALIZE : 0 };
	size_t sends = sides_add(&calls->sides, meeting, &details);
	if (details.lock_step == LOCK_RELEASE)
		meeting.window = window_since(calls, calls->locked);
	if (details.lock_step)
		locks_add(calls->ranks, &calls->epochs, meeting, &details);
	figures->calls++;
	figures->messages += (int64_t)sends;
	figures->bytes = add_ns(figures->bytes, sends ? GREATER(details.bytes, 0) : 0);

	int64_t ns = add_ns(exit - calls->entered, details.polled_ns);
	bool is_stuck = event->unfinished && !event->clipped;
	if (is_stuck)
		ranks_add_sum(calls->ranks,
			      (struct sum){ .key = { SUM_STUCK, .at = { calls->call.place,
									.member = calls->member } },
					    .count = kind == SITE_CALL || kind == SITE_FINALIZE,
					    .min_ns = exit - ns,
					    .max_ns = exit });
	else
		figures->mpi_ns =
			add_ns(figures->mpi_ns, kind == SITE_CALL ? ns : details.polled_ns);
	calls->now.mpi_ns = add_ns(calls->now.mpi_ns, ns);
	if (details.lock_step == LOCK_SHARED || details.lock_step == LOCK_EXCLUSIVE)
		calls->locked = calls->now;

	// After a call that every rank enters before any leaves, all are level again. Nothing
	// before it can explain a later wait, so windows start afresh.
	if (calls->call.kind == SITE_INIT ||
	    (details.blocking && details.needed && details.ranks >= calls->ranks->job->size)) {
		calls->all_met = calls->now;
		calls->epoch++;
	}
}

static void begin_zone(struct calls *calls, const struct event *event)
{
	const struct site_role *role = role_of(calls, event->site);
	if (role->kind == SITE_ZONE) {
		uint32_t place = role->place;
		pass_time(calls, event->time);
		calls->time = event->time;
		VECTOR_PUSH(&calls->stack, place);
		return;
	}
	calls->has_calls = true;
	calls->call_depth = 1;
	calls->call = *role;
	calls->entered = event->time;
	calls->sides.flows.count = 0;
}

/** A thread that never reached MPI_Finalize: where did it spend most time after its last call? */
static void note_last_place(struct calls *calls)
{
	struct stay longest = { PLACE_OTHER, 0 };
	sightings_tally(&calls->sightings, calls->track, calls->time, TIME_MAX, &calls->gap);
	for (size_t i = 0; i < TALLY_SIZE; i++) {
		const struct function_time *time = &calls->gap.functions[i];
		if (time->ns > longest.ns)
			longest = (struct stay){ role_of(calls, time->function)->place, time->ns };
	}
	for (size_t i = 0; i < calls->recent.count; i++) {
		uint32_t place = calls->recent.items[i];
		if ((float)calls->times.items[place].recent_ns > longest.ns)
			longest =
				(struct stay){ place, (float)calls->times.items[place].recent_ns };
	}
	ranks_add_sum(
		calls->ranks,
		(struct sum){ .key = { SUM_LAST, .at = { longest.place, .member = calls->member } },
			      .ns = (int64_t)fminf(longest.ns, 0x1p54f) });
}

static void end_thread(struct calls *calls)
{
	struct member_figures *figures = &calls->ranks->figures[calls->member];
	if (calls->has_calls)
		figures->work_ns = add_ns(figures->work_ns, calls->now.work_ns);
	if (calls->has_calls && calls->call.kind != SITE_FINALIZE)
		note_last_place(calls);
	log_recent(calls);
	calls->now = calls->all_met = calls->locked = (struct cursor){ 0 };
	calls->epoch++;
	calls->stack.count = calls->call_depth = 0;
	calls->gap = (struct function_tally){ 0 };
	calls->has_calls = false;
}

static void take_within_call(struct calls *calls, const struct event *event)
{
	if (event->kind == EVENT_BEGIN) {
		calls->call_depth++;
	} else if (event->kind == EVENT_END && --calls->call_depth == 0) {
		end_call(calls, event);
		calls->time = event->time;
	} else if (calls->call_depth == 1 &&
		   (event->kind == EVENT_FLOW_OUT || event->kind == EVENT_FLOW_IN)) {
		VECTOR_PUSH(&calls->sides.flows,
			    (struct flow){ event->flow, event->kind == EVENT_FLOW_OUT });
	}
}

static void take(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct calls *calls = CONTAINER_OF(sink, struct calls, sink);
	struct rank_totals *totals = &calls->ranks->totals;
	totals->first = LESSER(totals->first, events[0].time);
	totals->last = GREATER(totals->last, events[count - 1].time);
	if (track != calls->track) {
		end_thread(calls);
		calls->track = track;
		calls->thread++;
		calls->time = events[0].time;
	}
	for (const struct event *event = events; event < events + count; event++) {
		if (calls->call_depth) {
			take_within_call(calls, event);
			continue;
		}
		if (event->kind == EVENT_BEGIN) {
			begin_zone(calls, event);
		} else if (event->kind == EVENT_END) {
			pass_time(calls, event->time);
			calls->time = event->time;
			calls->stack.count--;
		}
	}
}

struct calls *calls_create(struct ranks *ranks, const struct catalog *catalog)
{
	struct calls *calls = allocate(1, sizeof(*calls));
	calls->sink.take = take;
	calls->ranks = ranks;
	calls->catalog = catalog;
	calls->sides.emit = add_meeting;
	calls->sides.window = window_for;
	return calls;
}

void calls_destroy(struct calls *calls)
{
	free(calls->roles.items);
	free(calls->times.items);
	free(calls->seen.items);
	free(calls->recent.items);
	free(calls->stack.items);
	free(calls->sightings.items);
	sides_deinit(&calls->sides);
	lvr_map_deinit(&calls->epochs);
	free(calls);
}

struct sink *ranks_enter(struct ranks *ranks, const struct job_part *part)
{
	sightings_load(&ranks->calls->sightings, part);
	sides_reset(&ranks->calls->sides);
	lvr_map_clear(&ranks->calls->epochs);
	ranks->calls->sides.rank = ranks->job->members.items[part->member].rank;
	ranks->calls->member = (uint32_t)part->member;
	ranks->calls->track = UINT32_MAX;
	ranks->calls->thread = 0;
	return &ranks->calls->sink;
}

void ranks_leave(struct ranks *ranks)
{
	struct calls *calls = ranks->calls;
	end_thread(calls);
	for (size_t i = 0; i < calls->seen.count; i++) {
		uint32_t place = calls->seen.items[i];
		int64_t ns = calls->times.items[place].self_ns;
		ranks_add_sum(ranks, (struct sum){ .key = { SUM_PLACE, .at = { .place = place } },
						   .max_member = calls->member,
						   .ns = ns,
						   .count = 1,
						   .min_ns = ns,
						   .max_ns = ns });
		calls->times.items[place].self_ns = 0;
	}
	calls->seen.count = 0;
	for (size_t i = 0; i < calls->times.count && calls->sightings.count; i++) {
		free(calls->times.items[i].usual);
		calls->times.items[i].usual = NULL;
	}
}
