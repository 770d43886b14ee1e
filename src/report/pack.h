/*
 * A timeline as web/timeline/decode.js reads it, in three blobs.
 *
 * index: JSON, with the sites, processes, tracks and counters, and how long each row is.
 * rows:  LEB128 numbers. For each track, its rows and then its marks, each in columns: for every
 *        slice its site * 16 + flags; then its start less the last one's end, zigzagged; then its
 *        length; then the count of each block. For each counter's samples, the time since the last
 *        and a double, or three if any were merged. For each flow, the track, depth and time of its
 *        start and of its end, the times zigzagged and less the one before.
 * args:  a line of JSON for each slice with FLAG_ARGS, in the same order.
 */
#ifndef LEVER_REPORT_PACK_H
#define LEVER_REPORT_PACK_H

#include "report/report.h"
#include "report/timeline.h"

/** Merges more of the timeline, if that is what it takes to keep within `max_bytes`; or, once any
 * is merged, half that. */
void timeline_pack(struct timeline *timeline, size_t max_bytes, const struct redactor *redactor,
		   struct packed_timeline *ret);

#endif
