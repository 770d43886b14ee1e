/* One opened trace, whatever its format. */
#ifndef LEVER_TRACE_TRACE_H
#define LEVER_TRACE_TRACE_H

#include "format/extras.h"
#include "format/layout.h"
#include "trace/activity/activity.h"
#include "trace/nomalloc/catalog.h"
#include "trace/nomalloc/event.h"
#include "trace/nomalloc/loss.h"
#include "trace/table.h"
#include "util/error.h"

struct trace {
	char *path;
	struct source *source;
	struct activity_source
		*activity; // Samples, waits and the like; NULL if none were looked for.
	uint64_t events; // About how many the two give.
	int64_t clock_base; // What its times count from, where it says so.
	struct sample_weight weight; // Of its samples.
	bool incomplete; // Events are known to be missing.
	bool unlikely; // It fits a format by so little that it is a trace only if it is named as
		       // one.
	struct losses *losses; // Complete after a replay.
	struct strings warnings; // Beyond the losses.
	const char *why_empty; // What to try if it has no zones.
	struct reader *reader; // For its attachments; NULL unless it is one .lever file.
	void (*destroy)(struct trace *trace); // Frees what the format's reader added, and `trace`.

	struct source metered, *unmetered;
};

void trace_destroy(struct trace *trace);

/** Give a trace its activity, which may be NULL, and widen its source's times to hold that. */
void trace_set_activity(struct trace *trace, struct activity_source *activity);

/** "CPU time", "cycles" or the like. */
const char *weight_name(const struct catalog *catalog, struct sample_weight weight);

/** Make its samples' weight the catalog's. It fails if those of another input have another. */
struct error *trace_agree_on_weight(const struct trace *trace, struct catalog *catalog);

/** It fails if the options choose by time or by thread, and the trace has no such thing. */
struct view_options;
struct error *trace_check_view(const struct trace *trace, const struct view_options *options);

/** From now on, replays report their progress. */
void trace_meter(struct trace *trace);

/** What a replay returned, as an error or NULL. */
struct error *trace_error(const struct trace *trace, int error);

/** Add the trace's losses and warnings to a result, each naming the file. */
void trace_report(const struct trace *trace, struct result *result);

/** Add losses to a result. `subject` names what they are about. */
void losses_report(const struct losses *losses, const char *subject, struct result *result);

/** Add what agents noted in a recording to `warnings`. */
void notes_describe(const struct extras *extras, struct strings *warnings);

/** Why a recording with these notes may be empty, and what to do about it. */
const char *recording_advice(const struct file_header *header, const struct strings *notes);

/** The columns "file" and "line", which people see as one, and last. */
void table_add_source_columns(struct table *table);
/** Fill them with the first of as many `sources`, which may be none. */
void table_put_source(struct table *table, const struct catalog *catalog, uint32_t site,
		      uint32_t sources);

/** A pid or tid: the number, or the string that the trace has instead. */
void table_put_id(struct table *table, const struct catalog *catalog, int64_t number,
		  uint32_t text);

/** Four cells: a track's pid, tid and name, and its label for people. */
void table_put_thread(struct table *table, const struct catalog *catalog, uint32_t id);

/** Add a string from format(), which it takes. */
uint32_t catalog_add_formatted(struct catalog *catalog, char *text);

/** "name (tid)", to be freed. */
char *track_label(const struct catalog *catalog, uint32_t track);

#endif
