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

/** False unless it is a whole number. JSON's writers may spell one as 1E+6 or as 7.0. */
static inline bool arg_whole_number(const struct arg *arg, int64_t *ret)
{
	bool fits = arg->kind == ARG_REAL && arg->real > -0x1p63 && arg->real < 0x1p63;
	*ret = fits ? (int64_t)arg->real : arg->kind == ARG_INTEGER ? arg->integer : 0;
	return arg->kind == ARG_INTEGER || (fits && (double)*ret == arg->real);
}

void args_visit(const char *args, void (*visit)(void *context, const struct arg *arg),
		void *context);

#endif
