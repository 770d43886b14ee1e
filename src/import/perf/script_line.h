/*
 * Takes one line of `perf script` apart. A sample's first line has any of these, in this order:
 *
 *	COMM PID/TID [CPU] TIME: PERIOD EVENT: ADDRESS SYMBOL+OFFSET (FILE)
 *
 * With call graphs, the last three are on lines of their own, one for each frame.
 */
#ifndef LEVER_IMPORT_PERF_SCRIPT_LINE_H
#define LEVER_IMPORT_PERF_SCRIPT_LINE_H

#include "util/nomalloc/intern.h"

struct script_frame {
	uint64_t address;
	struct str symbol, module; // Empty if they are unknown.
	bool is_inlined;
};

/** A number that the line lacks is -1. */
struct script_header {
	struct str comm, event;
	int64_t pid, tid, cpu, time, period;
	struct str frame; // The text of the only frame, if it is on this line.
	bool is_sample; // And not one of the other records that perf can print.
};

/** False unless it has a time, an event or an address. What it does have is filled in anyway. */
bool script_parse_header(struct str line, struct script_header *ret);

/** False unless it begins with an address. */
bool script_parse_frame(struct str text, struct script_frame *ret);

#endif
