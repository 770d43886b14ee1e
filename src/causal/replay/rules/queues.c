#include "causal/replay/rules/queues.h"

#include <math.h>

#define GUESSES_MAX 1500 // For one monitor; each is a few passes over its visits.
#define FRUITLESS_COST 3 // So that a monitor that is no queue is given up sooner.
#define SITES_MAX 8
#define PROOF_WAITS 3 // That a guess explains, to be proven by them alone.
#define PROOF_TAKES 8 // That exactly match the gives, likewise.
#define STRAY_SHARE 0.1 // Of waits or takes: how many a guess may leave unexplained.

/** What a take has in common with the visit that the search began from. */
enum likeness { SAME_SIGNALS = 1, SAME_ROLE = 2, SAME_SITE = 4, SAME_THREAD = 8 };

// The widest come first. Inlining multiplies sites, and a wrapper makes all of them one.
static const uint8_t taker_guesses[] = {
	SAME_SIGNALS,
	SAME_SIGNALS | SAME_ROLE,
	SAME_SIGNALS | SAME_SITE,
	SAME_SIGNALS | SAME_ROLE | SAME_SITE,
	SAME_ROLE | SAME_SITE, // It signals only when somebody needs it.
	SAME_SIGNALS | SAME_THREAD | SAME_SITE, // Every thread takes each give.
};

enum givers {
	GIVERS_OF_OTHER_ROLES, // Whoever signals the condition, in another role.
	GIVERS_ALL,
	GIVERS_LIKE_WAKER, // The role and site of the visit that ended the first one's wait.
	GIVERS_SILENT_TOO, // All visits from the sites that ever signal it.
	GIVERS_KINDS,
};

#define GUESS_KINDS (ARRAY_SIZE(taker_guesses) * GIVERS_KINDS)

struct guess {
	const struct visit *seed, *waker;
	unsigned takers;
	enum givers givers;
	uint64_t sites[SITES_MAX];
	size_t site_count;
};

static bool takes(const struct guess *guess, const struct visit *visit)
{
	const struct visit *seed = guess->seed;
	if (visit->covered || visit->timed_out ||
	    (visit->waited ? !seed->waited || visit->condition != seed->condition : visit->goes_on))
		return false;
	return (!(guess->takers & SAME_SIGNALS) || visit->signals == seed->signals) &&
	       (!(guess->takers & SAME_ROLE) || visit->role == seed->role) &&
	       (!(guess->takers & SAME_SITE) || visit->site == seed->site) &&
	       (!(guess->takers & SAME_THREAD) || visit->thread == seed->thread);
}

/** A worker's last look at the queue, which signals nothing because it takes nothing. */
static bool is_farewell(const struct guess *guess, const struct visit *visit)
{
	return !(guess->takers & SAME_THREAD) && place_of(visit) == place_of(guess->seed) &&
	       !visit->signals && !visit->covered && !visit->timed_out && !visit->goes_on;
}

static bool has_site(const struct guess *guess, const struct visit *visit)
{
	for (size_t i = 0; i < guess->site_count; i++) {
		if (guess->sites[i] == place_of(visit))
			return true;
	}
	return false;
}

static bool gives(const struct guess *guess, const struct visit *visit, uint32_t signal)
{
	if (!guess->seed->waited && visit->role == guess->seed->role)
		return false;
	switch (guess->givers) {
	case GIVERS_OF_OTHER_ROLES:
		return visit->signals & signal &&
		       (guess->takers & SAME_THREAD ? visit->thread != guess->seed->thread :
						      visit->role != guess->seed->role);
	case GIVERS_ALL:
		return visit->signals & signal;
	case GIVERS_LIKE_WAKER:
		return visit->signals & signal && guess->waker &&
		       place_of(visit) == place_of(guess->waker);
	default:
		return !visit->timed_out && has_site(guess, visit);
	}
}

/** Fills in `parts`, `takes` and `ratio`. Returns how many threads take. */
static size_t assign_parts(struct queue_search *search, const struct guess *guess,
			   struct queue *queue)
{
	const struct monitor *monitor = search->monitor;
	size_t threads = 0;
	int64_t given = 0;
	// Going backwards, a thread is stamped at its last visit, and again at its last take.
	uint32_t has_visited = ++search->stamp, has_taken = ++search->stamp;
	for (size_t i = monitor->visits.count; i--;) {
		const struct visit *visit = &monitor->visits.items[i];
		bool is_take = takes(guess, visit);
		bool is_give = !is_take && gives(guess, visit, queue->signal);
		queue->parts[i] = is_take ? PART_TAKES : is_give ? PART_GIVES : 0;
		queue->takes += is_take;
		given += is_give ? queue_gift(queue, visit) : 0;
		uint32_t *stamp = &search->stamps[visit->thread];
		if (*stamp < has_visited && !queue->parts[i] && is_farewell(guess, visit))
			queue->parts[i] = PART_TAKES | PART_RELEASED;
		search->is_last_take[i] = is_take && *stamp != has_taken;
		threads += search->is_last_take[i];
		*stamp = is_take ? has_taken : GREATER(*stamp, has_visited);
	}
	// One thread that collects from several, as after it has handed work to each.
	int64_t ratio = queue->takes ? lround((double)given / (double)queue->takes) : 1;
	bool collects = threads == 1 && guess->seed->waited && ratio > 1 &&
			llabs(given - ratio * (int64_t)queue->takes) <= ratio;
	queue->ratio = collects ? ratio : 1;
	return given ? threads : 0;
}

static void count_levels(struct queue_search *search, struct queue *queue)
{
	const struct monitor *monitor = search->monitor;
	int64_t level = 0;
	for (size_t i = 0; i < monitor->visits.count; i++) {
		search->levels[i] = level;
		if (queue->parts[i] & PART_GIVES)
			level += queue_gift(queue, &monitor->visits.items[i]);
		else if (search->is_last_take[i] && level - queue->ratio < queue->floor)
			queue->parts[i] |= PART_RELEASED;
		else if (queue->parts[i] == PART_TAKES)
			level -= queue->ratio;
		queue->floor = LESSER(queue->floor, level);
	}
	queue->left_over = level;
	for (size_t i = 0; i < monitor->visits.count; i++) {
		const struct visit *visit = &monitor->visits.items[i];
		if (queue->parts[i] != PART_TAKES || !visit->waited)
			continue;
		queue->waits++;
		if (search->levels[visit->wait_began] >= queue->floor + queue->ratio) {
			queue->parts[i] |= PART_UNEXPLAINED;
			queue->unexplained++;
		}
	}
}

/** False if the guess is no good. */
static bool try_guess(struct queue_search *search, const struct guess *guess, struct queue *queue)
{
	size_t threads = assign_parts(search, guess, queue);
	if (!threads)
		return false;
	count_levels(search, queue);
	double left_over = fabs((double)queue->left_over / (double)queue->ratio);
	bool is_exact = left_over <= (double)threads && queue->takes >= PROOF_TAKES;
	bool fits_waits = (double)queue->unexplained <= STRAY_SHARE * (double)queue->waits;
	queue->is_balanced = left_over <= (double)threads + 1 + STRAY_SHARE * (double)queue->takes;
	queue->is_proven =
		fits_waits && (is_exact || (queue->is_balanced ? queue->waits >= PROOF_WAITS :
								 queue->waits >= PROOF_TAKES));
	return queue->is_proven || (queue->is_balanced && (fits_waits || !queue->floor));
}

static bool is_better(const struct queue *queue, const struct queue *other)
{
	if (!other->parts || queue->is_proven != other->is_proven)
		return !other->parts || queue->is_proven;
	return queue->unexplained != other->unexplained ?
		       queue->unexplained < other->unexplained :
		       llabs(queue->left_over) < llabs(other->left_over);
}

static void find_signallers(const struct monitor *monitor, uint32_t signal, struct guess *guess)
{
	for (const struct visit *visit = monitor->visits.items;
	     visit < monitor->visits.items + monitor->visits.count; visit++) {
		// With no wait to check it by, workers that keep pace could pass for each other's
		// givers.
		if (!(visit->signals & signal) || visit->thread == guess->seed->thread ||
		    (!guess->seed->waited && visit->role == guess->seed->role))
			continue;
		if (visit < guess->seed)
			guess->waker = visit;
		if (guess->site_count < SITES_MAX && !has_site(guess, visit))
			guess->sites[guess->site_count++] = place_of(visit);
	}
}

static void try_condition(struct queue_search *search, const struct visit *seed, uint32_t signal,
			  struct queue *best)
{
	struct guess guess = { .seed = seed };
	find_signallers(search->monitor, signal, &guess);
	for (size_t i = 0; guess.site_count && i <= GUESS_KINDS && search->guesses_left; i++) {
		size_t kind = i ? i - 1 : search->last_found;
		guess.takers = taker_guesses[kind / GIVERS_KINDS];
		guess.givers = kind % GIVERS_KINDS;
		// Visits that signal nothing, or this very condition, have little in common by
		// that.
		bool is_vague = guess.takers == SAME_SIGNALS && !(seed->signals & ~signal);
		if (is_vague || (!i && !(guess.takers & SAME_THREAD)))
			continue;
		struct queue queue = { .parts = search->parts[best->parts == search->parts[0]],
				       .signal = signal };
		bool fits = try_guess(search, &guess, &queue);
		search->guesses_left -= LESSER(search->guesses_left, fits ? 1 : FRUITLESS_COST);
		if (fits && is_better(&queue, best))
			*best = queue;
		if (fits && queue.is_proven && !queue.unexplained) {
			search->last_found = kind;
			return;
		}
	}
}

bool queue_find(struct queue_search *search, const struct visit *seed, struct queue *ret)
{
	*ret = (struct queue){ 0 };
	for (uint32_t i = 0; i < search->monitor->condition_count && !ret->is_proven; i++) {
		if (!seed->waited || seed->condition == i)
			try_condition(search, seed, 1u << i, ret);
	}
	return ret->parts;
}

void queue_search_begin(struct queue_search *search, const struct monitor *monitor)
{
	size_t count = monitor->visits.count + 1;
	*search = (struct queue_search){
		.monitor = monitor,
		.is_last_take = allocate(count, sizeof(bool)),
		.levels = allocate(count, sizeof(int64_t)),
		.stamps = search->stamps,
		.stamp = search->stamp,
		.parts = { allocate(count, 1), allocate(count, 1) },
		.guesses_left = GUESSES_MAX,
	};
}

void queue_search_end(struct queue_search *search)
{
	free(search->is_last_take);
	free(search->levels);
	free(search->parts[0]);
	free(search->parts[1]);
}
