/* The reader of Chrome's JSON traces. struct importer explains its two steps. */
#ifndef LEVER_IMPORT_CHROME_H
#define LEVER_IMPORT_CHROME_H

#include "import/importers.h"

struct error *chrome_load(struct input *input, const struct chrome_options *options,
			  struct trace **ret);

/** It never fails. */
struct error *chrome_adopt(struct trace *trace, struct catalog *catalog);

#endif
