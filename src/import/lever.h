/* The reader of .lever traces. struct importer explains its two steps. */
#ifndef LEVER_IMPORT_LEVER_H
#define LEVER_IMPORT_LEVER_H

#include "import/importers.h"

/** The trace goes on reading the file, so it takes the input's `fd` if that is seekable. */
struct error *lever_load(struct input *input, const struct chrome_options *options,
			 struct trace **ret);
struct error *lever_adopt(struct trace *trace, struct catalog *catalog);

#endif
