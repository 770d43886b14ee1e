/*
 * Tells whether some of a monitor's visits are the takes of a queue, and others its gives.
 *
 * The program's own test for whether to wait cannot be seen. So this guesses which visits give and
 * which take, counts them, and keeps a guess only if the count explains the recording: threads
 * waited when it was at its lowest, and at no other time.
 */
#ifndef LEVER_CAUSAL_REPLAY_RULES_QUEUES_H
#define LEVER_CAUSAL_REPLAY_RULES_QUEUES_H

#include "causal/replay/rules/visits.h"

enum part {
	PART_GIVES = 1,
	PART_TAKES = 2,
	// A thread's last take, when there was nothing left: it was told to stop.
	PART_RELEASED = 4,
	PART_UNEXPLAINED = 8, // It waited though there was something to take.
};

struct queue {
	uint8_t *parts; // By visit.
	uint32_t signal; // The bit of the condition that gives signal.
	int64_t ratio; // How many gives a take needs.
	int64_t floor; // The lowest that gives less takes came to. It is below 0 where takes fill a
		       // buffer.
	size_t takes, waits, unexplained;
	int64_t left_over;
	bool is_balanced; // About as much was taken as given.
	bool is_proven;
};

struct queue_search {
	const struct monitor *monitor;
	bool *is_last_take; // By visit.
	int64_t *levels; // By visit: gives less takes, before it.
	uint32_t *stamps, stamp; // By thread.
	uint8_t *parts[2];
	size_t guesses_left;
	size_t last_found; // The guess to try first.
};

/** `stamps` is zeroed once, for all monitors, and so is the search. */
void queue_search_begin(struct queue_search *search, const struct monitor *monitor);
void queue_search_end(struct queue_search *search);

/** Find the queue that the visit takes from, if there is one. It lasts until the next call. */
bool queue_find(struct queue_search *search, const struct visit *seed, struct queue *ret);

static inline int64_t queue_gift(const struct queue *queue, const struct visit *visit)
{
	return visit->signals == queue->signal ? visit->signal_count : 1;
}

#endif
