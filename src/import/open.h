/* Opens one file with the reader that its content calls for. */
#ifndef LEVER_IMPORT_OPEN_H
#define LEVER_IMPORT_OPEN_H

#include "import/importers.h"

/** Open a file's bytes. `path` is borrowed, and "-" is stdin. Call file_end() unless it fails. */
struct error *file_begin(const char *path, struct input *ret);
void file_end(struct input *input);

/** A trace that is read as far as it can be without a catalog; or an error. */
struct opened_file {
	struct error *error;
	struct trace *trace;
	const struct importer *importer;
};

/** Any thread may do this, with an input that has only been peeked at. */
struct opened_file file_load(struct input *input, const struct load_options *options);

/** All of the above. */
struct opened_file file_open(const char *path, const struct load_options *options);

/** Finish opening it, or return its error. */
struct error *file_adopt(struct opened_file file, struct catalog *catalog, struct trace **ret);

void file_discard(struct opened_file file);

#endif
