/*
 * A recording may sample several events, which cannot be added up. Each one's samples are kept
 * apart until the end, when the one that is nearest to CPU time is chosen.
 */
#ifndef LEVER_IMPORT_PERF_EVENTS_H
#define LEVER_IMPORT_PERF_EVENTS_H

#include "import/profiles/samples.h"

struct sampled_event {
	VECTOR(struct weighed_sample) samples;
	bool lacks_periods, lacks_times;
};

/** Starts zeroed but for the first. */
struct sampled_events {
	struct store *store;
	struct intern names;
	VECTOR(struct sampled_event) events;
};

/** The number of the event with a name such as "cycles:u", which may be empty. */
uint32_t sampled_events_find(struct sampled_events *events, struct str name);

/** Its weight is its period. */
void sampled_events_add(struct sampled_events *events, uint32_t event,
			struct weighed_sample sample);

/** A sample's track. `comm` is what its thread is called now, as a string of the store; or 0. */
uint32_t sampled_thread(struct store *store, int64_t pid, int64_t tid, uint32_t comm);

/** Give the store the chosen event's samples, and warn of the others. It also deinits. */
void sampled_events_finish(struct sampled_events *events);

#endif
