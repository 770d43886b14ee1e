/* Which source lines and functions a stretch of code comes from, inlined ones included. */
#ifndef LEVER_SYMBOLS_LINES_H
#define LEVER_SYMBOLS_LINES_H

#include "symbols/module.h"
#include "symbols/names.h"

struct source_line {
	const char *file; // NULL if it is unknown.
	uint32_t line;
};

struct source_frame {
	const char *function; // Demangled. NULL if it has no name.
	uint64_t entry; // Of one without a name; or 0.
	struct source_line declared, at;
};

/** From `address` on, the code is of these frames, outermost first. They last for the call. */
typedef void lines_visitor(void *context, uint64_t address, const struct source_frame *frames,
			   size_t count);

/** Go through the chunk that begins at `start`, in order. Without `deep`, only symbols are used. */
void lines_walk(struct symbol_module *module, uint64_t start, bool deep, lines_visitor *visit,
		void *context);

#define LINE_COPIES_MAX 32

struct line_search {
	bool has_file, has_line;
	uint32_t before, after; // The nearest lines with code, or 0.
	uint64_t addresses[LINE_COPIES_MAX]; // Where the line starts, in each copy of its function.
	size_t address_count;
};

/** Look for a line in files that end in `wanted.file`. `ret` starts zeroed, and adds up. */
void lines_search(struct symbol_module *module, struct source_line wanted, struct line_search *ret);

/** "12 and 15". To be freed. */
char *line_search_nearest(const struct line_search *search);

#endif
