/* The formats that lever recognises by a file's first bytes, and how each is opened. */
#ifndef LEVER_IMPORT_IMPORTERS_H
#define LEVER_IMPORT_IMPORTERS_H

#include "import/store.h"
#include "trace/trace.h"

/** Which analyses a file is for. */
enum input_kind { INPUT_TRACE, INPUT_CAUSAL, INPUT_BUILD, INPUT_OTHER };

/** One format. To add one, write its reader, and add a row to the table in importers.c. */
struct importer {
	const char *name; // If nothing can read it, this is the error, and so gives the way on.
	enum input_kind kind;

	// It is recognised by this function or, if that is NULL, by `magic` at `offset`.
	bool (*recognise)(struct str head);
	struct str magic;
	size_t offset;

	// Its reader, if it fills a store. Any other has the two steps by which a trace is opened.
	store_reader *read;
	/** Read all that needs no catalog. Any thread may, as it touches nothing shared. The
	 * caller destroys any trace that it leaves in `ret`, even beside an error. */
	struct error *(*load)(struct input *input, const struct load_options *options,
			      struct trace **ret);
	/** Add the trace's names and tracks to `catalog`, after which it can be replayed. */
	struct error *(*adopt)(struct trace *trace, struct catalog *catalog);
};

/** The first format that fits; there always is one. It only peeks, so `input` can then be read. */
const struct importer *importer_find(struct input *input);

/** The same, for one who wants a trace: the formats that only a feature reads are passed over. */
const struct importer *importer_find_trace(struct input *input);

// The reader of .lever traces. The trace goes on reading the file, so it takes the input's `fd` if
// that is seekable.
struct error *lever_load(struct input *input, const struct load_options *options,
			 struct trace **ret);
struct error *lever_adopt(struct trace *trace, struct catalog *catalog);

#endif
