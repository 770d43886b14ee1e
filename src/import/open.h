/* Opens one file with the reader that its content calls for. */
#ifndef LEVER_IMPORT_OPEN_H
#define LEVER_IMPORT_OPEN_H

#include "import/chrome.h"

/** A file that is read as far as it can be without a catalog. */
struct opened_file {
	struct error *error;
	struct trace *chrome;
	int lever_fd; // Or -1.
	const char *name;
};

/** Any thread may do this. `path` is borrowed, and "-" is stdin. */
struct opened_file file_open(const char *path, const struct chrome_options *options);

/** Finish opening it, or return its error. */
struct error *file_adopt(struct opened_file file, struct catalog *catalog, struct trace **ret);

void file_discard(struct opened_file file);

#endif
