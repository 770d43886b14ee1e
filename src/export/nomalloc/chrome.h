/* Writes Chrome's Trace Event Format: an object, with one event a line. */
#ifndef LEVER_EXPORT_NOMALLOC_CHROME_H
#define LEVER_EXPORT_NOMALLOC_CHROME_H

#include "trace/nomalloc/catalog.h"
#include "trace/nomalloc/event.h"
#include "trace/nomalloc/loss.h"
#include "util/nomalloc/json_writer.h"

/**
 * Write all of `source`, with times counted from its start, and add to `losses` what JSON cannot
 * hold. The file stays open for lvr_chrome_add_warning(), and needs lvr_chrome_finish().
 * Returns 0 or an errno value from reading; those from writing are in its `out`.
 */
int lvr_chrome_write(struct json_writer *json, const struct catalog *catalog, struct source *source,
		     struct losses *losses);

/** What one part of a file has to know of the parts before it. */
struct chrome_part {
	int64_t origin; // The time that is written as 0.
	uint64_t flows, tracks; // Ids used so far.
};

/** The two halves of lvr_chrome_write(), for a file that is written in parts. */
void lvr_chrome_begin(struct json_writer *json);
int lvr_chrome_add(struct json_writer *json, const struct catalog *catalog, struct source *source,
		   struct losses *losses, struct chrome_part *part);

file_kind lvr_chrome_recognize;

/** A time, which is not negative, as the format has it. */
static ALWAYS_INLINE void json_put_microseconds(struct json_writer *json, const char *key,
						int64_t ns)
{
	json_put_int(json, key, ns / 1000);
	int rest = (int)(ns % 1000);
	char decimals[] = { '.', (char)('0' + rest / 100), (char)('0' + rest / 10 % 10),
			    (char)('0' + rest % 10) };
	out_bytes(json->out, decimals, sizeof(decimals));
}

/** Keep a warning with the trace that it is about. */
void lvr_chrome_add_warning(struct json_writer *json, struct str text);

void lvr_chrome_finish(struct json_writer *json);

#endif
