/* What the parts of the Perfetto reader share. */
#ifndef LEVER_IMPORT_PERFETTO_STATE_H
#define LEVER_IMPORT_PERFETTO_STATE_H

#include "import/chrome_parse.h"
#include "import/protobuf.h"
#include "import/store.h"

#include <perfetto.pb-c.h>

#define CLOCK_BOOT 6 // Perfetto's number for CLOCK_BOOTTIME, which a time is on unless it says not.

enum interned_kind {
	INTERNED_CATEGORY,
	INTERNED_NAME,
	INTERNED_ANNOTATION_NAME,
	INTERNED_ANNOTATION_TEXT,
	INTERNED_FILE,
	INTERNED_LINE
};

/** The packets of one writer, in order. Each may rely on those before, back to where it was
 * cleared. */
struct sequence {
	uint64_t id;
	uint32_t generation; // Goes up when its state is cleared. No two sequences have the same.
	bool is_broken; // Some of its packets since then were lost.
	uint32_t default_clock;
	uint64_t default_track;
	VECTOR(uint64_t) extra_tracks, extra_real_tracks;
	// From before tracks had uuids.
	int64_t pid, tid, time_us;
};

struct described_track {
	uint64_t uuid, parent;
	enum {
		TRACK_UNKNOWN,
		TRACK_OTHER,
		TRACK_PROCESS,
		TRACK_THREAD,
		TRACK_COUNTER,
		TRACK_DRAWN
	} kind;
	int64_t pid, tid;
	uint32_t name;
	uint32_t own; // The store's track that was made for it, plus 1; or 0.
	bool is_incremental, is_builtin;
	double multiplier;
};

struct flow_step {
	uint64_t id;
	int64_t time;
	uint32_t track;
	bool ends;
};

struct perfetto {
	struct store *store;
	struct unpacker unpacker;
	struct parser parser; // For the events that are Chrome's.
	struct map sequences, tracks;
	uint32_t generations;
	struct intern interned_keys, sum_keys, clock_keys;
	VECTOR(uint32_t) interned;
	VECTOR(double) sums; // Of incremental counters.
	VECTOR(struct clock) clocks;
	uint32_t trace_clock; // The one that all times are put on; 0 until that is chosen.
	VECTOR(struct flow_step) flow_steps;
	struct map pids; // By tid.
	struct ftrace *ftrace; // NULL until it is needed.
	uint64_t unplaced, stateless, dropped;
	bool has_drawing;
};

// clocks.c
void clocks_take_snapshot(struct perfetto *reader, const struct sequence *sequence,
			  const Pf__ClockSnapshot *snapshot);
/** Put a timestamp on the trace's clock. False if nothing relates the two. */
bool clocks_convert(struct perfetto *reader, const struct sequence *sequence, uint32_t clock,
		    uint64_t timestamp, int64_t *ret);
void clocks_deinit(struct perfetto *reader);

// tracks.c
void tracks_take_descriptor(struct perfetto *reader, const Pf__TrackDescriptor *descriptor);
void tracks_take_process(struct perfetto *reader, const Pf__Process *process);
void tracks_take_thread(struct perfetto *reader, const Pf__Thread *thread);
void tracks_take_tree(struct perfetto *reader, const Pf__ProcessTree *tree);
/** It adds one if the uuid is new. The result holds until the next is added. */
struct described_track *tracks_find(struct perfetto *reader, uint64_t uuid);
/** The store's track for its events. */
uint32_t tracks_place(struct perfetto *reader, struct described_track *track);
/** Give the tracks that are no threads their names and processes, which may have come late. */
void tracks_finish(struct perfetto *reader);

// interned.c
void interned_take(struct perfetto *reader, const struct sequence *sequence,
		   const Pf__InternedData *data);
/** A string of the store, or a line; 0 if it was never given. */
uint32_t interned_find(const struct perfetto *reader, const struct sequence *sequence,
		       enum interned_kind kind, uint64_t id);

// annotations.c
/** An event's annotations as a JSON object, in place of the parser's `args`; or empty. */
struct str annotations_as_args(struct perfetto *reader, const struct sequence *sequence,
			       const ProtobufCBinaryData *annotations, size_t count);

// events.c
void events_take(struct perfetto *reader, struct sequence *sequence, const Pf__Packet *packet);
void events_link_flows(struct perfetto *reader);

// ftrace.c
void ftrace_take(struct perfetto *reader, const Pf__FtraceBundle *bundle);
/** Add all that it held to the store, and free it. */
void ftrace_finish(struct perfetto *reader);

#endif
