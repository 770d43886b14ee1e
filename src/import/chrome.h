#ifndef LEVER_IMPORT_CHROME_H
#define LEVER_IMPORT_CHROME_H

#include "import/chrome_read.h"
#include "trace/trace.h"

/** Read a Chrome trace. It touches nothing shared, so any thread may; chrome_adopt() follows. */
struct error *chrome_load(struct input *input, const struct chrome_options *options,
			  struct trace **ret);

/** Move the trace's names and tracks to `catalog`, after which it can be replayed. */
void chrome_adopt(struct trace *trace, struct catalog *catalog);

#endif
