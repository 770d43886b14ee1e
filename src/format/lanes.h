/*
 * Spans: work that is recorded after the fact, with its own times, by whichever thread learns of
 * it. They are in no order in the file, so the reader holds them in memory and sorts them.
 */
#ifndef LEVER_FORMAT_LANES_H
#define LEVER_FORMAT_LANES_H

#include "trace/nomalloc/event.h"
#include "util/nomalloc/out.h"

/** Starts zeroed. */
struct lanes {
	struct intern keys; // Process and id in the file, in the order of `definitions`.
	struct buffer definitions;
	struct buffer groups; // One process's spans on one lane, by process and then by lane.
	struct buffer spans; // By group, then by track, then by time.
	struct buffer fields; // By group.
	struct intern causes; // The flows that some span receives.
	bool has_causes;
};

/** A batch whose events may have args, which last until it is flushed. */
struct args_batch {
	struct batch batch;
	struct out text;
};

/** Args for the event that is added next. */
const char *lvr_args_batch_write(struct args_batch *batch, uint64_t id, uint64_t cause,
				 struct str fields);

struct reader;
struct site_block;

/** Take a BLOCK_LANE. False when out of memory. */
bool lvr_lanes_define(struct reader *reader, const struct site_block *block);

/** Find the spans and give them tracks. Returns 0 or an errno value. */
int lvr_lanes_collect(struct reader *reader);

/** Before a replay with flows. False when out of memory. */
bool lvr_lanes_find_causes(struct lanes *lanes);

void lvr_lanes_replay(struct reader *reader, struct args_batch *batch);

/** The flow from the call with this id, in a process of the catalog; 0 if it caused no span. */
uint64_t lvr_lanes_flow_from(const struct lanes *lanes, uint32_t process, uint64_t id);

void lvr_lanes_deinit(struct lanes *lanes);

#endif
