/* Writes Chrome's Trace Event Format: an object, with one event a line. */
#ifndef LEVER_EXPORT_NOMALLOC_CHROME_H
#define LEVER_EXPORT_NOMALLOC_CHROME_H

#include "trace/nomalloc/catalog.h"
#include "trace/nomalloc/event.h"
#include "trace/nomalloc/loss.h"
#include "util/nomalloc/out.h"

/**
 * Write all of `source`, with times counted from its start, and add to `losses` what JSON cannot
 * hold. The file stays open for lvr_chrome_add_warning(), and needs lvr_chrome_finish().
 * Returns 0 or an errno value from reading; those from writing are in `out`.
 */
int lvr_chrome_write(struct out *out, const struct catalog *catalog, struct source *source,
		     struct losses *losses);

/** Keep a warning with the trace that it is about. */
void lvr_chrome_add_warning(struct out *out, struct str text);

void lvr_chrome_finish(struct out *out);

#endif
