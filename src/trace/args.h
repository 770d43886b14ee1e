/* An event's args, flattened: {"a":{"b":[7]}} has the key a.b[0]. */
#ifndef LEVER_TRACE_ARGS_H
#define LEVER_TRACE_ARGS_H

#include "util/nomalloc/intern.h"

/** In an export, the args that mark a zone whose real end is unknown. */
#define ARGS_OF_UNFINISHED "{\"unfinished\":true}"

/** Valid during the visit. An empty object or array is the text {} or []. */
struct arg {
	struct str key;
	enum { ARG_NULL, ARG_BOOLEAN, ARG_INTEGER, ARG_REAL, ARG_TEXT } kind;
	int64_t integer;
	double real;
	struct str text;
};

void args_visit(const char *args, void (*visit)(void *context, const struct arg *arg),
		void *context);

#endif
