/* Replays a source twice, to tell writers what lies ahead, in little memory. */
#ifndef LEVER_TRACE_NOMALLOC_LOOKAHEAD_H
#define LEVER_TRACE_NOMALLOC_LOOKAHEAD_H

#include "trace/nomalloc/event.h"
#include "trace/nomalloc/loss.h"

/**
 * Replay `source` with each EVENT_BEGIN's `end` and `unfinished` filled in, and with flows paired:
 * each `flow` is then a number from 1 that exactly one EVENT_FLOW_OUT and one EVENT_FLOW_IN have.
 * Flow events without a partner are left out, and counted. Returns 0 or an errno value.
 */
int lvr_lookahead_replay(struct source *source, struct sink *sink, struct losses *losses);

#endif
