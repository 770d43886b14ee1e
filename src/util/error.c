#include "util/error.h"

#include "util/memory.h"

struct error *error_create(enum error_kind kind, const char *pattern, ...)
{
	struct error *error = allocate(1, sizeof(*error));
	va_list args;
	va_start(args, pattern);
	*error = (struct error){ kind, format_list(pattern, args) };
	va_end(args);
	return error;
}

void error_destroy(struct error *error)
{
	if (error)
		free(error->message);
	free(error);
}
