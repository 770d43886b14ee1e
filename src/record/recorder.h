/* The tool's side of a recording: it does the writing, so that the program's threads need not. */
#ifndef LEVER_RECORD_RECORDER_H
#define LEVER_RECORD_RECORDER_H

#include "format/file.h"
#include "record/speed_probe.h"
#include "symbols/symbolizer.h"
#include "util/pattern.h"

#include <pthread.h>

struct recorder {
	struct live_file file;
	const struct name_filter *functions;
	struct symbolizer symbolizer;
	struct speed_probe probe;
	pthread_t thread;
	bool running, stopping;
};

/** What a recording came to. */
struct account {
	struct file_header header;
	struct losses losses;
	struct strings notes; // To be freed.
	uint64_t zones, events, functions, bytes;
	uint32_t threads, processes;
	bool has_ticks; // For `lever kernel`.
};

/** Create the trace. `functions` is borrowed. Returns 0 or an errno value. */
int recorder_init(struct recorder *recorder, const char *path, const struct file_options *options,
		  const struct name_filter *functions);

/** The value of RECORDING_VARIABLE that makes programs record here. To be freed. */
char *recorder_address(const struct recorder *recorder);

/** Begin to serve. Without this, or if it fails, programs write the file themselves. */
void recorder_start(struct recorder *recorder);

/** Add an attachment to a trace that is being recorded. Returns 0 or an errno value. */
int recording_attach(struct live_file *file, enum attachment_kind kind, uint64_t key,
		     struct str bytes);

/** The command, `pid`, has ended: name its functions, tidy the file and deinit the recorder. */
struct error *recorder_finish(struct recorder *recorder, pid_t pid, struct account *ret);

/** The command never ran: put the previous trace back, and deinit the recorder. */
void recorder_cancel(struct recorder *recorder);

#endif
